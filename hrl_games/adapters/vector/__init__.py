"""Many worlds at once, for learners that act in batches."""
