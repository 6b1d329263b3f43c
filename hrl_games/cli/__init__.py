"""The `hrl-games` command: argument parsing and printing only."""
