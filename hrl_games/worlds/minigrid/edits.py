"""Notice a grid that was edited by hand after a reset, since the next reset would undo that."""

from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np

from hrl_games.core.errors import InputError
from hrl_games.worlds.copies import private_copy
from hrl_games.worlds.minigrid.objects import SCENERY

_MOST_DRAWS = 2000
"""An environment that has drawn more random numbers since it was seeded is not checked."""


def require_unedited(env: Any) -> None:
    """Refuse `env` if none of the resets since it was seeded can have left it as it is."""
    was_reset = env.agent_pos is not None and hasattr(env, "step_count")
    if not was_reset or _as_reset_left_it(env, private_copy(env)):
        return
    # An attribute that was set after the reset does count, but makes the copy lay out another grid.
    with suppress(Exception):  # it may have no spec, or one that no longer works
        remade = gymnasium.make(env.spec, render_mode=None, disable_env_checker=True)
        if _as_reset_left_it(env, remade.unwrapped):
            return
    raise InputError(
        "its grid or its agent is not as reset lays them out, and an edit by hand would be lost. "
        "Make the edit in a subclass's _gen_grid. If you made none, reset the environment first"
    )


def _as_reset_left_it(env: Any, twin: Any) -> bool:
    """Whether one of the resets of `env`, repeated on `twin`, explains it. True if in doubt."""
    if (seed := env.np_random_seed) < 0:
        return True
    stream = np.random.PCG64(seed).random_raw(_MOST_DRAWS).tolist()
    if (drawn := _draws(env, stream)) == _MOST_DRAWS:
        return True
    played = env.step_count > 0
    for count in range(2 * drawn + 1):  # a reset may take only half of a number
        twin.reset(seed=None if count else seed)
        if _picture(twin, played) == _picture(env, played):
            return True
        if _draws(twin, stream) > drawn:
            break
    return False


def _draws(env: Any, stream: list[int]) -> int:
    """How much of `stream` the environment's generator has used up."""
    generator = np.random.PCG64(0)
    generator.state = env.np_random.bit_generator.state
    return stream.index(number) if (number := generator.random_raw()) in stream else len(stream)


def _picture(env: Any, played: bool) -> list[Any]:
    """The grid and the agent. Of an environment that was `played`, only what play leaves alone."""
    if played:
        return [cell.encode() if type(cell) in SCENERY else None for cell in env.grid.grid]
    held = [cell and cell.encode() for cell in (*env.grid.grid, env.carrying)]
    return [*held, *env.agent_pos, env.agent_dir]
