"""`hrl-games solve`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrl_games.cli import options
from hrl_games.cli.options import Changes, Json, Trusted, game_settings, with_flags
from hrl_games.cli.output import clean_stdout, note, print_json, print_report, status_lines
from hrl_games.cli.values import value_of
from hrl_games.core.errors import InputError

if TYPE_CHECKING:
    from hrl_games.experiments.solutions import Equilibria
    from hrl_games.game.game import FeudalGame

_MOST_LISTED = 20


@with_flags(*options.GAME)
def solve(
    source: Annotated[
        str | None,
        typer.Argument(help="A run folder, an experiment file, or anything that --world takes."),
    ] = None,
    pure: Annotated[
        bool, typer.Option("--pure", help="Also list every pure equilibrium of a small game.")
    ] = False,
    mixed: Annotated[bool, typer.Option("--mixed", help="Let the commitment mix goals.")] = False,
    ties: Annotated[
        str,
        typer.Option(
            metavar="favourable|adverse", help="How the worker breaks ties, for the commitment."
        ),
    ] = "favourable",
    budget: Annotated[
        str | None, typer.Option(metavar="WORK", help="For each search; 1e9 is about a second.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="For the solver's restarts.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the game and each pair found here.")
    ] = None,
    json: Json = False,
    trust: Trusted = False,
    *,
    changes: Changes,
) -> None:
    """Find the best and the worst equilibrium, and the best commitment, from the model.

    The exit status is 1 if no equilibrium is found.
    """
    stdout = sys.stdout

    def announce(equilibria: "Equilibria") -> None:
        if not json:
            with redirect_stdout(stdout):
                _print_equilibria(equilibria)
            stdout.flush()

    with clean_stdout(), status_lines() as status:
        from hrl_games.experiments.solutions import find_solutions

        found = find_solutions(
            _game(source, changes, trust),
            out,
            pure=pure,
            budget=value_of(budget) if budget else None,
            seed=seed,
            mixed=mixed,
            ties=ties,
            status=status,
            announce=announce,
        )
    data = found.summary
    if json:
        print_json(data)
    else:
        print(f"{found.commitment}\n\nWhat the manager earns from the start:")
        for name, value in _values(data).items():
            print(f"  {name:<25}{value:.6g}")
        if out:
            print(f"\nSaved in {out}")
    if data["equilibrium"] is None:
        note(data["error"])
        raise typer.Exit(1)


def _print_equilibria(equilibria: "Equilibria") -> None:
    data = equilibria.summary
    if equilibria.report:
        mixing = "" if data["pure"] else ", in which a player mixes"
        print(f"The best equilibrium found{mixing}:\n")
        print_report(equilibria.report)
        worst = data["worst_equilibrium"]["value"]["manager"]
        print(f"\nThe worst equilibrium found earns the manager {worst:.6g}.\n")
    if (listed := data.get("pure_equilibria")) is not None:
        print(f"Pure equilibria: {len(listed):,}")
        for each in listed[:_MOST_LISTED]:
            manager, worker = each["value"].values()
            print(f"  manager {manager:.6g}, worker {worker:.6g}, goals {each['goals']}")
        if len(listed) > _MOST_LISTED:
            print("  ... --json lists them all")
        print()


def _values(data: dict[str, Any]) -> dict[str, float]:
    values = {
        "flat optimum": data["flat_optimum"],
        "best commitment found": data["commitment"]["value"],
    }
    for name, key in (("best", "equilibrium"), ("worst", "worst_equilibrium")):
        if data[key]:
            values[f"{name} equilibrium found"] = data[key]["value"]["manager"]
    return values


def _game(source: str | None, changes: Changes, trust: bool) -> "FeudalGame":
    from hrl_games.experiments.games import build_game
    from hrl_games.storage.run_folder import SavedRun

    if source and Path(source).is_dir():
        if changes:
            raise InputError(
                f"a run's game is solved as it is; to change it, give {source}/game.npz"
            )
        return SavedRun(source).game
    return build_game(game_settings(source, changes, trust))[0]
