"""The leading manager: Q-learning at first, and then trials of changes to its greedy policy.

A Q-learning manager takes the worker as it is. This one holds each commitment until the worker has
adapted, so it sees what the commitment earns against a best response, as in a Stackelberg game.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Floats, Ints, whole_number
from hrl_games.game.pair import greedy_policy
from hrl_games.learners.leading.commitments import Contenders
from hrl_games.learners.leading.earnings import Earnings
from hrl_games.learners.leading.trials import Trials, stint_length
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only
from hrl_games.learners.q_learning import QAgent, QLearning
from hrl_games.learners.seating import require_seat

_MOST_EPISODES, _LEAST_WARM_UP = 10**9, 200
_PROGRESS = np.dtype(
    [("episode", "i8"), ("stint_over", "?"), ("committed", "?"), ("warming_since", "i8")]
)


class LeaderAgent(NamedTuple):
    core: QAgent
    earnings: Earnings
    trials: Trials
    warm_up: int
    stint: int
    progress: Any
    """[1] A `_PROGRESS`."""

    @property
    def needs_order(self) -> bool:
        """Its estimates follow an episode from its start, so worlds cannot take turns."""
        return True

    def start_episode(self, episode: int) -> None:
        self.core.start_episode(episode)
        self.earnings.start_episode()
        progress = self.progress[0]
        progress["episode"] = episode
        progress["stint_over"] = episode % stint_length(self.stint, progress["episode"]) == 0

    def act(self, observation: int, rng: Generator) -> int:
        progress = self.progress[0]
        if progress["stint_over"]:  # this waits for `act`, which has the random numbers
            progress["stint_over"] = False
            self.next_stint(progress["episode"], rng)
        if progress["committed"]:
            return unsigned(int(self.trials.commitments.held[observation]))
        return unsigned(self.core.act(observation, rng))

    def learn(self, transition: Transition, rng: Generator) -> None:
        self.core.learn(transition, rng)
        self.earnings.note(transition)

    def next_stint(self, episode: int, rng: Generator) -> None:
        progress, table, estimate = self.progress[0], self.core.table, self.earnings.estimate()
        if progress["committed"]:
            self.trials.record(estimate)
            if self.trials.collapsed():
                progress["committed"], progress["warming_since"] = False, episode
                return
            stint = episode // stint_length(self.stint, episode)
            self.trials.start_one(stint, table, self.earnings.occupancy, rng)
        elif episode >= progress["warming_since"] + self.warm_up:
            progress["committed"] = True
            self.trials.begin(table, rng)
            for state in range(len(table.values)):
                self.earnings.values[state] = table.best(state)

    def policy(self) -> Floats:
        """The best commitment so far, even while another is on trial."""
        table = self.core.table
        if not self.progress[0]["committed"]:
            return read_only(greedy_policy(table.values))
        goals = self.trials.commitments.best
        return read_only((goals[:, None] == np.arange(table.width())).astype(np.float64))

    def q_table(self) -> Floats:
        return self.core.q_table()

    def visits(self) -> Ints:
        return self.core.visits()


@dataclass(frozen=True, kw_only=True, eq=False)
class Leader(QLearning):
    """For the manager's seat: learns the pure commitment that pays most once the worker adapts.

    It has `QLearning`'s settings and two more.
    """

    seeks_nash: ClassVar[bool] = False
    """A good commitment need not be Nash, so by default a run does not wait for that."""

    warm_up: int | None = None
    """The episodes of plain Q-learning that give the first commitment. By default, half as many as
    the table has allowed entries, and at least 200."""
    stint: int = 10
    """The episodes behind one estimate. All trials last in proportion to it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.warm_up is not None:
            whole_number("warm_up", self.warm_up, 0, _MOST_EPISODES)
        whole_number("stint", self.stint, 1, _MOST_EPISODES)

    def agent_for(self, seat: Seat) -> Agent:
        require_seat("Leader", "manager", seat)
        usual = max(_LEAST_WARM_UP, seat.allowed.sum() // 2)
        return LeaderAgent(
            self.q_agent(seat),
            Earnings.create(seat.n_observations),
            Trials.create(Contenders.create(seat)),
            int(usual if self.warm_up is None else self.warm_up),
            int(self.stint),
            np.zeros(1, _PROGRESS),
        )
