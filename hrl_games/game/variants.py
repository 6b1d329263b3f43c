"""Games that differ from a given one in their numbers, in when epochs end or in what goals cost."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import finite_array, real_number
from hrl_games.core.errors import InputError
from hrl_games.game.game import NUMBERS, FeudalGame
from hrl_games.game.goals import TabledRule, arrival_terms
from hrl_games.game.terms import BY_STEP, ByOutcome

_KEPT = (*NUMBERS, "worker_horizon")
VARIANT_KEYS = (*_KEPT, "ends_on_arrival", "all_allowed", "goal_cost", "switch_cost")


def variant(
    game: FeudalGame,
    *,
    ends_on_arrival: bool = False,
    all_allowed: bool = False,
    goal_cost: ArrayLike | None = None,
    switch_cost: float | None = None,
    **numbers: Any,
) -> FeudalGame:
    """`game` with another period, discounts or `worker_horizon`, and with these terms added.

    `all_allowed` lifts every ban on a goal.
    The manager pays `goal_cost`, one number or one for each goal, at every step under that goal.
    It pays `switch_cost` at each step that ends an epoch early and leaves the episode running.
    """
    if (
        not (numbers or ends_on_arrival or all_allowed)
        and goal_cost is None
        and switch_cost is None
    ):
        return game
    world, terms = game.world, game.terms
    if ends_on_arrival and terms.aims is None:  # goals that move with the agent end so already
        if game.goals is None:
            raise InputError(
                "ends_on_arrival needs goals that are sets of states, and this game's worker is "
                "paid by an array. Give goals too"
            )
        arrival = arrival_terms(world, game.goals)
        assert arrival.allowed is not None and arrival.ends is not None  # noqa: PT018
        ends = arrival.ends if terms.ends is None else arrival.ends | terms.ends
        terms = replace(terms, allowed=game.allowed & arrival.allowed, ends=ends)
    if all_allowed:
        terms = replace(terms, allowed=None)
    paid = np.zeros((1, 1)) if terms.manager_reward is None else terms.manager_reward
    if goal_cost is not None:
        paid = paid - _by_goal(goal_cost, game.n_goals)[:, None]
    if switch_cost is not None and real_number("switch_cost", switch_cost):
        if terms.ends is None:
            raise InputError(
                "switch_cost is paid when an epoch ends early, and in this game none does. Use "
                "ends_on_arrival or another design"
            )
        paid = paid - switch_cost * (terms.ends & ~world.terminated)
    terms = replace(terms, manager_reward=paid)
    numbers = {name: getattr(game, name) for name in _KEPT} | numbers
    if game.goals is not None:
        return FeudalGame(world, TabledRule(game.goals, game.pay[:, 0], terms), **numbers)
    tables = {name: getattr(terms, name) for name in BY_STEP}
    numbers |= {name: ByOutcome(table) for name, table in tables.items() if table is not None}
    return FeudalGame(world, game.reward_argument(), allowed=terms.allowed, **numbers)


def _by_goal(goal_cost: ArrayLike, n_goals: int) -> Any:
    costs = np.atleast_1d(finite_array("goal_cost", goal_cost))
    if costs.shape != (n_goals,) and np.ndim(goal_cost):
        raise InputError(
            f"goal_cost must be one number, or one for each of the {n_goals} goals; got shape "
            f"{costs.shape}"
        )
    return costs
