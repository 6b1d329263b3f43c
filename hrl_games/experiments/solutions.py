"""All that the exact solvers say about one game, as data and as files."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.checks.commitments.search import work_budget
from hrl_games.analysis.checks.report import Report
from hrl_games.analysis.solvers.commitment import TIES, Commitment, best_commitment
from hrl_games.analysis.solvers.equilibrium import SolveError, Solver
from hrl_games.analysis.solvers.pure import pure_equilibria
from hrl_games.core.npz import npz
from hrl_games.core.options import one_of
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.storage.arrays import game_arrays
from hrl_games.storage.claims import claimed
from hrl_games.storage.manifest import json_text
from hrl_games.storage.run_folder import RESULT
from hrl_games.storage.settings.file import GAME


@dataclass(frozen=True)
class Equilibria:
    report: Report | None
    """The best one's, unless none was found."""
    summary: dict[str, Any]
    """Their part of `Solutions.summary`."""
    pairs: dict[str, Pair]


@dataclass(frozen=True)
class Solutions:
    commitment: Commitment
    summary: dict[str, Any]
    """What `hrl-games solve --json` prints."""


def find_solutions(
    game: FeudalGame,
    out: Path | None,
    *,
    pure: bool,
    budget: int | None,
    seed: int,
    mixed: bool = False,
    ties: str = "favourable",
    status: Callable[[str], object] = lambda text: None,
    announce: Callable[[Equilibria], object] = lambda equilibria: None,
) -> Solutions:
    """Solve `game`, with its `pure` equilibria if asked, and save each pair in `out` if given.

    `mixed` and `ties` are for `best_commitment`. That search is often the longest, so `announce`
    gets the equilibria before it. `status` is told what is being done.
    """
    one_of("ties", ties, TIES)
    limit: dict[str, Any] = {} if budget is None else {"budget": work_budget(budget)}

    def progress(work: int, total: int) -> None:
        status(f"Looking for equilibria, with {work / max(total, 1):.0%} of the budget spent")

    solver = Solver(game, seed=seed, progress=progress, **limit)
    with nullcontext() if out is None else claimed(out, "solution") as fill:
        announce(equilibria := _equilibria(solver, pure, status))
        status("Looking for the best commitment")
        commitment = best_commitment(game, mixed=mixed, ties=ties, **limit)
        summary = equilibria.summary | {"commitment": commitment.to_dict()}
        if fill is not None:
            pairs = equilibria.pairs | {"commitment": commitment.pair}
            files = {f"{name}.npz": npz(pair.arrays()) for name, pair in pairs.items()}
            fill({GAME: npz(game_arrays(game)), **files, RESULT: json_text(summary)})
    return Solutions(commitment, summary)


def _equilibria(solver: Solver, pure: bool, status: Callable[[str], object]) -> Equilibria:
    game, checker = solver.game, Checker(solver.game)
    status("Listing the pure equilibria")
    listed = pure_equilibria(game) if pure else []  # first, as it refuses a large game at once
    pairs = {f"pure-{number}": pair for number, pair in enumerate(listed)}
    summary: dict[str, Any] = {"equilibrium": None, "worst_equilibrium": None}
    summary["flat_optimum"] = checker.flat_optimum
    status("Looking for equilibria")
    try:
        best, worst = (found.pair for found in solver.extremes(listed[-1:]))
    except SolveError as error:
        report, summary["error"] = None, str(error)
    else:
        status("Checking the best equilibrium")
        pairs |= {"equilibrium": best, "worst-equilibrium": worst}
        report = checker.examine(best).report()
        summary |= {"equilibrium": report.to_dict(), "pure": _is_pure(checker, best)}
        summary["worst_equilibrium"] = {
            "value": vars(checker.examine(worst).value),
            "pure": _is_pure(checker, worst),
        }
    if pure:
        summary["pure_equilibria"] = [
            {
                "value": vars(checker.examine(pair).value),
                "goals": pair.policy(game, "manager").argmax(axis=1).tolist(),
            }
            for pair in listed
        ]
    return Equilibria(report, summary, pairs)


def _is_pure(checker: Checker, pair: Pair) -> bool:
    return all(
        (pair.policy(checker.game, player).max(axis=-1) == 1)[checker.reachable(player)].all()
        for player in PLAYERS
    )
