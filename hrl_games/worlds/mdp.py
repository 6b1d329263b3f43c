"""A finite MDP, stored as lists of outcomes.

S is the number of states, A the number of actions and N the number of outcomes. The outcomes of
state `s` and action `a` are `offsets[s * A + a]` up to `offsets[s * A + a + 1]`.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import (
    ROUNDING,
    Bools,
    Floats,
    Ints,
    distributions,
    float_array,
    indices,
    require_shape,
    rescaling,
    whole_number,
)
from hrl_games.core.errors import InputError
from hrl_games.worlds.layout import Layout

MOST_ACTIONS = 10**9
Made = TypeVar("Made", bound="MDP")
"""The class that a builder is asked to make. It is `World`, which imports the builders."""


class MDP:
    """All of a `World` but its builders, which work with this class."""

    def __init__(
        self,
        *,
        state: ArrayLike,
        action: ArrayLike,
        probability: ArrayLike,
        next_state: ArrayLike,
        reward: ArrayLike,
        terminated: ArrayLike,
        start: ArrayLike,
        n_actions: int,
        action_names: Sequence[str] | None = None,
        layout: Layout | None = None,
    ) -> None:
        self.start: Floats = distributions("start", start)
        require_shape("start", self.start.shape, (self.start.size,), "[S]")
        self.n_states = len(self.start)
        self.n_actions = whole_number("n_actions", n_actions, 1, MOST_ACTIONS)
        if layout is not None:
            require_shape("layout.tiles", layout.tiles.shape, (self.n_states, 2), "[S, 2]")
        self.layout = layout

        probability = float_array("probability", probability)
        reward = float_array("reward", reward)
        columns = {
            "state": indices("state", state, self.n_states),
            "action": indices("action", action, self.n_actions),
            "next_state": indices("next_state", next_state, self.n_states),
            "terminated": indices("terminated", terminated, 2),
        }
        for name, column in {**columns, "probability": probability, "reward": reward}.items():
            require_shape(name, column.shape, (probability.size,), "[N]")
        row = columns["state"] * self.n_actions + columns["action"]
        totals = self._row_totals(row, probability, reward)
        # Only now is `n_actions` known to be no larger than the arrays.
        self.action_names = tuple(action_names or (f"action {a}" for a in range(self.n_actions)))
        require_shape("action_names", (len(self.action_names),), (self.n_actions,), "[A]")

        kept = np.flatnonzero(probability)
        kept = kept[np.argsort(row[kept], kind="stable")]
        self.row: Ints = row[kept]
        """[N] Each outcome's `state * A + action`."""
        self.offsets: Ints = np.concatenate([[0], np.cumsum(np.bincount(self.row))])
        self.probability: Floats = probability[kept] / rescaling(totals)[self.row]
        self.next_state: Ints = columns["next_state"][kept]
        self.reward: Floats = reward[kept]
        self.terminated: Bools = columns["terminated"][kept].astype(bool)

    @property
    def n_outcomes(self) -> int:
        return len(self.row)

    @property
    def state(self) -> Ints:
        """[N] The state from which each outcome starts."""
        return self.row // self.n_actions

    @property
    def action(self) -> Ints:
        """[N] The action that leads to each outcome."""
        return self.row % self.n_actions

    @property
    def deterministic(self) -> bool:
        """Whether each state and action has one outcome, whose index is then its row."""
        return self.n_outcomes == self.n_states * self.n_actions

    @cached_property
    def expected_reward(self) -> Floats:
        """[S, A] The mean reward of each state and action."""
        return self.expectation(self.reward)

    @cached_property
    def cumulative(self) -> Floats:
        """[N] Running sums of `probability`, which restart at each state and action."""
        sums = self.probability.copy()
        sizes = np.diff(self.offsets)
        # Row by row, since differences of one global sum would lose small probabilities.
        for size in np.unique(sizes[sizes > 1]):
            outcomes = self.offsets[:-1][sizes == size, None] + np.arange(size)
            sums[outcomes] = np.cumsum(sums[outcomes], axis=1)
        return sums

    def expectation(self, values: Floats) -> Floats:
        """Average `values` [..., N] over each state and action's outcomes, giving [..., S, A]."""
        if not self.deterministic:
            values = np.add.reduceat(values * self.probability, self.offsets[:-1], axis=-1)
        return values.reshape(*values.shape[:-1], self.n_states, self.n_actions)

    def describe(self, state: int) -> str:
        """A state in words, such as "tile (4, 4) facing east"."""
        return self.layout.describe(state) if self.layout else f"state {state}"

    def _row_totals(self, row: Ints, probability: Floats, reward: Floats) -> Floats:
        def refuse(row: int, fault: str) -> InputError:
            state, action = divmod(int(row), self.n_actions)
            return InputError(f"state {state}, action {action}: {fault}")

        if (bad := np.flatnonzero(~(probability >= 0))).size:
            raise refuse(row[bad[0]], f"{probability[bad[0]]:g} is not a probability")
        if (bad := np.flatnonzero(~np.isfinite(reward))).size:
            raise refuse(row[bad[0]], f"the reward is {reward[bad[0]]}; it must be finite")
        if (n_rows := self.n_states * self.n_actions) > len(row):
            missing = np.setdiff1d(np.arange(len(row) + 1), row)[0]
            raise refuse(missing, "the probabilities sum to 0, not 1")
        totals = np.bincount(row, probability, minlength=n_rows).astype(np.float64)
        if (bad := np.flatnonzero(np.abs(totals - 1) > ROUNDING)).size:
            raise refuse(bad[0], f"the probabilities sum to {totals[bad[0]]:.9g}, not 1")
        return totals
