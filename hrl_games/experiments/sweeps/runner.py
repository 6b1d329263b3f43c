"""Run what is left of a sweep."""

from contextlib import closing
from pathlib import Path

from hrl_games.core.arrays import real_number
from hrl_games.experiments.executors import Backend, Progress, as_finished
from hrl_games.experiments.sweeps.folder import aiming_at, folder_for, require_no_edits
from hrl_games.experiments.sweeps.job import do_job, note_same_code
from hrl_games.experiments.sweeps.pending import JobQueue, jobs_left
from hrl_games.storage.settings.file import (
    Source,
    Trust,
    bundled,
    load_settings,
    require_trust,
)
from hrl_games.storage.settings.grid import points_of, seeds_of
from hrl_games.storage.settings.model import SweepSettings
from hrl_games.storage.sweep_folder import Finished, SavedSweep
from hrl_games.storage.user_code import in_use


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
    with in_use(names) as code, folder_for(portable, inputs, Path(out)) as saved:
        note_same_code(code)
        if not accept_edits:
            require_no_edits(saved, code)
        seeds = seeds_of(portable if portable.sweep and portable.sweep.seeds else saved.settings)
        runs = sorted({(point.number, seed) for point in points for seed in seeds} | {*saved.ended})
        left = {
            (job.point, job.seed): job
            for job in jobs_left(saved, runs, inputs, checkpoint_every, code, accept_edits)
        }
        done, queue = len(runs) - len(left), JobQueue(saved, left)
        with (
            aiming_at(saved, portable, runs),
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
