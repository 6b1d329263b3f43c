"""A Q-learning manager that also learns from where the worker really went.

A worker that is still learning misses its goals. Q-learning learns only about the goal that it
gave. This manager also credits the goals that the worker did reach, as if it had given those, and
from every state on the way. That is biased, since it sees only the ways that got there. So each
entry takes such hindsight only at first, and in the limit the rule is Eq. 8a.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Floats, Ints, whole_number
from hrl_games.core.errors import LearnerError
from hrl_games.game.game import FeudalGame
from hrl_games.game.rules import Rules, after_step, is_allowed, make_rules, manager_pay
from hrl_games.learners.defaults import HINDSIGHT, Defaults, seat_defaults
from hrl_games.learners.protocol import Agent, Seat, Transition
from hrl_games.learners.q_learning import QAgent, QLearning
from hrl_games.learners.sharing import Rows, seat_through

_MOST = 10**9


class Aims(NamedTuple):
    """Where each goal points."""

    states: NDArray[np.int32]
    """[S, G] If `relative`, the state that the goal points to from here. If not, the state itself
    where it is in the goal. Otherwise -1."""
    relative: bool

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


class Path(NamedTuple):
    """The steps of the epoch under way."""

    states: Ints
    """[T] Where each step began."""
    outcomes: Ints
    length: Ints
    """[1]"""

    def add(self, state: int, outcome: int) -> None:
        place = min(self.length[0], len(self.states) - 1)
        self.states[place], self.outcomes[place], self.length[0] = state, outcome, place + 1

    def fits(self, game: FeudalGame) -> bool:
        """Whether compiled code, which checks no index, may use these numbers."""
        limits = game.n_states, game.world.n_outcomes, game.period + 1
        parts = zip(self, limits, strict=True)
        return all(part.min() >= 0 and part.max() < limit for part, limit in parts)


class HindsightAgent(NamedTuple):
    core: QAgent
    rows: Rows
    rules: Rules
    aims: Aims
    path: Path
    hindsight: int

    def start_episode(self, episode: int) -> None:
        self.core.start_episode(episode)

    def act(self, observation: int, rng: Generator) -> int:
        self.path.length[0] = 0
        return self.core.act(self.rows.of(observation), rng)

    def see_step(self, step: Transition) -> None:
        self.path.add(step.observation, step.outcome)

    def learn(self, transition: Transition, rng: Generator) -> None:
        start, given, reward, discount, end, outcome = transition
        row, next_row = self.rows.of(start), self.rows.of(end)
        next_value = self.core.table.best(next_row)
        self.core.update(Transition(row, given, reward, discount, next_row, outcome), next_value)
        for first in range(self.path.length[0]):
            for goal in range(self.rules.n_goals):
                if (first or goal != given) and self.aims.hit(self.path.states[first], goal, end):
                    self.credit(first, goal, next_value)

    def credit(self, first: int, goal: int, next_value: float) -> None:
        """Learn from the path from step `first` on, if it could have been an epoch under `goal`."""
        rules, path = self.rules, self.path
        state, steps = unsigned(path.states[first]), path.length[0] - first
        row = self.rows.of(state)
        if not is_allowed(rules, state, goal):
            return
        if self.core.step_sizes.visits[row, goal] >= self.hindsight:
            return
        reward, in_force, terminated = 0.0, goal, False
        for clock in range(steps):
            outcome = unsigned(path.outcomes[first + clock])
            reward += rules.manager_discounts[clock] * manager_pay(rules, in_force, outcome)
            in_force, next_clock = after_step(rules, in_force, clock, outcome)
            terminated = rules.terminated[outcome]
            if (next_clock == 0 or terminated) != (clock == steps - 1):
                return
        discount = 0.0 if terminated else rules.manager_discounts[steps]
        self.core.update(Transition(row, goal, reward, discount, row, -1), next_value)

    def q_table(self) -> Floats:
        return self.rows.spread(self.core.q_table())

    def visits(self) -> Ints:
        return self.rows.spread(self.core.visits())


@dataclass(frozen=True, kw_only=True, eq=False)
class HindsightQ(QLearning):
    """For the manager's seat. It has `QLearning`'s settings and one more."""

    hindsight: int = 20
    """An entry learns from goals that were not given until it has had this many updates."""

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("hindsight", self.hindsight, 0, _MOST)

    def defaults(self, seat: Seat) -> Defaults:
        return seat_defaults(seat, HINDSIGHT)

    def bind(self, seat: Seat) -> Agent:
        if seat.player != "manager":
            raise LearnerError("HindsightQ fits only the manager's seat, not the worker's")
        game, (seen, rows) = seat.game, seat_through(self.features, seat)
        return HindsightAgent(
            self.q_agent(seen),
            rows,
            make_rules(game, max_steps=1),
            Aims.create(game),
            Path(*(np.zeros(size, np.int64) for size in (game.period, game.period, 1))),
            int(self.hindsight),
        )
