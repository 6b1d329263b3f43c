"""`hrl-games check`."""

from pathlib import Path
from typing import Annotated

import typer

from hrl_games.cli.options import SCOPED, Json, check_name
from hrl_games.cli.output import clean_stdout, note, print_json, print_report
from hrl_games.cli.values import value_of
from hrl_games.core.errors import InputError


def check(
    source: Annotated[Path, typer.Argument(help="A run folder, or a game's .npz file.")],
    pair: Annotated[
        Path | None, typer.Argument(help="A pair's .npz file, or another run's folder.")
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CHECK",
            help="Exit with 1 unless this holds or is proved: bellman, nash.start (or nash), "
            "nash.everywhere, stackelberg.start (or stackelberg) or stackelberg.everywhere. "
            "May be repeated.",
        ),
    ] = None,
    tolerance: Annotated[
        str | None, typer.Option(metavar="X", help="The largest relative gap that passes.")
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="WORK", help="For each Stackelberg search, such as 1e10.")
    ] = None,
    json: Json = False,
) -> None:
    """Compute every verdict on a saved pair from its game. A saved report is never read."""
    with clean_stdout():
        from hrl_games.analysis.checks.check import check
        from hrl_games.analysis.checks.report import CHECKS
        from hrl_games.storage.arrays import load_game, load_pair
        from hrl_games.storage.run_folder import NEXT_SETTINGS, SavedRun
        from hrl_games.storage.settings.file import PAIR
        from hrl_games.storage.settings.schema import require_choice

        names = [check_name(require_choice(name, [*CHECKS, *SCOPED])) for name in require or ()]
        if pair and pair.is_dir():
            pair /= PAIR
        if source.is_dir() or not (pair or source.exists()):
            run = SavedRun(source)
            game, checked = run.game, load_pair(pair) if pair else run.pair
            if not (pair or run.finished):
                note(f"{source} is unfinished; this checks the pair that it saved last.")
            elif not pair and (source / NEXT_SETTINGS).exists():
                note(f"{source} is being lengthened; this checks the pair of its earlier end.")
        elif pair is None:
            raise InputError(
                f"{source} is a file; give a game's .npz and a pair's, or a run folder"
            )
        else:
            game, checked = load_game(source), load_pair(pair)
        given = {"tolerance": tolerance, "budget": budget}
        report = check(
            game, checked, **{key: value_of(text) for key, text in given.items() if text}
        )
    if json:
        print_json(report.to_dict())
    else:
        print_report(report)
    if unmet := [name for name in names if not report.holds(name)]:
        note(f"Required, but not established: {', '.join(unmet)}")
        raise typer.Exit(1)
