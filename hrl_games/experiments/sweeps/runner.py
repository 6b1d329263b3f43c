"""Run what is left of a sweep."""

import hashlib
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hrl_games.core.arrays import real_number
from hrl_games.core.errors import InputError
from hrl_games.core.files import write_files
from hrl_games.experiments.executors import Backend, Progress, as_finished
from hrl_games.experiments.sweeps import tasks
from hrl_games.experiments.sweeps.job import Job, do_job, note_same_code
from hrl_games.storage.checkpoint import saved_code
from hrl_games.storage.claims import claimed, locked
from hrl_games.storage.manifest import MANIFEST, read_manifest, versions
from hrl_games.storage.migrations import with_first_defaults
from hrl_games.storage.settings.file import (
    SETTINGS,
    Source,
    Trust,
    bundled,
    load_settings,
    named_inputs,
    require_trust,
    settings_text,
)
from hrl_games.storage.settings.grid import points_of, seeds_of
from hrl_games.storage.settings.model import DEFAULT_SEEDS, Settings, SweepSettings
from hrl_games.storage.settings.schema import dotted
from hrl_games.storage.sweep_folder import Finished, SavedSweep
from hrl_games.storage.user_code import Digests, edits, in_use


def run_sweep(
    settings: Source,
    out: str | Path,
    *,
    workers: int | None = None,
    executor: Backend = None,
    trust: Trust = False,
    progress: Progress | None = None,
    checkpoint_every: float = 10.0,
    accept_edits: bool = False,
) -> SavedSweep:
    """Run every point of `settings.sweep` with every seed, and write the tables to `out`.

    Runs go to `workers` local processes, by default one for each core, or to `executor`: any
    `concurrent.futures.Executor`, a Dask `Client` or a scheduler's address. The results are the
    same. A run that fails is recorded as such. Called again with the same `out`, this skips the
    finished runs, tries the failed ones again, and resumes the rest from their checkpoints. That
    is refused if the user's code has changed since a run finished, unless you `accept_edits`.
    """
    real_number("checkpoint_every", checkpoint_every, 0)
    settings = load_settings(settings)
    settings = settings if settings.sweep else settings.changed({"sweep": SweepSettings()})
    trust = trust if isinstance(trust, bool) else list(trust)
    points = points_of(settings)
    for point in points:
        require_trust(point.settings, trust)
    portable, inputs = bundled(settings)
    names = [name for point in points for name in point.settings.code()]
    with in_use(names) as code, _folder_for(portable, inputs, Path(out)) as saved:
        note_same_code(code)
        if not accept_edits:
            _require_no_edits(saved, code)
        seeds = seeds_of(portable if portable.sweep and portable.sweep.seeds else saved.settings)
        runs = sorted({(point.number, seed) for point in points for seed in seeds} | {*saved.ended})
        left = {
            (job.point, job.seed): job
            for job in _jobs(saved, runs, inputs, checkpoint_every, code, accept_edits)
        }
        done, queue = len(runs) - len(left), _Queue(saved, left)
        with (
            _aiming_at(saved, portable, runs),
            closing(
                as_finished(do_job, queue.jobs, workers=workers, executor=executor)
            ) as outcomes,
        ):
            for job, value in outcomes:
                outcome = Finished.failure(value) if isinstance(value, BaseException) else value
                saved.save(job.point, job.seed, outcome, job.code)
                if isinstance(outcome, Finished):
                    done += queue.finish(job, outcome)
                else:
                    queue.jobs.appendleft(job._replace(checkpoint=outcome))
                if progress:
                    progress(done, len(runs))
        (saved := SavedSweep(out)).save_tables()
    return saved


class _Queue:
    """The jobs that can start. One that carries tables on waits for the task before it."""

    def __init__(self, saved: SavedSweep, left: dict[tasks.RunKey, Job]) -> None:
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


@contextmanager
def _folder_for(settings: Settings, inputs: dict[str, bytes], out: Path) -> Iterator[SavedSweep]:
    """Claim `out`, or lock it to go on if only the number of seeds has changed."""
    text = versions()["hrl-games"] + _text(settings, DEFAULT_SEEDS)
    identity = hashlib.sha256(text.encode()).hexdigest()
    if not (out / MANIFEST).exists():
        with claimed(out, "sweep") as fill:
            fill(
                {**inputs, SETTINGS: _text(settings, len(seeds_of(settings)))},
                settings=identity,
                settles=True,
            )
            yield SavedSweep(out)
        return
    if read_manifest(out, "sweep").get("settings") != identity:
        old, new = dotted(SavedSweep(out).settings.given()), dotted(settings.given())
        keys = [key for key in old | new if old.get(key) != new.get(key) and key != "sweep.seeds"]
        raise InputError(
            f"{out} holds a sweep that differs in {', '.join(keys) or 'its release or its order'}, "
            "and results are never mixed; choose another folder"
        )
    for path in out.rglob("*"):
        if path.is_symlink() and path.is_dir():
            raise InputError(f"{path} is a link, and a sweep writes only inside its own folder")
    with locked(out):
        write_files(out, {name: inputs[name] for name in inputs if not (out / name).exists()})
        yield SavedSweep(out)


@contextmanager
def _aiming_at(
    saved: SavedSweep, settings: Settings, runs: list[tuple[int, int]]
) -> Iterator[None]:
    """Save the number of seeds that covers `runs`, and put the old back if the backend refuses."""
    before = (saved.folder / SETTINGS).read_bytes()
    seeds = max(seed for _, seed in runs) - settings.seed + 1
    write_files(saved.folder, {SETTINGS: _text(settings, seeds)})
    try:
        yield
    except InputError:
        write_files(saved.folder, {SETTINGS: before})
        raise


def _text(settings: Settings, seeds: int) -> str:
    return settings_text(settings.changed({"sweep.seeds": seeds}))


def _require_no_edits(saved: SavedSweep, code: Digests) -> None:
    for run in saved.ended:
        if edit := edits(saved.code(*run), code):
            raise InputError(
                f"{saved.folder} holds finished runs, but {edit}, and results are never mixed. "
                "Undo the change, or choose another folder with --out. If it changes no result, "
                "pass --accept-edits (in Python, accept_edits=True)"
            )


def _jobs(
    saved: SavedSweep,
    runs: list[tuple[int, int]],
    inputs: dict[str, bytes],
    seconds: float,
    code: Digests,
    accept_edits: bool,
) -> Iterator[Job]:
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


def _finished(saved: SavedSweep, runs: list[tuple[int, int]]) -> set[tuple[int, int]]:
    """The point and seed of each run that need not be run again.

    A row with no `pure_stackelberg_start` was judged by other rules. It stands only in a whole
    sweep of such rows, so that no table pools the two kinds.
    """
    done = {run: row for run in runs if (row := saved.row(*run)) and row["status"] == "done"}
    current = {run for run, row in done.items() if row["pure_stackelberg_start"] is not None}
    return set(done) if len(done) == len(runs) and not current else current
