"""`hrl-games compare`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from hrl_games.cli.options import AcceptEdits, Json, Trusted, consent
from hrl_games.cli.output import clean_stdout, print_json
from hrl_games.cli.sweeping import (
    Scheduler,
    Workers,
    exit_if_any_failed,
    require_one_backend,
    stoppable_runs,
)

_LEGEND = """
Steps are the median until the manager's greedy value lacks at most a tenth of the flat optimum's
size; > means not within the budget. The value and the relative gap are interquartile means at the
end. Brackets are 95% intervals, left out where both ends agree or there are too few seeds."""


def compare(
    learners: Annotated[
        list[str] | None,
        typer.Argument(
            help="Each is a learner for both seats, MANAGER+WORKER, or a .toml file with their "
            "settings. A learner is built in, module:Class, or 'default'."
        ),
    ] = None,
    game: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="Games of the suite; all by default."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each.")] = 6,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="In place of each game's own budget.")
    ] = None,
    curve: Annotated[
        int, typer.Option(min=1, metavar="N", help="Measurements in each tenfold of steps.")
    ] = 10,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder, or one to go on in; runs/compare-N."),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
    trust: Trusted = False,
    accept_edits: AcceptEdits = False,
) -> None:
    """Run learners on the suite, beside flat Q-learning.

    It prints a table, and writes curves and CSV files. The exit status is 1 if any run failed.
    """
    with clean_stdout():
        from hrl_games.experiments.suite import compare as comparing
        from hrl_games.storage.claims import fresh_folder
        from hrl_games.storage.settings.grid import points_of

        require_one_backend(workers, scheduler)
        learners = learners or [comparing.DEFAULT]
        games = [name.strip() for text in game for name in text.split(",")] if game else None
        points = points_of(comparing.comparison_settings(learners, games, seeds, steps, curve))
        typed = {"learners": [name for text in learners for name in text.split("+")]}
        allowed = consent([point.settings for point in points], typed, trust)
        out = out or fresh_folder("runs", "compare")
        with stoppable_runs(f"Go on with the same command and --out {out}") as show:
            standings = comparing.compare(
                learners,
                out,
                games=games,
                seeds=seeds,
                steps=steps,
                curve=curve,
                workers=workers,
                executor=scheduler,
                trust=allowed,
                progress=show,
                accept_edits=accept_edits,
            )
    if json:
        rows = [{k: None if v == math.inf else v for k, v in r.items()} for r in standings.rows]
        print_json({"folder": str(out), "rows": rows})
    else:
        print(standings, _LEGEND, f"The curves and the CSV files are in {out}", sep="\n")
    exit_if_any_failed(standings.sweep)
