"""Run one experiment into a folder, or resume it from there."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hrl_games.core.arrays import real_number
from hrl_games.core.errors import InputError
from hrl_games.experiments.experiment import PLAN_KEYS, Experiment, Result
from hrl_games.experiments.folder import SavedRun
from hrl_games.experiments.games import build_game
from hrl_games.experiments.interrupts import on_stop_signals
from hrl_games.experiments.settings_file import Source, Trust, load_settings, require_trust
from hrl_games.training.run import Callback, Run, follow
from hrl_games.training.trainer import Trainer

CHECKPOINT_SECONDS = 30.0


def run_experiment(
    settings: Source = None,
    out: str | Path | None = None,
    *,
    trust: Trust = False,
    callback: Callback | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    pictures: bool = True,
) -> Result:
    """Train and check as `settings` say. Given `out`, a new or empty folder, save the run there.

    Settings that name a `module:Class` or a `module:Env` need `trust`. A checkpoint is saved every
    `checkpoint_every` seconds, at the end, and on Ctrl-C. `callback` is that of `train`.
    """
    experiment = prepare(settings, trust)
    if out is None:
        return experiment.result(follow(experiment.trainer, experiment.plan, callback))
    real_number("checkpoint_every", checkpoint_every, 0)
    saved = SavedRun.create(out, experiment.settings, experiment.trainer.game)
    return carry_out(experiment, saved, callback, checkpoint_every, pictures)


def resume_run(
    folder: str | Path,
    changes: Mapping[str, Any] | None = None,
    *,
    trust: Trust = False,
    callback: Callback | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    pictures: bool = True,
) -> Result:
    """Go on from a run's last checkpoint, to the same bits as if it had never stopped.

    `changes` such as `{"training.episodes": 20_000}` may lengthen it, and nothing else.
    """
    real_number("checkpoint_every", checkpoint_every, 0)
    saved = SavedRun(folder)
    return carry_out(
        revive(saved, changes or {}, trust), saved, callback, checkpoint_every, pictures
    )


def prepare(settings: Source, trust: Trust) -> Experiment:
    settings = load_settings(settings)
    require_trust(settings, trust)
    return Experiment(settings, build_game(settings))


def revive(saved: SavedRun, changes: Mapping[str, Any], trust: Trust) -> Experiment:
    """The experiment of `saved` at its last checkpoint, with the folder ready for it to go on."""
    _require_plan_only(changes)
    settings = saved.settings.changed(changes)
    require_trust(settings, trust)
    experiment = Experiment(settings, saved.game)
    saved.restore_progress(experiment)
    if (done := experiment.trainer.episodes) > experiment.plan.budget:
        raise InputError(
            f"{saved.folder} has had {done:,} episodes, "
            f"so it cannot end at {experiment.plan.budget:,}"
        )
    saved.reopen(experiment.settings)
    return experiment


def carry_out(
    experiment: Experiment,
    saved: SavedRun,
    callback: Callback | None,
    checkpoint_every: float,
    pictures: bool,
) -> Result:
    """Train to the end of the plan, and fill the folder."""
    result = experiment.result(_train(experiment, saved, callback, checkpoint_every))
    saved.save_result(result)
    if pictures:
        from hrl_games.experiments.plots.folders import draw_run

        kinds = ["learning", "policy", *(["gaps"] if result.history else [])]
        draw_run(result, saved.folder, kinds)
    return replace(result, folder=saved.folder)


def _train(experiment: Experiment, saved: SavedRun, callback: Callback | None, every: float) -> Run:
    trainer, last = experiment.trainer, time.monotonic()

    def between_chunks(_: Trainer) -> bool | None:
        nonlocal last
        if time.monotonic() - last >= every:
            saved.save_progress(experiment)
            last = time.monotonic()
        return callback(trainer) if callback else None

    with on_stop_signals(trainer.interrupt):
        try:
            run = follow(trainer, experiment.plan, between_chunks)
            saved.save_progress(experiment)
        except BaseException:
            if not trainer.interrupted:
                raise
            if trainer.whole:
                saved.save_progress(experiment)
            raise KeyboardInterrupt from None  # Numba may have turned it into another error
    return run


def _require_plan_only(changes: Iterable[str]) -> None:
    allowed = [f"training.{name}" for name in PLAN_KEYS]
    for key in changes:
        if key not in allowed:
            raise InputError(f"a resumed run cannot change {key}, only {', '.join(allowed)}")
