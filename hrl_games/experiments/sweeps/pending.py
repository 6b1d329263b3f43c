"""The runs of a sweep that are still to do, and the order in which they can start."""

from collections import deque
from collections.abc import Iterator

from hrl_games.core.errors import InputError
from hrl_games.experiments.sweeps import tasks
from hrl_games.experiments.sweeps.job import Job
from hrl_games.experiments.sweeps.tasks import RunKey
from hrl_games.storage.checkpoint import saved_code
from hrl_games.storage.migrations import with_first_defaults
from hrl_games.storage.settings.file import (
    named_inputs,
)
from hrl_games.storage.sweep_folder import Finished, SavedSweep
from hrl_games.storage.user_code import Digests, edits


def jobs_left(
    saved: SavedSweep,
    runs: list[RunKey],
    inputs: dict[str, bytes],
    seconds: float,
    code: Digests,
    accept_edits: bool,
) -> Iterator[Job]:
    """A job for each of `runs` that is not finished, with its checkpoint if that still fits."""
    keep = bool(saved.settings.sweep and saved.settings.sweep.keep_runs)
    left = tasks.with_lost_tables(saved, set(runs) - _finished(saved, runs))
    own_inputs = [named_inputs(point.settings, inputs) for point in saved.points]
    for number, seed in runs:
        if (number, seed) not in left:
            continue
        settings, checkpoint = saved.points[number].settings, saved.checkpoint(number, seed)
        if not saved.manifest.get("settles"):
            settings = with_first_defaults(settings)
        own = {name: code[name] for name in settings.code() if name in code}
        if checkpoint and not accept_edits and edits(saved_code(checkpoint), own):
            checkpoint = None  # the run starts again, all of it with today's code
        yield Job(
            point=number,
            seed=seed,
            settings=settings,
            inputs=own_inputs[number],
            seconds=seconds,
            keep=keep,
            identity=saved.identity(number, seed),
            code=own,
            accept_edits=accept_edits,
            checkpoint=checkpoint,
            heirs=tasks.heirs(saved, number),
        )


def _finished(saved: SavedSweep, runs: list[RunKey]) -> set[RunKey]:
    """The point and seed of each run that need not be run again.

    A row with no `pure_stackelberg_start` was judged by other rules. It stands only in a whole
    sweep of such rows, so that no table pools the two kinds.
    """
    done = {run: row for run in runs if (row := saved.row(*run)) and row["status"] == "done"}
    current = {run for run, row in done.items() if row["pure_stackelberg_start"] is not None}
    return set(done) if len(done) == len(runs) and not current else current


class JobQueue:
    """The jobs that can start. One that carries tables on waits for the task before it."""

    def __init__(self, saved: SavedSweep, left: dict[RunKey, Job]) -> None:
        self._saved = saved
        self._waiting = {
            (point, seed): job
            for (point, seed), job in left.items()
            if saved.points[point].carries and (point - 1, seed) in left
        }
        self.jobs = deque(self._ready(job) for run, job in left.items() if run not in self._waiting)

    def finish(self, job: Job, outcome: Finished) -> int:
        """Let the next task start, or fail with `job`. Returns how many runs have ended."""
        saved, following = self._saved, self._waiting.pop((job.point + 1, job.seed), None)
        if outcome.row["status"] != "done":
            if following is None:
                return 1
            failure = Finished.failure(InputError("the task before it failed"))
            saved.save(following.point, following.seed, failure, following.code)
            return 1 + self.finish(following, failure)
        if saved.points[job.point].carries and not job.keep:
            tasks.drop_earlier_tables(saved, (job.point, job.seed))
        if following is not None:
            self.jobs.appendleft(self._ready(following))  # first, so that few tables wait on disk
        return 1

    def _ready(self, job: Job) -> Job:
        if not self._saved.points[job.point].carries:
            return job
        settings, files = tasks.starting_from_earlier(self._saved, (job.point, job.seed))
        return job._replace(settings=settings, inputs=job.inputs | files)
