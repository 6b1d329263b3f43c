"""What a commitment earns from the start, estimated from the manager's own transitions.

For any guess V at the states' values, the value from the start is exactly

    mean of V over the starts  +  sum over s of occupancy(s) * mean TD error of V in s,

where a state's occupancy is its discounted number of visits in an episode. A plain discounted
return hardly uses an episode's later turns. Here every turn adds to a mean error, so the estimate
is far less noisy.
"""

from typing import Any, NamedTuple

import numpy as np

from hrl_games.core.arrays import Floats
from hrl_games.learners.protocol import Transition
from hrl_games.learners.q_learning import td_error

_TALLY = np.dtype([("visits", "i8"), ("discounted_visits", "f8"), ("errors", "f8")])
_PROGRESS = np.dtype([("fresh", "?"), ("discount", "f8"), ("episodes", "i8"), ("starts", "i8")])
_OCCUPANCY_STEP = 0.05


class Earnings(NamedTuple):
    values: Floats
    """[S] The guess V. It changes only between estimates."""
    starts: Floats
    """[S] How many episodes have begun in each state."""
    occupancy: Floats
    """[S] A running mean over the recent estimates."""
    tallies: Any
    """[S] A `_TALLY` of the turns since the last estimate."""
    progress: Any
    """[1] Whether the episode's first turn is still to come, the discount since its start, and the
    episodes since the last estimate and in all."""

    @classmethod
    def create(cls, n_states: int) -> "Earnings":
        values, starts, occupancy = (np.zeros(n_states) for _ in range(3))
        return cls(values, starts, occupancy, np.zeros(n_states, _TALLY), np.zeros(1, _PROGRESS))

    def start_episode(self) -> None:
        self.progress[0]["fresh"] = True

    def note(self, transition: Transition) -> None:
        state, progress = transition.observation, self.progress[0]
        if progress["fresh"]:
            progress["fresh"], progress["discount"] = False, 1.0
            progress["episodes"] += 1
            progress["starts"] += 1
            self.starts[state] += 1
        tally, next_value = self.tallies[state], self.values[transition.next_observation]
        tally["visits"] += 1
        tally["discounted_visits"] += progress["discount"]
        tally["errors"] += td_error(
            self.values[state], transition.reward, transition.discount, next_value
        )
        progress["discount"] *= transition.discount

    def estimate(self) -> float:
        """The value from the start, by the turns since the last call. They also improve V."""
        progress, total = self.progress[0], 0.0
        for state in range(len(self.values)):
            tally = self.tallies[state]
            error = tally["errors"] / max(tally["visits"], 1)
            occupancy = tally["discounted_visits"] / max(progress["episodes"], 1)
            start = self.starts[state] / max(progress["starts"], 1)
            total += start * self.values[state] + occupancy * error
            self.values[state] += error
            self.occupancy[state] += _OCCUPANCY_STEP * (occupancy - self.occupancy[state])
            tally["visits"], tally["discounted_visits"], tally["errors"] = 0, 0.0, 0.0
        progress["episodes"] = 0
        return total
