"""Theorem 1's figure: the distances to the exact tables, for separate and for equal step sizes."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from hrl_games.analysis.solvers.pure import pure_equilibria
from hrl_games.experiments.paper.conditions import CONDITIONS
from hrl_games.experiments.paper.trial import MAX_STEPS, SETTLING
from hrl_games.experiments.theory import preset
from hrl_games.game.gallery import gallery_game, random_game
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.learners.exploration import EpsilonGreedy
from hrl_games.learners.q_learning import QLearning
from hrl_games.learners.schedules import Schedule
from hrl_games.plots.distances import plot_distances
from hrl_games.storage.statistics import bootstrap
from hrl_games.training.distances import Distances, table_distances

Curves: TypeAlias = Mapping[tuple[str, str], Distances]
"""One seed's distances, by game and learners."""

SHORT_STEPS, SHORT_EPISODES = 50, 20
"""The small games have episodes of this length, and this many for each one on Four Rooms."""
SEPARATE, EQUAL, FOUR_ROOMS = "separate step sizes", "equal step sizes", "Four Rooms"

STEP_SIZES = {
    SEPARATE: (Schedule(0.51, 150, 0.81), Schedule(0.97, 17, 0.56)),
    EQUAL: (Schedule(0.55, 120, 0.86), Schedule(0.55, 120, 0.86)),
}
"""The manager's and the worker's, as `python -m benchmarks step_sizes` tunes them."""


def learners(manager: Schedule, worker: Schedule) -> dict[str, Any]:
    """Arguments for `train`: `preset()` with these step sizes, and exploration that lasts.

    An entry can take three exploring choices to get to, so 1/3 is the fastest fall of epsilon for
    which Assumption 6 is established.
    """
    learner = partial(
        QLearning, count="episode", exploration=EpsilonGreedy(Schedule(0.5, 1, 1 / 3))
    )
    return preset() | {
        "manager": learner(step_size=manager, optimism=1.05),
        "worker": learner(step_size=worker, optimism=1.0),
    }


def _random_game(seed: int) -> FeudalGame:
    """A game for each seed. Without a pure equilibrium, greedy players have no limit to reach."""
    games = (random_game(4, 2, seed=number) for number in itertools.count(1000 * seed))
    return next(filter(pure_equilibria, games))


GAMES: dict[str, Callable[[int], FeudalGame]] = {
    "nash_and_stackelberg": lambda _: gallery_game("nash_and_stackelberg"),
    "random games": _random_game,
}


def follow_seed(seed: int, episodes: int) -> Curves:
    settings = {name: learners(*pair) for name, pair in STEP_SIZES.items()} | {"preset()": preset()}
    curves = {}
    for title, make in GAMES.items():
        game = make(seed)
        for name, arguments in settings.items():
            curves[title, name] = table_distances(
                game, SHORT_EPISODES * episodes, SHORT_STEPS, seed, **arguments
            )
    curves[FOUR_ROOMS, "the default run"] = table_distances(
        CONDITIONS[0].game, episodes, MAX_STEPS, seed, settle=SETTLING, points=12
    )
    return curves


def distance_rows(seeds: Sequence[Curves]) -> list[dict[str, Any]]:
    """Every measurement."""
    return [
        {"game": game, "learners": name, "seed": seed, "steps": int(steps)}
        | {player: float(getattr(run, player)[point]) for player in PLAYERS}
        for seed, curves in enumerate(seeds)
        for (game, name), run in curves.items()
        for point, steps in enumerate(run.steps)
    ]


def summarise_distances(seeds: Sequence[Curves]) -> list[dict[str, Any]]:
    """On the small games: each median last distance, and separate over equal with its interval."""

    def ratio(separate: Any, equal: Any, axis: int) -> Any:
        return np.median(separate, axis=axis) / np.median(equal, axis=axis)

    rows = []
    for game, player in itertools.product(GAMES, PLAYERS):
        last = {
            name: [getattr(curves[game, name], player)[-1] for curves in seeds]
            for title, name in seeds[0]
            if title == game
        }
        estimate = bootstrap(last[SEPARATE], last[EQUAL], statistic=ratio, paired=True)
        rows.append(
            {
                "game": game,
                "player": player,
                "medians": {name: float(np.median(values)) for name, values in last.items()},
                "ratio": {k: None if math.isnan(v) else v for k, v in estimate._asdict().items()},
            }
        )
    return rows


def distance_figure(seeds: Sequence[Curves]) -> Figure:
    """A column for each game, with the manager above the worker."""
    picture = Figure(figsize=(13, 7.5), layout="constrained")
    columns = picture.subplots(2, len(GAMES) + 1, sharex="col").T
    for game, column in zip((*GAMES, FOUR_ROOMS), columns, strict=True):
        names = [name for title, name in seeds[0] if title == game]
        plot_distances({n: [curves[game, n] for curves in seeds] for n in names}, axes=column)
        column[0].set(title=game, xlabel="")
    columns[-1][0].set_xscale("linear")  # or settling would be a sliver at the right
    return picture
