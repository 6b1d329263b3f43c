"""A folder has one writer, and stays usable wherever that writer is stopped."""

import errno
import itertools
import json
import multiprocessing
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

import hrl_games as hg
from hrl_games.experiments import solutions
from hrl_games.experiments.solutions import find_solutions
from tests.experiments.samples import assert_same_run, contents, quick, stop_at

forks = pytest.mark.skipif(sys.platform != "linux", reason="forks")
SHORT, LONGER = {"training.engine": "python", "training.episodes": 6}, {"training.episodes": 9}


def killed_at(step, job):
    """Whether `job`, in a process of its own, came to its `step`-th change of a file and died."""

    def child():
        steps = itertools.count()

        def deadly(function):
            def call(*arguments, **options):
                if next(steps) == step:
                    signal.raise_signal(signal.SIGKILL)
                return function(*arguments, **options)

            return call

        os.fsync, os.replace, os.unlink = map(deadly, (os.fsync, os.replace, os.unlink))
        job()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


@pytest.fixture
def finished(tmp_path):
    return hg.run_experiment(quick(SHORT), tmp_path / "finished", pictures=False).folder


@pytest.mark.parametrize("first", ["run", "resume", "sweep"])
def test_a_second_writer_is_refused_while_the_first_is_at_work(finished, tmp_path, first):
    folder, refusals = finished if first == "resume" else tmp_path / "new", []

    def intrude(*_):
        before = contents(folder)
        with pytest.raises(hg.InputError, match="in use: another command is writing") as refusal:
            hg.run_sweep(folder, folder) if first == "sweep" else hg.resume_run(folder, LONGER)
        refusals.append(refusal)
        assert contents(folder) == before

    if first == "run":
        hg.run_experiment(quick(SHORT), folder, callback=intrude, pictures=False)
    elif first == "resume":
        hg.resume_run(folder, {"training.episodes": 7}, callback=intrude, pictures=False)
    else:
        hg.run_sweep(quick(SHORT | {"sweep.seeds": 1}), folder, workers=1, progress=intrude)
    assert refusals


@forks
def test_a_run_killed_at_any_write_can_be_resumed_or_started_again(tmp_path):
    (tmp_path / "maze.txt").write_text("S..G")
    settings = quick(SHORT | {"world": {"name": str(tmp_path / "maze.txt")}})
    expected, resumed = hg.run_experiment(settings), set()
    for step in itertools.count():
        folder = tmp_path / str(step)
        if not killed_at(step, lambda at=folder: hg.run_experiment(settings, at, pictures=False)):
            break
        resumed.add(begun := (folder / "manifest.json").exists())
        if begun:
            hg.resume_run(folder, pictures=False)
        else:
            with pytest.raises(hg.InputError, match="nothing is saved there yet"):
                hg.resume_run(folder)
            hg.run_experiment(settings, folder, pictures=False)
        assert_same_run(hg.open_run(folder), expected)
    assert resumed == {True, False}


@forks
def test_a_lengthening_killed_at_any_write_mixes_nothing(finished, tmp_path):
    expected = hg.run_experiment(quick(SHORT | LONGER))
    for step in itertools.count():
        folder = Path(shutil.copytree(finished, tmp_path / str(step)))
        if not killed_at(step, lambda at=folder: hg.resume_run(at, LONGER, pictures=False)):
            break
        assert (folder / "report.txt").exists()
        if (run := hg.open_run(folder)).finished:
            result = json.loads((folder / "result.json").read_text())
            assert result["episodes"] == len(run.returns) == run.settings.training.episodes
            assert (folder / "report.txt").read_text() == f"{run.check()}\n"
        hg.resume_run(folder, LONGER, pictures=False)
        assert_same_run(hg.open_run(folder), expected)
    assert step > 10


def test_a_full_disk_at_any_write_keeps_a_finished_runs_results(finished, monkeypatch):
    (finished / "gains.png").write_text("of the earlier pair")
    before, fsync = contents(finished, but="checkpoint.npz"), os.fsync
    for step in itertools.count():
        writes = itertools.count()

        def fill_up(descriptor, step=step, writes=writes):
            if next(writes) >= step:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            fsync(descriptor)

        monkeypatch.setattr(os, "fsync", fill_up)
        try:
            hg.resume_run(finished, LONGER, pictures=False)
            break
        except OSError as error:
            named = Path(error.filename)
        assert (named.parent, named.suffix in (".toml", ".npz", ".txt", ".json")) == (
            finished,
            True,
        )
        assert before.items() <= contents(finished).items()
    assert step >= 6
    assert not (finished / "gains.png").exists()
    assert_same_run(hg.open_run(finished), hg.run_experiment(quick(SHORT | LONGER)))


def test_a_stopped_lengthening_goes_on_to_its_new_end(finished):
    longer = {"training.episodes": 40, "training.check_every": 10}
    with pytest.raises(KeyboardInterrupt):
        hg.resume_run(finished, longer, callback=stop_at(20), pictures=False)
    assert len(hg.open_run(finished).returns) == 6
    seen = []
    result = hg.resume_run(finished, callback=lambda t: seen.append(t.episodes), pictures=False)
    assert (seen[0], result.episodes) == (20, 40)
    assert hg.open_run(finished).settings.training.episodes == 40
    assert not (finished / "next-settings.toml").exists()


@forks
def test_a_sweep_killed_in_its_first_writes_goes_on(tmp_path):
    settings = quick(SHORT | {"sweep.seeds": 1})
    rows = hg.run_sweep(settings, tmp_path / "whole", workers=1).rows
    for step in range(10):
        folder = tmp_path / str(step)
        assert killed_at(step, lambda at=folder: hg.run_sweep(settings, at, workers=1))
        assert hg.run_sweep(settings, folder, workers=1).rows == rows


def test_a_stopped_solve_or_study_leaves_a_folder_that_it_takes_again(tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    from hrl_games.experiments.paper import study

    game, options = hg.gallery_game("two_equilibria"), {"pure": False, "budget": None, "seed": 0}
    with monkeypatch.context() as patch:
        patch.setattr(solutions.Solver, "extremes", interrupt)
        patch.setattr(study, "run_seed", interrupt)
        with pytest.raises(KeyboardInterrupt):
            study.reproduce(tmp_path)
        with pytest.raises(KeyboardInterrupt):
            find_solutions(game, tmp_path, **options)
    find_solutions(game, tmp_path, **options)
    assert hg.check(game, hg.load_pair(tmp_path / "equilibrium.npz")).holds("bellman")


def test_a_users_file_among_leftovers_is_kept(tmp_path):
    (tmp_path / ".manifest.pending").write_text('{"files": ["game.npz"]}')
    for name in ("game.npz", "notes.txt"):
        (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(hg.InputError, match="in use, and nothing is ever overwritten"):
        hg.run_experiment(quick(SHORT), tmp_path)
    assert contents(tmp_path) == before
    assert not (tmp_path / ".lock").exists()
