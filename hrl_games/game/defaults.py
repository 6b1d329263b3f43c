"""A game for any world, with settings that follow from the world's structure."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hrl_games.core.arrays import Ints, discount_factor, whole_number
from hrl_games.core.errors import InputError
from hrl_games.game import goal_sets
from hrl_games.game.game import FeudalGame, require_room
from hrl_games.game.goals import GoalRule, TowardGoal, goal_rule
from hrl_games.worlds.graph import live_outcomes, steps_from, steps_lost, visited_states
from hrl_games.worlds.world import World

PERIOD = 5
ENDING_DISCOUNT, ENDLESS_DISCOUNT, GOAL_DISCOUNT = 0.99, 0.95, 0.8
MOST_DOORWAYS = 8
WORLD_MARGIN = 10
"""How many times the world's reward outweighs all that goals could ever pay, where it is shared."""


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
    if not isinstance(world, World):
        raise InputError(f"world must be a World, got {type(world).__name__}")
    if manager_discount is None:
        ends = world.terminated[live_outcomes(world)].any()
        manager_discount = ENDING_DISCOUNT if ends else ENDLESS_DISCOUNT
    manager_discount = discount_factor("manager_discount", manager_discount)
    goals = default_goals(world) if goals is None else goals
    goals = goal_sets.named_goals(world, goals) if isinstance(goals, str) else goals

    chosen = goal_rule("toward" if rule is None else rule, goals)
    period = whole_number("period", PERIOD if period is None else period, 1)
    require_room(world, len(chosen.goals), period)
    goals_suffice = (
        isinstance(chosen, TowardGoal)
        and _holds_target(world, chosen)
        and is_errand(world, manager_discount)
    )
    if worker_discount is None:
        goals_alone = goals_suffice if world_weight is None else world_weight == 0
        worker_discount = GOAL_DISCOUNT if goals_alone else manager_discount
    worker_discount = discount_factor("worker_discount", worker_discount)
    rule = ("toward" if goals_suffice else "enter") if rule is None else rule
    if world_weight is None:
        world_weight = 0.0 if goals_suffice else _outweighing(world, rule, worker_discount)
    return FeudalGame(
        world,
        TowardGoal(chosen.goals, world_weight=world_weight, discount=manager_discount)
        if rule == "toward"
        else goal_rule(rule, chosen.goals, world_weight),
        period=period,
        manager_discount=manager_discount,
        worker_discount=worker_discount,
    )


def default_goals(world: World) -> str:
    """The target, and the marked tiles, a few doorways or the start, whichever comes first.

    The set is small, since each goal adds a copy of the worker's table to be learned.
    """
    if world.layout and world.layout.marks:
        return "target+marked"
    if world.layout and 0 < len(goal_sets.doorways(world)) <= MOST_DOORWAYS:
        return "target+doorways"
    return "target+start"


def is_errand(world: World, discount: float) -> bool:
    """Whether heading for the target, by `steps_lost`, is an optimal policy in `world`.

    It is if arriving there ends the episode, every step on the way pays the same c <= 0, no other
    step pays more, and no other ending offers an escape from a cost c < 0. A policy's value is
    then at most an increasing function of its mean of `discount ** steps`, and heading there
    attains the bound.
    """
    live, best = live_outcomes(world), goal_sets.best_outcomes(world)
    (target,) = goal_sets.target(world)
    arrives = live & np.isin(world.next_state, target, kind="table")
    if not world.terminated[best].all() or (arrives != best).any():
        return False
    others = live & ~best
    wage = world.reward[others].max() if others.any() else 0.0
    if wage > 0 or (wage < 0 and world.terminated[others].any()):
        return False
    on_the_way = others & (steps_lost(world, target, discount).ravel() == 0)[world.row]
    worth_it = wage < 0 or world.reward[best][0] > 0
    return bool(worth_it and (world.reward[on_the_way] == wage).all())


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
