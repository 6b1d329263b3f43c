"""The settings of an experiment: one model for TOML files, flags and Python.

Validating them imports nothing that they name.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias, get_args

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
from hrl_games.learners.schedules import COUNTS
from hrl_games.storage.settings import values
from hrl_games.storage.settings.changes import RIVALS, has_rival, with_changes
from hrl_games.storage.settings.own_defaults import RANDOM
from hrl_games.storage.settings.schema import (
    FROM_PATH,
    Discount,
    Positive,
    Section,
    Whole,
    choice,
    dotted,
    explain,
)
from hrl_games.training.engines import Engine
from hrl_games.worlds.catalog import FOUR_ROOMS
from hrl_games.worlds.layout import HEADINGS

NEVER, DEFAULT_SEEDS = "never", 10


WorldSeed: TypeAlias = Annotated[int | str, BeforeValidator(values.as_world_seed)]


class FourRoomsSettings(Section):
    name: str = FOUR_ROOMS
    layout_seed: Whole | None = None
    start: Annotated[list[int] | str, BeforeValidator(values.as_start)] | None = None
    heading: Annotated[str, choice(*HEADINGS)] | None = None
    green: Annotated[list[int], BeforeValidator(values.as_tile)] | None = None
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
    return "<four>" if name in (None, FOUR_ROOMS) else "<random>" if name == RANDOM else "<named>"


WorldSettings: TypeAlias = Annotated[
    Annotated[FourRoomsSettings, Tag("<four>")]
    | Annotated[RandomSettings, Tag("<random>")]
    | Annotated[NamedWorldSettings, Tag("<named>")],
    Discriminator(_world_kind),
]


class GameSettings(Section):
    design: Annotated[str, choice(*DESIGNS)] | None = None
    goals: Annotated[JsonValue, BeforeValidator(values.as_goals)] | None = None
    rule: Annotated[str, choice(*RULES)] | None = None
    world_weight: float | None = None
    period: Positive | None = None
    manager_discount: Discount | None = None
    worker_discount: Discount | None = None
    ends_on_arrival: bool | None = None
    worker_horizon: Annotated[str, choice(*HORIZONS)] | None = None
    all_allowed: bool | None = None
    reach: Positive | None = None
    goal_cost: Annotated[JsonValue, BeforeValidator(values.as_costs)] | None = None
    switch_cost: float | None = None
    flat: bool | None = None


class ScheduleSettings(Section):
    """`start * (1 + n / scale) ** -power`. A plain number stands for a constant."""

    start: Annotated[float, Field(ge=0)] | None = None
    scale: Annotated[float, Field(gt=0)] | None = None
    power: Annotated[float, Field(ge=0)] | None = None


Decay: TypeAlias = Annotated[ScheduleSettings, BeforeValidator(values.as_decay)]


class SeatSettings(Section):
    learner: Annotated[str, AfterValidator(values.as_learner)] | None = None
    step_size: Decay | None = None
    count: Annotated[str, choice(*COUNTS)] | None = None
    epsilon: Decay | None = None
    temperature: Decay | None = None
    initial: float | None = None
    optimism: float | None = None
    features: Annotated[JsonValue, BeforeValidator(values.as_features)] | None = None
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
    until: Annotated[str, choice(*CHECKS, NEVER)] | None = None
    max_episodes: Whole | None = None
    settle: bool | None = None
    settle_gap: Annotated[float, Field(ge=0)] | None = None
    settle_budget: Whole | None = None
    check_every: Positive | None = None
    curve: Positive | None = None
    max_steps: Annotated[Positive, Field(le=MOST_STEPS)] | None = None
    exploring_starts: bool | None = None
    engine: Annotated[str, choice(*get_args(Engine))] | None = None


class CheckSettings(Section):
    tolerance: Annotated[float, Field(ge=0)] | None = None
    budget: Whole | None = None
    audit: bool | None = None


Changes: TypeAlias = Annotated[dict[str, JsonValue], BeforeValidator(values.as_changes)]


class SweepSettings(Section):
    seeds: Positive | None = None
    """How many, counted up from the experiment's `seed`. A folder remembers its own number."""
    grid: Annotated[dict[str, list[JsonValue]], BeforeValidator(values.as_changes)] | None = None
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
    preset: Annotated[str, choice("theory")] | None = None
    world: WorldSettings = Field(default_factory=FourRoomsSettings)
    game: GameSettings = Field(default_factory=GameSettings)
    manager: SeatSettings = Field(default_factory=SeatSettings)
    worker: SeatSettings = Field(default_factory=SeatSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    check: CheckSettings = Field(default_factory=CheckSettings)
    sweep: SweepSettings | None = None
    chosen: dict[Annotated[str, choice(*_CHOSEN)], dict[str, JsonValue]] | None = None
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

    def with_chosen(self, choices: Mapping[str, Any]) -> Self:
        """`with_defaults`, and a record of which of these `choices` were taken."""
        return self.with_defaults(choices).as_chosen_since(self)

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
