"""From settings to a game, and back with the defaults filled in."""

import importlib
from collections.abc import Callable
from typing import Any

from hrl_games.core.errors import InputError, blaming
from hrl_games.core.npz import read_npz
from hrl_games.experiments.settings import RANDOM, Settings
from hrl_games.experiments.storage import (
    GAME_KEYS,
    NUMBERS,
    game_arrays,
    game_from_arrays,
)
from hrl_games.game.defaults import default_game
from hrl_games.game.gallery import GALLERY, gallery_game, random_game
from hrl_games.game.game import FeudalGame
from hrl_games.game.presets import flat_game, four_rooms
from hrl_games.worlds.catalog import FOUR_ROOMS, load_world
from hrl_games.worlds.options import defaults_of, suggestion

_PRESETS: dict[str, Callable[..., FeudalGame]] = {FOUR_ROOMS: four_rooms, RANDOM: random_game}


def build_game(settings: Settings) -> FeudalGame:
    """The game of anchored `settings`. A world `module:Id` imports that module: get consent."""
    name, world, options = settings.world.name, world_options(settings), settings.game.given("flat")
    if settings.game.flat:
        if spare := sorted(set(options) - {"manager_discount"}):
            raise InputError(f"a flat game takes only manager_discount, got game.{spare[0]}")
        game = build_game(settings.changed({"game.flat": None}))
        return flat_game(game.world, game.manager_discount)
    if "goals" in options:
        options["goals"] = _goals(options["goals"])
    if name == FOUR_ROOMS:
        return four_rooms(**world, **options)
    if name == RANDOM:
        return _altered(random_game(**world), options)
    if (whole := _whole_game(name)) is not None:
        if world:
            raise InputError(f"{name} is a whole game, and takes no world.{next(iter(world))}")
        return _altered(whole, options)
    if name in settings.code():
        name = _registered(name)
    try:
        loaded = load_world(name, **world)
    except InputError as error:
        if str(error).startswith("unknown world") and (
            hint := suggestion(name, [RANDOM, *GALLERY])
        ):
            raise InputError(f"unknown world {name!r}.{hint}") from None
        raise
    return default_game(loaded, **options)


def world_options(settings: Settings) -> dict[str, Any]:
    """The keyword arguments of whatever makes the world."""
    options = settings.world.given("name")
    if options.get("seed") == "run":
        options["seed"] = settings.seed
    if settings.world.name == FOUR_ROOMS:
        tiles = {key: options[key] for key in ("start", "green") if key in options}
        options |= {key: None if at == "anywhere" else tuple(at) for key, at in tiles.items()}
    return options


def resolve_game(settings: Settings, game: FeudalGame) -> Settings:
    """`settings` with the defaults that `game` took."""
    defaults: dict[str, Any] = {}
    if maker := _PRESETS.get(settings.world.name):
        for name, default in defaults_of(maker).items():
            section = "world" if name in type(settings.world).model_fields else "game"
            defaults[f"{section}.{name}"] = default
    defaults |= {f"game.{name}": getattr(game, name) for name in NUMBERS}
    if settings.game.flat:
        defaults = {key: value for key, value in defaults.items() if key.startswith("world.")}
        defaults["game.manager_discount"] = game.manager_discount
    return settings.with_defaults(defaults)


def _registered(name: str) -> str:
    """The id in `module:Id`, once that module has had the chance to register it."""
    from hrl_games.worlds.environments import registered_id

    module, _, name = name.partition(":")
    try:
        importlib.import_module(module)
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot import the world's module {module!r}: {error}") from None
    if registered_id(name) is None:
        raise InputError(
            f"the module {module!r} registers no environment {name!r}. After the colon, give the "
            "id that it passes to gymnasium.register, not a class"
        )
    return name


def _whole_game(name: str) -> FeudalGame | None:
    if name in GALLERY:
        return gallery_game(name)
    if name.lower().endswith(".npz") and set(GAME_KEYS) & set(arrays := read_npz(name)):
        with blaming(name):
            return game_from_arrays(arrays)
    return None


def _altered(game: FeudalGame, options: dict[str, Any]) -> FeudalGame:
    """`game` with other numbers; or, given any goal option, with a goal rule for its reward."""
    if set(options) - set(NUMBERS):
        return default_game(game.world, **{key: getattr(game, key) for key in NUMBERS} | options)
    return game_from_arrays(game_arrays(game) | options) if options else game


def _goals(goals: Any) -> Any:
    return goals if isinstance(goals, str) else [_goal(goal) for goal in goals]


def _goal(goal: Any) -> Any:
    """A goal as a rule takes it, from a state, `[x, y]`, `[[x, y], ...]` or `{states = [...]}`."""
    match goal:
        case int() if not isinstance(goal, bool):
            return goal
        case [int(), int()]:
            return tuple(goal)
        case [[*_], *_] if all(isinstance(tile, list) for tile in goal):
            return [_goal(tile) for tile in goal]
        case {"states": [*states], **rest} if not rest and all(type(s) is int for s in states):
            return set(states)
    raise InputError(
        f"game.goals: {goal!r} is not a state, a tile [x, y], a list of tiles or {{states = [...]}}"
    )
