"""What an epoch's steps would have meant under another goal."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from hrl_games.compiled.jit import inlined
from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Ints, instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.game.game import FeudalGame
from hrl_games.game.observations import worker_observation
from hrl_games.game.paths import EpochPath, path_fits
from hrl_games.game.rules import Rules, after_step, interpreted, make_rules, manager_pay


class Aims(NamedTuple):
    """Where each goal points."""

    states: NDArray[np.int32]
    """[S, G] For `relative` goals, the state to which each points from each state, or -1. For fixed
    goals, `states[s, g]` is `s` if the goal `g` holds that state, and -1 if not."""
    relative: bool
    """Whether a goal's states depend on where it is given."""

    @classmethod
    def create(cls, game: FeudalGame) -> "Aims":
        if game.terms.aims is not None:
            return cls(np.ascontiguousarray(game.terms.aims, np.int32), True)
        states = np.full(game.shape("manager"), -1, np.int32)
        for goal, members in enumerate(game.goals or ()):
            states[members, goal] = members
        return cls(states, False)

    def hit(self, start: int, goal: int, end: int) -> bool:
        """Whether a way from `start` to `end` has reached `goal`."""
        return bool(self.states[start if self.relative else end, goal] == end)


@inlined
def epoch_under(rules: Rules, outcomes: Ints, goal: int) -> tuple[bool, float]:
    """Whether `outcomes` make exactly one epoch under `goal`, and the manager's reward for them."""
    reward, whole, last = 0.0, True, len(outcomes) - 1
    for clock in range(len(outcomes)):
        outcome = unsigned(outcomes[clock])
        reward += rules.manager_discounts[clock] * manager_pay(rules, goal, outcome)
        goal, next_clock = after_step(rules, goal, clock, outcome)
        whole &= (next_clock == 0 or rules.terminated[outcome]) == (clock == last)
    return whole, reward


class Relabelled(NamedTuple):
    """The k steps of a path, as if the manager had given another goal."""

    reward: float
    """The manager's, discounted within the epoch, with that goal's costs."""
    observations: Ints
    """[k] What the worker would have seen before each step."""
    reached: bool
    """Whether the path ends where the goal points."""
    possible: bool
    """Whether the goal is allowed there, and its epoch would have ended just when the path does."""


_known: WeakKeyDictionary[FeudalGame, tuple[Rules, Aims]] = WeakKeyDictionary()


def relabel(game: FeudalGame, path: EpochPath, goal: int) -> Relabelled:
    """What `path` would have been under `goal`, had the worker acted in the same way.

    If the epoch would have ended sooner, the goal then in force is kept for the steps that remain.
    """
    instance("game", game, FeudalGame)
    instance("path", path, EpochPath)
    goal = whole_number("goal", goal, 0, game.n_goals - 1)
    if not (0 < len(path.outcomes) <= game.period and path_fits(game, path)):
        raise InputError(f"path must hold 1 to {game.period} steps that were played in this game")
    if game not in _known:
        _known[game] = interpreted(make_rules(game, max_steps=1)), Aims.create(game)
    rules, aims = _known[game]
    observations, in_force = np.empty(len(path.outcomes), np.int64), goal
    for clock, outcome in enumerate(path.outcomes):
        observations[clock] = worker_observation(rules, path.states[clock], in_force, clock)
        in_force, _ = after_step(rules, in_force, clock, outcome)
    whole, reward = epoch_under(rules, path.outcomes, goal)
    start, end = path.states[0], path.states[-1]
    possible = bool(whole and game.allowed[start, goal])
    return Relabelled(reward, observations, aims.hit(start, goal, end), possible)
