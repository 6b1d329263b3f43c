"""What a run does when it has to compile."""

import subprocess

import numba
import psutil
import pytest

from hrl_games.cli import rehearsal
from hrl_games.cli.app import execute
from hrl_games.cli.run import COMPILING
from hrl_games.compiled.cache import keep_on_disk
from tests.training.test_user_learners import Stub


class Fresh(Stub):
    """No other test compiles it."""


@pytest.fixture
def started(monkeypatch, tmp_path):
    """The processes that get started, on two idle cores and with an empty cache."""
    processes, start = [], subprocess.Popen

    def spy(*arguments, **options):
        processes.append(start(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", spy)
    monkeypatch.setattr(rehearsal, "cores", lambda: 2)
    monkeypatch.setattr(psutil, "cpu_percent", lambda interval: 0)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return processes


def same(number):
    return number


def kept():
    keep_on_disk(dispatcher := numba.njit(same))
    return dispatcher


def test_only_a_miss_in_the_cache_starts_a_process_and_it_does_not_linger(started):
    with rehearsal.rehearsing():
        numba.njit(same)(1)  # like a user's learner, which is compiled in every run
        assert not started
        kept()(1)
        kept()(1.0)
    assert len(started) == 1
    assert not psutil.pid_exists(started[0].pid)
    with rehearsal.rehearsing():
        kept()(1)
    assert len(started) == 1


def test_a_busy_machine_gets_no_second_process(started, monkeypatch):
    monkeypatch.setattr(psutil, "cpu_percent", lambda interval: 50)
    with rehearsal.rehearsing():
        kept()(1)
    assert not started


def test_the_process_succeeds_and_imports_nothing_from_the_present_folder(
    started, tmp_path, monkeypatch
):
    (tmp_path / "numpy.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    with rehearsal.rehearsing():
        kept()(1)
        assert started[0].wait() == 0


def test_a_run_says_that_it_compiles_only_if_it_does(tmp_path, capfd):
    line = ["run", "--no-pictures", "--world", "random", "--episodes", "2"]
    line += ["--manager", "frozen", "--worker", "tests.cli.test_rehearsal:Fresh"]
    for name, notes in (("first", 1), ("second", 0)):
        assert execute([*line, "--out", str(tmp_path / name)]) == 0
        assert capfd.readouterr().err.count(COMPILING) == notes
