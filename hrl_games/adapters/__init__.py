"""The game and its learners, as other libraries expect them."""
