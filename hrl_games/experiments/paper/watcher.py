"""Follow the greedy return after every episode, from inside the compiled loop.

An exact check between episodes would take a hundred times as long as the training. This one reads
the live tables along the greedy paths only, and gives up once the return is out of range.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.game import FeudalGame
from hrl_games.game.observations import worker_observation, worker_point
from hrl_games.game.rules import Rules, after_step, make_rules
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only
from hrl_games.learners.tables import Table


class Frontier(NamedTuple):
    """Probability on a few of the worker's many observations, at each of two alternate steps."""

    mass: Floats
    """[2, observations]"""
    rows: Ints
    """[2, observations] Those that hold some."""
    sizes: Ints

    def add(self, side: int, row: int, mass: float) -> None:
        if self.mass[side, row] == 0 and mass > 0:
            self.rows[side, self.sizes[side]] = row
            self.sizes[side] += 1
        self.mass[side, row] += mass

    def pop(self, side: int) -> tuple[int, float]:
        self.sizes[side] -= 1
        row = self.rows[side, self.sizes[side]]
        mass, self.mass[side, row] = self.mass[side, row], 0.0
        return row, mass


class GreedyRows(NamedTuple):
    """The greedy choices in the rows that were read. While they stand, so does the return."""

    table: Table
    best: Bools
    ties: Ints
    """[rows] How many choices are best; 0 in a row that was not read."""
    rows: Ints
    size: Ints

    @classmethod
    def of(cls, agent: Any) -> "GreedyRows":
        table = getattr(agent, "core", agent).table
        ties, rows = np.zeros((2, len(table.values)), np.int64)
        return cls(table, np.zeros(table.values.shape, bool), ties, rows, np.zeros(1, np.int64))

    def read(self, row: int) -> int:
        if not self.ties[row]:
            for column in range(self.table.width()):
                self.best[row, column] = self.table.values[row, column] == self.table.best(row)
                self.ties[row] += self.best[row, column]
            self.rows[self.size[0]] = row
            self.size[0] += 1
        return int(self.ties[row])

    def unchanged(self) -> bool:
        for place in range(self.size[0]):
            row = self.rows[place]
            best = self.table.best(row)
            for column in range(self.table.width()):
                if self.best[row, column] != (self.table.values[row, column] == best):
                    return False
        return True

    def forget(self) -> None:
        for place in range(self.size[0]):
            self.ties[self.rows[place]] = 0
        self.size[0] = 0


class Watcher(NamedTuple):
    """Sits in the worker's seat, passes everything on to `worker`, and fills `shortfalls`."""

    worker: Agent
    goals: GreedyRows
    actions: GreedyRows
    rules: Rules
    losses: Floats
    """[max_steps, S * A] How much of the optimal return each action gives up at each step."""
    frontier: Frontier
    limit: float
    widest: int
    """Past this many observations at one step, the shortfall is left unknown, as NaN."""
    shortfalls: Floats
    """After each number of episodes, the optimal return less the greedy one, if within `limit`."""

    def start_episode(self, episode: int) -> None:
        self.record(episode)
        self.worker.start_episode(episode)

    def act(self, observation: int, rng: Generator) -> int:
        return self.worker.act(observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        self.worker.learn(transition, rng)

    def q_table(self) -> Floats:
        return read_only(self.actions.table.values)

    def record(self, episode: int) -> None:
        if episode and self.goals.unchanged() and self.actions.unchanged():
            self.shortfalls[episode] = self.shortfalls[episode - 1]
            return
        self.goals.forget()
        self.actions.forget()
        rules, frontier = self.rules, self.frontier
        self.arrive(0, rules.starts[0], 0, 0, 1.0)
        lost = 0.0
        for step in range(rules.max_steps):
            side = step & 1
            while frontier.sizes[side]:
                row, mass = frontier.pop(side)
                state, goal, clock = worker_point(rules, row)
                share = mass / self.actions.read(row)
                for action in range(rules.n_actions):
                    if self.actions.best[row, action]:
                        outcome = state * rules.n_actions + action
                        lost += share * self.losses[step, outcome]
                        if lost <= self.limit and step + 1 < rules.max_steps:
                            next_goal, next_clock = after_step(rules, goal, clock, outcome)
                            next_state = rules.next_state[outcome]
                            self.arrive(1 - side, next_state, next_goal, next_clock, share)
            if frontier.sizes[1 - side] > self.widest:
                lost = np.nan
        self.shortfalls[episode] = np.inf if lost > self.limit else lost

    def arrive(self, side: int, state: int, goal: int, clock: int, mass: float) -> None:
        if clock:
            self.frontier.add(side, worker_observation(self.rules, state, goal, clock), mass)
            return
        share = mass / self.goals.read(state)
        for chosen in range(self.rules.n_goals):
            if self.goals.best[state, chosen]:
                self.frontier.add(side, worker_observation(self.rules, state, chosen, 0), share)


def action_losses(game: FeudalGame, max_steps: int) -> Floats:
    """`Watcher.losses`, for a deterministic world that never terminates."""
    world = game.world
    losses, values = np.empty((max_steps, world.n_outcomes)), np.zeros(world.n_states)
    for step in reversed(range(max_steps)):
        q = (world.reward + values[world.next_state]).reshape(world.n_states, -1)
        values = q.max(axis=1)
        losses[step] = (values[:, None] - q).ravel()
    return losses


def watch(
    game: FeudalGame,
    manager: Any,
    worker: Any,
    losses: Floats,
    episodes: int,
    limit: float,
    widest: int = 2**62,
) -> Watcher:
    """A watcher of two Q-learning agents, in a world like Four Rooms with one start."""
    shape = (2, Seat(game, "worker").n_observations)
    frontier = Frontier(np.zeros(shape), np.zeros(shape, np.int64), np.zeros(2, np.int64))
    rules, shortfalls = make_rules(game, len(losses)), np.full(episodes + 1, np.inf)
    goals, actions = GreedyRows.of(manager), GreedyRows.of(worker)
    return Watcher(worker, goals, actions, rules, losses, frontier, limit, widest, shortfalls)
