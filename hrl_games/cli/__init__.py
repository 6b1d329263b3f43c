"""The `hrl-games` command: argument parsing and printing only.

Each command imports the library in its body, so that `--help` stays quick.
"""

from hrl_games.cli.app import main

__all__ = ["main"]
