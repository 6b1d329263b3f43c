"""The settings of an experiment: one model for TOML files, flags and Python.

Validating them imports nothing that they name.
"""

from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    ValidationError,
    model_validator,
)

from hrl_games.analysis.checks.report import CHECKS
from hrl_games.game.defaults import DESIGNS
from hrl_games.game.game import HORIZONS, PLAYERS, Player
from hrl_games.game.goals import RULES
from hrl_games.game.rules import MOST_STEPS
from hrl_games.learners.features import READY
from hrl_games.learners.schedules import COUNTS
from hrl_games.storage.settings.changes import RIVALS, has_rival, with_changes
from hrl_games.storage.settings.own_defaults import RANDOM
from hrl_games.storage.settings.schema import (
    FROM_PATH,
    Discount,
    Positive,
    Section,
    Whole,
    dotted,
    explain,
    one_of,
    require_choice,
)
from hrl_games.training.catalog import LEARNERS
from hrl_games.worlds.catalog import FOUR_ROOMS
from hrl_games.worlds.layout import HEADINGS

NEVER, DEFAULT_SEEDS = "never", 10


def _tile(value: Any) -> Any:
    if isinstance(value, list | tuple) and [type(number) for number in value] == [int, int]:
        return list(value)
    raise ValueError(f"a tile is two whole numbers [x, y], got {value!r}")


def _start(value: Any) -> Any:
    if isinstance(value, str):
        return require_choice(value, ["anywhere"], " or a tile [x, y]")
    return _tile(value)


def _world_seed(value: Any) -> Any:
    if value != "run" and (type(value) is not int or value < 0):
        raise ValueError(f'use a whole number, or "run" for the seed of the run; got {value!r}')
    return value


def _goals(value: Any) -> Any:
    if not isinstance(value, str | list | tuple):
        raise ValueError(f"use a name such as 'all', or a list of goals; got {value!r}")
    return _listed(value)


def _listed(value: Any) -> Any:
    return [_listed(part) for part in value] if isinstance(value, list | tuple) else value


def _costs(value: Any) -> Any:
    parts = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(part, Real) and not isinstance(part, bool) for part in parts):
        raise ValueError(f"use a number, or a list with one for each goal; got {value!r}")
    return _listed(value)


def _learner(name: str) -> str:
    return name if ":" in name else str(require_choice(name, LEARNERS, " or module:Class"))


def _features(value: Any) -> Any:
    if isinstance(value, str):
        return value if ":" in value else require_choice(value, READY, " or module:function")
    if not isinstance(value, list | tuple):
        raise ValueError(f"use a name, module:function or a list of labels; got {value!r}")
    return _listed(value)


def _constant(value: Any) -> Any:
    if isinstance(value, tuple) and len(value) == 3:  # a `Schedule`
        return dict(zip(("start", "scale", "power"), value, strict=True))
    if not isinstance(value, Real | Mapping | Section):
        raise ValueError(f"use a number, or a table of start, scale and power; got {value!r}")
    return {"start": value, "scale": 1.0, "power": 0.0} if isinstance(value, Real) else value


WorldSeed: TypeAlias = Annotated[int | str, BeforeValidator(_world_seed)]


class FourRoomsSettings(Section):
    name: str = FOUR_ROOMS
    layout_seed: Whole | None = None
    start: Annotated[list[int] | str, BeforeValidator(_start)] | None = None
    heading: Annotated[str, one_of(*HEADINGS)] | None = None
    green: Annotated[list[int], BeforeValidator(_tile)] | None = None
    first_room: bool | None = None


class RandomSettings(Section):
    name: str = RANDOM
    seed: WorldSeed | None = None
    n_states: Positive | None = None
    n_goals: Positive | None = None
    n_actions: Positive | None = None
    branching: Positive | None = None
    termination: Annotated[float, Field(ge=0, le=1)] | None = None
    levels: Positive | None = None


class NamedWorldSettings(Section):
    """Any other world. Keys besides these two are its own options."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)
    name: Annotated[str, Field(min_length=1), FROM_PATH]
    seed: WorldSeed | None = None


def _world_kind(world: Any) -> str:
    name = world.get("name") if isinstance(world, Mapping) else getattr(world, "name", None)
    return "<rooms>" if name in (None, FOUR_ROOMS) else "<random>" if name == RANDOM else "<named>"


WorldSettings: TypeAlias = Annotated[
    Annotated[FourRoomsSettings, Tag("<rooms>")]
    | Annotated[RandomSettings, Tag("<random>")]
    | Annotated[NamedWorldSettings, Tag("<named>")],
    Discriminator(_world_kind),
]


class GameSettings(Section):
    design: Annotated[str, one_of(*DESIGNS)] | None = None
    goals: Annotated[JsonValue, BeforeValidator(_goals)] | None = None
    rule: Annotated[str, one_of(*RULES)] | None = None
    world_weight: float | None = None
    period: Positive | None = None
    manager_discount: Discount | None = None
    worker_discount: Discount | None = None
    ends_on_arrival: bool | None = None
    worker_horizon: Annotated[str, one_of(*HORIZONS)] | None = None
    all_allowed: bool | None = None
    reach: Positive | None = None
    goal_cost: Annotated[JsonValue, BeforeValidator(_costs)] | None = None
    switch_cost: float | None = None
    flat: bool | None = None


class ScheduleSettings(Section):
    """`start * (1 + n / scale) ** -power`. A plain number stands for a constant."""

    start: Annotated[float, Field(ge=0)] | None = None
    scale: Annotated[float, Field(gt=0)] | None = None
    power: Annotated[float, Field(ge=0)] | None = None


Decay: TypeAlias = Annotated[ScheduleSettings, BeforeValidator(_constant)]


class SeatSettings(Section):
    learner: Annotated[str, AfterValidator(_learner)] | None = None
    step_size: Decay | None = None
    count: Annotated[str, one_of(*COUNTS)] | None = None
    epsilon: Decay | None = None
    temperature: Decay | None = None
    initial: float | None = None
    optimism: float | None = None
    features: Annotated[JsonValue, BeforeValidator(_features)] | None = None
    initial_from: Annotated[str, FROM_PATH] | None = None
    """A run folder or a pair's `.npz`, whose table for this seat is the start."""
    carry: bool | None = None
    """In a sequence of tasks, start from the table of the task before."""
    from_any_game: bool | None = None
    """Take that table even if it was learned on another map or with other goals."""
    options: dict[str, JsonValue] | None = None
    """Any other arguments of the learner."""

    @model_validator(mode="after")
    def _no_rivals(self) -> Self:
        for rivals in RIVALS:
            if len(both := sorted(rivals & set(self.given()))) > 1:
                raise ValueError(f"give only one of {' and '.join(both)}")
        return self


