"""Whether a table that was learned in one game means the same in another."""

from pathlib import Path
from typing import Any

import numpy as np

from hrl_games.core.arrays import Bools, Ints
from hrl_games.core.errors import InputError
from hrl_games.game import goal_sets
from hrl_games.game.game import FeudalGame, Player
from hrl_games.storage.arrays import load_game
from hrl_games.storage.settings.file import game_beside
from hrl_games.worlds.graph import visited_states
from hrl_games.worlds.layout import FLOOR, TARGET, Layout
from hrl_games.worlds.world import World


def require_same_meaning(pair_file: Path, game: FeudalGame, player: Player) -> None:
    """Refuse a saved table whose states, actions or goals stand for others in `game`.

    A pair's file with no game beside it cannot be judged, and passes.
    """
    if (game_file := game_beside(pair_file)) and (fault := difference(load_game(game_file), game)):
        raise InputError(
            f"the table in {pair_file} was learned in another game: {fault}. To use it all the "
            f"same, add --{player}-from-any-game (the setting {player}.from_any_game)"
        )


def difference(old: FeudalGame, new: FeudalGame) -> str | None:
    """In words, what a table's indices stand for in `new` that they did not in `old`.

    The rewards, the start and the target may change.
    """
    before, after = old.world, new.world
    if (old.n_states, old.n_goals, old.n_actions) != (new.n_states, new.n_goals, new.n_actions):
        return "it had other numbers of states, goals or actions"
    if before.layout and after.layout:
        fault = _other_map(before.layout, after.layout)
        if not fault and before.action_names != after.action_names:
            fault = f"its actions were {', '.join(before.action_names)}"
    else:
        fault = _other_moves(before, after)
    return fault or _other_goals(old, new)


def _other_map(old: Layout, new: Layout) -> str | None:
    old_rows, new_rows = ([row.replace(TARGET, FLOOR) for row in each.rows] for each in (old, new))
    if old_rows != new_rows:
        return "its map was different"
    for before, after in zip(_states(old), _states(new), strict=True):
        if not np.array_equal(before, after):
            return "its states were numbered in another way, or held other objects"
    return None


def _states(layout: Layout) -> list[Any]:
    scenes = layout.scenes
    return [layout.tiles, layout.headings, scenes and scenes.index, scenes and scenes.objects]


def _other_moves(old: World, new: World) -> str | None:
    from scipy import sparse

    shape = (old.n_states * old.n_actions, old.n_states)
    before, after = (
        sparse.csr_array((each.probability, (each.row, each.next_state)), shape)
        for each in (old, new)
    )
    changed = abs(before - after).sum(axis=1).reshape(old.n_states, -1).max(axis=1) > 1e-9
    # Nothing follows an ending, so a target that moves changes its own state's outcomes.
    changed &= ~(_endings(old) | _endings(new))
    return f"the actions in state {changed.argmax()} led elsewhere" if changed.any() else None


def _endings(world: World) -> Bools:
    """[S] The states in which every outcome ends the episode."""
    going_on = world.row[~world.terminated] // world.n_actions
    return np.asarray(np.bincount(going_on, minlength=world.n_states) == 0)


def _other_goals(old: FeudalGame, new: FeudalGame) -> str | None:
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
    for goal, (before, after) in enumerate(zip(old.goals, new.goals, strict=True)):
        if not (np.array_equal(before, after) or old_roles[goal] & new_roles[goal]):
            then, now = old.describe_goal(goal), new.describe_goal(goal)
            return f"it had {then}, not {now}" if then != now else f"{now} held other states"
    return None


def _roles(world: World, goals: tuple[Ints, ...]) -> list[set[str]]:
    """For each goal, whether it is the "target" and whether it is the "start"."""
    visited = visited_states(world)
    named = {"target": goal_sets.target(world)[0], "start": goal_sets.start(world)[0]}
    if layout := world.layout:  # a tile stands for all its headings
        return [
            {role for role in named if layout.tiles_of(goal) == layout.tiles_of(named[role])}
            for goal in goals
        ]
    return [
        {role for role in named if np.array_equal(goal[visited[goal]], named[role])}
        for goal in goals
    ]
