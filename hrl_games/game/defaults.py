"""A game for any world, with settings that follow from the world's structure."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hrl_games.core.arrays import Ints, discount_factor, instance, whole_number
from hrl_games.game import goal_sets
from hrl_games.game.game import FeudalGame, require_room
from hrl_games.game.goals import GoalRule, TowardGoal, goal_rule
from hrl_games.worlds.graph import live_outcomes, steps_from, visited_states
from hrl_games.worlds.planning import start_value, steps_lost
from hrl_games.worlds.world import World

GOAL_PERIOD, SHARED_PERIOD = 10, 2
"""A long epoch shows the manager what a goal is worth; a short one keeps the tables small."""
ENDING_DISCOUNT, ENDLESS_DISCOUNT, GOAL_DISCOUNT = 0.99, 0.95, 0.8
MOST_DOORWAYS = 8
ERRAND_LOSS = 0.02
WORLD_MARGIN = 10
"""How many times the world's reward outweighs all that goals could ever pay, where it is shared."""


class Choices(NamedTuple):
    """The arguments of `default_game`, with none left open."""

    goals: list[Any] | str
    rule: str
    world_weight: float
    period: int
    manager_discount: float
    worker_discount: float


def default_game(
    world: World,
    *,
    goals: Iterable[Any] | str | None = None,
    rule: str | None = None,
    world_weight: float | None = None,
    period: int | None = None,
    manager_discount: float | None = None,
    worker_discount: float | None = None,
) -> FeudalGame:
    """A game on `world`. What is left as `None` is chosen to suit the world and the rest.

    `goals` is a list, or words from `goal_sets.GOAL_SETS` such as "target+doorways". If heading for
    one of the goals is the best that the world offers, the worker is paid for goals alone, by the
    rule "toward". Otherwise it shares the world's reward, which then outweighs the goals.
    """
    return choose_game(world, goals, rule, world_weight, period, manager_discount, worker_discount)[
        0
    ]


def choose_game(
    world: World,
    goals: Iterable[Any] | str | None = None,
    rule: str | None = None,
    world_weight: float | None = None,
    period: int | None = None,
    manager_discount: float | None = None,
    worker_discount: float | None = None,
) -> tuple[FeudalGame, Choices]:
    """`default_game`, and what was chosen for it."""
    instance("world", world, World)
    if manager_discount is None:
        ends = world.terminated[live_outcomes(world)].any()
        manager_discount = ENDING_DISCOUNT if ends else ENDLESS_DISCOUNT
    manager_discount = discount_factor("manager_discount", manager_discount)
    errand = cache(lambda: rule in (None, "toward") and is_errand(world, manager_discount))
    goals = default_goals(world, errand()) if goals is None else goals
    listed = goal_sets.named_goals(world, goals) if isinstance(goals, str) else goals
    chosen = goal_rule("toward" if rule is None else rule, listed)
    shortest = SHARED_PERIOD if period is None else whole_number("period", period, 1)
    require_room(world, len(chosen.goals), shortest)  # before any work is done for each goal

    goals_suffice = _holds_target(world, chosen) and errand()
    if period is None:
        period = GOAL_PERIOD if goals_suffice else SHARED_PERIOD
    if worker_discount is None:
        goals_alone = goals_suffice if world_weight is None else world_weight == 0
        worker_discount = GOAL_DISCOUNT if goals_alone else manager_discount
    worker_discount = discount_factor("worker_discount", worker_discount)
    rule = ("toward" if goals_suffice else "enter") if rule is None else rule
    if world_weight is None:
        world_weight = 0.0 if goals_suffice else _outweighing(world, rule, worker_discount)
    game = FeudalGame(
        world,
        TowardGoal(chosen.goals, world_weight=world_weight, discount=manager_discount)
        if rule == "toward"
        else goal_rule(rule, chosen.goals, world_weight),
        period=period,
        manager_discount=manager_discount,
        worker_discount=worker_discount,
    )
    goals = goals if isinstance(goals, str) else chosen.goals
    return game, Choices(goals, rule, world_weight, period, manager_discount, worker_discount)


def default_goals(world: World, errand: bool) -> str:
    """The target, and the marked tiles, an errand's few doorways or the start.

    The set is small, since each goal adds a copy of the worker's table to be learned.
    """
    if world.layout and world.layout.marks:
        return "target+marked"
    if errand and world.layout and 0 < len(goal_sets.doorways(world)) <= MOST_DOORWAYS:
        return "target+doorways"
    return "target+start"


def is_errand(world: World, discount: float) -> bool:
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
    return heading >= best - ERRAND_LOSS * abs(best)


def _holds_target(world: World, rule: GoalRule) -> bool:
    visited, (target,) = visited_states(world), goal_sets.target(world)

    def is_target(goal: Ints) -> bool:
        return np.array_equal(goal[visited[goal]], target)

    return any(map(is_target, rule.resolve(world)))


def _outweighing(world: World, rule: str, worker_discount: float) -> float:
    """A weight at which the world's best reward is worth far more than a lifetime of goals."""
    rewards = world.reward[live_outcomes(world)]
    sizes = [size for size in (abs(rewards.max()), np.ptp(rewards)) if size > 0]
    steps = steps_from(world, np.flatnonzero(world.start))
    largest_pay = steps[np.isfinite(steps)].max() + 1 if rule == "distance" else 1
    return float(WORLD_MARGIN * largest_pay / (1 - worker_discount) / min(sizes, default=1))
