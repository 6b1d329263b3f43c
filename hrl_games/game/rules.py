"""The rules of the game, written once for the compiled loop and for every environment.

`begin` gives an episode's first `Position`, `assign` plays the manager's move and `advance` the
worker's. Nothing here checks a move: callers do.
"""

from dataclasses import make_dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.jit import inlined
from hrl_games.compiled.machine import quick_constructor, unsigned
from hrl_games.core.arrays import Floats, instance, whole_number
from hrl_games.game.game import FeudalGame

MOST_STEPS = 10**7
"""The longest episode. Ctrl-C waits for a compiled episode to end."""


class Rules(NamedTuple):
    """A game and an episode limit, as numbers and flat arrays. See `World` and `FeudalGame`."""

    n_goals: int
    n_actions: int
    period: int
    max_steps: int
    worker_discount: float
    deterministic: bool
    pay_by_outcome: bool
    pay_goal_stride: int
    pay_clock_stride: int
    starts: Any
    """The states in which an episode may start."""
    start_cumulative: Any
    offsets: Any
    cumulative: Any
    """[N] Cumulative probabilities, within each state and action."""
    next_state: Any
    reward: Any
    terminated: Any
    pay: Any
    manager_discounts: Any
    """[T + 1] The powers of the manager's discount."""


class Position(NamedTuple):
    """A point of play, with the step and the epoch that led to it."""

    state: int
    goal: int
    """At clock 0, until `assign`, this is still the previous goal."""
    clock: int
    steps: int
    terminated: bool
    epoch_state: int
    """Where the goal was chosen."""
    epoch_reward: float
    """The world's reward since then, discounted for the manager (Eq. 8a)."""
    last_point: tuple[int, int, int]
    """The state, goal and clock of the last step."""
    last_action: int
    last_outcome: int
    last_reward: float
    last_pay: float


_position = quick_constructor(Position)


class _Slots(make_dataclass("Fields", Rules._fields, slots=True)):  # type: ignore[misc]
    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """Memoryviews cannot be pickled or copied, so a copy is made from their arrays."""
        parts = (getattr(self, name) for name in Rules._fields)
        return interpreted, (Rules._make(p.obj if isinstance(p, memoryview) else p for p in parts),)


def make_rules(game: FeudalGame, max_steps: int, start: Floats | None = None) -> Rules:
    """The rules of `game`, optionally with another `start` distribution [S]."""
    instance("game", game, FeudalGame)
    world = game.world
    _, pay_clocks, pay_rows = game.pay.shape
    start = world.start if start is None else start
    return Rules(
        n_goals=game.n_goals,
        n_actions=game.n_actions,
        period=game.period,
        max_steps=whole_number("max_steps", max_steps, 1, MOST_STEPS),
        worker_discount=game.worker_discount,
        deterministic=world.deterministic,
        pay_by_outcome=game.goals is not None,
        pay_goal_stride=pay_clocks * pay_rows,
        pay_clock_stride=pay_rows if pay_clocks > 1 else 0,
        starts=np.flatnonzero(start),
        start_cumulative=np.cumsum(start[start > 0]),
        offsets=world.offsets,
        cumulative=world.cumulative,
        next_state=world.next_state.astype(np.uint32),
        reward=world.reward,
        terminated=world.terminated,
        pay=_compact(game.pay.reshape(-1)),
        manager_discounts=np.array([game.manager_discount**k for k in range(game.period + 1)]),
    )


def _compact(pay: Floats) -> Any:
    """A large table of small whole numbers as bytes, which stay in the processor's cache."""
    if (
        pay.size > 2**17
        and np.abs(pay).max() < 128
        and np.array_equal(pay, small := pay.astype("i1"))
    ):
        return small
    return pay


def interpreted(rules: Rules) -> Rules:
    """The same rules for uncompiled code, where slots and memoryviews are quicker to read."""
    plain: Rules = _Slots(*(part.data if isinstance(part, np.ndarray) else part for part in rules))
    return plain


@inlined
def begin(rules: Rules, rng: Generator) -> Position:
    state = rules.starts[draw(rules.start_cumulative, 0, len(rules.starts) - 1, rng)]
    return Position(state, 0, 0, 0, False, state, 0.0, (state, 0, 0), -1, -1, 0.0, 0.0)


@inlined
def assign(position: Position, goal: int) -> Position:
    state, _, clock, steps, terminated, _, _, point, action, outcome, reward, pay = position
    return _position(
        (state, goal, clock, steps, terminated, state, 0.0, point, action, outcome, reward, pay)
    )


@inlined
def advance(rules: Rules, position: Position, action: int, rng: Generator) -> Position:
    state, goal, clock, steps, _, epoch_state, epoch_reward, _, _, _, _, _ = position
    outcome = row = unsigned(state * rules.n_actions + action)
    if not rules.deterministic:
        first, last = rules.offsets[row], rules.offsets[row + 1] - 1
        outcome = unsigned(draw(rules.cumulative, first, last, rng))
    reward = rules.reward[outcome]
    return _position(
        (
            rules.next_state[outcome] + 0,  # compiled, this widens to the type of other states
            goal,
            clock + 1 if clock + 1 < rules.period else 0,
            steps + 1,
            rules.terminated[outcome],
            epoch_state,
            epoch_reward + rules.manager_discounts[clock] * reward,
            (state, goal, clock),
            action,
            outcome,
            reward,
            worker_pay(rules, goal, clock, row, outcome),
        )
    )


@inlined
def worker_observation(rules: Rules, state: int, goal: int, clock: int) -> int:
    return (state * rules.n_goals + goal) * rules.period + clock


@inlined
def worker_pay(rules: Rules, goal: int, clock: int, row: int, outcome: int) -> float:
    """The worker's reward for an `outcome` of the state and action whose `row` is given."""
    first = goal * rules.pay_goal_stride + clock * rules.pay_clock_stride
    pay: float = rules.pay[first + (outcome if rules.pay_by_outcome else row)]
    return pay + 0.0  # the table may hold bytes


@inlined
def is_over(rules: Rules, position: Position) -> bool:
    return position.terminated or position.steps >= rules.max_steps


@inlined
def epoch_ended(position: Position) -> bool:
    """Whether the step to `position` completed the manager's transition."""
    return position.clock == 0 or position.terminated


@inlined
def epoch_counts(rules: Rules, position: Position) -> bool:
    """Whether the manager may learn from the epoch that led to `position`.

    An epoch that the time limit would have cut never counts, even if it terminates first. Keeping
    only those that terminate would teach the manager that they all do.
    """
    return position.clock == 0 or (
        position.terminated and position.steps - position.clock + rules.period <= rules.max_steps
    )


@inlined
def needs_goal(position: Position) -> bool:
    """Whether the worker's next observation waits for a goal, even if time has run out."""
    return position.clock == 0 and not position.terminated


@inlined
def manager_discount(rules: Rules, position: Position) -> float:
    """What the manager bootstraps with, after at least one step of the epoch."""
    discount: float = rules.manager_discounts[position.clock if position.clock else rules.period]
    return 0.0 if position.terminated else discount


@inlined
def worker_discount(rules: Rules, position: Position) -> float:
    return 0.0 if position.terminated else rules.worker_discount


@inlined
def draw(cumulative: Any, low: int, high: int, rng: Generator) -> int:
    """An index from `low` to `high`, by its `cumulative` probability. A range of one is free."""
    if low < high:
        uniform = rng.random()
        while low < high:
            middle = (low + high) >> 1
            if cumulative[middle] > uniform:
                high = middle
            else:
                low = middle + 1
    return low
