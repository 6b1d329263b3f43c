"""`hrl-games sweep`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrl_games.cli import options
from hrl_games.cli.options import (
    AcceptEdits,
    Changes,
    Flag,
    Json,
    Trusted,
    consent,
    with_flags,
)
from hrl_games.cli.output import clean_stdout, print_json
from hrl_games.cli.sweeping import (
    Scheduler,
    Workers,
    exit_if_any_failed,
    require_one_backend,
    stoppable_runs,
)
from hrl_games.cli.values import value_of
from hrl_games.core.errors import InputError

if TYPE_CHECKING:
    from hrl_games.storage.sweep_folder import SavedSweep

_SHOWN = ("nash_start", "relative_gap", "greedy_return")


@with_flags(
    Flag(
        "seeds", "sweep.seeds", "N", "How many seeds, counted up from --seed; 10 in a new folder."
    ),
    Flag("keep-runs", "sweep.keep_runs", None, "Save a whole run folder for each run."),
    *options.TRAINING,
    *options.GAME,
)
def sweep(
    file: Annotated[
        Path | None, typer.Argument(help="An experiment file, or a sweep folder to go on with.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder, or this sweep's; runs/sweep-N if unset."),
    ] = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,...", help="Values for any setting. May be repeated."),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
    trust: Trusted = False,
    accept_edits: AcceptEdits = False,
    *,
    changes: Changes,
) -> None:
    """Run a grid of settings with many seeds.

    It writes runs.csv, summary.csv and, with --check-every, history.csv. The exit status is 1 if
    any run failed.
    """
    with clean_stdout():
        from hrl_games.experiments.sweeps.runner import run_sweep
        from hrl_games.storage.claims import fresh_folder
        from hrl_games.storage.settings.grid import points_of, require_not_varied

        require_one_backend(workers, scheduler)
        changes |= map(_axis, grid or ())
        settings = options.settings_from(file, changes)
        require_not_varied(settings, [key for key in changes if changes[key] is not None])
        allowed = consent([point.settings for point in points_of(settings)], changes, trust)
        out = out or (file if file and file.is_dir() else fresh_folder("runs", "sweep"))
        flags = " --trust" * bool(allowed) + " --accept-edits" * accept_edits
        with stoppable_runs(f"Go on with: hrl-games sweep {out}{flags}") as show:
            saved = run_sweep(
                settings,
                out,
                workers=workers,
                executor=scheduler,
                trust=allowed,
                progress=show,
                accept_edits=accept_edits,
            )
    if json:
        counts = {"runs": len(saved.rows), "failed": len(saved.failed)}
        print_json({"folder": str(out), **counts, "summary": saved.summary})
    else:
        _print_summary(saved)
    exit_if_any_failed(saved)


def _axis(text: str) -> tuple[str, Any]:
    key, equals, values = text.partition("=")
    if not equals:
        raise InputError(f"expected KEY=A,B,..., such as game.period=3,5; got {text!r}")
    if not isinstance(parsed := value_of(f"[{values}]"), list):  # names without quotes
        parsed = [value_of(value.strip()) for value in values.split(",")]
    return f"sweep.grid.{key.strip()}", parsed


def _print_summary(saved: "SavedSweep") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    cells = {(line["point"], line["metric"]): _estimate(line) for line in saved.summary}
    columns = [Column(Text(name)) for name in (*saved.points[0].labels, *_SHOWN)]
    table = Table(*columns, box=None, pad_edge=False)
    for point in saved.points:
        labels = [Text(str(label)) for label in point.labels.values()]
        table.add_row(*labels, *(Text(cells[point.number, metric]) for metric in _SHOWN))
    Console(width=1000).print(table)  # a narrow table would cut the numbers short
    print("\nnash_start is a share of runs, the others interquartile means; [95% interval].")
    print(f"Runs: {len(saved.rows):,}. See runs.csv and summary.csv in {saved.folder}")
    if (saved.folder / "history.csv").is_file():
        print(f"history.csv has every measurement. For curves: hrl-games plot {saved.folder}")


def _estimate(line: dict[str, Any]) -> str:
    if line["value"] is None:
        return "failed"
    interval = "" if line["low"] is None else f" [{line['low']:.3g}, {line['high']:.3g}]"
    return f"{line['value']:.3g}{interval}"
