"""A game for any world, with settings that follow from the world's structure."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import Ints, discount_factor, instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.game import goal_sets
from hrl_games.game.designs.options import options_design
from hrl_games.game.designs.relative import relative_design
from hrl_games.game.game import FeudalGame, require_room
from hrl_games.game.goals import GoalRule, goal_rule
from hrl_games.game.planning import start_value, steps_lost
from hrl_games.game.variants import variant
from hrl_games.worlds.graph import live_outcomes, steps_from, visited_states
from hrl_games.worlds.options import one_of, true_or_false
from hrl_games.worlds.world import World

DESIGNS = ("paper", "options", "relative")

GOAL_PERIOD, SHARED_PERIOD = 10, 2
"""A long epoch shows the manager what a goal is worth; a short one keeps the tables small."""
ARRIVAL_PERIOD, LONGEST_PERIOD = 20, 100
"""Enough steps to cross a region; and a third of an episode of the default length."""
ROOMY_TABLE = 2 * 10**7
"""The entries of the worker's table beyond which a design's period is shortened."""
REACH = 2
ENDING_DISCOUNT, ENDLESS_DISCOUNT, GOAL_DISCOUNT = 0.99, 0.95, 0.8
MOST_DOORWAYS = 8
HEADING_LOSS = 0.02
WORLD_MARGIN = 10
"""How many times the world's reward outweighs all that goals could ever pay, where it is shared."""


class Choices(NamedTuple):
    """The arguments of `default_game`. `None` is left open, or does not apply to the design."""

    design: str = "paper"
    goals: Any = None
    rule: str | None = None
    world_weight: float | None = None
    period: int | None = None
    manager_discount: float | None = None
    worker_discount: float | None = None
    ends_on_arrival: bool | None = None
    worker_horizon: str | None = None
    reach: int | None = None
    goal_cost: ArrayLike | None = None
    switch_cost: float | None = None

    def filled(self, **defaults: Any) -> "Choices":
        """A copy with `defaults` for what is still open."""
        return self._replace(**{k: defaults[k] for k in defaults if getattr(self, k) is None})


def default_game(
    world: World,
    *,
    design: str = "paper",
    goals: Iterable[Any] | str | None = None,
    rule: str | None = None,
    world_weight: float | None = None,
    period: int | None = None,
    manager_discount: float | None = None,
    worker_discount: float | None = None,
    ends_on_arrival: bool | None = None,
    worker_horizon: str | None = None,
    reach: int | None = None,
    goal_cost: ArrayLike | None = None,
    switch_cost: float | None = None,
) -> FeudalGame:
    """A game on `world`. What is left as `None` is chosen to suit the world and the rest.

    In the `design` "paper", `goals` is a list, a dict, or words from `goal_sets.GOAL_SETS` such as
    "target+doorways". If heading for one of the goals is the best that the world offers, the worker
    is paid for goals alone. Otherwise it shares the world's reward, which then outweighs the goals.

    "options" and "relative" make their own goals, which end on arrival: the ways out of the present
    region, or the tiles within `reach` of the agent. The manager pays `goal_cost`, one number or
    one for each goal, at every step; and `switch_cost` whenever an epoch ends early.
    """
    arguments = locals()
    return choose_game(world, Choices(*(arguments[name] for name in Choices._fields)))[0]


def choose_game(world: World, given: Choices) -> tuple[FeudalGame, Choices]:
    """`default_game`, and all that was chosen for it."""
    instance("world", world, World)
    _require_fit(given)
    discount = given.manager_discount
    if discount is None:
        ends = world.terminated[live_outcomes(world)].any()
        discount = ENDING_DISCOUNT if ends else ENDLESS_DISCOUNT
    discount = discount_factor("manager_discount", discount)
    given = given.filled(manager_discount=discount)
    if given.ends_on_arrival or given.design != "paper":
        given = given.filled(worker_horizon="epoch")
    choose = _fixed_goals if given.design == "paper" else _designed_goals
    rule, chosen = choose(world, given, discount)
    numbers = ("period", "manager_discount", "worker_discount")
    game = FeudalGame(
        world,
        rule,
        worker_horizon="game" if chosen.worker_horizon is None else chosen.worker_horizon,
        **{name: getattr(chosen, name) for name in numbers},
    )
    return variant(
        game,
        ends_on_arrival=given.design == "paper" and bool(given.ends_on_arrival),
        goal_cost=given.goal_cost,
        switch_cost=given.switch_cost,
    ), chosen


def _require_fit(given: Choices) -> None:
    design = one_of("design", given.design, DESIGNS)
    if given.ends_on_arrival is not None:
        true_or_false("ends_on_arrival", given.ends_on_arrival)
    if given.period is not None:
        whole_number("period", given.period, 1)
    if given.reach is not None and design != "relative":
        raise InputError(f"reach belongs to the design 'relative', and the design is {design!r}")
    if design != "paper" and given.goals is not None:
        raise InputError(
            f"the design {design!r} makes its own goals, so leave goals out. For goals of your own "
            "that end on arrival, use the design 'paper' with ends_on_arrival"
        )
    if design != "paper" and given.ends_on_arrival not in (None, True):
        raise InputError(f"in the design {design!r}, goals always end on arrival")


