"""Whether two games' states, actions and goals stand for the same things.

The rewards, the discounts, the start and the target may differ.
"""

from typing import Any

import numpy as np

from hrl_games.core.arrays import Bools, Ints
from hrl_games.game import goal_sets
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.terms import ENDS
from hrl_games.worlds.graph import visited_states
from hrl_games.worlds.layout import FLOOR, TARGET, Layout
from hrl_games.worlds.world import World

NEW = -1
"""The origin of a state that the old world did not have."""
_ROUND_OFF = 1e-9


def state_origins(old: World, new: World) -> Ints | None:
    """[S] Each of `new`'s states in `old`, or `NEW`. `None` if the two cannot be matched.

    On a map, a state is its tile, its heading and its objects, whatever its number.
    """
    if not (old.layout and new.layout):
        return np.arange(new.n_states) if old.n_states == new.n_states else None
    if _walls(old.layout) != _walls(new.layout):
        return None
    before, after = _identities(old.layout), _identities(new.layout)
    if before == after:
        return np.arange(new.n_states)
    numbers = {identity: state for state, identity in enumerate(before)}
    origins = np.array([numbers.get(identity, NEW) for identity in after])
    told_apart = len(numbers) == len(before) and len(set(after)) == len(after)
    return origins if told_apart and (origins != NEW).any() else None


def goal_origins(old: FeudalGame, new: FeudalGame) -> Ints | None:
    """[G] Each of `new`'s goals in `old`. `None` if the two cannot be matched.

    Goals in words that coincide count as one, so a target that moves onto a doorway or off it
    changes their number. They are then matched by their tiles, or else by their roles.
    """
    if old.n_goals == new.n_goals:
        return np.arange(new.n_goals)
    before, after = old.world.layout, new.world.layout
    if not (before and after and old.goals and new.goals) or old.terms.aims is not None:
        return None
    old_tiles = [before.tiles_of(goal) for goal in old.goals]
    new_tiles = [after.tiles_of(goal) for goal in new.goals]
    old_roles, new_roles = _roles(old.world, old.goals), _roles(new.world, new.goals)
    if any(
        at not in new_tiles and not roles for at, roles in zip(old_tiles, old_roles, strict=True)
    ):
        return None
    origins = []
    for tiles, roles in zip(new_tiles, new_roles, strict=True):
        alike = [goal for goal in range(old.n_goals) if old_tiles[goal] == tiles]
        alike += [goal for goal in range(old.n_goals) if old_roles[goal] & roles]
        if not alike:
            return None
        origins.append(alike[0])
    return np.array(origins)


def difference(old: FeudalGame, new: FeudalGame, player: Player = "worker") -> str | None:
    """In words, what the indices of `player`'s table stand for in `new` but did not in `old`."""
    before, after = old.world, new.world
    origins = state_origins(before, after)
    if before.layout and after.layout:
        if _walls(before.layout) != _walls(after.layout):
            return "its map was different"
        if origins is None:
            return "its states held other objects or headings"
        if before.action_names != after.action_names:
            return f"its actions were {', '.join(before.action_names)}"
    elif origins is None or old.n_actions != new.n_actions:
        return "it had other numbers of states or actions"
    elif fault := _other_moves(before, after):
        return fault
    if (old.terms.aims is None) != (new.terms.aims is None):
        return "it had another design"
    if old.terms.aims is not None and old.terms.names != new.terms.names:
        return "it had another design, or another reach"
    if (goals := goal_origins(old, new)) is None:
        return f"it had {old.n_goals} goals, not {new.n_goals}"
    fault = _other_goals(old, new, origins, goals) or _other_terms(old, new, origins, goals)
    if not fault and player == "worker" and old.period != new.period:
        return f"its period was {old.period}, not {new.period}"
    return fault


def _walls(layout: Layout) -> list[str]:
    return [row.replace(TARGET, FLOOR) for row in layout.rows]


def _identities(layout: Layout) -> list[tuple[Any, ...]]:
    columns = layout.tiles.T.tolist()
    if layout.headings is not None:
        columns.append(layout.headings.tolist())
    if scenes := layout.scenes:
        contents = [objects.tobytes() for objects in scenes.objects]
        columns.append([contents[scene] for scene in scenes.index.tolist()])
    return list(zip(*columns, strict=True))


def _other_moves(old: World, new: World) -> str | None:
    from scipy import sparse

    shape = (old.n_states * old.n_actions, old.n_states)
    before, after = (
        sparse.csr_array((each.probability, (each.row, each.next_state)), shape)
        for each in (old, new)
    )
    changed = abs(before - after).sum(axis=1).reshape(old.n_states, -1).max(axis=1) > _ROUND_OFF
    # Nothing follows an ending, so a target that moves changes its own state's outcomes.
    changed &= ~(_endings(old) | _endings(new))
    return f"the actions in state {changed.argmax()} led elsewhere" if changed.any() else None


