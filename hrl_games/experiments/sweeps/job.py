"""One run of a sweep, as a worker sees it. All that it needs and gives travels with the call."""

import json
import math
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hrl_games.core.errors import InputError
from hrl_games.core.files import write_files
from hrl_games.experiments.experiment import Experiment, Result
from hrl_games.experiments.games import build_game, with_choices, world_options
from hrl_games.experiments.run_writer import new_run
from hrl_games.experiments.scratch import scratch_folder
from hrl_games.experiments.seats import with_own_options
from hrl_games.experiments.sweeps.tasks import handed_on
from hrl_games.game.game import FeudalGame, Player
from hrl_games.learners.defaults import MANAGER, WORKER, seat_defaults
from hrl_games.storage.arrays import Arrays
from hrl_games.storage.checkpoint import restore, snapshot, unsaved_state
from hrl_games.storage.curves import curve_arrays
from hrl_games.storage.manifest import LOCK
from hrl_games.storage.settings.file import anchored, bundled
from hrl_games.storage.settings.model import Settings
from hrl_games.storage.sweep_folder import Finished
from hrl_games.storage.tables import finished_row
from hrl_games.storage.user_code import Digests, digests_of, edits
from hrl_games.training.run import follow
from hrl_games.training.trainer import Trainer
from hrl_games.worlds.catalog import FOUR_ROOMS

_games: dict[str, tuple[FeudalGame, dict[str, Any]]] = {}
_same_code: set[tuple[str, str]] = set()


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
    code: Digests
    """The user's code, as the process that started the sweep has it."""
    accept_edits: bool
    checkpoint: Arrays | None = None
    heirs: tuple[Player, ...] = ()
    """The players whose tables the next task needs."""


def do_job(job: Job) -> Finished | Arrays:
    """The run's end, or a checkpoint from which another call goes on."""
    try:
        with scratch_folder() as scratch:
            return _do_job(job, scratch)
    except Exception as error:  # as text, since not every error survives pickling
        return Finished.failure(error)


def note_same_code(code: Digests) -> None:
    """Remember that this process has `code`, whatever that goes on to do to its own data."""
    _same_code.update(code.items())


def _require_same_code(code: Digests) -> None:
    if not _same_code.issuperset(code.items()):
        if edit := edits(code, digests_of(code)):
            raise InputError(
                f"on this worker, {edit}. Start the workers again with the sweep's own code"
            )
        note_same_code(code)


def _do_job(job: Job, scratch: Path) -> Finished | Arrays:
    if not job.accept_edits:
        _require_same_code(job.code)
    portable = job.settings.changed({"seed": job.seed})
    write_files(scratch, job.inputs)
    settings = anchored(portable, scratch)
    game, chosen = _game(portable, settings)
    experiment = Experiment(with_choices(with_own_options(settings), chosen), game, job.code)
    trainer = experiment.trainer
    if job.checkpoint is not None and _same_learning(job.checkpoint, experiment):
        restore(trainer, job.identity, job.checkpoint, "the checkpoint")
    first = _progress(trainer)
    deadline = math.inf if unsaved_state(trainer) else time.monotonic() + job.seconds
    run = follow(
        trainer,
        experiment.plan,
        lambda _: _progress(trainer) > first and time.monotonic() > deadline,
    )
    if run.ending == "callback":
        arrays = snapshot(trainer, job.identity, job.code)
        return arrays | {"learning": np.array(experiment.identity(""))}
    result = experiment.result(run)
    files = _run_folder(experiment, result, scratch / "run") if job.keep else {}
    if job.heirs and not job.keep:
        files = handed_on(game, result.pair, job.heirs)
    curves = curve_arrays(run.returns, run.history, run.lengths)
    resolved = bundled(result.settings)[0]
    return Finished(finished_row(result.to_dict()), curves, files, resolved.given())


def _same_learning(checkpoint: Arrays, experiment: Experiment) -> bool:
    """Whether the defaults that a sweep leaves open are still those that gave `checkpoint`.

    If not, its run starts again, so that no run is a blend of two settings. A checkpoint of 0.1.0
    does not name its defaults. It fits only where they are `MANAGER` and `WORKER`, and where the
    game cannot have been chosen otherwise.
    """
    if "learning" in checkpoint:
        return str(checkpoint["learning"]) == experiment.identity("")
    chosen = (experiment.settings.chosen or {}).get("game", {})
    if "world_weight" in chosen and experiment.settings.world.name != FOUR_ROOMS:
        return False
    seats = experiment.trainer.seats.values()
    return all(seat_defaults(seat) in (MANAGER, WORKER) for seat in seats)


def _progress(trainer: Trainer) -> tuple[int, ...]:
    return trainer.episodes, trainer.steps or 0, trainer.turns.steps if trainer.turns else 0


def _game(portable: Settings, settings: Settings) -> tuple[FeudalGame, dict[str, Any]]:
    """Jobs come point by point, so a worker builds each game once by keeping the last."""
    world = portable.world.name, world_options(portable)
    key = json.dumps([*world, portable.game.given(), portable.training.max_steps])
    if (game := _games.get(key)) is None:
        _games.clear()
        game = _games[key] = build_game(settings)
    return game


def _run_folder(experiment: Experiment, result: Result, folder: Path) -> dict[str, bytes]:
    with new_run(folder, experiment) as writer:
        writer.save_progress(result.pair)
        writer.save_result(result, {})
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name != LOCK]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
