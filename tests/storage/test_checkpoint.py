import itertools
import multiprocessing
import os
import shutil
import signal
import sys

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.training.catalog import LEARNERS
from tests.experiments.samples import HERE, Interrupting, assert_same_run, quick, stop_at
from tests.seats import seats_that_fit

QUIET = {"trust": True, "pictures": False}


def stopped(settings, folder, episodes=20):
    with pytest.raises(KeyboardInterrupt):
        hg.run_experiment(settings, folder, callback=stop_at(episodes), **QUIET)
    return folder


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"training.until": "bellman", "training.max_episodes": 400},
        {"preset": "theory", "training.engine": "python"},
        {"manager.count": "update", "training.engine": "aec"},
        {"worker.learner": f"{HERE}:Saving"},
        *(
            {f"{seats_that_fit(name)[-1]}.learner": name, "training.engine": "python"}
            for name in LEARNERS
        ),
    ],
    ids=str,
)
def test_a_resumed_run_is_the_uninterrupted_one(tmp_path, changes):
    settings = quick({"training.check_every": 23, **changes})
    saved = hg.open_run(stopped(settings, tmp_path, 23))
    assert (len(saved.returns), saved.finished) == (23, False)
    seen = []
    resumed = hg.resume_run(tmp_path, callback=lambda t: seen.append(t.episodes), **QUIET)
    assert seen[0] == 23
    assert_same_run(resumed, hg.run_experiment(settings, trust=True))
    assert_same_run(hg.open_run(tmp_path), resumed)


def test_a_finished_run_can_be_lengthened_and_nothing_else(tmp_path):
    hg.run_experiment(quick(), tmp_path, **QUIET)
    longer = {"training.episodes": 90}
    assert_same_run(hg.resume_run(tmp_path, longer, **QUIET), hg.run_experiment(quick(longer)))
    assert hg.open_run(tmp_path).settings.training.episodes == 90
    with pytest.raises(hg.InputError, match="has had 90 episodes"):
        hg.resume_run(tmp_path, {"training.episodes": 70})
    with pytest.raises(hg.InputError, match="cannot change seed"):
        hg.resume_run(tmp_path, {"seed": 1})
    assert hg.open_run(tmp_path).finished


@pytest.mark.parametrize("signals", [1, 2])
def test_ctrl_c_within_an_episode_never_saves_half_of_it(tmp_path, monkeypatch, signals):
    settings = quick({"worker.learner": f"{HERE}:Interrupting", "training.check_every": 40})
    monkeypatch.setattr(Interrupting, "signals", signals)
    handler = signal.getsignal(signal.SIGINT)  # a background job starts with Ctrl-C ignored
    with pytest.raises(KeyboardInterrupt):
        hg.run_experiment(settings, tmp_path, **QUIET)
    assert (tmp_path / "checkpoint.npz").exists() == (signals == 1)
    assert signal.getsignal(signal.SIGINT) is handler
    assert_same_run(hg.resume_run(tmp_path, **QUIET), hg.run_experiment(settings, trust=True))


def killed_while_saving(settings, folder, count):
    """Die in the `count`-th write after the folder's first three, with half of the file on disk."""
    writes = itertools.count(-2)

    def fsync(descriptor):
        if next(writes) == count:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
            signal.raise_signal(signal.SIGKILL)

    os.fsync = fsync
    hg.run_experiment(settings, folder, checkpoint_every=0, **QUIET)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.parametrize("count", [1, 7, 8, 9, 13])
def test_a_run_killed_while_it_saves_resumes(tmp_path, count):
    settings = quick({"training.check_every": 10})
    expected = hg.run_experiment(settings)
    context = multiprocessing.get_context("fork")
    process = context.Process(target=killed_while_saving, args=(settings, tmp_path, count))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert list(tmp_path.glob(".*.partial"))
    assert (tmp_path / "checkpoint.npz").exists() == (count > 1)
    assert_same_run(hg.resume_run(tmp_path, **QUIET), expected)


def test_an_agent_that_cannot_save_its_state_is_not_resumed(tmp_path):
    stopped(quick({"worker.learner": f"{HERE}:Plain"}), tmp_path)
    assert hg.open_run(tmp_path).pair.worker_q.any()
    with pytest.raises(hg.InputError, match=r"worker's agent .* Plain, which lacks .*state\(\)"):
        hg.resume_run(tmp_path, trust=True)


def rewritten(path, **changes):
    with np.load(path) as file:
        arrays = dict(file) | changes
    np.savez(path, **{name: value for name, value in arrays.items() if value is not None})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "not a whole .npz file"),
        (lambda path: shutil.copy(path.with_name("pair.npz"), path), "not an hrl-games checkpoint"),
        (lambda path: rewritten(path, version=2), "format version 2"),
        (lambda path: rewritten(path, **{"rng.world": None}), "does not fit"),
        (lambda path: rewritten(path, **{"worker.table.values": 0.0}), "does not fit"),
    ],
)
def test_a_damaged_checkpoint_is_refused(tmp_path, damage, message):
    damage(stopped(quick(), tmp_path) / "checkpoint.npz")
    with pytest.raises(hg.InputError, match=f"checkpoint.npz.*{message}"):
        hg.resume_run(tmp_path)


@pytest.mark.parametrize(
    "other", [{"seed": 1}, {"world.seed": 1}, {"worker.epsilon": 0.5}], ids=str
)
def test_another_runs_checkpoint_is_refused(tmp_path, other):
    theirs = stopped(quick(other), tmp_path / "theirs")
    shutil.copy(theirs / "checkpoint.npz", stopped(quick(), tmp_path / "ours"))
    with pytest.raises(hg.InputError, match="another game or other settings"):
        hg.resume_run(tmp_path / "ours")


def test_a_checkpoint_holds_none_of_the_games_own_arrays(tmp_path):
    """Restoring them would let a file change the game that the verdicts are about."""
    settings = quick({"worker.learner": "all-goals", "training.engine": "python"})
    hg.run_experiment(settings, tmp_path, pictures=False)
    with np.load(tmp_path / "checkpoint.npz") as arrays:
        assert "worker.habits" in arrays
        assert [name for name in arrays if name.startswith("worker.rules")] == []


@pytest.mark.parametrize("name", ["manager.table.blocks", "worker.step_sizes.visits"])
def test_an_edited_index_never_reaches_compiled_code(tmp_path, name):
    hg.run_experiment(quick({"training.engine": "python"}), tmp_path, pictures=False)
    arrays = dict(np.load(tmp_path / "checkpoint.npz"))
    arrays[name][...] = -1
    np.savez(tmp_path / "checkpoint.npz", **arrays)
    with pytest.raises(hg.InputError, match="does not fit this run's learners"):
        hg.resume_run(tmp_path, pictures=False)
