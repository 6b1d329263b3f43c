"""A game for any world, with settings that follow from the world's structure."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import Ints, discount_factor, instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of, true_or_false
from hrl_games.game import goal_sets
from hrl_games.game.designs.options import options_design
from hrl_games.game.designs.relative import relative_design
from hrl_games.game.game import NUMBERS, FeudalGame, require_room
from hrl_games.game.goals import GoalRule, goal_rule
from hrl_games.game.stakes import is_gamble, is_risky, steps_to_reward
from hrl_games.game.variants import variant
from hrl_games.worlds.graph import live_outcomes, visited_states
from hrl_games.worlds.world import World

DESIGNS = ("paper", "options", "relative")

FIXED_PERIOD = 10
"""Where no epoch ends early."""
ENDINGS_PERIOD = 5
"""Where the goals are the ways in which an episode can end: see `_suits_endings`."""
ARRIVAL_PERIOD = 20
"""Where goals end on arrival. It is enough to cross a region."""
UNMASKED_STRETCH = 1.5
"""Lengthens epochs if all goals are allowed, so that one out of reach is a real mistake."""
RISKY_STRETCH = 2
"""Lengthens epochs in a risky world, so that a slow, safe way has time."""
LONGEST_PERIOD = 100
"""A third of an episode of the default length."""
ROOMY_TABLE = 2 * 10**7
"""The entries of the worker's table beyond which a period is shortened."""
SHORTEST_PERIOD, SHORTEST_SPARSE_PERIOD = 2, 10
"""How far it is shortened: under the rule "toward", which pays at each step, and under others."""

ENDING_DISCOUNT, ENDLESS_DISCOUNT = 0.99, 0.95
"""The manager's, where episodes can end and where they cannot."""
GOAL_DISCOUNT, RISKY_DISCOUNT = 0.8, 0.95
"""The worker's, as a rule and in a risky world."""

REACH = 2
"""The most tiles from the agent to a relative goal."""
MOST_DOORWAYS = 8
"""A map with more doorways does not get them as default goals."""


class Choices(NamedTuple):
    """The arguments of `default_game`. `None` is left open, or does not apply to the design."""

    design: str | None = None
    goals: Any = None
    rule: str | None = None
    world_weight: float | None = None
    period: int | None = None
    manager_discount: float | None = None
    worker_discount: float | None = None
    ends_on_arrival: bool | None = None
    worker_horizon: str | None = None
    all_allowed: bool | None = None
    reach: int | None = None
    goal_cost: ArrayLike | None = None
    switch_cost: float | None = None

    def filled(self, **defaults: Any) -> "Choices":
        """A copy with `defaults` for what is still open."""
        return self._replace(**{k: defaults[k] for k in defaults if getattr(self, k) is None})


def default_game(
    world: World,
    *,
    design: str | None = None,
    goals: Iterable[Any] | str | None = None,
    rule: str | None = None,
    world_weight: float | None = None,
    period: int | None = None,
    manager_discount: float | None = None,
    worker_discount: float | None = None,
    ends_on_arrival: bool | None = None,
    worker_horizon: str | None = None,
    all_allowed: bool | None = None,
    reach: int | None = None,
    goal_cost: ArrayLike | None = None,
    switch_cost: float | None = None,
) -> FeudalGame:
    """A game on `world`. What is left as `None` is chosen to suit the world and the rest.

    In the `design` "paper", `goals` is a list, a dict, or words from `goal_sets.GOAL_SETS` such as
    "target+doorways". "options" and "relative" make their own goals, which end on arrival: the ways
    out of the present region, or the tiles within `reach` of the agent. With `all_allowed`, the
    manager may also give a goal that holds already or is out of reach.

    With no design, the goals are the ones that you give or that the map marks, or else "options".
    They end on arrival and have `all_allowed`, unless you give both `goals` and a `period`, or the
    rule "toward". A world like a frozen lake gets the design "paper", with its endings as goals.

    No default `rule` takes planning. The manager pays `goal_cost`, one number or one for each goal,
    at every step; and `switch_cost` whenever an epoch ends early.
    """
    arguments = locals()
    return choose_game(world, Choices(*(arguments[name] for name in Choices._fields)))[0]


def choose_game(world: World, given: Choices) -> tuple[FeudalGame, Choices]:
    """`default_game`, and all that was chosen for it."""
    instance("world", world, World)
    given = _with_design(world, given)
    _require_fit(given)
    discount = _manager_discount(world, given)
    given = _with_rule_and_discounts(world, given, discount)
    choose = _fixed_goals if given.design == "paper" else _designed_goals
    rule, chosen = choose(world, given, discount)
    game = FeudalGame(
        world,
        rule,
        worker_horizon="game" if chosen.worker_horizon is None else chosen.worker_horizon,
        **{name: getattr(chosen, name) for name in NUMBERS},
    )
    game = variant(
        game,
        ends_on_arrival=given.design == "paper" and bool(given.ends_on_arrival),
        all_allowed=bool(given.all_allowed),
        goal_cost=given.goal_cost,
        switch_cost=given.switch_cost,
    )
    return game, chosen


def _require_fit(given: Choices) -> None:
    design = one_of("design", given.design, DESIGNS)
    for name in ("ends_on_arrival", "all_allowed"):
        if getattr(given, name) is not None:
            true_or_false(name, getattr(given, name))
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


