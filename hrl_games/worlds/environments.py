"""Worlds from Gymnasium environments: make or copy one, and pick the way to convert it."""

import inspect
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs import registration
from gymnasium.envs.toy_text import frozen_lake
from minigrid.minigrid_env import MiniGridEnv  # the import also registers Minigrid's ids

from hrl_games.core.arrays import whole_number
from hrl_games.core.errors import InputError, blaming
from hrl_games.core.options import check_options, defaults_of, suggestion
from hrl_games.worlds.copies import private_copy
from hrl_games.worlds.mdp import MDP, Made
from hrl_games.worlds.minigrid.convert import MOST_STATES, minigrid_world
from hrl_games.worlds.minigrid.edits import require_unedited
from hrl_games.worlds.minigrid.replay import replay
from hrl_games.worlds.toy_text import table_world
from hrl_games.worlds.wrappers import plain_environment, require_unpatched

_seeding = threading.RLock()


def gymnasium_world(
    make: type[Made], env: Any, /, seed: int = 0, *, max_states: int = MOST_STATES, **options: Any
) -> Made:
    """See `World.from_gymnasium`."""
    seed, max_states = whole_number("seed", seed, 0), whole_number("max_states", max_states, 1)
    given, twin = env, None
    if isinstance(given, str):
        env = _make(given, seed, options)
        if not str(env.unwrapped.spec.entry_point).startswith(("gymnasium.", "minigrid.")):
            twin = _make(given, seed, options).unwrapped
    elif not isinstance(env, gymnasium.Env):
        raise InputError(f"env must be a Gymnasium environment or id, got {type(env).__name__}")
    elif options:
        raise InputError(f"give {', '.join(options)} with an id, or when you make the environment")
    name = env.unwrapped.spec.id if env.unwrapped.spec else type(env.unwrapped).__name__
    with blaming(f"{name} cannot be a world"):
        base = plain_environment(env)
        require_unpatched(env)
        if isinstance(base, MiniGridEnv):
            world = minigrid_world(make, private_copy(base), seed, max_states)
            if env is given:
                require_unedited(base)
        elif hasattr(base, "P"):
            world = table_world(make, private_copy(base), seed)
        else:
            raise InputError("it is not a Minigrid environment, and has no P table of outcomes")
        if twin is not None and not _is_same_world(private_copy(twin), seed, world):
            raise InputError(
                "its constructor draws random numbers that seed does not settle. Give it a "
                "parameter seed=None, or make it yourself and pass it to World.from_gymnasium"
            )
    return world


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


def _make(name: str, seed: int, options: dict[str, Any]) -> Any:
    if (found := registered_id(name)) is None:
        raise InputError(f"unknown Gymnasium id {name!r}.{suggestion(name, known_ids())}")
    try:
        spec = gymnasium.spec(found)
        defaults, complete = _options_of(spec)
        if complete and defaults:
            check_options(found, options, defaults)
        # TOML has only lists, and Minigrid takes a position only as a tuple.
        places = [name for name in options if "pos" in name and isinstance(options[name], list)]
        converted: dict[str, Any] = options | {name: tuple(options[name]) for name in places}
        create = _seeded(seed)(
            partial(gymnasium.make, found, disable_env_checker=True, **converted)
        )
        # Seed 0 is also what a user gets who gives none, so it leaves a default seed as it is.
        if "seed" in defaults and (seed or (defaults | spec.kwargs)["seed"] is None):
            try:
                return create(seed=seed)
            except TypeError as error:  # a subclass may fix the seed of its parent
                if "multiple values for" not in str(error):
                    raise
        return create()
    except InputError:
        raise
    except Exception as error:  # constructors reject options with asserts, KeyError and more
        given = f" with {options}" if options else ""
        raise InputError(f"cannot make {found}{given}: {type(error).__name__}: {error}") from error


def _options_of(spec: registration.EnvSpec) -> tuple[dict[str, Any], bool]:
    """The constructors' parameters with their defaults, and whether no other name is valid."""
    maker: Any = spec.entry_point
    maker = registration.load_env_creator(maker) if isinstance(maker, str) else maker
    if not isinstance(maker, type):
        return defaults_of(maker), False
    options: dict[str, Any] = {}
    for constructor in filter(None, [vars(kind).get("__init__") for kind in maker.__mro__[:-1]]):
        parameters = inspect.getfullargspec(constructor)
        names = dict.fromkeys([*parameters.args[1:], *parameters.kwonlyargs])
        options |= {k: v for k, v in (names | defaults_of(constructor)).items() if k not in options}
        if not parameters.varkw:
            return options, True
    return options, False


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed `random`, `numpy.random` and FrozenLake's own random map, and then put them back."""
    with _seeding:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        draw_lake = frozen_lake.generate_random_map

        def seeded_lake(*arguments: Any, **options: Any) -> list[str]:
            return draw_lake(*arguments, **options if arguments or options else {"seed": seed})

        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        frozen_lake.generate_random_map = seeded_lake
        try:
            yield
        finally:
            frozen_lake.generate_random_map = draw_lake
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


def _is_same_world(env: Any, seed: int, world: MDP) -> bool:
    """Whether `env`, a private copy, is `world` too."""
    try:
        if isinstance(env, MiniGridEnv):
            env.reset(seed=seed)
            replay(env, world, np.random.default_rng(seed))
            return True
        other = table_world(MDP, env, seed)
    except InputError:
        return False
    names = ("row", "probability", "next_state", "reward", "terminated", "start")
    return all(np.array_equal(getattr(world, name), getattr(other, name)) for name in names)
