"""A game in the engine's layout, and the problems that it poses to each player."""

import copy
import math
from functools import cached_property

import numpy as np

from hrl_games.analysis.values.epoch import BestOf, Horizon, Meter
from hrl_games.analysis.values.flows import mark_reached
from hrl_games.analysis.values.precision import EPSILON, TINY
from hrl_games.analysis.values.problem import Problem
from hrl_games.analysis.values.sweeps import NO_TABLE
from hrl_games.analysis.values.underflow import smallest
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.core.errors import InputError
from hrl_games.game.backup import Dynamics, goal_dynamics, repeated
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.worlds.world import World

_BY_STATE = (
    *("start", "allowed", "reachable", "live"),
    *("manager_pay", "manager_magnitude", "worker_pay", "worker_magnitude"),
)


class Model:
    """What depends on the game alone. Each part is computed on first use."""

    def __init__(self, game: FeudalGame) -> None:
        if not isinstance(game, FeudalGame):
            raise InputError(f"game must be a FeudalGame, got {type(game).__name__}")
        self.game = game
        self.start = game.world.start
        group = 1 if game.terms.next_goal is None else game.n_goals
        self.dynamics = goal_dynamics(game.world, game.onward, group)
        self.allowed: Bools = np.ascontiguousarray(game.allowed.T)
        """[G, S] The goals that the manager may give."""
        self.meter = Meter()

    @cached_property
    def manager_pay(self) -> Floats:
        """[1 or G, 1, A, S] The manager's mean reward."""
        return mean_reward(self.game.world, self.game.manager_pay[:, None])

    @cached_property
    def worker_pay(self) -> Floats:
        """[G, 1 or T, A, S] The worker's mean reward."""
        if self.game.goals is not None:
            return mean_reward(self.game.world, self.game.pay)
        return np.ascontiguousarray(self.game.expected_pay.swapaxes(2, 3))

    @cached_property
    def manager_magnitude(self) -> Floats | None:
        """The same mean of the absolute reward, or `None` if no two rewards differ in sign."""
        return mean_magnitude(self.game.world, self.game.manager_pay[:, None])

    @cached_property
    def worker_magnitude(self) -> Floats | None:
        """The same for the worker."""
        if self.game.goals is not None:
            return mean_magnitude(self.game.world, self.game.pay)
        return np.abs(self.worker_pay) if _has_both_signs(self.worker_pay) else None

    @cached_property
    def reachable(self) -> Bools:
        """[1 or G, T, S] The decision points that some goals and actions reach from the start."""
        if self.game.onward is None and self.allowed.all():
            return reachable_states(self.dynamics, self.start, self.game.period)[None]
        return self.reached(self.allowed.astype(np.float64), NO_TABLE)

    @cached_property
    def live(self) -> Bools:
        """[S] The states in which the manager may have to choose."""
        return np.asarray(self.reachable[:, 0].any(axis=0))

    @cached_property
    def log_commitments(self) -> float:
        """The decimal logarithm of the number of pure manager policies on the `live` states."""
        return math.fsum(np.log10(self.allowed.sum(axis=0)[self.live]))

    @property
    def sweep_size(self) -> int:
        """Goals x period x outcomes: the work of one sweep."""
        return self.game.n_goals * self.game.period * len(self.dynamics.target)

    @property
    def any_goal(self) -> BestOf:
        return BestOf(self.allowed)

    @cached_property
    def flat(self) -> Valuation:
        """What the manager could earn at clock 0 if it chose every action too (Eq. 1)."""
        if self.game.terms.manager_reward is not None:
            return Valuation.solve(self.problem("manager", self.any_goal), self.live)
        world = self.dynamics._replace(cell=self.dynamics.target[None], group=1)
        rewards = self.manager_pay, self.manager_magnitude
        problem = flat_problem(world, *rewards, self.game.manager_discount)
        return Valuation.solve(problem, np.asarray(self.reachable.any(axis=(0, 1))))

    def horizon(self, player: Player) -> Horizon:
        game = self.game
        if player == "manager":
            return Horizon(game.manager_discount, game.period, game.shortest_epoch)
        looks_ahead = game.worker_horizon == "game"
        return Horizon(game.worker_discount, game.period, game.shortest_epoch, looks_ahead)

    def problem(
        self, player: Player, manager: Floats | BestOf, worker: Floats = NO_TABLE
    ) -> Problem:
        """The problem of adding up `player`'s rewards; see `Epoch` for the other arguments."""
        if player == "manager":
            paid = self.manager_pay, self.manager_magnitude
        else:
            paid = self.worker_pay, self.worker_magnitude
        return Problem(self.dynamics, *paid, self.horizon(player), manager, worker, self.meter)

    def as_allowed(self, goals: Ints | int, states: Ints | None = None) -> Ints:
        """`goals` for `states`, by default [S], with an allowed one for each that is not."""
        states = np.arange(len(self.start)) if states is None else states
        others = self.nth_allowed(goals, states)
        return np.where(self.allowed[goals, states], goals, others)

    def nth_allowed(self, number: Ints | int, states: Ints) -> Ints:
        """The allowed goal of each of `states` that has this `number`, counting round and round."""
        listed, counts = self._allowed_first
        return np.asarray(listed[number % counts[states], states])

    @cached_property
    def _allowed_first(self) -> tuple[Ints, Ints]:
        return np.argsort(~self.allowed, axis=0, kind="stable"), self.allowed.sum(axis=0)

    def repeated(self, copies: int) -> "Model":
        """Separate copies of the game, so that one solve serves many manager policies.

        An array [..., S, copies] fits it when reshaped to [..., S * copies]. On a small game this
        spreads the cost of each call.
        """
        if copies == 1:
            return self
        model = copy.copy(self)
        model.dynamics = repeated(self.dynamics, copies)
        for name in _BY_STATE:
            array = getattr(self, name)
            setattr(model, name, None if array is None else np.repeat(array, copies, axis=-1))
        self.meter.work += 20 * len(model.dynamics.target) + model.dynamics.cell[1:].size
        return model

    def policy(self, pair: Pair, player: Player) -> Floats:
        """[G, S] or [G, T, A, S] A player's policy."""
        return state_last(require_pair(pair).policy(self.game, player))

    def reached(self, manager: Floats, worker: Floats, start: Floats | None = None) -> Bools:
        """[G, T, S] The decision points that two policies reach with positive probability."""
        reached = np.zeros((len(manager), self.game.period, len(self.start)), bool)
        mark_reached(
            self.dynamics, self.start if start is None else start, manager, worker, reached
        )
        return reached


