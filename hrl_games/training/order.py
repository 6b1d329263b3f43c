"""Who acts and learns when. Every way of driving agents goes through these functions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numpy.random import Generator

from hrl_games.compiled.jit import inlined, raising
from hrl_games.compiled.machine import as_index, if_given, unsigned
from hrl_games.core.errors import LearnerError
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.observations import worker_observation
from hrl_games.game.paths import EpochPath, blank_path, first_steps, note_step
from hrl_games.game.rules import (
    Position,
    Rules,
    assign,
    epoch_counts,
    epoch_steps,
    is_allowed,
    manager_discount,
    needs_goal,
    worker_discount,
)
from hrl_games.learners.protocol import Agent, PathTransition, Transition

_MANAGER, _WORKER = range(2)


class Players(NamedTuple):
    """Two agents, each with its own random stream."""

    manager: Agent
    worker: Agent
    manager_rng: Generator
    worker_rng: Generator
    notes: EpochPath | None = None
    """The steps of the epoch under way, if the manager wants them. See `notes_for`."""


def notes_for(manager: Agent, game: FeudalGame) -> EpochPath | None:
    return blank_path(game) if getattr(manager, "with_path", False) else None


class IllegalActionError(LearnerError):
    """Compiled code cannot format text, so the message is put together here."""

    def __str__(self) -> str:
        player, action, n_actions = self.args
        return (
            f"the {PLAYERS[player]}'s act returned {action}; "
            f"its actions are the integers 0 to {n_actions - 1}"
        )


class ForbiddenGoalError(LearnerError):
    """Holds the state and the goal. Only the game has words for them: see `explaining_goals`."""

    def __str__(self) -> str:
        state, goal = self.args
        return f"the manager's act returned goal {goal}, which is not allowed in state {state}"

    def explained(self, game: FeudalGame) -> LearnerError:
        state, goal = map(int, self.args)
        return LearnerError(
            f"the manager's act returned {goal}, but {game.forbidden(state, goal)}. "
            "A learner finds them in seat.allowed"
        )


@contextmanager
def explaining_goals(game: FeudalGame) -> Iterator[None]:
    """Put a forbidden goal that an agent plays within this block into the words of `game`."""
    try:
        yield
    except ForbiddenGoalError as error:
        raise error.explained(game) from None


@inlined
def open_episode(rules: Rules, players: Players, position: Position, episode: int) -> Position:
    """Tell both agents that an episode starts, and get the first goal."""
    players.manager.start_episode(episode)
    players.worker.start_episode(episode)
    return _manager_picks(rules, players, position)


@inlined
def worker_acts(rules: Rules, players: Players, position: Position) -> int:
    observation = worker_observation(rules, position.state, position.goal, position.clock)
    return _legal(
        _WORKER, players.worker.act(unsigned(observation), players.worker_rng), rules.n_actions
    )


@inlined
def follow_up(rules: Rules, players: Players, position: Position) -> Position:
    """After a step: the manager learns, the manager picks, the worker learns.

    The time limit must not bias what is learned. So an epoch that does not fit teaches the manager
    nothing, and at an epoch's end it picks the goal for the worker's last target all the same.
    """
    _note(players.notes, position)
    if epoch_counts(rules, position):
        epoch = add_path(players.notes, manager_transition(rules, position), epoch_steps(position))
        players.manager.learn(epoch, players.manager_rng)
    if needs_goal(position):
        position = _manager_picks(rules, players, position)
    players.worker.learn(worker_transition(rules, position), players.worker_rng)
    return position


@inlined
def manager_transition(rules: Rules, position: Position) -> Transition:
    """The epoch that led to `position`."""
    return Transition(
        unsigned(position.epoch_state),
        unsigned(position.epoch_goal),
        position.epoch_reward,
        manager_discount(rules, position),
        unsigned(position.state),
        -1,
    )


@if_given
@inlined
def add_path(notes: EpochPath, epoch: Transition, steps: int) -> PathTransition:
    start, goal, reward, discount, end, outcome = epoch
    return PathTransition(start, goal, reward, discount, end, outcome, first_steps(notes, steps))


_note = if_given(note_step)


@inlined
def worker_transition(rules: Rules, position: Position) -> Transition:
    """The step that led to `position`, once any new goal is assigned."""
    return Transition(
        unsigned(worker_observation(rules, *position.last_point)),
        position.last_action,
        position.last_pay,
        worker_discount(rules, position),
        unsigned(worker_observation(rules, position.state, position.goal, position.clock)),
        position.last_outcome,
    )


@inlined
def _manager_picks(rules: Rules, players: Players, position: Position) -> Position:
    goal = players.manager.act(unsigned(position.state), players.manager_rng)
    goal = _legal(_MANAGER, goal, rules.n_goals)
    if not is_allowed(rules, position.state, goal):
        _refuse_goal(position.state, goal)
    return assign(position, goal)


@inlined
def _legal(player: int, action: Any, n_actions: int) -> int:
    index = as_index(action)
    if not 0 <= index < n_actions:
        refuse_action(player, action, n_actions)
    return unsigned(index)


@raising
def refuse_action(player: int, action: Any, n_actions: int) -> None:
    raise IllegalActionError(player, action, n_actions)


@raising
def _refuse_goal(state: int, goal: int) -> None:
    raise ForbiddenGoalError(state, goal)
