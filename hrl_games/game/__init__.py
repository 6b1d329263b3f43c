"""The two-player game on a world: its rules, goals, policies and environment."""
