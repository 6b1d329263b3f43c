"""From a seat's settings to its learner, and back with every default filled in."""

import pkgutil
from pathlib import Path
from typing import Any, cast

from hrl_games.core.errors import InputError, blaming
from hrl_games.core.options import check_options, defaults_of
from hrl_games.experiments.transfer import carried_pair
from hrl_games.game.game import PLAYERS
from hrl_games.learners.choice import default_learner
from hrl_games.learners.exploration import Boltzmann, EpsilonGreedy
from hrl_games.learners.protocol import Learner, Seat
from hrl_games.learners.q_learning import QLearning
from hrl_games.learners.schedules import Schedule, as_schedule
from hrl_games.storage.settings.model import ScheduleSettings, SeatSettings, Settings
from hrl_games.storage.settings.own_defaults import learner_defaults
from hrl_games.training.catalog import LEARNERS, imported, make_learner

START_KEYS = ("initial_from", "from_any_game")


def build_learner(settings: SeatSettings, seat: Seat) -> Learner:
    """The learner that `settings` describe. What a schedule leaves out is the seat's default."""
    settings = _with_learner(settings, seat)
    options = settings.given(
        "learner", "options", "step_size", "epsilon", "temperature", *START_KEYS
    )
    name = settings.learner
    assert name is not None
    with blaming(seat.player):
        if isinstance(settings.features, str) and ":" in settings.features:
            options["features"] = imported("features", settings.features)
        own = {key: options[key] for key in options.keys() & {"features"}}
        plain = make_learner(name, **own) if takes_schedules(name) else None
        default = spelled_out(plain if isinstance(plain, QLearning) else QLearning(), seat)
        if settings.step_size:
            options["step_size"] = _schedule("step_size", settings.step_size, default)
        if settings.epsilon:
            options["exploration"] = EpsilonGreedy(_schedule("epsilon", settings.epsilon, default))
        if settings.temperature:
            temperature = _schedule("temperature", settings.temperature, default)
            options["exploration"] = Boltzmann(temperature)
        if settings.initial_from:
            options |= _saved_start(settings.initial_from, name, seat, bool(settings.from_any_game))
        for key, value in (settings.options or {}).items():
            decays = isinstance(value, dict) and set(value) == set(Schedule._fields)
            options[key] = Schedule(**cast(Any, value)) if decays else value
        if name in LEARNERS:
            known = defaults_of(pkgutil.resolve_name(LEARNERS[name]))
            check_options(f"the learner {name!r}", options, dict.fromkeys(known))
        return make_learner(name, **options)


def resolve_seat(settings: SeatSettings, learner: Learner, seat: Seat) -> SeatSettings:
    """`settings` with the defaults that `learner` took."""
    given = _with_learner(settings, seat).given()
    if isinstance(learner, QLearning) and takes_schedules(given["learner"]):
        given |= spelled_out(learner, seat)
    return SeatSettings.model_validate(given)


def _with_learner(settings: SeatSettings, seat: Seat) -> SeatSettings:
    """`settings`, with the game's default learner and its features if they name none."""
    if settings.learner is not None:
        return settings
    learner = default_learner(seat.game, seat.player)
    path = f"{type(learner).__module__}:{type(learner).__name__}"
    name = next(name for name in LEARNERS if LEARNERS[name] == path)
    given = {"learner": name, "features": learner.features} | settings.given()
    options = learner_defaults(name) | (settings.options or {})
    return SeatSettings.model_validate(given | {"options": options or None})


def with_own_options(settings: Settings) -> Settings:
    """`settings` with the default `options` of each built-in learner."""
    for player in PLAYERS:
        defaults = learner_defaults(settings.seat(player).learner or "q")
        if options := defaults | (settings.seat(player).options or {}):
            settings = settings.changed({f"{player}.options": options})
    return settings


def takes_schedules(name: str | None) -> bool:
    """Whether the learner `name` is known to have the options of `QLearning`. Each default has."""
    if name is None:
        return True
    return name in LEARNERS and issubclass(pkgutil.resolve_name(LEARNERS[name]), QLearning)


def spelled_out(learner: QLearning, seat: Seat) -> dict[str, Any]:
    """The settings of `learner` in `seat`, but for an initial table."""
    settings: dict[str, Any] = {
        "step_size": learner.step_schedule(seat)._asdict(),
        "count": learner.count,
    }
    for name, schedule in vars(learner.exploration_in(seat)).items():
        settings[name] = as_schedule(name, schedule)._asdict()
    if learner.initial is None:
        default = learner.defaults(seat).optimism
        settings["optimism"] = default if learner.optimism is None else learner.optimism
    elif isinstance(learner.initial, int | float):
        settings["initial"] = learner.initial
    return settings


def _schedule(name: str, settings: ScheduleSettings, default: dict[str, Any]) -> Schedule:
    if "start" not in (fields := default.get(name, {}) | settings.given()):
        raise InputError(f"{name} needs a start")
    return Schedule(**fields)


def _saved_start(path: str, learner: str, seat: Seat, any_game: bool) -> dict[str, Any]:
    pair = carried_pair(Path(path), seat.game, seat.player, any_game)
    if learner == "frozen":
        pair.policy(seat.game, seat.player)  # a wrong shape is the first thing to report
        return {"policy": pair}
    if (table := pair.q(seat.game, seat.player)) is None:
        raise InputError(f"{path} has no {seat.player}_q to start from")
    return {"initial": table}
