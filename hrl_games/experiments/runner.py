"""Run one experiment into a folder, or resume it from there."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from hrl_games.core.arrays import real_number
from hrl_games.core.errors import InputError
from hrl_games.core.files import Content
from hrl_games.experiments.experiment import PLAN_KEYS, Experiment, Result
from hrl_games.experiments.games import resolve_game
from hrl_games.experiments.interrupts import on_stop_signals
from hrl_games.experiments.run_writer import RunWriter, new_run, old_run
from hrl_games.experiments.seats import with_own_options
from hrl_games.storage.run_folder import PICTURES
from hrl_games.storage.settings.file import Source, Trust, load_settings, require_trust
from hrl_games.storage.user_code import in_use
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
    with prepared(settings, trust) as experiment:
        if out is None:
            return experiment.result(follow(experiment.trainer, experiment.plan, callback))
        real_number("checkpoint_every", checkpoint_every, 0)
        with new_run(Path(out), experiment) as writer:
            return carry_out(writer, callback, checkpoint_every, pictures)


def resume_run(
    folder: str | Path,
    changes: Mapping[str, Any] | None = None,
    *,
    trust: Trust = False,
    callback: Callback | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    pictures: bool = True,
    accept_edits: bool = False,
) -> Result:
    """Go on from a run's last checkpoint, to the same bits as if it had never stopped.

    `changes` such as `{"training.episodes": 20_000}` may lengthen it, and nothing else. A learner
    whose code has changed since is refused, unless you `accept_edits`.
    """
    real_number("checkpoint_every", checkpoint_every, 0)
    with revived(Path(folder), changes or {}, trust, accept_edits) as writer:
        return carry_out(writer, callback, checkpoint_every, pictures)


@contextmanager
def prepared(settings: Source, trust: Trust) -> Iterator[Experiment]:
    """A new experiment, with every default written into its settings."""
    settings = load_settings(settings)
    require_trust(settings, trust)
    with in_use(settings.learner_code()) as code:
        yield Experiment(*resolve_game(with_own_options(settings)), code)


@contextmanager
def revived(
    folder: Path, changes: Mapping[str, Any], trust: Trust, accept_edits: bool
) -> Iterator[RunWriter]:
    """Lock `folder`, and bring its experiment to the last checkpoint."""
    _require_plan_only(changes)
    with old_run(folder) as saved:
        settings = saved.latest_settings.changed(changes)
        require_trust(settings, trust)
        with in_use(settings.learner_code()) as code:
            writer = RunWriter(saved, Experiment(settings, saved.game, code))
            writer.restore(accept_edits)
            yield writer


def carry_out(
    writer: RunWriter, callback: Callback | None, checkpoint_every: float, pictures: bool
) -> Result:
    """Train to the end of the plan, and fill the folder."""
    folder = writer.saved.folder
    result = writer.experiment.result(_train(writer, callback, checkpoint_every))
    drawn: Mapping[str, Content] = {}
    if pictures:
        from hrl_games.plots.folders import run_pictures

        kinds = [kind for kind, name in PICTURES.items() if (folder / name).exists()]
        usual = ["learning", "policy", *(["gaps"] if result.history else [])]
        drawn = run_pictures(result, dict.fromkeys(usual + kinds))
    writer.save_result(result, drawn)
    return replace(result, folder=folder)


def _train(writer: RunWriter, callback: Callback | None, every: float) -> Run:
    trainer, last = writer.experiment.trainer, time.monotonic()

    def between_chunks(_: Trainer) -> bool | None:
        nonlocal last
        if time.monotonic() - last >= every:
            writer.save_progress()
            last = time.monotonic()
        return callback(trainer) if callback else None

    with on_stop_signals(trainer.interrupt):
        try:
            run = follow(trainer, writer.experiment.plan, between_chunks)
            writer.save_progress(run.pair)
        except BaseException:
            if not trainer.interrupted:
                raise
            if trainer.whole:
                writer.save_progress()
            raise KeyboardInterrupt from None  # Numba may have turned it into another error
    return run


def _require_plan_only(changes: Iterable[str]) -> None:
    allowed = [f"training.{name}" for name in PLAN_KEYS]
    for key in changes:
        if key not in allowed:
            raise InputError(f"a resumed run cannot change {key}, only {', '.join(allowed)}")
