"""Each player's distance to its exact table, as a run goes on.

A player's exact table is its optimal one against the other's present policy without exploration:
the solution of Eq. 7a or 7b. The distance is the largest absolute difference at a reachable entry.
Both distances are 0 exactly when the pair meets Definition 1, whichever equilibrium that is.
"""

import math
from dataclasses import dataclass

import numpy as np

from hrl_games.analysis.values.best_response import manager_table, worker_table
from hrl_games.core.arrays import Floats, Ints, whole_number
from hrl_games.game.game import PLAYERS, FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.learners.protocol import Learner
from hrl_games.training.plan import MOST_EPISODES, Plan
from hrl_games.training.run import follow
from hrl_games.training.settling.stopping import Settling, as_settling
from hrl_games.training.trainer import Trainer

_SETTLING_SPACING = 1.05
"""While the players settle, the steps grow by at least this factor between measurements."""


@dataclass(frozen=True, eq=False)
class Distances:
    """One run's distances in reward units, each [points]. A player with no table has NaN."""

    steps: Ints
    """The world's steps so far, those of settling included."""
    manager: Floats
    worker: Floats
    settling_from: int | None = None
    """The steps of the episodes, if settling followed them."""


def table_distances(
    game: FeudalGame,
    episodes: int = 5000,
    max_steps: int = 300,
    seed: int = 0,
    *,
    manager: Learner | None = None,
    worker: Learner | None = None,
    settle: bool | Settling = False,
    exploring_starts: bool = False,
    points: int = 25,
) -> Distances:
    """Train as `train` does, and measure each player's distance to its exact table on the way.

    The episodes have up to `points` measurements, evenly spread on a logarithmic axis, and
    settling has more. The last is of the pair that `train` returns.
    """
    settling = as_settling(settle)
    episodes = whole_number("episodes", episodes, 1, MOST_EPISODES)
    marks = np.geomspace(episodes, 1, min(whole_number("points", points, 1), episodes))
    trainer = Trainer(
        game,
        manager=manager,
        worker=worker,
        max_steps=max_steps,
        seed=seed,
        exploring_starts=exploring_starts,
    )
    if settling:
        trainer.require_can_settle()
    found: dict[int, list[float]] = {}

    def measure(pair: Pair) -> None:
        found[_steps(trainer)] = [_distance(trainer, pair, player) for player in PLAYERS]

    def while_settling(_: Trainer) -> None:
        if _steps(trainer) >= _SETTLING_SPACING * max(found):
            measure(trainer.pair())

    for mark in np.unique(marks.round().astype(int)).tolist():
        trainer.play(mark - trainer.episodes)
        measure(trainer.pair())
    played = max(found)
    if settle:
        plan = Plan(episodes, settle=settling)
        measure(follow(trainer, plan, while_settling).pair)
    of_manager, of_worker = np.transpose(list(found.values()))
    return Distances(np.array(list(found)), of_manager, of_worker, played if settle else None)


def _distance(trainer: Trainer, pair: Pair, player: Player) -> float:
    game, model = trainer.game, trainer.checker.model
    if (table := pair.q(game, player)) is None:
        return math.nan
    counted = trainer.checker.reachable(player)[..., None]
    if player == "manager":
        exact, counted = manager_table(model, model.policy(pair, "worker")), counted & game.allowed
    else:
        exact = worker_table(model, model.policy(pair, "manager"))
    return float(np.abs(table - exact).max(where=counted, initial=0))


def _steps(trainer: Trainer) -> int:
    assert trainer.steps is not None  # only a restored checkpoint can lack them
    return trainer.steps + (0 if trainer.turns is None else trainer.turns.steps)
