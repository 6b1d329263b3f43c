"""Flags that several commands share, and how flags become changes to the settings."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeAlias

import typer

from hrl_games.cli.values import assignment, costs_of, goals_of, schedule_of, tile_of, value_of
from hrl_games.core.errors import InputError

if TYPE_CHECKING:
    from hrl_games.storage.settings.model import Settings

Json: TypeAlias = Annotated[
    bool, typer.Option("--json", help="Print one JSON object, and nothing else, on stdout.")
]
Trusted: TypeAlias = Annotated[
    bool, typer.Option("--trust", help="Import the module:Name code that a file names.")
]
AcceptEdits: TypeAlias = Annotated[
    bool,
    typer.Option(
        "--accept-edits", help="Go on though your code has changed: it changes no result."
    ),
]
Changes: TypeAlias = dict[str, Any]

SCOPED = ("nash", "stackelberg")


def check_name(text: str) -> str:
    """A check's full name. With no scope, it is the one from the start."""
    return f"{text}.start" if text in SCOPED else text


class Flag(NamedTuple):
    """A flag that stands for the setting `key`. One with no `metavar` is a switch."""

    name: str
    key: str
    metavar: str | None
    help: str
    parse: Callable[[str], Any] = value_of


def _seat_flags(seat: str) -> list[Flag]:
    learners = "q, sarsa, another built-in one, or module:Class. Each design has a default."
    features = ("region" if seat == "manager" else "no-clock, offset") + " or module:function."
    decay = "a constant, or START,SCALE,POWER for START * (1 + n/SCALE)^-POWER."
    return [
        Flag(seat, f"{seat}.learner", "LEARNER", f"The {seat}'s learner: {learners}", str),
        Flag(f"{seat}-features", f"{seat}.features", "NAME", f"What it sees: {features}", str),
        Flag(f"{seat}-step-size", f"{seat}.step_size", "X", f"Its step size: {decay}", schedule_of),
        Flag(f"{seat}-epsilon", f"{seat}.epsilon", "X", "Explore epsilon-greedily.", schedule_of),
        Flag(f"{seat}-temperature", f"{seat}.temperature", "X", "Or by Boltzmann.", schedule_of),
        Flag(f"{seat}-initial", f"{seat}.initial", "X", "The initial value of every entry."),
        Flag(f"{seat}-from", f"{seat}.initial_from", "RUN", "Or start from a saved table.", str),
        Flag(f"{seat}-from-any-game", f"{seat}.from_any_game", None, "Even one from another map."),
    ]


_WORLDS = (
    "four-rooms (the default), rooms, a Gymnasium or Minigrid id, a map's name or file, a gallery "
    "game, a game of the suite, random, or an .npz file."
)
_CHECKS = "bellman, nash.start, nash.everywhere, stackelberg.start or stackelberg.everywhere"

GAME = [
    Flag("world", "world.name", "NAME", _WORLDS, str),
    Flag("layout-seed", "world.layout_seed", "N", "Four Rooms: Minigrid's seed for the walls."),
    Flag(
        "start",
        "world.start",
        "X,Y",
        "The start tile of a map. Four Rooms takes 'anywhere'.",
        tile_of,
    ),
    Flag("heading", "world.heading", "NAME", "Four Rooms: east, south, west or north."),
    Flag("green", "world.green", "X,Y", "Four Rooms: the tile that pays.", tile_of),
    Flag("first-room", "world.first_room", None, "Four Rooms: wall off the other three."),
    Flag("design", "game.design", "NAME", "The hierarchy: paper, options or relative."),
    Flag(
        "goals",
        "game.goals",
        "GOALS",
        "Tiles as in '1,1 8,8', states, or words as in key+door+target.",
        goals_of,
    ),
    Flag("rule", "game.rule", "NAME", "enter, careful, charged, on, distance or toward."),
    Flag("world-weight", "game.world_weight", "X", "The worker's share of the world's reward."),
    Flag("period", "game.period", "T", "The most steps between the manager's turns."),
    Flag("manager-discount", "game.manager_discount", "X", "For each step, between 0 and 1."),
    Flag("worker-discount", "game.worker_discount", "X", "For each step, between 0 and 1."),
    Flag("ends-on-arrival", "game.ends_on_arrival", None, "End an epoch when its goal is reached."),
    Flag("worker-horizon", "game.worker_horizon", "NAME", "How far it looks: game or epoch."),
    Flag("all-allowed", "game.all_allowed", None, "Allow every goal in every state."),
    Flag("reach", "game.reach", "N", "Relative goals: the most tiles from the agent."),
    Flag(
        "goal-cost",
        "game.goal_cost",
        "X",
        "The manager pays this a step; or X,Y,... by goal.",
        costs_of,
    ),
    Flag("switch-cost", "game.switch_cost", "X", "It pays this when an epoch ends early."),
]
PLAN = [
    Flag("episodes", "training.episodes", "N", "Train exactly N; with --until, at least N."),
    Flag("steps", "training.steps", "N", "Count the world's steps in place of episodes."),
    Flag("until", "training.until", "CHECK", f"Go on until this holds: {_CHECKS}.", check_name),
    Flag("max-episodes", "training.max_episodes", "N", "Give up on --until here."),
    Flag("settle", "training.settle", None, "After the episodes, settle to Definition 1."),
    Flag("settle-gap", "training.settle_gap", "X", "Settle to this relative gap."),
    Flag("settle-budget", "training.settle_budget", "N", "Give up settling after N steps."),
    Flag(
        "check-every", "training.check_every", "N", "Record exact gains every N episodes or steps."
    ),
    Flag("curve", "training.curve", "N", "From there on, record briefly, N times a tenfold."),
]
TRAINING = [
    Flag("seed", "seed", "N", "The seed of all randomness in training; 0 by default."),
    *PLAN,
    Flag("max-steps", "training.max_steps", "N", "The length of an episode; 300 by default."),
    Flag("exploring-starts", "training.exploring_starts", None, "Start episodes anywhere."),
    Flag("preset", "preset", "NAME", "'theory' stays close to the paper's assumptions."),
    Flag("audit", "check.audit", None, "Also audit the run against those assumptions."),
    *_seat_flags("manager"),
    *_seat_flags("worker"),
]


