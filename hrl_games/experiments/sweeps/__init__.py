"""Run a grid of settings with many seeds."""
