"""A Minigrid environment as a world."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from hrl_games.core.errors import InputError, TooLargeError
from hrl_games.worlds.copies import private_copy
from hrl_games.worlds.layout import Layout, Scenes
from hrl_games.worlds.mdp import Made
from hrl_games.worlds.minigrid.explore import Enumerator
from hrl_games.worlds.minigrid.objects import map_rows, scene_words
from hrl_games.worlds.minigrid.replay import replay

MOST_STATES = 400_000
"""The default limit on live states."""
MOST_CELLS = 10_000
"""The largest grid. Every cell is compared after every step."""


def minigrid_world(make: type[Made], env: Any, seed: int, max_states: int) -> Made:
    """The world that `env.reset(seed=seed)` lays out. `env` is a private copy, and is used up.

    Success pays 1. State 0 is the start, and the states in which an episode can only end come last.
    """
    if hasattr(env, "instrs") or any("babyai" in kind.__module__ for kind in type(env).__mro__):
        raise InputError("it keeps hidden state: BabyAI's verifier remembers a mission's progress")
    if not isinstance(env.action_space, Discrete) or env.action_space.start != 0:
        raise InputError(f"its action_space is {env.action_space}, not Discrete from 0")
    if env.width * env.height > MOST_CELLS:
        raise TooLargeError(
            f"its grid is {env.width} x {env.height}, and the limit is {MOST_CELLS:,} cells. "
            'A text map with moves="turning" has no such limit'
        )
    fresh = private_copy(env)
    try:
        for each in (env, fresh):
            each.reset(seed=seed)
        rows, table = map_rows(env), Enumerator(env, max_states).table()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # such as an agent that was placed where it can leave the grid
        fault = f"{type(error).__name__}: {error}"
        raise InputError(f"playing it with seed {seed} raised {fault}") from error

    (n_live, n_actions), n_states = table.next_state.shape, len(table.poses)
    state, action = np.divmod(np.arange(n_states * n_actions), n_actions)
    ends = state[n_live * n_actions :]
    scenes = None
    if table.objects[0]:
        words = tuple(map(scene_words, table.objects))
        scenes = Scenes(table.poses[:, 3].copy(), np.array(table.objects, np.int64), words)
    names = {int(each): each.name for each in env.actions}
    world = make(
        state=state,
        action=action,
        probability=np.ones(len(state)),
        next_state=np.append(table.next_state, ends),
        reward=np.append(table.reward, np.zeros(len(ends))),
        terminated=np.append(table.terminated, np.ones(len(ends))),
        start=np.arange(n_states) == 0,
        n_actions=n_actions,
        action_names=[names.get(each, f"action {each}") for each in range(n_actions)],
        layout=Layout(rows, table.poses[:, :2].copy(), table.poses[:, 2].copy(), scenes),
    )
    replay(fresh, world, np.random.default_rng(seed))
    return world
