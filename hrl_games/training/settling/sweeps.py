"""The compiled loops of settling. One player explores, while the other keeps to its policy.

A *sweep* gives the explorer one exploring start for each entry of its table, and so one sample.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.jit import inlined, kernel
from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.observations import worker_observation
from hrl_games.game.rules import (
    Rules,
    advance,
    assign,
    at_point,
    epoch_ended,
    is_allowed,
    needs_goal,
)
from hrl_games.learners.protocol import Transition
from hrl_games.learners.q_learning import td_error
from hrl_games.training.order import manager_transition, worker_transition

ROUND_OFF = 1e-14
"""The share of a value by which an update may move it, once it has settled."""
_VARIANCE_STEP = 0.1

MOVED, REWARDS, ARRIVALS = range(3)


class Learned(NamedTuple):
    """All that one player changes as it learns."""

    q: Floats
    """[observations, actions] A forbidden goal holds -inf."""
    variance: Floats
    """[observations] A running mean of the squared errors."""
    tallies: Floats
    """[sweeps, 3] For each sweep: its largest error beyond round-off, and checksums of its rewards
    and of its next observations. If a checksum differs between sweeps, the world is noisy."""


class Epochs(NamedTuple):
    """[S, G] What came of the latest epoch from each state and goal, under one worker's policy."""

    steps: Ints
    """0 if there has been none."""
    reward: Floats
    discount: Floats
    next_state: Ints

    @classmethod
    def none_yet(cls, shape: tuple[int, ...]) -> "Epochs":
        return cls._make(np.zeros(shape, kind) for kind in (np.int64, float, float, np.int64))


@inlined
def learn(own: Learned, transition: Transition, step_size: float, sweep: int) -> None:
    """Eq. 8."""
    row, column, best = transition.observation, transition.action, -float("inf")
    for action in range(own.q.shape[1]):
        best = max(best, own.q[transition.next_observation, action])
    value = own.q[row, column]
    error = td_error(value, transition.reward, transition.discount, best)
    own.q[row, column] = value + step_size * error
    own.variance[row] += _VARIANCE_STEP * (error * error - own.variance[row])
    if abs(error) > max(ROUND_OFF * abs(value), own.tallies[sweep, MOVED]):
        own.tallies[sweep, MOVED] = abs(error)
    own.tallies[sweep, REWARDS] += transition.reward
    own.tallies[sweep, ARRIVALS] += transition.discount * (transition.next_observation + 1)


@kernel
def worker_sweeps(
    rules: Rules, starts: Bools, worker: Learned, step_sizes: Floats, goals: Ints, rng: Generator
) -> int:
    """Try each action for one step at each of `starts` [S, G, T]. Returns the steps taken.

    If that ends the epoch, the manager gives its goal from `goals` [S].
    """
    n_states, n_goals, period = starts.shape
    steps = 0
    for sweep in range(len(step_sizes)):
        for clock in range(period - 1, -1, -1):  # so that one sweep carries values over an epoch
            for state in range(n_states):
                for goal in range(n_goals):
                    for action in range(rules.n_actions if starts[state, goal, clock] else 0):
                        position = advance(rules, at_point(state, goal, clock), action, rng)
                        if needs_goal(position):
                            position = assign(position, goals[position.state])
                        learn(worker, worker_transition(rules, position), step_sizes[sweep], sweep)
                        steps += 1
    return steps


@inlined
def _play_epoch(
    rules: Rules, state: int, goal: int, actions: Ints, rng: Generator, epochs: Epochs
) -> None:
    position = at_point(state, goal, 0)
    while not (position.steps and epoch_ended(position)):
        seen = worker_observation(rules, position.state, position.goal, position.clock)
        position = advance(rules, position, actions[unsigned(seen)], rng)
    epoch = manager_transition(rules, position)
    epochs.steps[state, goal], epochs.next_state[state, goal] = position.steps, position.state
    epochs.reward[state, goal], epochs.discount[state, goal] = epoch.reward, epoch.discount


@kernel
def manager_sweeps(
    rules: Rules,
    starts: Bools,
    manager: Learned,
    step_sizes: Floats,
    actions: Ints,
    rng: Generator,
    epochs: Epochs,
) -> int:
    """Try each allowed goal for one epoch in each of `starts` [S]. Returns the steps taken.

    The worker takes the action in `actions` [observations]. Without chance, an epoch always goes
    the same way. So one that is among the `epochs` counts again, but need not be played again.
    """
    steps = 0
    for sweep in range(len(step_sizes)):
        for state in range(len(starts)):
            for goal in range(rules.n_goals if starts[state] else 0):
                if not is_allowed(rules, state, goal):
                    continue
                if not (rules.deterministic and epochs.steps[state, goal]):
                    _play_epoch(rules, state, goal, actions, rng, epochs)
                reward, discount = epochs.reward[state, goal], epochs.discount[state, goal]
                epoch = Transition(
                    state, goal, reward, discount, epochs.next_state[state, goal], -1
                )
                learn(manager, epoch, step_sizes[sweep], sweep)
                steps += epochs.steps[state, goal]
    return steps
