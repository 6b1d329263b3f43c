"""The rules of the game, written once for the compiled loop and for every environment.

`begin` gives an episode's first `Position`, `assign` plays the manager's move and `advance` the
worker's. Nothing here checks a move: callers do. No other module decides when an epoch ends, or
what it is worth.
"""

from dataclasses import make_dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.jit import inlined
from hrl_games.compiled.machine import quick_constructor, unsigned
from hrl_games.core.arrays import Floats, instance, whole_number
from hrl_games.game.game import FeudalGame
from hrl_games.game.terms import ENDS

MOST_STEPS = 10**7
"""The longest episode. Ctrl-C waits for a compiled episode to end."""


class Rules(NamedTuple):
    """A game and an episode limit, as numbers and flat arrays. See `World` and `FeudalGame`."""

    n_goals: int
    n_actions: int
    period: int
    max_steps: int
    worker_discount: float
    end_discount: float
    """The worker's discount at an epoch's end."""
    deterministic: bool
    goals_stay: bool
    """Whether every goal stays for the whole period, so that `onward` is empty."""
    n_outcomes: int
    manager_goal_stride: int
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
    manager_pay: Any
    allowed: Any
    onward: Any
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
    """Where the manager last chose."""
    epoch_goal: int
    """What it chose there."""
    epoch_reward: float
    """Its reward since then, discounted (Eq. 8a)."""
    last_point: tuple[int, int, int]
    """The state, goal and clock of the last step."""
    last_action: int
    last_outcome: int
    last_reward: float
    """The world's own."""
    last_manager_pay: float
    last_pay: float
    """The worker's."""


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
        end_discount=game.worker_discount if game.worker_horizon == "game" else 0.0,
        deterministic=world.deterministic,
        goals_stay=game.onward is None,
        n_outcomes=world.n_outcomes,
        manager_goal_stride=world.n_outcomes if len(game.manager_pay) > 1 else 0,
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
        manager_pay=game.manager_pay.reshape(-1),
        allowed=game.allowed.reshape(-1),
        onward=np.empty(0, np.int32) if game.onward is None else game.onward.reshape(-1),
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
    return at_point(state, 0, 0)


@inlined
def at_point(state: int, goal: int, clock: int) -> Position:
    """One of the worker's decision points, as if an episode began there."""
    point = (state, goal, clock)
    return Position(state, goal, clock, 0, False, state, goal, 0.0, point, -1, -1, 0.0, 0.0, 0.0)


@inlined
def is_allowed(rules: Rules, state: int, goal: int) -> bool:
    allowed: bool = rules.allowed[unsigned(state * rules.n_goals + goal)]
    return allowed


@inlined
def assign(position: Position, goal: int) -> Position:
    return _position(
        (
            position.state,
            goal,
            position.clock,
            position.steps,
            position.terminated,
            position.state,
            goal,
            0.0,
            position.last_point,
            position.last_action,
            position.last_outcome,
            position.last_reward,
            position.last_manager_pay,
            position.last_pay,
        )
    )


@inlined
def advance(rules: Rules, position: Position, action: int, rng: Generator) -> Position:
    state, goal, clock = position.state, position.goal, position.clock
    outcome = row = unsigned(state * rules.n_actions + action)
    if not rules.deterministic:
        first, last = rules.offsets[row], rules.offsets[row + 1] - 1
        outcome = unsigned(draw(rules.cumulative, first, last, rng))
    next_goal, next_clock = after_step(rules, goal, clock, outcome)
    earned = manager_pay(rules, goal, outcome)
    return _position(
        (
            rules.next_state[outcome] + 0,  # compiled, this widens to the type of other states
            next_goal,
            next_clock,
            position.steps + 1,
            rules.terminated[outcome],
            position.epoch_state,
            position.epoch_goal,
            position.epoch_reward + rules.manager_discounts[unsigned(clock)] * earned,
            (state, goal, clock),
            action,
            outcome,
            rules.reward[outcome],
            earned,
            worker_pay(rules, goal, clock, row, outcome),
        )
    )


@inlined
def after_step(rules: Rules, goal: int, clock: int, outcome: int) -> tuple[int, int]:
    """The goal and the clock after an `outcome`. Clock 0 says that the epoch has ended."""
    if clock + 1 == rules.period:
        return goal, 0
    if rules.goals_stay:
        return goal, clock + 1
    onward = rules.onward[unsigned(goal * rules.n_outcomes + outcome)]
    if onward == ENDS:
        return goal, 0
    return unsigned(int(onward)), clock + 1


@inlined
def manager_pay(rules: Rules, goal: int, outcome: int) -> float:
    """The manager's reward for an `outcome` while `goal` is in force."""
    pay: float = rules.manager_pay[unsigned(goal * rules.manager_goal_stride + outcome)]
    return pay


@inlined
def worker_pay(rules: Rules, goal: int, clock: int, row: int, outcome: int) -> float:
    """The worker's reward for an `outcome` of the state and action whose `row` is given."""
    first = goal * rules.pay_goal_stride + clock * rules.pay_clock_stride
    pay: float = rules.pay[unsigned(first + (outcome if rules.pay_by_outcome else row))]
    return pay + 0.0  # the table may hold bytes


@inlined
def is_over(rules: Rules, position: Position) -> bool:
    return position.terminated or position.steps >= rules.max_steps


@inlined
def epoch_ended(position: Position) -> bool:
    """Whether the step to `position` completed the manager's transition."""
    return position.clock == 0 or position.terminated


@inlined
def epoch_steps(position: Position) -> int:
    """How long the epoch that led to `position` has lasted, after at least one step."""
    return position.last_point[2] + 1


@inlined
def epoch_fits(rules: Rules, began: int) -> bool:
    """Whether the time limit leaves a whole period for an epoch that `began` after that step."""
    return began + rules.period <= rules.max_steps


@inlined
def epoch_counts(rules: Rules, position: Position) -> bool:
    """Whether the manager may learn from the epoch that led to `position`.

    An epoch that the time limit could have cut never counts, even if it ends first. Keeping only
    those that end early would teach the manager that they all do.
    """
    return epoch_ended(position) and epoch_fits(rules, position.steps - epoch_steps(position))


@inlined
def needs_goal(position: Position) -> bool:
    """Whether the worker's next observation waits for a goal, even if time has run out."""
    return position.clock == 0 and not position.terminated


@inlined
def manager_discount(rules: Rules, position: Position) -> float:
    """What the manager bootstraps with, after at least one step of the epoch."""
    discount: float = rules.manager_discounts[unsigned(epoch_steps(position))]
    return 0.0 if position.terminated else discount


@inlined
def worker_discount(rules: Rules, position: Position) -> float:
    """What the worker bootstraps with, after the step to `position`."""
    return 0.0 if position.terminated else step_discount(rules, position.clock)


@inlined
def step_discount(rules: Rules, next_clock: int) -> float:
    """The worker's discount for a step that leaves the episode running."""
    return rules.worker_discount if next_clock else rules.end_discount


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