def _designed_goals(world: World, given: Choices, discount: float) -> tuple[GoalRule, Choices]:
    """The goals of "options" or "relative"."""
    given = given.filled(rule="toward", worker_discount=GOAL_DISCOUNT)
    if given.world_weight is None:
        given = given._replace(world_weight=_heeding(world, discount))
    assert given.rule is not None and given.world_weight is not None  # noqa: PT018
    paying = goal_rule(given.rule, [0], given.world_weight, discount)
    room = partial(require_room, world, period=given.period or SHARED_PERIOD)
    if given.design == "options":
        design, period = options_design(world, paying, room), ARRIVAL_PERIOD
    else:
        reach = whole_number("reach", REACH if given.reach is None else given.reach, 1)
        given, period = given._replace(reach=reach), min(2 * reach + 2, LONGEST_PERIOD)
        design = relative_design(world, paying, room, reach)
    if given.rule == "toward":  # it pays at every step, so an epoch that is cut short does no harm
        entries = world.n_states * len(design.rule.goals) * world.n_actions
        period = min(period, max(ROOMY_TABLE // entries, SHARED_PERIOD))
    else:
        period = min(max(period, design.longest_way), LONGEST_PERIOD)
    return design.rule, given.filled(period=period)


def _fixed_goals(world: World, given: Choices, discount: float) -> tuple[GoalRule, Choices]:
    """The goals of "paper"."""
    # Under "enter" and "on" a worker would rather never finish, unless arriving is its last step.
    finishes = given.rule in (None, "toward") or (
        given.rule in ("enter", "on") and given.ends_on_arrival and given.worker_horizon == "epoch"
    )
    direct = cache(lambda: bool(finishes) and heading_there_is_best(world, discount))
    goals = default_goals(world, direct()) if given.goals is None else given.goals
    listed = goal_sets.goals_in_words(world, goals) if isinstance(goals, str) else goals
    listed = list(listed) if isinstance(listed, Iterator) else listed
    draft = goal_rule("toward" if given.rule is None else given.rule, listed)
    require_room(world, len(draft.goals), given.period or SHARED_PERIOD)  # before any planning

    goals_suffice = _holds_target(world, draft) and direct()
    rule = ("toward" if goals_suffice else "enter") if given.rule is None else given.rule
    period = GOAL_PERIOD if rule == "toward" else ARRIVAL_PERIOD
    goals_alone = goals_suffice if given.world_weight is None else given.world_weight == 0
    worker_discount = given.worker_discount
    if worker_discount is None:
        worker_discount = GOAL_DISCOUNT if goals_alone else discount
    worker_discount = discount_factor("worker_discount", worker_discount)
    if (weight := given.world_weight) is None:
        weight = 0.0 if goals_suffice else _outweighing(world, rule, worker_discount)
    chosen = given.filled(period=period if goals_suffice else SHARED_PERIOD)._replace(
        goals=goals if isinstance(goals, str) else listed,
        rule=rule,
        world_weight=weight,
        worker_discount=worker_discount,
    )
    return goal_rule(rule, listed, weight, discount), chosen


def default_goals(world: World, direct: bool) -> str:
    """The target, and the marked tiles, a few doorways if the way there is `direct`, or the start.

    The set is small, since each goal adds a copy of the worker's table to be learned.
    """
    if world.layout and world.layout.marks:
        return "target+marked"
    if direct and world.layout and 0 < len(goal_sets.doorways(world)) <= MOST_DOORWAYS:
        return "target+doorways"
    return "target+start"


def heading_there_is_best(world: World, discount: float) -> bool:
    """Whether the best outcomes end the episode, and heading for them is always near optimal."""
    live, best_ones = live_outcomes(world), goal_sets.best_outcomes(world)
    if not world.terminated[best_ones].all():
        return False
    (target,) = goal_sets.target(world)
    arrives = np.isin(world.next_state, target, kind="table")
    if (
        np.array_equal(np.sign(world.reward[live]), arrives[live])
        and best_ones[live & arrives].all()
    ):
        return True  # only arriving pays, so heading there is the world's own task
    astray = steps_lost(world, target, discount) > 0
    best = start_value(world, discount, np.ones_like(astray), np.fmax)
    heading = start_value(world, discount, ~astray, np.fmin)
    return heading >= best - HEADING_LOSS * abs(best)


def _holds_target(world: World, rule: GoalRule) -> bool:
    visited, (target,) = visited_states(world), goal_sets.target(world)

    def is_target(goal: Ints) -> bool:
        return np.array_equal(goal[visited[goal]], target)

    return any(map(is_target, rule.resolve(world)))


def _heeding(world: World, discount: float) -> float:
    """A weight at which the range of the world's rewards is worth one step toward a goal.

    It is 0 where the worker need heed nothing on its way, such as a cliff that it may slip over.
    """
    live = live_outcomes(world)
    on_the_way = world.reward[live & ~goal_sets.best_outcomes(world)]
    if (on_the_way == on_the_way[:1]).all() or heading_there_is_best(world, discount):
        return 0.0
    return float(1 / np.ptp(world.reward[live]))


def _outweighing(world: World, rule: str, worker_discount: float) -> float:
    """A weight at which the world's best reward is worth far more than a lifetime of goals."""
    rewards = world.reward[live_outcomes(world)]
    sizes = [size for size in (abs(rewards.max()), np.ptp(rewards)) if size > 0]
    steps = steps_from(world, np.flatnonzero(world.start))
    largest_pay = steps[np.isfinite(steps)].max() + 1 if rule == "distance" else 1
    return float(WORLD_MARGIN * largest_pay / (1 - worker_discount) / min(sizes, default=1))
