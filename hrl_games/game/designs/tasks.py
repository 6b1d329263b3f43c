"""A goal that is pursued within a region, planned for all the regions of a world at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.goals import GoalRule, TabledRule
from hrl_games.game.stakes import best_outcomes
from hrl_games.game.states import Feat, feats
from hrl_games.game.terms import Terms
from hrl_games.worlds.graph import moves
from hrl_games.worlds.world import World

NOWHERE = -1


class Task(NamedTuple):
    """What a goal pays and where it ends."""

    pay: Floats
    """[N] The worker's reward."""
    ends: Bools
    """[N] The outcomes that arrive, or that leave the region."""
    aim: Ints
    """[S] The nearest state of arrival, or `NOWHERE` if none can be reached within the region."""
    steps: Floats
    """[S] The fewest steps to it."""


def plan_task(world: World, rule: GoalRule, region: Ints, arrives: Bools) -> Task:
    """The task of taking one of the `arrives` [N] outcomes without leaving the `region` [S].

    `rule` pays as if arrival led to a goal state, and as if leaving only wasted a step. So where
    moves may slip, the worker fears lava more than a wrong door.
    """
    from scipy.sparse.csgraph import dijkstra

    source, arrived = world.state, world.n_states
    leaves = region[source] != region[world.next_state]
    onward = np.where(arrives, arrived, np.where(leaves, source, world.next_state))
    actions = np.arange(world.n_actions)

    def with_goal_state(column: NDArray[Any], own: ArrayLike) -> NDArray[Any]:
        return np.append(column, np.broadcast_to(own, world.n_actions))

    walled = World(
        state=with_goal_state(source, arrived),
        action=with_goal_state(world.action, actions),
        probability=with_goal_state(world.probability, 1.0),
        next_state=with_goal_state(onward, arrived),
        reward=np.zeros(world.n_outcomes + world.n_actions),
        terminated=with_goal_state(world.terminated | arrives, True),
        start=np.append(world.start, 0),
        n_actions=world.n_actions,
    )
    pay = rule.pay(walled, np.array([arrived]))[: world.n_outcomes]
    pay = np.where((leaves | world.terminated) & ~arrives, rule.forfeit(pay), pay)

    landing = np.full(world.n_states, NOWHERE)
    landing[source[arrives]] = world.next_state[arrives]
    steps, _, nearest = dijkstra(
        moves(world, ~(leaves | arrives | world.terminated)).T,
        indices=np.flatnonzero(landing != NOWHERE),
        unweighted=True,
        min_only=True,
        return_predecessors=True,
    )
    aim = np.where(np.isfinite(steps), landing[np.maximum(nearest, 0)], NOWHERE)
    return Task(pay + rule.shared(world), arrives | leaves, aim, steps + 1)


def stages(world: World) -> list[Feat]:
    """What has to be done before the best reward can be had, as to take a passenger on board."""
    before = world.state[best_outcomes(world)]
    starts = world.start > 0
    return [
        feat for feat in feats(world) if feat.done[before].all() and not feat.done[starts].all()
    ]


def object_goals(world: World) -> list[tuple[str, Bools]]:
    """Each thing to do with an object: its goal in words, and the outcomes [N] that do it.

    A door that is not one of the `stages` needs no goal, since the worker opens it on its way.
    """
    source, going_on = world.state, ~world.terminated
    doors = [feat for feat in stages(world) if feat.kind == "door"]
    found = [
        (feat.name, feat.done[world.next_state] & ~feat.done[source] & going_on)
        for feat in [*(feat for feat in feats(world) if feat.kind != "door"), *doors]
    ]
    return [(name, arrives) for name, arrives in found if arrives.any()]


class Design(NamedTuple):
    rule: GoalRule
    longest_way: int
    """The most steps that a goal needs at best, from a state where it is allowed."""


def as_design(names: list[str], tasks: list[Task], next_goal: Ints | None = None) -> Design:
    """A goal for each task, allowed where it can arrive. Where none can, the first is allowed."""
    pay, ends, aims, steps = map(np.array, zip(*tasks, strict=True))
    possible = aims != NOWHERE
    allowed = possible.T.copy()
    allowed[~possible.any(axis=0), 0] = True
    goals = tuple(np.unique(aim[aim != NOWHERE]) for aim in aims)
    terms = Terms(allowed, ends, next_goal, names=tuple(names), aims=aims.T.copy())
    return Design(TabledRule(goals, pay, terms), int(steps[possible].max(initial=1)))
