"""Tables whose rows are shared between observations, and agents that learn in them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.observations import worker_observation, worker_point
from hrl_games.game.rules import Rules, after_step, make_rules
from hrl_games.learners.features import Features, feature_labels, joint_labels
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only


class OwnRows(NamedTuple):
    """Each observation has a row of its own."""

    clockless: bool = False

    def are_shared(self) -> bool:
        """A method, so that compiled code knows the answer as a constant."""
        return False

    def of(self, observation: int) -> int:
        return unsigned(observation)

    def spread(self, table: NDArray[Any]) -> NDArray[Any]:
        return read_only(table)


class SharedRows(NamedTuple):
    numbers: NDArray[np.uint32]
    """[observations / stride] The row of each observation."""
    stride: int
    """How many consecutive observations share a number: the period if `clockless`, or else 1."""
    clockless: bool
    """Whether these are the rows of a worker that cannot tell one clock from another."""

    def are_shared(self) -> bool:
        return True

    def of(self, observation: int) -> int:
        return unsigned(int(self.numbers[unsigned(observation // self.stride)]))

    def spread(self, table: NDArray[Any]) -> NDArray[Any]:
        """`table` [rows, actions] with a row for each observation."""
        return read_only(table[self.numbers].repeat(self.stride, axis=0))


Rows: TypeAlias = OwnRows | SharedRows


@dataclass(frozen=True)
class SharedSeat(Seat):
    """A seat whose observations are the shared rows."""

    rows: SharedRows = field(compare=False)

    @cached_property
    def _firsts(self) -> Ints:
        """[rows] The first observation of each."""
        return np.unique(self.rows.numbers, return_index=True)[1] * self.rows.stride

    @property
    def n_observations(self) -> int:
        return len(self._firsts)

    @property
    def allowed(self) -> Bools:
        return read_only(Seat(self.game, self.player).allowed[self._firsts])

    def gathered(self, table: Floats) -> Floats:
        """The mean of `table` [observations, actions] in each row; exact where all are equal."""
        rows = self.rows.numbers.repeat(self.rows.stride)
        firsts = table[self._firsts]
        sums = [np.bincount(rows, column) for column in (table - firsts[rows]).T]
        return np.asarray(firsts + np.column_stack(sums) / np.bincount(rows)[:, None])


def seat_through(features: Features | None, seat: Seat) -> tuple[Seat, Rows]:
    """`seat` as a learner with `features` sees it, and the row of each observation.

    States in which different goals are allowed never share a row.
    """
    if features is None:
        return seat, OwnRows()
    labels = feature_labels(features, seat)
    masks = np.packbits(seat.allowed, axis=1).T if seat.masked else ()
    stride = seat.n_observations // labels.size
    rows = SharedRows(joint_labels(labels, *masks).astype(np.uint32).ravel(), stride, stride > 1)
    return SharedSeat(seat.game, seat.player, rows), rows


class SharingAgent(NamedTuple):
    """Shows the rows to a `core` that was bound to a `SharedSeat`."""

    core: Any
    rows: SharedRows
    rules: Rules

    def start_episode(self, episode: int) -> None:
        self.core.start_episode(episode)

    def act(self, observation: int, rng: Generator) -> int:
        action: int = self.core.act(self.rows.of(observation), rng)
        return action

    def learn(self, transition: Transition, rng: Generator) -> None:
        observation, action, reward, discount, after, outcome = transition
        if self.rows.clockless:
            # It cannot see the period run out, so it treats that as any time limit: it bootstraps.
            rules = self.rules
            goal, clock = after_step(rules, worker_point(rules, observation)[1], 0, outcome)
            if clock and not rules.terminated[outcome]:
                after = worker_observation(rules, worker_point(rules, after)[0], goal, clock)
                discount = rules.worker_discount
        row, next_row = self.rows.of(observation), self.rows.of(after)
        self.core.learn(Transition(row, action, reward, discount, next_row, outcome), rng)

    def q_table(self) -> Floats:
        return self.rows.spread(self.core.q_table())

    def visits(self) -> Ints:
        return self.rows.spread(self.core.visits())


class SharingPolicyAgent(SharingAgent):
    def policy(self) -> Floats:
        return self.rows.spread(self.core.policy())


def sharing_agent(core: Agent, seat: SharedSeat) -> Agent:
    """`core`, which was bound to `seat`, as an agent for the full game."""
    kind = SharingPolicyAgent if hasattr(core, "policy") else SharingAgent
    return kind(core, seat.rows, make_rules(seat.game, max_steps=1))
