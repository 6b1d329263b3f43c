"""Run what is left of a sweep."""

import hashlib
from collections import deque
from contextlib import closing
from pathlib import Path

from hrl_games.core.arrays import real_number
from hrl_games.core.errors import InputError
from hrl_games.experiments.executors import Backend, Progress, as_finished
from hrl_games.experiments.manifest import MANIFEST, claim, versions
from hrl_games.experiments.schema import dotted
from hrl_games.experiments.settings import Settings, SweepSettings
from hrl_games.experiments.settings_file import (
    SETTINGS,
    Source,
    Trust,
    bundled,
    load_settings,
    require_trust,
    settings_text,
    write_files,
)
from hrl_games.experiments.sweeps.folder import RUNS_CSV, SUMMARY_CSV, SavedSweep
from hrl_games.experiments.sweeps.grid import points_of, seeds_of
from hrl_games.experiments.sweeps.job import Finished, Job, do_job


def run_sweep(
    settings: Source,
    out: str | Path,
    *,
    workers: int | None = None,
    executor: Backend = None,
    trust: Trust = False,
    progress: Progress | None = None,
    checkpoint_every: float = 10.0,
) -> SavedSweep:
    """Run every point of `settings.sweep` with every seed, and write the tables to `out`.

    Runs go to `workers` local processes, by default one for each core, or to `executor`: any
    `concurrent.futures.Executor`, a Dask `Client` or a scheduler's address. The results are the
    same. A run that fails is recorded as such. Called again with the same `out`, this skips the
    finished runs, tries the failed ones again, and resumes the rest from their checkpoints.
    """
    real_number("checkpoint_every", checkpoint_every, 0)
    settings = load_settings(settings)
    settings = settings if settings.sweep else settings.changed({"sweep": SweepSettings()})
    trust = trust if isinstance(trust, bool) else list(trust)
    for point in points_of(settings):
        require_trust(point.settings, trust)
    portable, inputs = bundled(settings)
    saved = _folder_for(portable, inputs, Path(out))
    jobs = deque(_unfinished(saved, inputs, checkpoint_every))
    total = len(saved.points) * len(seeds_of(portable))
    done = total - len(jobs)
    with closing(as_finished(do_job, jobs, workers=workers, executor=executor)) as outcomes:
        for job, value in outcomes:
            outcome = Finished.failure(value) if isinstance(value, BaseException) else value
            saved.save(job.point, job.seed, outcome)
            if isinstance(outcome, Finished):
                done += 1
            else:
                jobs.appendleft(job._replace(checkpoint=outcome))
            if progress:
                progress(done, total)
    saved.save_tables()
    return saved


def _folder_for(settings: Settings, inputs: dict[str, bytes], out: Path) -> SavedSweep:
    """Claim `out`, or go on in it if only the number of seeds has changed."""
    release = versions()["hrl-games"]
    text = release + settings_text(settings.changed({"sweep.seeds": None}))
    identity = hashlib.sha256(text.encode()).hexdigest()
    if not (out / MANIFEST).exists():
        claim(out, "sweep", settings=identity)
    saved = SavedSweep(out)
    if saved.manifest.get("settings") != identity:
        old, new = dotted(saved.settings.given()), dotted(settings.given())
        keys = [key for key in old | new if old.get(key) != new.get(key) and key != "sweep.seeds"]
        raise InputError(
            f"{out} holds a sweep that differs in {', '.join(keys) or 'its release or its order'}, "
            "and results are never mixed; choose another folder"
        )
    for path in out.rglob("*"):
        if path.is_symlink() and path.is_dir():
            raise InputError(f"{path} is a link, and a sweep writes only inside its own folder")
    (out / "runs").mkdir(exist_ok=True)
    write_files(out, {**inputs, SETTINGS: settings_text(settings)})
    for name in (RUNS_CSV, SUMMARY_CSV):
        (out / name).unlink(missing_ok=True)
    return saved


def _unfinished(saved: SavedSweep, inputs: dict[str, bytes], seconds: float) -> list[Job]:
    keep, jobs = bool(saved.settings.sweep and saved.settings.sweep.keep_runs), []
    finished = _finished(saved)
    for number, _, settings in saved.points:
        named = list(dotted(settings.given()).values())
        own = {name: content for name, content in inputs.items() if name in named}
        for seed in seeds_of(saved.settings):
            if (number, seed) not in finished:
                identity, checkpoint = saved.identity(number, seed), saved.checkpoint(number, seed)
                jobs.append(Job(number, seed, settings, own, seconds, keep, identity, checkpoint))
    return jobs


def _finished(saved: SavedSweep) -> set[tuple[int, int]]:
    """The point and seed of each run that need not be run again.

    A row with no `pure_stackelberg_start` was judged by other rules. It stands only in a whole
    sweep of such rows, so that no table pools the two kinds.
    """
    runs = [(point.number, seed) for point in saved.points for seed in seeds_of(saved.settings)]
    done = {run: row for run in runs if (row := saved.row(*run)) and row["status"] == "done"}
    current = {run for run, row in done.items() if row["pure_stackelberg_start"] is not None}
    return set(done) if len(done) == len(runs) and not current else current
