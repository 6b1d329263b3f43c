"""Games and pairs as `.npz` files of plain arrays, which any program can write."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hrl_games.core.arrays import finite_array, instance, require_shape
from hrl_games.core.errors import InputError, blaming
from hrl_games.core.npz import read_npz, write_npz
from hrl_games.core.options import suggestion
from hrl_games.game.game import NUMBERS, FeudalGame
from hrl_games.game.goals import TabledRule
from hrl_games.game.pair import Pair
from hrl_games.game.terms import BY_STEP, ByOutcome, Terms
from hrl_games.worlds.npz import WORLD_KEYS, world_arrays, world_from_arrays
from hrl_games.worlds.world import World

Arrays: TypeAlias = dict[str, NDArray[Any]]

VERSION = 1
"""Of the formats of run folders, sweep folders and checkpoints."""
_BY_OUTCOME = {name: f"{name}_by_outcome" for name in BY_STEP}
_OF_RULES = ("goals", "goal_reward", "goal_names", "goal_aims")
GAME_KEYS = (
    *NUMBERS,
    *("worker_reward", *_OF_RULES),
    *("allowed", "worker_horizon", *BY_STEP, *_BY_OUTCOME.values()),
)


def save_game(game: FeudalGame, path: str | Path) -> None:
    """Write `game`, so that `load_game` gives it back to the bit."""
    write_npz(path, game_arrays(instance("game", game, FeudalGame)))


def load_game(path: str | Path) -> FeudalGame:
    """The game in an `.npz` file, whether `save_game` or another program wrote it."""
    arrays = read_npz(path)
    with blaming(path):
        return game_from_arrays(arrays)


def save_pair(pair: Pair, path: str | Path) -> None:
    """Write the arrays that `pair` holds, under the names of its arguments."""
    write_npz(path, instance("pair", pair, Pair).arrays())


def load_pair(path: str | Path) -> Pair:
    """The pair in an `.npz` file, whose arrays have the names of `Pair`'s arguments."""
    arrays = read_npz(path)
    with blaming(path):
        # An ignored `manager_polcy` would silently get the verdict of the greedy policy.
        for name in sorted(set(arrays) - set(Pair.FIELDS)):
            hint = suggestion(name, Pair.FIELDS) or f" A pair holds {', '.join(Pair.FIELDS)}"
            raise InputError(f"unknown array {name!r}.{hint}")
        return Pair(**arrays)


def game_arrays(game: FeudalGame) -> Arrays:
    arrays: dict[str, Any] = world_arrays(game.world)
    arrays |= {name: getattr(game, name) for name in NUMBERS}
    if game.goals is None:
        arrays["worker_reward"] = game.reward_argument()
    else:
        arrays["goal_reward"] = game.pay[:, 0]
        arrays["goals"] = np.zeros((game.n_goals, game.n_states), bool)
        for goal, states in enumerate(game.goals):
            arrays["goals"][goal, states] = True
    terms = game.terms
    arrays |= {key: getattr(terms, name) for name, key in _BY_OUTCOME.items()}
    arrays |= {"allowed": terms.allowed, "goal_names": terms.names, "goal_aims": terms.aims}
    arrays["worker_horizon"] = None if game.worker_horizon == "game" else game.worker_horizon
    return {name: np.asarray(array) for name, array in arrays.items() if array is not None}


def game_from_arrays(arrays: Mapping[str, Any]) -> FeudalGame:
    by_outcome = "goal_reward" in arrays
    _require(arrays, ("goals" if by_outcome else "worker_reward", *NUMBERS))
    if "worker_reward" in arrays and arrays.keys() & set(_OF_RULES):
        raise InputError("give worker_reward, or goals and goal_reward, but not both")
    for key in sorted(arrays.keys() - {*GAME_KEYS, *WORLD_KEYS}):
        if hint := suggestion(key, (*GAME_KEYS, *WORLD_KEYS)):
            raise InputError(f"unknown array {key!r}.{hint}")
    world = world_from_arrays({key: arrays[key] for key in arrays if key not in GAME_KEYS})
    reward = _saved_rule(world, arrays) if by_outcome else arrays["worker_reward"]
    options = {name: _number(name, arrays[name]) for name in NUMBERS}
    options |= {name: arrays[name] for name in ("allowed", *BY_STEP) if name in arrays}
    if "worker_horizon" in arrays:
        options["worker_horizon"] = np.asarray(arrays["worker_horizon"]).tolist()
    for name, key in _BY_OUTCOME.items():
        if key in arrays:
            if name in arrays:
                raise InputError(f"give {name} or {key}, but not both")
            _require_sorted(key, world, arrays)
            options[name] = ByOutcome(arrays[key])
    return FeudalGame(world, reward, **options)


def digest(arrays: Mapping[str, NDArray[Any]]) -> str:
    """The SHA-256 of the names, types, shapes and bits of `arrays`."""
    hashed = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        hashed.update(f"{name} {array.dtype.str} {array.shape}".encode())
        hashed.update(array.tobytes())
    return hashed.hexdigest()


def _saved_rule(world: World, arrays: Mapping[str, Any]) -> TabledRule:
    """Pays what was saved, whichever rule computed it."""
    masks = np.atleast_1d(finite_array("goals", arrays["goals"]) != 0)
    require_shape("goals", masks.shape, (len(masks), world.n_states), "[G, S]")
    table = finite_array("goal_reward", arrays["goal_reward"])
    require_shape("goal_reward", table.shape, (len(masks), world.n_outcomes), "[G, N]")
    _require_sorted("goal_reward", world, arrays)
    names, aims = arrays.get("goal_names"), arrays.get("goal_aims")
    if aims is None and not (held := masks.any(axis=1)).all():  # an offset may point to no state
        raise InputError(f"goal {held.argmin()} holds no state")
    names = None if names is None else tuple(map(str, np.ravel(names)))
    return TabledRule(tuple(map(np.flatnonzero, masks)), table, Terms(names=names, aims=aims))


def _require_sorted(key: str, world: World, arrays: Mapping[str, Any]) -> None:
    """A world sorts its outcomes, which would part them from their columns."""
    for name in ("state", "action"):
        if not np.array_equal(arrays.get(name, []), getattr(world, name)):
            raise InputError(f"{key} needs a list of outcomes sorted by state and action")


def _require(arrays: Mapping[str, Any], names: Iterable[str]) -> None:
    if missing := [name for name in names if name not in arrays]:
        raise InputError(f"a game needs {', '.join(missing)}; found {', '.join(arrays) or 'none'}")


def _number(name: str, value: Any) -> Any:
    if (array := finite_array(name, value)).size != 1:
        raise InputError(f"{name} must be one number, got shape {array.shape}")
    number = array.item()
    return int(number) if name == "period" and number.is_integer() else number
