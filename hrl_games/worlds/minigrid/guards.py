"""Notice when a Minigrid `step` depends on more than the grid and the agent."""

import random
import sys
from collections.abc import Collection, Iterable
from types import FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

import gymnasium
import numpy as np
from minigrid.minigrid_env import MiniGridEnv

from hrl_games.core.errors import InputError

_STATE = {"agent_pos", "agent_dir", "carrying", "step_count"}
_NOT_PLAY = {"_np_random", "action_space", "observation_space", "spec"}
_VIEWING = ("step", "gen_obs", "gen_obs_grid", "get_view_exts")
"""The methods that make a step's observation, or are handed it."""


def pay_one_for_success(env: Any) -> None:
    """Replace Minigrid's own reward, which shrinks with time."""
    if _is_minigrids(env._reward):
        env._reward = lambda: 1.0


def skip_unread_views(env: Any) -> None:
    """Leave out the observation, most of a step's time, if only Minigrid's code could see it."""
    holders = [vars(each) for each in (env, *type(env).__mro__) if each is not gymnasium.Env]
    if all(_is_minigrids(held[name]) for held in holders for name in _VIEWING if name in held):
        view, step = env.gen_obs, MiniGridEnv.step.__code__
        # Any other caller, such as a subclass's `_reward` or an object's `toggle`, gets the view.
        env.gen_obs = lambda: None if sys._getframe(1).f_code is step else view()


def _is_minigrids(function: Any) -> bool:
    # Unlike `__module__`, the globals are not copied by `functools.wraps`.
    return bool(getattr(function, "__globals__", {}).get("__name__", "").startswith("minigrid."))


class StoppedClock:
    """Stands in for `step_count`. It can be raised and held against the time limit, and no more."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def __iadd__(self, steps: int) -> "StoppedClock":  # type: ignore[misc]
        return self

    def __ge__(self, other: int) -> bool:
        return other != self._limit and self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        raise InputError("its step reads step_count, so its dynamics or reward depend on the time")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __bool__ = __index__ = __float__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __pow__ = _refuse
    __truediv__ = __rtruediv__ = __floordiv__ = __mod__ = __rpow__ = __and__ = _refuse


class Watch:
    """Remembers all that `env` holds outside the state, at any depth, and its random streams."""

    def __init__(self, env: Any, objects: Iterable[Any]) -> None:
        self._env = env
        self._tracked = [env, env.grid.grid, *objects]
        self._streams, self._contents = self._read_streams(), self._read_contents()

    def check(self) -> None:
        if self._read_streams() != self._streams:
            raise InputError("it is stochastic: its step draws random numbers")
        contents = self._read_contents()
        for name in sorted({*contents, *self._contents}):
            if contents.get(name) != self._contents.get(name):
                raise InputError(f"it keeps hidden state: its step changes {name!r}")

    def _read_streams(self) -> tuple[Any, ...]:
        _, keys, *rest = np.random.get_state()  # noqa: NPY002 (a subclass may use the global one)
        return self._env.np_random.bit_generator.state, random.getstate(), bytes(keys), rest  # type: ignore[arg-type]

    def _read_contents(self) -> dict[str, Any]:
        seen = set(map(id, self._tracked))
        held = {k: v for k, v in vars(self._env).items() if k not in _STATE | _NOT_PLAY}
        return {name: _frozen(value, seen) for name, value in held.items()}


def _frozen(value: Any, seen: set[int]) -> Any:
    """A copy of `value` that compares by content."""
    if isinstance(value, float):
        return value.hex()  # NaN must equal itself
    if value is None or isinstance(value, int | str | bytes):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tobytes()
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if isinstance(value, np.random.RandomState | random.Random):
        return repr(value.__reduce__()[2])
    if id(value) in seen or isinstance(value, type | FunctionType | MethodType | ModuleType):
        return id(value)
    seen.add(id(value))
    if isinstance(value, dict):
        return [(key, _frozen(item, seen)) for key, item in value.items()]
    if isinstance(value, Collection):
        return [_frozen(item, seen) for item in value]
    return _frozen(vars(value), seen) if hasattr(value, "__dict__") else repr(value)
