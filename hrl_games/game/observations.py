"""The worker's observation: one integer for its state, goal and clock.

It is the row of the worker's table [S, G, T, A] once the first three axes are flattened. The
manager observes the state alone.
"""

from typing import Any, Protocol

from hrl_games.compiled.jit import inlined


class Sizes(Protocol):
    """A `FeudalGame` or its `Rules`."""

    @property
    def n_goals(self) -> int: ...

    @property
    def period(self) -> int: ...


@inlined
def worker_observation(sizes: Sizes, state: Any, goal: Any, clock: Any) -> Any:
    """The observation at a decision point. Arrays give an array."""
    return (state * sizes.n_goals + goal) * sizes.period + clock


@inlined
def worker_point(sizes: Sizes, observation: Any) -> tuple[Any, Any, Any]:
    """The state, goal and clock in an observation. An array gives arrays."""
    rest, clock = divmod(observation, sizes.period)
    state, goal = divmod(rest, sizes.n_goals)
    return state, goal, clock
