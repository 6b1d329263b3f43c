"""One player's side of a pair: what it earns, what it could earn, and where the two differ."""

from abc import ABC, abstractmethod
from functools import cached_property, partial

import numpy as np

from hrl_games.analysis.engine.model import Model
from hrl_games.analysis.engine.problem import Problem
from hrl_games.analysis.results import Deviation, Place
from hrl_games.analysis.tolerance import Thresholds, round_off, scale_of, tie_widths, value_error
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.worlds.layout import HEADINGS


class Play:
    """Two policies in the engine's layout, [G, S] and [G, T, A, S]."""

    def __init__(self, model: Model, manager: Floats, worker: Floats) -> None:
        self.model, self.manager, self.worker = model, manager, worker

    @cached_property
    def path(self) -> Bools:
        """[G, T, S] The worker's decision points that have positive probability."""
        return self.model.reached(self.manager, self.worker)

    @cached_property
    def visited(self) -> Bools:
        """[S] The manager's decision points that have positive probability."""
        return np.asarray(self.path[:, 0].any(axis=0))

    def pair(self) -> Pair:
        return pair_of(self.manager, self.worker)


def pair_of(manager: Floats | Bools, worker: Floats | Bools) -> Pair:
    """The pair with the policies `manager` [G, S] and `worker` [G, T, A, S]."""
    return Pair(
        manager_policy=np.moveaxis(manager, -1, 0), worker_policy=np.moveaxis(worker, -1, 0)
    )


class Seat(ABC):
    """Each part is computed on first use, and is exact at reachable decision points.

    D stands for a player's decision points: [S] for the manager and [G, T, S] for the worker.
    Tables and policies have the player's choices as their last axis but one.
    """

    player: Player

    def __init__(self, play: Play, tolerance: float) -> None:
        self.play, self.model, self.game = play, play.model, play.model.game
        self.tolerance = tolerance
        self._played = self.model.problem(self.player, play.manager, play.worker)

    @property
    @abstractmethod
    def policy(self) -> Floats: ...

    @property
    @abstractmethod
    def reachable(self) -> Bools:
        """[S] or [T, S] The reachable decision points, which broadcast to D."""

    @property
    @abstractmethod
    def path(self) -> Bools:
        """[D] The decision points that the pair reaches."""

    @abstractmethod
    def _terms(self) -> float:
        """The largest reward that its table may hide, which sets round-off where rewards cancel."""

    @abstractmethod
    def _response(self) -> Problem: ...

    @abstractmethod
    def _table(self, problem: Problem, values: Floats) -> Floats: ...

    @cached_property
    def value(self) -> float:
        """The pair's value from the start. It needs only the states on the pair's path."""
        return float(self.model.start @ self._values_on_path)

    @cached_property
    def values(self) -> Floats:
        """[S] The pair's value from an epoch's start, before the goal is drawn."""
        return self._played.solve(self.model.live, self._values_on_path)

    @cached_property
    def best_values(self) -> Floats:
        """[S] The same under this player's best response."""
        return self._response().solve(self.model.live)

    @cached_property
    def best_q(self) -> Floats:
        """The player's optimal table against the other's policy (Eq. 7)."""
        return self._table(self._response(), self.best_values)

    @cached_property
    def best(self) -> Floats:
        """[D] The optimal value at each decision point."""
        return np.asarray(self.best_q.max(axis=-2))

    @cached_property
    def thresholds(self) -> Thresholds:
        game, terms = self.game, self._terms()
        scale, largest = scale_of(self.model, self.best_q, self.best, self.reachable)
        # A gain is a difference of values, and the pair's own may hold a penalty beyond the scale.
        played = self._largest(self._values_on_path, self.play.visited) if scale < largest else 0.0
        step = self._played.discount
        noise = max(
            round_off(step) * scale, 4 * value_error(step) * max(terms, min(played, largest))
        )
        residual = self.tolerance * (1 - game.discount(self.player)) * scale
        return Thresholds(
            gain=max(self.tolerance * scale, noise),
            residual=max(residual, 1e-13 * max(largest, terms)),
        )

    @cached_property
    def start_gain(self) -> float:
        return max(float(self.model.start @ self.best_values) - self.value, 0.0)

    @cached_property
    def gains(self) -> Floats:
        """[D] What a full best response gains from each decision point; 0 if it is unreachable."""
        return self._shortfall(self._table(self._played, self.values))

    @cached_property
    def lapses(self) -> Floats:
        """[D] What the choice at each decision point loses, if all later ones are optimal."""
        return self._shortfall(self.best_q)

    def deviation(self, within: Bools, gain: float | None = None) -> Deviation:
        """The best response, shown at the decision point `within` [D] where it matters most.

        With a `gain` from the start, that is the worst single choice. Otherwise it is the point
        with the largest gain among those whose own choice is at fault.
        """
        score = lapses = np.where(within, self.lapses, -1.0)
        if gain is None:
            score = np.where(lapses >= lapses.max() * 1e-3, self.gains, -1.0)
        point = tuple(map(int, np.unravel_index(score.argmax(), score.shape)))
        instead = int(self.best_q[point[:-1]][:, point[-1]].argmax())
        policies: dict[str, Floats | Bools] = {
            "manager": self.play.manager,
            "worker": self.play.worker,
        }
        return Deviation(
            player=self.player,
            where=place(self.game, *point[-1:], *point[:-1]),
            instead=instead,
            instead_text=self.describe(instead),
            gain=float(self.gains[point]) if gain is None else gain,
            _build=partial(pair_of, **{**policies, self.player: self._best_policy}),
        )

    def describe(self, choice: int) -> str:
        if self.player == "manager":
            return self.game.describe_goal(choice)
        return self.game.world.action_names[choice]

    @cached_property
    def _best_policy(self) -> Bools:
        """A mask of the first optimal choice at each decision point."""
        chosen = self.best_q == self.best[..., None, :]
        taken = np.zeros(self.best.shape, bool)
        for choice in np.moveaxis(chosen, -2, 0):
            choice &= ~taken
            taken |= choice
        return np.asarray(chosen)

    @cached_property
    def _values_on_path(self) -> Floats:
        return self._played.solve(self.play.visited)

    def _largest(self, values: Floats, where: Bools) -> float:
        return float(self.model.largest(values, where)[0])

    def _shortfall(self, q: Floats) -> Floats:
        earned = np.einsum("...as,...as->...s", self.policy, q)
        return np.where(self.reachable, np.maximum(self.best - earned, 0.0), 0.0)


