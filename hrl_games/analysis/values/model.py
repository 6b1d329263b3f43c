"""A game in the engine's layout, and the problems that it poses to each player."""

import copy
from functools import cached_property

import numpy as np

from hrl_games.analysis.values.epoch import Meter
from hrl_games.analysis.values.flows import mark_reached
from hrl_games.analysis.values.precision import EPSILON, TINY
from hrl_games.analysis.values.problem import Problem
from hrl_games.analysis.values.sweeps import NO_TABLE, Dynamics, outcomes_of
from hrl_games.analysis.values.underflow import smallest
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.core.arrays import Bools, Floats
from hrl_games.core.errors import InputError
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.worlds.world import World

_BY_STATE = (
    *("start", "every_goal", "reachable"),
    *("world_reward", "world_magnitude", "pay", "pay_magnitude"),
)


class Model:
    """What depends on the game alone. Each part is computed on first use."""

    def __init__(self, game: FeudalGame) -> None:
        if not isinstance(game, FeudalGame):
            raise InputError(f"game must be a FeudalGame, got {type(game).__name__}")
        self.game = game
        self.start = game.world.start
        self.dynamics = dynamics_of(game.world)
        self.every_goal: Bools = np.ones((game.n_goals, game.n_states), bool)
        self.meter = Meter()

    @cached_property
    def world_reward(self) -> Floats:
        """[1, 1, A, S] The manager's mean reward."""
        return mean_reward(self.game.world, self.game.world.reward[None, None])

    @cached_property
    def pay(self) -> Floats:
        """[G, 1 or T, A, S] The worker's mean reward."""
        if self.game.goals is not None:
            return mean_reward(self.game.world, self.game.pay)
        return np.ascontiguousarray(self.game.expected_pay.swapaxes(2, 3))

    @cached_property
    def world_magnitude(self) -> Floats | None:
        """The same mean of the absolute reward, or `None` if no two rewards differ in sign."""
        return mean_magnitude(self.game.world, self.game.world.reward[None, None])

    @cached_property
    def pay_magnitude(self) -> Floats | None:
        """The same for the worker."""
        if self.game.goals is not None:
            return mean_magnitude(self.game.world, self.game.pay)
        return np.abs(self.pay) if _has_both_signs(self.pay) else None

    @cached_property
    def reachable(self) -> Bools:
        """[T, S] Whether some goals and actions lead from the start to a state at a clock."""
        return reachable_states(self.dynamics, self.start, self.game.period)

    @property
    def live(self) -> Bools:
        """[S] The states in which the manager may have to choose."""
        return np.asarray(self.reachable[0])

    @cached_property
    def flat(self) -> Valuation:
        """What one agent that chose every action could earn the manager (Eq. 1)."""
        rewards = self.world_reward, self.world_magnitude
        problem = flat_problem(self.dynamics, *rewards, self.game.manager_discount)
        return Valuation.solve(problem, np.asarray(self.reachable.any(axis=0)))

    def problem(
        self, player: Player, manager: Floats | Bools, worker: Floats = NO_TABLE
    ) -> Problem:
        """The problem of adding up `player`'s rewards; see `Problem` for the other arguments."""
        game = self.game
        if player == "manager":
            paid = self.world_reward, self.world_magnitude, game.manager_discount
        else:
            paid = self.pay, self.pay_magnitude, game.worker_discount
        return Problem(self.dynamics, *paid, game.period, manager, worker, self.meter)

    def repeated(self, copies: int) -> "Model":
        """Separate copies of the game, so that one solve serves many manager policies.

        An array [..., S, copies] fits it when reshaped to [..., S * copies]. On a small game this
        spreads the cost of each call.
        """
        if copies == 1:
            return self
        offsets, target, weight, _ = self.dynamics
        source, counts = outcomes_of(self.dynamics, np.repeat(np.arange(len(offsets) - 1), copies))
        lane = np.repeat(np.tile(np.arange(copies), len(offsets) - 1), counts)
        model = copy.copy(self)
        model.dynamics = Dynamics(
            np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32),
            (target[source] * copies + lane).astype(np.uint32),
            weight[source],
            copies,
        )
        for name in _BY_STATE:
            array = getattr(self, name)
            setattr(model, name, None if array is None else np.repeat(array, copies, axis=-1))
        self.meter.work += 20 * len(source)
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


def dynamics_of(world: World) -> Dynamics:
    order = np.argsort(world.row % world.n_actions, kind="stable")
    counts = np.diff(world.offsets).reshape(world.n_states, world.n_actions).T
    return Dynamics(
        np.concatenate([[0], np.cumsum(counts)]).astype(np.uint32),
        world.next_state[order].astype(np.uint32),
        np.where(world.terminated, 0.0, world.probability)[order],
    )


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
    manager = np.ones((1, reward.shape[-1]))
    return Problem(dynamics, reward, magnitude, discount, period, manager, NO_TABLE, Meter())


def state_last(array: Floats) -> Floats:
    """A user's array [S, ...] in the engine's layout [..., S]."""
    return np.ascontiguousarray(np.moveaxis(array, 0, -1))


def state_first(array: Floats) -> Floats:
    """An array [..., S] of the engine's in the user's layout [S, ...]."""
    return np.ascontiguousarray(np.moveaxis(array, -1, 0))