def require_pair(pair: Pair) -> Pair:
    if not isinstance(pair, Pair):
        raise InputError(f"pair must be a Pair, got {type(pair).__name__}")
    return pair


def require_world(world: World) -> World:
    if not isinstance(world, World):
        raise InputError(f"world must be a World, got {type(world).__name__}")
    return world


def mean_reward(world: World, reward: Floats) -> Floats:
    """[..., A, S] The mean of `reward` [..., N]. A fair gamble is worth 0, not its round-off."""
    mean = world.expectation(reward)
    if not world.deterministic:
        magnitude = world.expectation(np.abs(reward))
        mean[np.abs(mean) <= 4 * EPSILON * magnitude] = 0
        if world.probability.min() * smallest(reward) < TINY:  # a mean must not underflow to 0
            sign = np.sign(world.expectation(np.sign(reward)))
            mean = np.where(magnitude == 0, TINY * EPSILON * sign, mean)
    return np.ascontiguousarray(mean.swapaxes(-1, -2))


def mean_magnitude(world: World, reward: Floats) -> Floats | None:
    """[..., A, S] The mean of `abs(reward)` [..., N], or `None` if no two differ in sign."""
    return mean_reward(world, np.abs(reward)) if _has_both_signs(reward) else None


def _has_both_signs(reward: Floats) -> bool:
    return bool(reward.min() < 0 < reward.max())


def reachable_states(dynamics: Dynamics, start: Floats, period: int) -> Bools:
    """[T, S] Whether some actions lead from `start` [S] to a state at a clock."""
    reached = np.zeros((1, period, len(start)), bool)
    mark_reached(dynamics, start, np.ones((1, len(start))), NO_TABLE, reached)
    return np.asarray(reached[0])


def flat_problem(
    dynamics: Dynamics, reward: Floats, magnitude: Floats | None, discount: float, period: int = 1
) -> Problem:
    """The problem of one agent that chooses every action, for `reward` [1, 1, A, S]."""
    manager, horizon = np.ones((1, reward.shape[-1])), Horizon(discount, period, period)
    return Problem(dynamics, reward, magnitude, horizon, manager, NO_TABLE, Meter())


def state_last(array: Floats) -> Floats:
    """A user's array [S, ...] in the engine's layout [..., S]."""
    return np.ascontiguousarray(np.moveaxis(array, 0, -1))


def state_first(array: Floats) -> Floats:
    """An array [..., S] of the engine's in the user's layout [S, ...]."""
    return np.ascontiguousarray(np.moveaxis(array, -1, 0))