class TrainingSettings(Section):
    episodes: Whole | None = None
    steps: Whole | None = None
    until: Annotated[str, one_of(*CHECKS, NEVER)] | None = None
    max_episodes: Whole | None = None
    settle: bool | None = None
    settle_gap: Annotated[float, Field(ge=0)] | None = None
    settle_budget: Whole | None = None
    check_every: Positive | None = None
    curve: Positive | None = None
    max_steps: Annotated[Positive, Field(le=MOST_STEPS)] | None = None
    exploring_starts: bool | None = None
    engine: Annotated[str, one_of("auto", "compiled", "python", "aec")] | None = None


class CheckSettings(Section):
    tolerance: Annotated[float, Field(ge=0)] | None = None
    budget: Whole | None = None
    audit: bool | None = None


def _grid(table: Any) -> Any:
    return dotted(_plain(table)) if isinstance(table, Mapping) else table


def _plain(value: Any) -> Any:
    """`value` as a file would hold it, so that a sweep takes what a single setting does."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping) or hasattr(value, "_asdict"):  # such as a `Schedule`
        table = value if isinstance(value, Mapping) else value._asdict()
        return {key: _plain(part) for key, part in table.items()}
    if isinstance(value, tuple | list):
        return [_plain(part) for part in value]
    return str(value) if isinstance(value, Path) else value


Changes: TypeAlias = Annotated[dict[str, JsonValue], BeforeValidator(_grid)]


class SweepSettings(Section):
    seeds: Positive | None = None
    """How many, counted up from the experiment's `seed`. A folder remembers its own number."""
    grid: Annotated[dict[str, list[JsonValue]], BeforeValidator(_grid)] | None = None
    """The values of each setting that varies on its own."""
    cases: dict[str, dict[str, Changes]] | None = None
    """Named axes. Each case on one is a name for settings that change together."""
    tasks: list[Changes] | None = None
    """Run one after another for each seed, each with these changes to the settings."""
    keep_runs: bool | None = None


_CHOSEN = ("world", "game", *PLAYERS, "training")


class Settings(Section):
    """An experiment. Make one with `Settings.from_dict` or `load_settings`."""

    seed: Whole = 0
    preset: Annotated[str, one_of("theory")] | None = None
    world: WorldSettings = Field(default_factory=FourRoomsSettings)
    game: GameSettings = Field(default_factory=GameSettings)
    manager: SeatSettings = Field(default_factory=SeatSettings)
    worker: SeatSettings = Field(default_factory=SeatSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    check: CheckSettings = Field(default_factory=CheckSettings)
    sweep: SweepSettings | None = None
    chosen: dict[Annotated[str, one_of(*_CHOSEN)], dict[str, JsonValue]] | None = None
    """The values that a run chose for itself. What they were chosen for may drop them."""

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Validate nested tables. A fault is an `InputError` that names the key."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise explain(error, cls) from None

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with `changes` such as `{"game.period": 3}`. `None` restores a default.

        A table, as in `{"game": {"period": 3}}`, replaces all of that table.
        """
        return self.from_dict(with_changes(self.given(), changes))

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """A copy with those of the dotted `defaults` that nothing here sets or contradicts."""
        given = dotted(self.given())
        taken = {key for key in defaults if key in given or has_rival(self.given(), key)}
        return self.changed({key: defaults[key] for key in defaults if key not in taken})

    def with_chosen(self, values: Mapping[str, Any]) -> Self:
        """`with_defaults`, and a record of which of these `values` were taken."""
        return self.with_defaults(values).as_chosen_since(self)

    def as_chosen_since(self, earlier: Self) -> Self:
        """A copy with a record of the values that `earlier` settings left open."""
        chosen = {}
        for name in _CHOSEN:
            before, after = getattr(earlier, name).given(), getattr(self, name).given()
            taken = {key: after[key] for key in after if key not in before}
            chosen[name] = (earlier.chosen or {}).get(name, {}) | taken
        return self.changed({"chosen": {name: chosen[name] for name in chosen if chosen[name]}})

    def seat(self, player: Player) -> SeatSettings:
        return self.manager if player == "manager" else self.worker

    def code(self) -> list[str]:
        """Each `module:Name` that running these settings would import."""
        world = self.world.name
        is_code = ":" in world and not Path(world).is_absolute()  # a path may hold a colon too
        return self.learner_code() + [world] * is_code

    def learner_code(self) -> list[str]:
        """Each `module:Name` that is a learner or its features."""
        names = [name for seat in map(self.seat, PLAYERS) for name in (seat.learner, seat.features)]
        return [name for name in names if isinstance(name, str) and ":" in name]
