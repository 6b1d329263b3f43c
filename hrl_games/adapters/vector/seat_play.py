"""One step of an outside player in each of N worlds, beside one shared agent.

`work_all` and `manage_all` first look for a world whose move is illegal, and return its number with
nothing changed. Otherwise they play, and return `PLAYED`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.adapters.seat import Step, flags, is_idle, manage, work
from hrl_games.adapters.vector.positions import Positions, keep, keep_last_step, recall
from hrl_games.compiled.jit import inlined
from hrl_games.compiled.machine import if_given, unsigned
from hrl_games.game.observations import worker_observation
from hrl_games.game.paths import EpochPath
from hrl_games.game.rules import Position, Rules, begin, is_allowed, needs_goal
from hrl_games.training.order import Players, follow_up, open_episode

PLAYED = -1

MOVE, RESUME, BEGIN, WAIT = range(4)
"""A world's task: play the move, go on after the worker's horizon, start an episode, or nothing."""


class Batch(NamedTuple):
    """What Python and the compiled step hand each other. Arrays are [N] unless they say not."""

    task: Any
    """What each world does at the next call. After an episode's end, it is to begin or resume."""
    move: Any
    observation: Any
    """As an index. An idle manager's come after the S states."""
    reward: Any
    discount: Any
    world_reward: Any
    terminated: Any
    truncated: Any
    goes_on: Any
    moved: Any
    """Whether the task was to move."""
    last_goals: Any
    """[S] What the outside manager last gave in each state, or -1."""
    ended: Any
    """[1] How many episodes the other seat has had."""
    stepwise: bool

    @classmethod
    def create(cls, n_worlds: int, n_states: int, stepwise: bool) -> "Batch":
        kinds = [np.int8, *[np.int64] * 2, *[float] * 3, *[bool] * 4]
        by_world: list[Any] = [np.zeros(n_worlds, kind) for kind in kinds]
        return cls._make([*by_world, np.full(n_states, -1), np.zeros(1, np.int64), stepwise])


class Partner(NamedTuple):
    """The agent in the other seat. It acts in every world, and learns from the first `n_taught`."""

    agent: Any
    n_taught: int
    world: Any
    """[1] The one that is being played."""

    def start_episode(self, episode: int) -> None:
        if self.world[0] < self.n_taught:
            self.agent.start_episode(episode)

    def act(self, observation: int, rng: Generator) -> int:
        action: int = self.agent.act(observation, rng)
        return action

    def learn(self, transition: Any, rng: Generator) -> None:
        if self.world[0] < self.n_taught:
            self.agent.learn(transition, rng)


@inlined
def work_all(rules: Rules, players: Any, rng: Generator, kept: Positions, batch: Batch) -> int:
    """The outside player is the worker. Any `players.notes` have a first axis for the worlds."""
    if _any_outside(batch.move, rules.n_actions):
        for world in range(len(batch.task)):
            if batch.task[world] == MOVE and not 0 <= batch.move[world] < rules.n_actions:
                return world
    _clear_flags(batch)
    for world in range(len(batch.task)):
        task, position = batch.task[world], recall(kept[world])
        if task == WAIT:
            continue
        players.manager.world[0], players.worker.move[0] = world, batch.move[world]
        manager, worker, manager_rng, worker_rng, notes = players
        here = Players(manager, worker, manager_rng, worker_rng, notes_in(notes, None, world))
        if task == MOVE:
            step = work(rules, here, position, rng)
            position = step.position
            _report(batch, world, step, rules.worker_discount)
            if position.terminated:
                keep_last_step(kept[world], position)
        else:
            if task == BEGIN:
                _count_episode(batch, manager, position)
                position = open_episode(rules, here, begin(rules, rng), batch.ended[0])
            _report_start(batch, world)
        keep(kept[world], position)
        batch.observation[world] = _worker_sees(rules, position)
    return PLAYED


@inlined
def manage_all(rules: Rules, players: Any, rng: Generator, kept: Positions, batch: Batch) -> int:
    """The outside player is the manager."""
    for world in range(len(batch.task)):
        goal, position = batch.move[world], recall(kept[world])
        chooses = batch.task[world] == MOVE and not is_idle(position, batch.stepwise)
        if chooses and not (0 <= goal < rules.n_goals and is_allowed(rules, position.state, goal)):
            return world
    _clear_flags(batch)
    for world in range(len(batch.task)):
        task, position = batch.task[world], recall(kept[world])
        if task == WAIT:
            continue
        players.worker.world[0] = world
        if task == MOVE and not is_idle(position, batch.stepwise):
            batch.last_goals[position.state] = batch.move[world]
        # At an episode's end, the worker's last target takes the goal last given in that state.
        players.manager.move[0] = goal = batch.last_goals[position.state]
        if position.steps and needs_goal(position) and goal >= 0:
            position = follow_up(rules, players, position)
        if task == MOVE:
            if not position.steps:
                position = open_episode(rules, players, position, batch.ended[0])
            step = manage(rules, players, position, batch.stepwise, rng)
            position = step.position
            _report(batch, world, step, 0.0)
            keep_last_step(kept[world], position)
        else:
            _count_episode(batch, players.worker, position)
            position = begin(rules, rng)
            _report_start(batch, world)
        keep(kept[world], position)
        batch.observation[world] = position.state
        if is_idle(position, batch.stepwise):
            batch.observation[world] = len(batch.last_goals) + _worker_sees(rules, position)
    return PLAYED


@inlined
def _any_outside(moves: Any, n_actions: int) -> bool:
    """With no early exit, the processor looks at several moves at once."""
    signs = 0
    for world in range(len(moves)):
        signs |= moves[world] | (n_actions - 1 - moves[world])
    return signs < 0


@inlined
def _clear_flags(batch: Batch) -> None:
    """Set what most steps give, which is quicker in bulk."""
    for world in range(len(batch.task)):
        batch.terminated[world] = batch.truncated[world] = batch.goes_on[world] = False
        batch.moved[world] = True


@inlined
def _report(batch: Batch, world: int, step: Step, usual_discount: float) -> None:
    terminated, truncated, over = flags(step, usual_discount)
    batch.reward[world], batch.discount[world] = step.reward, step.discount
    batch.world_reward[world] = step.world_reward
    if terminated or truncated:
        batch.terminated[world], batch.truncated[world] = terminated, truncated
        batch.goes_on[world], batch.task[world] = not over, BEGIN if over else RESUME


@inlined
def _report_start(batch: Batch, world: int) -> None:
    batch.reward[world] = batch.discount[world] = batch.world_reward[world] = 0.0
    batch.moved[world], batch.task[world] = False, MOVE


@inlined
def _count_episode(batch: Batch, partner: Partner, last: Position) -> None:
    """Counting episodes as they begin would run a schedule down before anything is learned."""
    if last.steps and partner.world[0] < partner.n_taught:
        batch.ended[0] += 1


@inlined
def _worker_sees(rules: Rules, position: Position) -> int:
    return unsigned(worker_observation(rules, position.state, position.goal, position.clock))


@if_given
@inlined
def notes_in(notes: Any, _: None, world: int) -> EpochPath:
    """One world's row of `notes`, or `None` where there are none."""
    states, goals, actions, rewards, outcomes = notes
    return EpochPath(states[world], goals[world], actions[world], rewards[world], outcomes[world])
