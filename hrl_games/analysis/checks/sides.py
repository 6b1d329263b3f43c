"""One player's side of a pair: what it earns, what it could earn, and where the two differ."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from hrl_games.analysis.checks.results import Deviation, Place, Scope
from hrl_games.analysis.checks.start import StartedEpochs, from_start
from hrl_games.analysis.checks.tolerance import (
    Gains,
    NoisyValues,
    Ties,
    round_off,
    tie_share,
    worker_ties,
)
from hrl_games.analysis.values.play import Play, pair_of, pure_reply
from hrl_games.analysis.values.problem import Problem
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.worlds.layout import HEADINGS


class Side(ABC):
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
        """[S] or [1 or G, T, S] The reachable decision points, which broadcast to D."""

    @property
    @abstractmethod
    def path(self) -> Bools:
        """[D] The decision points that the pair reaches."""

    @property
    def options(self) -> Bools:
        """[choices, S] What this player may choose."""
        if self.player == "manager":
            return self.model.allowed
        return np.ones((self.game.n_actions, self.game.n_states), bool)

    @abstractmethod
    def table(self, valuation: Valuation) -> Floats:
        """This player's Q-values in `valuation`."""

    @abstractmethod
    def _response(self) -> Problem: ...

    @abstractmethod
    def _at_decisions(self, valuation: Valuation) -> Floats:
        """[D] The values in `valuation`."""

    @abstractmethod
    def _lost(self, valuation: Valuation) -> Bools:
        """[D] Where they underflow."""

    @cached_property
    def value(self) -> float:
        """The pair's value from the start. It needs only the states on the pair's path."""
        if not self._played.horizon.looks_ahead:
            return float(self.earned_from_start.values[0])
        return float(self.model.start @ self._on_path.values)

    @cached_property
    def best(self) -> Valuation:
        """This player's best response to the other's policy (Eq. 7)."""
        # From zeros, news of a far reward would reach the start only one epoch at a time.
        guess = self.model.flat.values if self.player == "manager" else None
        return Valuation.solve(self._response(), self.model.live, guess)

    @cached_property
    def earned_from_start(self) -> NoisyValues:
        """[1] The pair's value from the start."""
        return self._from_start(self._on_path)

    @property
    def earned(self) -> NoisyValues:
        """[D] The pair's values."""
        return self._noisy(self._everywhere)

    @cached_property
    def start(self) -> Gains:
        """[1] What the best response gains from the start."""
        best = self._from_start(self.best)
        return Gains(best, self.earned_from_start, np.ones(1, bool), self.tolerance)

    @cached_property
    def everywhere(self) -> Gains:
        """[D] What it gains from each decision point; 0 if that is unreachable."""
        return Gains(self._noisy(self.best), self.earned, self.reachable, self.tolerance)

    def gains(self, scope: Scope) -> Gains:
        return self.start if scope == "start" else self.everywhere

    def start_deviation(self) -> Deviation:
        """The best response from the start, shown at the worst single choice on the path."""
        regrets, real = self._regrets
        within = self.path & real if (self.path & real).any() else self.path
        return self._deviation(np.where(within, regrets, -1.0), float(self.start.gains[0]))

    def deviation(self, within: Bools) -> Deviation:
        """The best response, shown at the failing point `within` [D] that has the largest gain.

        Points whose own choice is at fault come first.
        """
        gains, failing = self.everywhere.gains, self.everywhere.failing & within
        regrets, real = self._regrets
        at_fault = failing & real
        at_fault &= regrets >= 1e-3 * regrets.max(where=at_fault, initial=0)
        return self._deviation(gains * (at_fault if at_fault.any() else failing))

    def _deviation(self, score: Floats, gain: float | None = None) -> Deviation:
        point = tuple(map(int, np.unravel_index(score.argmax(), score.shape)))
        q = self.table(self.best)[point[:-1]][:, point[-1]]
        instead = int(np.where(self.options[:, point[-1]], q, -np.inf).argmax())
        return Deviation(
            player=self.player,
            where=place(self.game, *point[-1:], *point[:-1]),
            instead=instead,
            instead_text=self.describe(instead),
            gain=float(self.everywhere.gains[point]) if gain is None else gain,
            _build=self._deviating(),
        )

    @abstractmethod
    def _deviating(self) -> Callable[[], Pair]:
        """What builds the pair in which this player best-responds."""

    def describe(self, choice: int) -> str:
        if self.player == "manager":
            return self.game.describe_goal(choice)
        return self.game.world.action_names[choice]

    @cached_property
    def _on_path(self) -> Valuation:
        return Valuation.solve(self._played, self.play.visited)

    @cached_property
    def _everywhere(self) -> Valuation:
        return Valuation.solve(self._played, self.model.live, self._on_path.values)

    @cached_property
    def _regrets(self) -> tuple[Floats, Bools]:
        """[D] What each choice loses if all later ones are optimal, and where that is no tie."""
        regrets = np.einsum("...as,...as->...s", self.policy, self.table(self.best))
        np.subtract(self._at_decisions(self.best), regrets, out=regrets)
        ties = np.abs(self._at_decisions(self.best.absolute))
        ties *= tie_share(self.model, self.player)
        return regrets, regrets > ties

    def _from_start(self, valuation: Valuation) -> NoisyValues:
        if valuation.problem.horizon.looks_ahead:
            return from_start(self.model, self.player, valuation)
        return self._epochs.mean(valuation)

    @cached_property
    def _epochs(self) -> StartedEpochs:
        return StartedEpochs(self.play)

    def _noisy(self, valuation: Valuation) -> NoisyValues:
        values, sizes = self._at_decisions(valuation), self._at_decisions(valuation.absolute)
        share = round_off(self.model, self.player)
        return NoisyValues(values, sizes, share, self._lost(valuation) & self.reachable)


class ManagerSide(Side):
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

    def table(self, valuation: Valuation) -> Floats:
        return valuation.goal_values

    def _response(self) -> Problem:
        return self.model.problem("manager", self.model.any_goal, self.play.worker)

    def _at_decisions(self, valuation: Valuation) -> Floats:
        return valuation.values

    def _lost(self, valuation: Valuation) -> Bools:
        return valuation.lost

    def _deviating(self) -> Callable[[], Pair]:
        return partial(pair_of, self.best.problem.policy(self.best.goal_values), self.play.worker)


class WorkerSide(Side):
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

    @cached_property
    def ties(self) -> Ties:
        return worker_ties(self.model, self.best)

    def table(self, valuation: Valuation) -> Floats:
        return valuation.table

    def _response(self) -> Problem:
        return self.model.problem("worker", self.play.manager)

    def _at_decisions(self, valuation: Valuation) -> Floats:
        return valuation.points

    def _lost(self, valuation: Valuation) -> Bools:
        return valuation.lost_points

    def _deviating(self) -> Callable[[], Pair]:
        return partial(pure_reply, self.play.manager, self.best.choice, self.game.n_actions)


def place(game: FeudalGame, state: int, goal: int | None = None, clock: int | None = None) -> Place:
    """A decision point, with its tile and heading if the world has them."""
    layout, text = game.world.layout, game.world.describe(state)
    heading = None if not layout or layout.headings is None else HEADINGS[layout.headings[state]]
    if goal is not None:
        text += f", {game.describe_goal(goal)}, clock {clock}"
    return Place(state, goal, clock, layout.tile(state) if layout else None, heading, text)
