"""All that the exact solvers say about one game, as data and as files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrl_games.analysis.check import Checker
from hrl_games.analysis.commitment import Commitment, best_commitment
from hrl_games.analysis.commitment.search import work_budget
from hrl_games.analysis.pure import pure_equilibria
from hrl_games.analysis.report import Report
from hrl_games.analysis.solve import SolveError, solve
from hrl_games.experiments.folder import GAME, RESULT
from hrl_games.experiments.manifest import claim, json_text
from hrl_games.experiments.settings_file import write_files
from hrl_games.experiments.storage import save_game, save_pair
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.pair import Pair


@dataclass(frozen=True)
class Solutions:
    commitment: Commitment
    report: Report | None
    """The equilibrium's, unless none was found."""
    summary: dict[str, Any]
    """What `hrl-games solve --json` prints."""


def find_solutions(
    game: FeudalGame, out: Path | None, *, pure: bool, budget: int | None, seed: int
) -> Solutions:
    """Solve `game`, with its `pure` equilibria if asked, and save each pair in `out` if given."""
    limit: dict[str, Any] = {} if budget is None else {"budget": work_budget(budget)}
    listed = pure_equilibria(game) if pure else []  # first, as it refuses a large game at once
    if out is not None:
        claim(out, "solution")
    checker, commitment = Checker(game), best_commitment(game, **limit)
    pairs = {f"pure-{number}": pair for number, pair in enumerate(listed)}
    pairs["commitment"] = commitment.pair
    summary: dict[str, Any] = {"equilibrium": None, "commitment": commitment.to_dict()}
    try:
        pairs["equilibrium"] = found = solve(game, seed=seed, **limit)
    except SolveError as error:
        report, summary["error"] = None, str(error)
    else:
        report = checker.examine(found).report()
        summary |= {"equilibrium": report.to_dict(), "pure": _is_pure(checker, found)}
    if pure:
        summary["pure_equilibria"] = [
            {
                "value": vars(checker.examine(pair).value),
                "goals": pair.policy(game, "manager").argmax(axis=1).tolist(),
            }
            for pair in listed
        ]
    if out is not None:
        save_game(game, out / GAME)
        for name, pair in pairs.items():
            save_pair(pair, out / f"{name}.npz")
        write_files(out, {RESULT: json_text(summary)})
    return Solutions(commitment, report, summary)


def _is_pure(checker: Checker, pair: Pair) -> bool:
    return all(
        (pair.policy(checker.game, player).max(axis=-1) == 1)[checker.reachable(player)].all()
        for player in PLAYERS
    )
