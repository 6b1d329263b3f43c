"""Worlds from Gymnasium environments: make or copy one, and pick the way to convert it."""

import copy
import inspect
from typing import Any

import gymnasium
from gymnasium import wrappers
from gymnasium.envs import registration
from minigrid.minigrid_env import MiniGridEnv  # the import also registers Minigrid's ids

from hrl_games.core.arrays import whole_number
from hrl_games.core.errors import InputError, blaming
from hrl_games.worlds.minigrid.convert import MOST_STATES, minigrid_world
from hrl_games.worlds.options import check_options, defaults_of, suggestion
from hrl_games.worlds.toy_text import table_world
from hrl_games.worlds.world import World

_HARMLESS = (
    gymnasium.Wrapper,
    gymnasium.ObservationWrapper,
    wrappers.HumanRendering,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
)
"""The wrappers whose `step` and `reset` leave dynamics and rewards alone."""


def gymnasium_world(
    env: Any, /, seed: int = 0, *, max_states: int = MOST_STATES, **options: Any
) -> World:
    """See `World.from_gymnasium`."""
    seed, max_states = whole_number("seed", seed, 0), whole_number("max_states", max_states, 1)
    if isinstance(env, str):
        env = _make(env, options)
    elif not isinstance(env, gymnasium.Env):
        raise InputError(f"env must be a Gymnasium environment or id, got {type(env).__name__}")
    elif options:
        raise InputError(f"give {', '.join(options)} with an id, or when you make the environment")
    name = env.unwrapped.spec.id if env.unwrapped.spec else type(env.unwrapped).__name__
    with blaming(f"{name} cannot be a world"):
        base = plain_environment(env)
        if isinstance(base, MiniGridEnv):
            return minigrid_world(_private_copy(base), seed, max_states)
        if not hasattr(base, "P"):
            raise InputError("it is not a Minigrid environment, and has no P table of outcomes")
        return table_world(_private_copy(base), seed)


def plain_environment(env: Any) -> Any:
    """`env.unwrapped`, provided that the wrappers change only what is seen or recorded."""
    while isinstance(env, gymnasium.Wrapper):
        kind = type(env)
        # Those of Minigrid's observation wrappers that override `reset` only read the grid there.
        known = isinstance(env, gymnasium.ObservationWrapper) and "minigrid." in kind.__module__
        for method in ("step",) if known else ("step", "reset"):
            if not any(getattr(kind, method) is getattr(each, method) for each in _HARMLESS):
                raise InputError(
                    f"the wrapper {kind.__name__} may change the dynamics, the start or the "
                    "reward. To do without it, pass env.unwrapped"
                )
        env = env.env
    return env


def known_ids() -> list[str]:
    return list(gymnasium.registry)


def registered_id(name: str) -> str | None:
    """The id that `name` stands for; without a version, the newest.

    Gymnasium's "module:id" form is not taken, since a name in a file must not import code.
    """
    if name in gymnasium.registry:
        return name
    versions = [spec for spec in gymnasium.registry.values() if spec.id.rpartition("-v")[0] == name]
    return max(versions, key=lambda spec: spec.version or 0).id if versions else None


def _make(name: str, options: dict[str, Any]) -> Any:
    if (found := registered_id(name)) is None:
        raise InputError(f"unknown Gymnasium id {name!r}.{suggestion(name, known_ids())}")
    try:
        if options and (defaults := _options_of(gymnasium.spec(found))):
            check_options(found, options, defaults)
        # TOML has only lists, and Minigrid takes a position only as a tuple.
        places = [name for name in options if "pos" in name and isinstance(options[name], list)]
        converted: dict[str, Any] = options | {name: tuple(options[name]) for name in places}
        return gymnasium.make(found, disable_env_checker=True, **converted)
    except InputError:
        raise
    except Exception as error:  # constructors reject options with asserts, KeyError and more
        given = f" with {options}" if options else ""
        raise InputError(f"cannot make {found}{given}: {type(error).__name__}: {error}") from error


def _options_of(spec: registration.EnvSpec) -> dict[str, Any] | None:
    """The constructors' parameters with their defaults, or `None` if any name may be valid."""
    maker: Any = spec.entry_point
    maker = registration.load_env_creator(maker) if isinstance(maker, str) else maker
    constructors = [vars(kind).get("__init__") for kind in getattr(maker, "__mro__", ())[:-1]]
    options: dict[str, Any] = {}
    for constructor in filter(None, constructors):
        parameters = inspect.getfullargspec(constructor)
        names = dict.fromkeys([*parameters.args[1:], *parameters.kwonlyargs])
        options |= {k: v for k, v in (names | defaults_of(constructor)).items() if k not in options}
        if not parameters.varkw:
            return options
    return None


def _private_copy(env: Any) -> Any:
    """A copy that draws nothing. Windows and images cannot be copied, and are left out."""
    if patched := {"step", "reset"} & set(vars(env)):
        raise InputError(f"its {min(patched)} was replaced on the instance; use a subclass")
    left_out: dict[int, Any] = {id(value): None for value in vars(env).values() if _drawn(value)}
    try:
        private = copy.deepcopy(env, left_out)
    except (TypeError, copy.Error) as error:
        raise InputError(f"it cannot be copied: {error}") from None
    private.render_mode = None
    return private


def _drawn(value: Any) -> bool:
    if isinstance(value, list | tuple | dict) and value:
        return _drawn(next(iter(value.values() if isinstance(value, dict) else value)))
    return type(value).__module__.startswith("pygame")