def _endings(world: World) -> Bools:
    """[S] The states in which every outcome ends the episode."""
    going_on = world.row[~world.terminated] // world.n_actions
    return np.asarray(np.bincount(going_on, minlength=world.n_states) == 0)


def _other_goals(old: FeudalGame, new: FeudalGame, origins: Ints, goals: Ints) -> str | None:
    if old.terms.aims is not None:  # such goals are known by their names
        return None
    if old.goals is None or new.goals is None:
        if old.goals is not new.goals:
            return "only one of the two games has a goal rule"
        # Without a rule, a goal is known only by what it pays.
        places = {pay.tobytes(): goal for goal, pay in enumerate(old.expected_pay)}
        for goal, pay in enumerate(new.expected_pay):
            if pay.tobytes() in places and not np.array_equal(pay, old.expected_pay[goal]):
                return f"goal {goal} was goal {places[pay.tobytes()]} there"
        return None
    old_roles, new_roles = _roles(old.world, old.goals), _roles(new.world, new.goals)
    for goal, origin in enumerate(goals.tolist()):
        before, after = old.goals[origin], new.goals[goal]
        shared = before[np.isin(before, origins)]
        same = shared.size > 0 and set(origins[after].tolist()) - {NEW} == set(shared.tolist())
        if not (same or old_roles[origin] & new_roles[goal]):
            then, now = old.describe_goal(origin), new.describe_goal(goal)
            return f"it had {then}, not {now}" if then != now else f"{now} held other states"
    return None


def _role_states(world: World) -> dict[str, Ints]:
    return {"target": goal_sets.target(world)[0], "start": goal_sets.start(world)[0]}


def _roles(world: World, goals: tuple[Ints, ...]) -> list[set[str]]:
    """For each goal, whether it is the "target" and whether it is the "start"."""
    visited, named = visited_states(world), _role_states(world)
    if layout := world.layout:  # a tile stands for all its headings
        return [
            {role for role in named if layout.tiles_of(goal) == layout.tiles_of(named[role])}
            for goal in goals
        ]
    return [
        {role for role in named if np.array_equal(goal[visited[goal]], named[role])}
        for goal in goals
    ]


def _other_terms(old: FeudalGame, new: FeudalGame, origins: Ints, goals: Ints) -> str | None:
    """Terms are compared away from a target or a start that has moved, as they follow it."""
    if old.worker_horizon != new.worker_horizon:
        return f"its worker_horizon was {old.worker_horizon!r}"
    if not (old.options_used() or new.options_used()):
        return None
    steady, moved = origins != NEW, set()
    old_states, new_states = _role_states(old.world), _role_states(new.world)
    for role in new_states:
        before = np.isin(origins, _whole_tiles(old.world, old_states[role]))
        after = np.isin(np.arange(new.n_states), _whole_tiles(new.world, new_states[role]))
        if (before != after)[origins != NEW].any():
            steady &= ~(before | after)
            moved.add(role)

    world = new.world
    state, action = world.state, world.action
    kept = np.flatnonzero(steady[state] & steady[world.next_state] & ~world.terminated)
    as_old = (origins[state] * old.n_actions + action) * old.n_states + origins[world.next_state]
    going_on = np.flatnonzero(~old.world.terminated)
    listed = (old.world.row * old.n_states + old.world.next_state)[going_on]
    _, in_old, in_new = np.intersect1d(listed, as_old[kept], return_indices=True)
    onward = _onward(new)[:, kept[in_new]]
    onward = np.where(onward == ENDS, ENDS, goals[onward])
    if (_onward(old)[np.ix_(goals, going_on[in_old])] != onward).any():
        return "its epochs ended, or its goals moved, at other steps"
    follows_target = "target" in moved and new.terms.aims is not None
    if not follows_target and (old.allowed[np.ix_(origins, goals)] != new.allowed)[steady].any():
        return "it allowed other goals"
    return None


def _whole_tiles(world: World, states: Ints) -> Ints:
    """`states`, and all others on their tiles."""
    if world.layout is None:
        return states
    place = world.layout.tiles @ (len(world.layout.rows), 1)
    return np.flatnonzero(np.isin(place, place[states]))


def _onward(game: FeudalGame) -> Any:
    """[G, N] `game.onward`, even where every goal stays."""
    staying = np.arange(game.n_goals)[:, None]
    shape = (game.n_goals, game.world.n_outcomes)
    return np.broadcast_to(staying if game.onward is None else game.onward, shape)
