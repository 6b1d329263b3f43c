"""From settings to a game, and back with the defaults filled in."""

import importlib
from typing import Any

from hrl_games.core.errors import InputError, blaming
from hrl_games.core.npz import read_npz
from hrl_games.core.options import defaults_of, suggestion
from hrl_games.game.defaults import DESIGNS, Choices, choose_game
from hrl_games.game.gallery import GALLERY, gallery_game, random_game
from hrl_games.game.game import NUMBERS, FeudalGame
from hrl_games.game.presets import choose_four_rooms, flat_game
from hrl_games.game.suite.entries import SUITE
from hrl_games.game.suite.games import suite_game
from hrl_games.game.variants import VARIANT_KEYS, variant
from hrl_games.storage.arrays import GAME_KEYS, game_from_arrays
from hrl_games.storage.settings.model import Settings
from hrl_games.storage.settings.own_defaults import RANDOM, world_defaults
from hrl_games.worlds.catalog import BUILT_IN, FOUR_ROOMS, is_file_name, load_world

_FAR_ROOM, _WAY_THERE = {"world.green": [17, 17]}, {"game.goals": "target+doorways"}


def resolve_game(settings: Settings) -> tuple[Settings, FeudalGame]:
    """The game of anchored `settings`, and those settings with all that was chosen for it.

    A world `module:Id` imports that module: get consent.
    """
    game, chosen = build_game(settings)
    return with_choices(settings, chosen), game


def with_choices(settings: Settings, chosen: dict[str, Any]) -> Settings:
    """`settings` with what `build_game` has `chosen` for them."""
    exact = {key: value for key, value in chosen.items() if key == "world.name"}
    if entry := SUITE.get(settings.world.name):
        settings = settings.with_defaults({"training.max_steps": entry.max_steps})
    return settings.changed(exact).with_chosen(chosen)


def build_game(settings: Settings) -> tuple[FeudalGame, dict[str, Any]]:
    """The game of anchored `settings`, and the values that it took, by dotted key."""
    name, options = settings.world.name, settings.game.given("flat")
    if settings.game.flat:
        if spare := sorted(set(options) - {"manager_discount"}):
            raise InputError(f"a flat game takes only manager_discount, got game.{spare[0]}")
        game, chosen = build_game(settings.changed({"game.flat": None}))
        chosen = {key: value for key, value in chosen.items() if key.startswith("world.")}
        chosen["game.manager_discount"] = game.manager_discount
        return flat_game(game.world, game.manager_discount), chosen
    if "goals" in options:
        options["goals"] = _goals(options["goals"])
    game, own = _game(name, world_options(settings), options, name in settings.code())
    if own.get("all_allowed") and not {"design", "period"} & options.keys():
        game = _within_episodes(game, settings.training.max_steps)
    own = world_defaults(name) | own | {key: getattr(game, key) for key in NUMBERS}
    in_game = type(settings.game).model_fields
    return game, {
        f"{'game' if key in in_game else 'world'}.{key}": own[key]
        for key in own
        if own[key] is not None
    }


def design_games(settings: Settings, only: str | None = None) -> dict[str, FeudalGame]:
    """The game of anchored `settings` in each design that the world admits, or in `only` one.

    A setting that belongs to one design goes to that one. Four Rooms has its target in the far
    room unless `settings` say otherwise, and in "paper" the goals that lead there.
    """
    games: dict[str, FeudalGame] = {}
    for design in [only] if only else DESIGNS:
        if design == "relative" and any(game.world.layout is None for game in games.values()):
            break
        as_given = only and settings.game.design == only  # so that what does not fit is refused
        own = settings if as_given else settings.changed({"game.design": design})
        if design == "paper" and not (only or own.game.ends_on_arrival):
            own = own.changed({"game.switch_cost": None})  # no epoch ends early there
        if own.world.name == FOUR_ROOMS and not world_options(own).get("first_room"):
            own = own.with_defaults(_FAR_ROOM | (_WAY_THERE if design == "paper" else {}))
        games[design] = build_game(own)[0]
    return games


def _within_episodes(game: FeudalGame, max_steps: int | None) -> FeudalGame:
    """`game` with a period of at most half an episode, so that the manager gets to learn."""
    if max_steps is None or 2 * game.period <= max_steps:
        return game
    return variant(game, period=max(max_steps // 2, 1))


def _game(
    name: str, world: dict[str, Any], options: dict[str, Any], is_code: bool
) -> tuple[FeudalGame, dict[str, Any]]:
    if name == FOUR_ROOMS:
        from hrl_games.worlds.four_rooms import four_rooms_world

        game, choices = choose_four_rooms(four_rooms_world(**world), Choices(**options))
        return game, defaults_of(four_rooms_world) | choices._asdict()
    if name == RANDOM:
        game, chosen = _altered(random_game(**world), options)
        return game, defaults_of(random_game) | chosen
    if (whole := _whole_game(name)) is not None:
        if world:
            raise InputError(f"{name} is a whole game, and takes no world.{next(iter(world))}")
        return _altered(whole, options)
    module, _, name = name.partition(":") if is_code else ("", "", name)
    if is_code:
        _register(module, name)
    try:
        loaded = load_world(name, **world)
    except InputError as error:
        if str(error).startswith("unknown world") and (
            hint := suggestion(name, [RANDOM, *GALLERY, *SUITE])
        ):
            raise InputError(f"unknown world {name!r}.{hint}") from None
        raise
    game, choices = choose_game(loaded, Choices(**options))
    if name in BUILT_IN or is_file_name(name):
        return game, choices._asdict()
    from hrl_games.worlds.environments import registered_id

    return game, {"name": f"{module}{':' * is_code}{registered_id(name)}", **choices._asdict()}


def world_options(settings: Settings) -> dict[str, Any]:
    """The keyword arguments of whatever makes the world."""
    options = settings.world.given("name")
    if options.get("seed") == "run":
        options["seed"] = settings.seed
    if settings.world.name == FOUR_ROOMS:
        tiles = {key: options[key] for key in ("start", "green") if key in options}
        options |= {key: None if at == "anywhere" else tuple(at) for key, at in tiles.items()}
    return options


def _register(module: str, name: str) -> None:
    """Give the module in `module:Id` the chance to register that id."""
    from hrl_games.worlds.environments import registered_id

    try:
        importlib.import_module(module)
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot import the world's module {module!r}: {error}") from None
    if registered_id(name) is None:
        raise InputError(
            f"the module {module!r} registers no environment {name!r}. After the colon, give the "
            "id that it passes to gymnasium.register, not a class"
        )


def _whole_game(name: str) -> FeudalGame | None:
    if name in GALLERY:
        return gallery_game(name)
    if name in SUITE:
        return suite_game(name)
    if name.lower().endswith(".npz") and set(GAME_KEYS) & set(arrays := read_npz(name)):
        with blaming(name):
            return game_from_arrays(arrays)
    return None


def _altered(game: FeudalGame, options: dict[str, Any]) -> tuple[FeudalGame, dict[str, Any]]:
    """A variant of `game`; or, given a design or a goal option, a new game on its world."""
    own_design = options.get("design") == "paper" and not game.options_used()
    changes = {key: options[key] for key in options if key != "design" or not own_design}
    if changes.keys() <= set(VARIANT_KEYS):
        return variant(game, **changes), {}
    given = Choices(**options).filled(design="paper", manager_discount=game.manager_discount)
    if given.design == "paper":
        given = given.filled(period=game.period, worker_discount=game.worker_discount)
    game, choices = choose_game(game.world, given)
    return game, choices._asdict()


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
