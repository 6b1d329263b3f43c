"""A Q-learning manager that also learns from where the worker really went.

A worker that is still learning misses its goals. Q-learning learns only about the goal that it
gave. This manager also credits the goals that the worker did reach, as if it had given those, and
from every state on the way. That is biased, since it sees only the ways that got there. So each
entry takes such hindsight only at first, and in the limit the rule is Eq. 8a.
"""

from dataclasses import dataclass
from typing import NamedTuple

from numpy.random import Generator

from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Floats, Ints, whole_number
from hrl_games.game.relabelling import Aims, epoch_under
from hrl_games.game.rules import Rules, is_allowed, make_rules
from hrl_games.learners.defaults import HINDSIGHT, Defaults, seat_defaults
from hrl_games.learners.protocol import Agent, PathTransition, Seat, Transition
from hrl_games.learners.q_learning import QAgent, QLearning
from hrl_games.learners.seating import require_seat
from hrl_games.learners.sharing import Rows, seat_through

_MOST_UPDATES = 10**9


class HindsightAgent(NamedTuple):
    core: QAgent
    rows: Rows
    rules: Rules
    aims: Aims
    hindsight: int

    @property
    def with_path(self) -> bool:
        return True

    def start_episode(self, episode: int) -> None:
        self.core.start_episode(episode)

    def act(self, observation: int, rng: Generator) -> int:
        return self.core.act(self.rows.of(observation), rng)

    def learn(self, transition: PathTransition, rng: Generator) -> None:
        start, given, reward, discount, end, outcome, path = transition
        row, next_row = self.rows.of(start), self.rows.of(end)
        next_value = self.core.table.best(next_row)
        self.core.update(Transition(row, given, reward, discount, next_row, outcome), next_value)
        for first in range(len(path.outcomes)):
            state = unsigned(path.states[first])
            for goal in range(self.rules.n_goals):
                if (first or goal != given) and self.aims.hit(state, goal, end):
                    self.credit(state, goal, path.outcomes[first:], next_value)

    def credit(self, state: int, goal: int, outcomes: Ints, next_value: float) -> None:
        """Learn from `outcomes`, if they could have been an epoch under `goal` from `state`."""
        rules, row = self.rules, self.rows.of(state)
        if not is_allowed(rules, state, goal):
            return
        if self.core.step_sizes.visits[row, goal] >= self.hindsight:
            return
        whole, reward = epoch_under(rules, outcomes, goal)
        if whole:
            ended = rules.terminated[outcomes[-1]]
            discount = 0.0 if ended else rules.manager_discounts[len(outcomes)]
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
        whole_number("hindsight", self.hindsight, 0, _MOST_UPDATES)

    def defaults(self, seat: Seat) -> Defaults:
        return seat_defaults(seat, HINDSIGHT)

    def bind(self, seat: Seat) -> Agent:
        require_seat("HindsightQ", "manager", seat)
        game, (seen, rows) = seat.game, seat_through(self.features, seat)
        return HindsightAgent(
            self.q_agent(seen),
            rows,
            make_rules(game, max_steps=1),
            Aims.create(game),
            int(self.hindsight),
        )