def _with_design(world: World, given: Choices) -> Choices:
    """`given` with a design, by the rules that `default_game` states.

    Where goals end on arrival by our choice, all are allowed, so that no learner needs a mask.
    """
    if given.design is not None:
        return given
    as_asked = given.rule == "toward" or (given.goals is not None and given.period is not None)
    if as_asked or given.ends_on_arrival is not None or _suits_endings(world, given):
        return given._replace(design="paper")
    given = given.filled(all_allowed=True)
    if given.goals is not None or _has_marks(world):
        return given._replace(design="paper", ends_on_arrival=True)
    return given._replace(design="options")


def _suits_endings(world: World, given: Choices) -> bool:
    """Whether no goals are given, and the world is one room in which a slip can be fatal.

    The safe way there winds back and forth, so no point on it is a useful goal. The goals are then
    the target and the pits. Each ends the episode and so pays only once, which makes it safe for
    the worker to look past its epoch.
    """
    if given.goals is not None or given.rule == "toward" or _has_marks(world):
        return False
    return is_gamble(world) and not (world.layout and goal_sets.doorways(world))


def _manager_discount(world: World, given: Choices) -> float:
    if given.manager_discount is not None:
        return discount_factor("manager_discount", given.manager_discount)
    can_end = world.terminated[live_outcomes(world)].any()
    return ENDING_DISCOUNT if can_end else ENDLESS_DISCOUNT


def _with_rule_and_discounts(world: World, given: Choices, discount: float) -> Choices:
    """`given` with what does not depend on its list of goals. `discount` is the manager's."""
    if given.design == "paper" and _suits_endings(world, given):
        given = given._replace(goals="target+pits")
        if given.rule is None and given.world_weight is None and not given.ends_on_arrival:
            given = given.filled(rule="charged", period=ENDINGS_PERIOD, worker_discount=discount)
    rule_name = "careful" if given.world_weight is None else "enter"
    given = given.filled(manager_discount=discount, rule=rule_name)
    patient = given.rule != "toward" and is_risky(world)
    given = given.filled(worker_discount=RISKY_DISCOUNT if patient else GOAL_DISCOUNT)
    if given.ends_on_arrival or given.design != "paper":
        given = given.filled(worker_horizon="epoch")
    return given


def _designed_goals(world: World, given: Choices, discount: float) -> tuple[GoalRule, Choices]:
    """The goals of "options" or "relative"."""
    given = given.filled(world_weight=0.0)
    assert given.rule is not None and given.world_weight is not None  # noqa: PT018
    paying = goal_rule(given.rule, [0], given.world_weight, discount)  # its goals are never read
    room = partial(require_room, world, period=given.period or SHORTEST_PERIOD)
    if given.design == "options":
        design, usual = options_design(world, paying, room), ARRIVAL_PERIOD
    else:
        reach = whole_number("reach", REACH if given.reach is None else given.reach, 1)
        given, usual = given._replace(reach=reach), 2 * reach + 2
        design = relative_design(world, paying, room, reach)
    period = _period(world, given, len(design.rule.goals), usual, design.longest_way)
    return design.rule, given.filled(period=period)


def _fixed_goals(world: World, given: Choices, discount: float) -> tuple[GoalRule, Choices]:
    """The goals of "paper"."""
    assert given.rule is not None
    goals = default_goals(world) if given.goals is None else given.goals
    listed = goal_sets.goals_in_words(world, goals) if isinstance(goals, str) else goals
    listed = list(listed) if isinstance(listed, Iterator) else listed
    draft = goal_rule(given.rule, listed)
    n_goals = len(draft.goals)
    require_room(world, n_goals, given.period or SHORTEST_PERIOD)  # before any planning

    if (weight := given.world_weight) is None:
        # With no goal for the target, only the world's reward can draw the worker there.
        spread = np.ptp(world.reward[live_outcomes(world)])
        weight = 0.0 if _holds_target(world, draft) or not spread else float(1 / spread)
    period = FIXED_PERIOD
    if given.ends_on_arrival:
        period = _period(world, given, n_goals, ARRIVAL_PERIOD, steps_to_reward(world))
    chosen = given.filled(period=period, world_weight=weight)
    chosen = chosen._replace(goals=goals if isinstance(goals, str) else listed)
    return goal_rule(given.rule, listed, weight, discount), chosen


def default_goals(world: World) -> str:
    """The target, and the marked tiles, or else a few doorways, or else the start.

    The set is small, since each goal adds a copy of the worker's table to be learned.
    """
    if _has_marks(world):
        return "target+marked"
    if world.layout and 0 < len(goal_sets.doorways(world)) <= MOST_DOORWAYS:
        return "target+doorways"
    return "target+start"


def _period(world: World, given: Choices, n_goals: int, usual: int, longest_way: int) -> int:
    """The longest epoch for goals that end on arrival."""
    roomy = ROOMY_TABLE // (world.n_states * n_goals * world.n_actions)
    if given.rule == "toward":  # it pays at every step, so an epoch that is cut short does no harm
        return min(usual, max(roomy, SHORTEST_PERIOD), LONGEST_PERIOD)
    period = max(usual * (UNMASKED_STRETCH if given.all_allowed else 1), longest_way)
    period *= RISKY_STRETCH if is_risky(world) else 1
    return min(round(period), max(roomy, SHORTEST_SPARSE_PERIOD), LONGEST_PERIOD)


def _has_marks(world: World) -> bool:
    return bool(world.layout and world.layout.marks)


def _holds_target(world: World, rule: GoalRule) -> bool:
    visited, (target,) = visited_states(world), goal_sets.target(world)

    def is_target(goal: Ints) -> bool:
        return np.array_equal(goal[visited[goal]], target)

    return any(map(is_target, rule.resolve(world)))
