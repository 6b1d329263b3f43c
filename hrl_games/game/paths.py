"""The steps of an epoch, for a manager that corrects its transitions in hindsight.

Play notes them in one `EpochPath` with room for a whole period, and hands out its first steps.
"""

from typing import NamedTuple

import numpy as np

from hrl_games.compiled.jit import inlined
from hrl_games.compiled.machine import detached, unsigned
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.game import FeudalGame
from hrl_games.game.rules import Position, epoch_steps


class EpochPath(NamedTuple):
    """What happened in the k steps of an epoch."""

    states: Ints
    """[k + 1] Where each step began, and where the last one ended."""
    goals: Ints
    """[k] The goal in force at each step. The first is the one that the manager gave."""
    actions: Ints
    """[k] The worker's."""
    rewards: Floats
    """[k] The manager's, not discounted."""
    outcomes: Ints
    """[k] The world's."""


def blank_path(game: FeudalGame) -> EpochPath:
    """Room for the longest epoch."""
    goals, actions, outcomes = np.zeros((3, game.period), np.int64)
    states = np.zeros(game.period + 1, np.int64)
    return EpochPath(states, goals, actions, np.zeros(game.period), outcomes)


@inlined
def note_step(notes: EpochPath, position: Position) -> None:
    """Write down the step that led to `position`."""
    state, goal, clock = position.last_point
    clock = unsigned(clock)
    notes.states[clock], notes.states[clock + 1] = state, position.state
    notes.goals[clock], notes.actions[clock] = goal, position.last_action
    notes.rewards[clock], notes.outcomes[clock] = position.last_manager_pay, position.last_outcome


@inlined
def first_steps(path: EpochPath, steps: int) -> EpochPath:
    return EpochPath(
        detached(path.states[: steps + 1]),
        detached(path.goals[:steps]),
        detached(path.actions[:steps]),
        detached(path.rewards[:steps]),
        detached(path.outcomes[:steps]),
    )


def path_to(notes: EpochPath, position: Position) -> EpochPath:
    """The epoch so far. Call it after each of its steps."""
    note_step(notes, position)
    return first_steps(notes, epoch_steps(position))


def empty_path(state: int) -> EpochPath:
    """An epoch that has had no step."""
    none = np.empty(0, np.int64)
    return EpochPath(np.array([state], np.int64), none, none, np.empty(0), none)


def path_fits(game: FeudalGame, path: EpochPath) -> bool:
    """Whether compiled code, which checks no index, may use these numbers."""
    indices = path.states, path.goals, path.actions, path.outcomes
    limits = game.n_states, game.n_goals, game.n_actions, game.world.n_outcomes
    parts = zip(indices, limits, strict=True)
    return all(((part >= 0) & (part < limit)).all() for part, limit in parts)
