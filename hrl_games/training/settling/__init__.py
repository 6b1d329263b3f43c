"""Settling: two Q-learners go on, in turns, until their tables meet Definition 1."""
