"""What the commands that make many runs share."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from hrl_games.cli.output import note, progress_bar
from hrl_games.core.errors import InputError

if TYPE_CHECKING:
    from hrl_games.storage.sweep_folder import SavedSweep

Workers: TypeAlias = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Local processes; all cores by default.")
]
Scheduler: TypeAlias = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler instead.")
]


@contextmanager
def stoppable_runs(advice: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar of runs. On Ctrl-C or SIGTERM, give the `advice` on how to go on."""
    from hrl_games.experiments.interrupts import on_stop_signals

    try:
        with on_stop_signals(signal.default_int_handler), progress_bar("runs") as show:
            yield show
    except KeyboardInterrupt:
        note(f"Stopped. {advice}")
        raise


def require_one_backend(workers: int | None, scheduler: str | None) -> None:
    if scheduler and workers:
        raise InputError("give --workers or --scheduler, not both")


def exit_if_any_failed(saved: "SavedSweep") -> None:
    if failed := saved.failed:
        first = failed[0]
        note(
            f"{len(failed):,} of {len(saved.rows):,} runs failed. The first, at point "
            f"{first['point']} with seed {first['seed']}: {first['error']}"
        )
        raise typer.Exit(1)