class ManagerSeat(Seat):
    player = "manager"

    @property
    def policy(self) -> Floats:
        return self.play.manager

    @property
    def reachable(self) -> Bools:
        return self.model.live

    @property
    def path(self) -> Bools:
        return self.play.visited

    def _terms(self) -> float:
        played = (self.play.worker.max(axis=0) > 0) & self.model.reachable[:, None]
        return self._largest(self.model.world_reward, np.asarray(played.any(axis=0)))

    def _response(self) -> Problem:
        return self.model.problem("manager", self.model.every_goal, self.play.worker)

    def _table(self, problem: Problem, values: Floats) -> Floats:
        return problem.heads(values)


class WorkerSeat(Seat):
    player = "worker"

    @property
    def policy(self) -> Floats:
        return self.play.worker

    @property
    def reachable(self) -> Bools:
        return self.model.reachable

    @property
    def path(self) -> Bools:
        return self.play.path

    def _terms(self) -> float:
        return 0.0  # the worker has a Q-value for every step

    @cached_property
    def tie(self) -> float:
        """The largest lapse that is only round-off."""
        return float(tie_widths(self.model, self.best)[0][0])

    def _response(self) -> Problem:
        return self.model.problem("worker", self.play.manager)

    def _table(self, problem: Problem, values: Floats) -> Floats:
        return problem.table(values)


def place(game: FeudalGame, state: int, goal: int | None = None, clock: int | None = None) -> Place:
    """A decision point, with its tile and heading if the world has them."""
    layout, text = game.world.layout, game.world.describe(state)
    heading = None if not layout or layout.headings is None else HEADINGS[layout.headings[state]]
    if goal is not None:
        text += f", {game.describe_goal(goal)}, clock {clock}"
    return Place(state, goal, clock, layout.tile(state) if layout else None, heading, text)
