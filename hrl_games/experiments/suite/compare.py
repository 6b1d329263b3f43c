"""Learners beside flat Q-learning on the suite: a sweep with the axes `game` and `learners`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from hrl_games.core.arrays import whole_number
from hrl_games.core.errors import InputError, blaming
from hrl_games.core.files import write_files
from hrl_games.experiments.executors import Backend, Progress
from hrl_games.experiments.suite.standings import Standings
from hrl_games.experiments.sweeps.runner import run_sweep
from hrl_games.game.game import PLAYERS
from hrl_games.game.suite.entries import SUITE
from hrl_games.game.suite.games import full_names
from hrl_games.storage.settings.file import Trust, load_settings, require_trust
from hrl_games.storage.settings.grid import points_of
from hrl_games.storage.settings.model import Settings
from hrl_games.storage.settings.schema import dotted
from hrl_games.storage.tables import csv_text
from hrl_games.training.catalog import ONLY_SEAT, find_learner

Learners: TypeAlias = str | Iterable[str] | Mapping[str, str | Mapping[str, Any]]
"""Names such as "q" or "MANAGER+WORKER"; or by label, such names or the two seats' settings."""

COMPARE_CSV, FLAT, DEFAULT = "compare.csv", "flat", "default"
_FLAT_CASE = {"game.flat": True, "worker.learner": "flat-q"}
SEEDS = 6
"""The fewest that give a median a 95% interval."""
CURVE = 10
"""The measurements in each tenfold of steps."""
_FIRST_CHECK_DIVISOR = 1000
"""A run's budget of steps, divided by this, is when it is first measured."""


def compare(
    learners: Learners,
    out: str | Path,
    *,
    games: str | Iterable[str] | None = None,
    seeds: int = SEEDS,
    steps: int | None = None,
    curve: int = CURVE,
    workers: int | None = None,
    executor: Backend = None,
    trust: Trust = False,
    progress: Progress | None = None,
    accept_edits: bool = False,
    pictures: bool = True,
) -> Standings:
    """Run `learners` and flat Q-learning on `games` of the suite, by default all, into `out`.

    A name is one learner for each seat that it fits, "MANAGER+WORKER", or an experiment file with
    the seats' settings. "default" is the game's own choice. Each run takes its game's budget of
    steps, or `steps`, and is measured `curve` times in each tenfold of them. The other arguments
    are those of `run_sweep`, and as there, the same `out` goes on from where it stopped.
    """
    settings = comparison_settings(learners, games, seeds, steps, curve)
    trust = trust if isinstance(trust, bool) else list(trust)
    for point in points_of(settings):  # a mistyped class must not wait for all the other runs
        require_trust(point.settings, trust)
        for name in point.settings.learner_code():
            find_learner(name)
    sweep = run_sweep(
        settings,
        out,
        workers=workers,
        executor=executor,
        trust=trust,
        progress=progress,
        accept_edits=accept_edits,
    )
    standings = Standings(sweep)
    write_files(sweep.folder, {COMPARE_CSV: csv_text(standings.rows)})
    if pictures and sweep.history:
        from hrl_games.plots.folders import draw_folder
        from hrl_games.plots.progress import fits

        if fits(sweep):
            draw_folder(sweep.folder, kinds=("value", "gap"))
    return standings


def comparison_settings(
    learners: Learners, games: str | Iterable[str] | None, seeds: int, steps: int | None, curve: int
) -> Settings:
    """The sweep that `compare` runs."""
    steps = None if steps is None else whole_number("steps", steps, 1)
    cases = {
        "game": {name: _game_case(name, steps or SUITE[name].steps) for name in full_names(games)},
        "learners": {FLAT: _FLAT_CASE, **_learner_cases(learners)},
    }
    return load_settings(
        {
            "training": {"curve": curve},
            "check": {"budget": 0},  # no search for commitments, which the table does not show
            "sweep": {"seeds": seeds, "cases": cases},
        }
    )


def _game_case(name: str, steps: int) -> dict[str, Any]:
    return {
        "world.name": name,
        "training.max_steps": SUITE[name].max_steps,
        "training.steps": steps,
        "training.check_every": max(steps // _FIRST_CHECK_DIVISOR, 1),
    }


def _learner_cases(learners: Learners) -> dict[str, dict[str, Any]]:
    if not isinstance(learners, Mapping):
        many = isinstance(learners, Iterable) and not isinstance(learners, str)
        learners = {str(name): name for name in (learners if many else [learners])}
    cases = {}
    for label, given in learners.items():
        if label == FLAT:
            raise InputError(f"{FLAT!r} names the baseline, which every comparison runs")
        with blaming(f"the learners {label!r}"):
            settings = _seat_settings(given)
            cases[label] = dotted({player: settings.seat(player).given() for player in PLAYERS})
    return cases


def _seat_settings(given: object) -> Settings:
    if isinstance(given, Mapping):
        settings = load_settings(None, dotted(given))
    elif isinstance(given, Path) or (isinstance(given, str) and given.lower().endswith(".toml")):
        settings = load_settings(given)
    elif isinstance(given, str) and given.count("+") <= 1:
        alone = [given if ONLY_SEAT.get(given, player) == player else DEFAULT for player in PLAYERS]
        names = given.split("+") if "+" in given else alone
        seats = zip(PLAYERS, names, strict=True)
        settings = load_settings(
            None, {f"{p}.learner": name for p, name in seats if name != DEFAULT}
        )
    else:
        raise InputError(
            "give a name, MANAGER+WORKER, a .toml file or a dict of settings. Runs are made in "
            "other processes, so a class of your own goes by its name, module:Class"
        )
    for player in PLAYERS:
        if (seat := ONLY_SEAT.get(name := settings.seat(player).learner or "", player)) != player:
            raise InputError(f"{name} fits only the {seat}'s seat; write MANAGER+WORKER")
    plain = dotted(Settings().given())
    for key, value in dotted(settings.given()).items():
        if key.partition(".")[0] not in PLAYERS and value not in ({}, plain.get(key)):
            raise InputError(f"set only manager and worker, as the suite is fixed; got {key}")
    return settings
