"""One run of a sweep, as a worker sees it. All that it needs and gives travels with the call."""

import json
import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hrl_games.experiments.checkpoint import restore, snapshot, unsaved_state
from hrl_games.experiments.experiment import Experiment, Result
from hrl_games.experiments.folder import SavedRun, curve_arrays
from hrl_games.experiments.games import build_game, world_options
from hrl_games.experiments.settings import Settings
from hrl_games.experiments.settings_file import anchored, write_files
from hrl_games.experiments.storage import Arrays
from hrl_games.experiments.sweeps.tables import Row, failed_row, finished_row
from hrl_games.game.game import FeudalGame
from hrl_games.training.run import follow

_games: dict[str, FeudalGame] = {}


class Job(NamedTuple):
    point: int
    seed: int
    settings: Settings
    """The point's, naming only the files in `inputs`."""
    inputs: dict[str, bytes]
    seconds: float
    """How long to train before handing back a checkpoint."""
    keep: bool
    identity: str
    checkpoint: Arrays | None = None


class Finished(NamedTuple):
    row: Row
    curves: Arrays
    files: dict[str, bytes]
    """The run's folder, if it is to be kept."""

    @classmethod
    def failure(cls, error: BaseException) -> "Finished":
        return cls(failed_row(error), {}, {})


def do_job(job: Job) -> Finished | Arrays:
    """The run's end, or a checkpoint from which another call goes on."""
    try:
        with TemporaryDirectory(prefix="hrl-games-") as scratch:
            return _do_job(job, Path(scratch))
    except Exception as error:  # as text, since not every error survives pickling
        return Finished.failure(error)


def _do_job(job: Job, scratch: Path) -> Finished | Arrays:
    portable = job.settings.changed({"seed": job.seed})
    write_files(scratch, job.inputs)
    settings = anchored(portable, scratch)
    experiment = Experiment(settings, _game(portable, settings))
    trainer = experiment.trainer
    if job.checkpoint is not None:
        restore(trainer, job.identity, job.checkpoint, "the checkpoint")
    first = trainer.episodes
    deadline = math.inf if unsaved_state(trainer) else time.monotonic() + job.seconds
    run = follow(
        trainer, experiment.plan, lambda _: trainer.episodes > first and time.monotonic() > deadline
    )
    if run.ending == "callback":
        return snapshot(trainer, job.identity)
    result = experiment.result(run)
    files = _run_folder(experiment, result, scratch / "run") if job.keep else {}
    return Finished(finished_row(result.to_dict()), curve_arrays(run.returns, run.history), files)


def _game(portable: Settings, settings: Settings) -> FeudalGame:
    """Jobs come point by point, so a worker builds each game once by keeping the last."""
    key = json.dumps([portable.world.name, world_options(portable), portable.game.given()])
    if (game := _games.get(key)) is None:
        _games.clear()
        game = _games[key] = build_game(settings)
    return game


def _run_folder(experiment: Experiment, result: Result, folder: Path) -> dict[str, bytes]:
    saved = SavedRun.create(folder, result.settings, result.game)
    saved.save_progress(experiment)
    saved.save_result(result)
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
