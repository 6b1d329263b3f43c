"""`hrl-games designs`."""

from typing import Annotated

import typer

from hrl_games.cli import options
from hrl_games.cli.options import Changes, Json, Trusted, game_settings, with_flags
from hrl_games.cli.output import clean_stdout, print_json
from hrl_games.cli.values import value_of

_LEGEND = """
Values are the manager's, from the start. The equilibria are those found, each checked exactly.
Two numbers bound a commitment whose search did not close. The cost is the flat optimum less the
best equilibrium."""


@with_flags(*options.GAME)
def designs(
    source: Annotated[
        str | None,
        typer.Argument(help="A run folder, an experiment file, or anything that --world takes."),
    ] = None,
    budget: Annotated[
        str, typer.Option(metavar="WORK", help="For each search; 1e9 is about a second.")
    ] = "2e9",
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For the random restarts.")] = 0,
    json: Json = False,
    trust: Trusted = False,
    *,
    changes: Changes,
) -> None:
    """Compare the equilibria and commitments of the designs paper, options and relative.

    By default: on Four Rooms, with the target in the far room. --design picks one of them.
    """
    with clean_stdout():
        from hrl_games.experiments.comparison import compare_designs
        from hrl_games.experiments.games import design_games

        games = design_games(game_settings(source, changes, trust), changes.get("game.design"))
        comparison = compare_designs(games, budget=value_of(budget), seed=seed)
    if json:
        print_json(comparison.to_dict())
    else:
        print(comparison, _LEGEND, sep="\n")
