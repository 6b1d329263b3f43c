"""Exact tables from Minigrid's own `step`."""
