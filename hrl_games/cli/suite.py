"""`hrl-games suite`."""

from typing import Annotated

import typer

from hrl_games.cli.options import Json
from hrl_games.cli.output import clean_stdout, print_json
from hrl_games.cli.values import value_of

_LEGEND = """
Values are the manager's, from the start. The best constant manager and the random one face a
best-responding worker. The equilibrium is the best found, and is checked exactly.
"""


def suite(
    games: Annotated[
        list[str] | None, typer.Argument(help="Such as taxi or suite-taxi-v0; all by default.")
    ] = None,
    budget: Annotated[
        str, typer.Option(metavar="WORK", help="For each search; 1e9 is about a second.")
    ] = "2e9",
    json: Json = False,
) -> None:
    """List the named games, with what each is worth to a manager."""
    with clean_stdout():
        from hrl_games.experiments.suite.baselines import suite_baselines
        from hrl_games.game.suite.entries import SUITE

        table = suite_baselines(games or None, budget=value_of(budget))
    if json:
        print_json(table.to_dict())
    else:
        print(table, _LEGEND, *(f"{name}: {SUITE[name].about}" for name in table), sep="\n")
