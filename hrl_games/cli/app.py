"""The commands, and how they end."""

import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from typing import Any, NoReturn

import typer

from hrl_games.cli.check import check
from hrl_games.cli.compare import compare
from hrl_games.cli.designs import designs
from hrl_games.cli.plot import plot
from hrl_games.cli.reproduce import reproduce
from hrl_games.cli.run import resume, run
from hrl_games.cli.solve import solve
from hrl_games.cli.suite import suite
from hrl_games.cli.sweep import sweep
from hrl_games.core.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130

# Typer exports no name for the class of all usage errors.
_UsageError: Any = typer.BadParameter.__base__

app = typer.Typer(
    help="Hierarchical RL as a two-player game, with exact Nash and Stackelberg checks.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (run, resume, check, solve, designs, suite, compare, sweep, plot, reproduce):
    app.command()(command)


def main() -> NoReturn:
    """The entry point."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names, in an ASCII locale
    # Imports make millions of lasting objects. Searching them for garbage, during the imports and
    # again at exit, would take a fifth of a default run's time.
    gc.set_threshold(200_000)
    status = execute(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Run a command line, and give its exit status. Bad input is one line on stderr."""
    try:
        return int(app(list(arguments or ["--help"]), "hrl-games", standalone_mode=False) or 0)
    except _UsageError as error:
        message = error.format_message()
    except InputError as error:
        message = str(error)
    except OSError as error:
        if not _from_our_files(error):
            raise
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError as error:
        message = f"out of memory; use a smaller game. {error}"
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    print("error:", *message.split(), file=sys.stderr)
    return BAD_INPUT


def _from_our_files(error: OSError) -> bool:
    """Whether `error` passed through no code of the user's, whose traceback they would need."""
    ours = {"hrl_games", "typer", "click", "rich", "filelock", *sys.stdlib_module_names}
    modules = (
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)
    )
    return all(str(module).partition(".")[0] in ours for module in modules)