def with_flags(*flags: Flag, any_key: bool = True) -> Callable[[Callable[..., Any]], Any]:
    """Give a command `flags` and `--set`, in place of its keyword parameter `changes`."""
    options: dict[str, Any] = {}
    for flag in flags:
        option = typer.Option(f"--{flag.name}", metavar=flag.metavar, help=flag.help)
        options[flag.name.replace("-", "_")] = Annotated[
            (str if flag.metavar else bool) | None, option
        ]
    if any_key:
        text = "Any setting, such as game.period=3. May be repeated."
        options["assignments"] = Annotated[
            list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help=text)
        ]

    def decorate(command: Callable[..., Any]) -> Any:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> Any:
            changes = {}
            for flag in flags:
                if (text := arguments.pop(flag.name.replace("-", "_"))) is not None:
                    changes[flag.key] = flag.parse(text) if flag.metavar else text
            changes |= map(assignment, arguments.pop("assignments", None) or ())
            return command(**arguments, changes=_outdated_ending(changes, any_key) | changes)

        kept = [p for p in inspect.signature(command).parameters.values() if p.name != "changes"]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in options.items()
        ]
        vars(wrapper)["__signature__"] = inspect.Signature([*kept, *added])
        wrapper.__annotations__ = {part.name: part.annotation for part in [*kept, *added]}
        return wrapper

    return decorate


def _outdated_ending(changes: Changes, new_run: bool) -> Changes:
    """Flags that say how a run ends replace what a file says. A resumed run still settles."""
    given = {key.removeprefix("training.") for key in changes if key.startswith("training.")}
    outdated = []
    if given & {"episodes", "steps"} and "max_episodes" not in given:
        outdated += ["until", "max_episodes"]
    if new_run and given & {"episodes", "steps", "until", "max_episodes"}:
        outdated += ["settle", "settle_gap", "settle_budget"]
    return dict.fromkeys(f"training.{key}" for key in outdated)


def settings_from(file: Path | None, changes: Changes) -> "Settings":
    """The settings of a command's argument, which newcomers often take for the world."""
    from hrl_games.storage.settings.file import load_settings

    if file and not file.is_dir() and file.suffix.lower() != ".toml":
        try:
            load_settings(file)
        except InputError as error:
            raise InputError(f"{error}. If it is a world, write --world {file}") from None
    return load_settings(file, changes)


def game_settings(source: str | None, changes: Changes, trust: bool) -> "Settings":
    """The settings of a command that trains nothing, whose argument may also be a world."""
    from hrl_games.storage.settings.file import load_settings, require_trust

    if source and not (source.lower().endswith(".toml") or Path(source).is_dir()):
        if "world.name" in changes:
            raise InputError(f"give {source} or --world, not both")
        source, changes = None, {"world.name": source, **changes}
    unused = ("manager", "worker", "sweep")  # they play no part, so they need no trust
    settings = load_settings(source, changes).changed(dict.fromkeys(unused))
    require_trust(settings, consent([settings], changes, trust))
    return settings


def consent(settings: Iterable["Settings"], typed: Mapping[str, Any], trust: bool) -> list[str]:
    """The code that may be imported: what the user typed, and with `trust` what a file names."""
    from hrl_games.storage.settings.schema import dotted

    names = [value for value in dotted(typed).values() if not isinstance(value, list)]
    names += [item for value in typed.values() if isinstance(value, list) for item in value]
    allowed = [name for each in settings for name in each.code() if trust or name in names]
    if allowed and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that a stray file cannot stand in for a library
    return allowed
