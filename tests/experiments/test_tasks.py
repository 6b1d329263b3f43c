"""Sequences of tasks, against the same chains trained by hand."""

from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg

GREENS = [(8, 8), (1, 8), (8, 1)]
SETTINGS = {
    "world": {"first_room": True},
    "training": {"episodes": 30},
    "sweep": {
        "seeds": 2,
        "tasks": [{"world": {"green": list(green)}} for green in GREENS],
        "grid": {"manager.carry": [False, True]},
    },
    "worker": {"carry": True},
}


def by_hand(seed, carried):
    run = None
    for green in GREENS:
        kept = {p: hg.QLearning(initial=getattr(run.pair, f"{p}_q")) for p in carried if run}
        yield (run := hg.train(hg.four_rooms(first_room=True, green=green), 30, seed=seed, **kept))


@pytest.mark.parametrize("keep", [False, True])
def test_each_task_starts_from_the_one_before(tmp_path, keep):
    settings = hg.load_settings(SETTINGS, {"sweep.keep_runs": keep})
    sweep = hg.run_sweep(settings, tmp_path, workers=2 - keep)
    assert [row["task"] for row in sweep.rows] == [1, 1, 2, 2, 3, 3] * 2
    for first, carried in ((0, ["worker"]), (3, ["manager", "worker"])):
        for task, run in enumerate(by_hand(1, carried)):
            assert np.array_equal(sweep.curves(first + task, 1)[0], run.returns)
    assert len(list(tmp_path.glob("runs/*/pair.npz"))) == 12 * keep
    if keep:
        again = hg.run_experiment(sweep.run_folder(5, 1))
        np.testing.assert_equal(again.pair.arrays(), run.pair.arrays())


def test_a_task_that_is_run_again_gets_its_tables_back(tmp_path):
    rows = hg.run_sweep(SETTINGS, tmp_path, workers=1).rows
    (tmp_path / "runs" / "0002-0001.json").unlink()
    assert hg.run_sweep(SETTINGS, tmp_path, workers=1).rows == rows


def test_a_task_fails_with_the_one_before_it(tmp_path):
    tasks = [{}, {"game.period": 3}, {"game.period": 3}, {"worker.carry": False}]
    settings = hg.load_settings(SETTINGS, {"sweep": {"seeds": 1, "tasks": tasks}})
    rows = hg.run_sweep(settings, tmp_path, workers=1).rows
    assert [row["status"] for row in rows] == ["done", "failed", "failed", "done"]
    assert "another game" in rows[1]["error"]
    assert "the task before it failed" in rows[2]["error"]


def test_the_example_is_the_papers_second_experiment(tmp_path):
    from hrl_games.experiments.paper.conditions import CONDITIONS
    from hrl_games.experiments.paper.trial import run_trial

    example = Path(__file__).parents[2] / "examples" / "moved_target.toml"
    settings = hg.load_settings(example, {"sweep.seeds": 1, "training.episodes": 40})
    sweep, pairs = hg.run_sweep(settings, tmp_path, workers=1), {}
    for point, condition in ((0, CONDITIONS[0]), (5, CONDITIONS[1]), (1, CONDITIONS[2])):
        trial, pairs[condition] = run_trial(condition, 0, 40, pairs.get(condition.after))
        assert np.array_equal(sweep.curves(point, 0)[0], trial.returns)


def test_a_sweep_takes_pythons_values_as_a_single_setting_does():
    task = {"world.green": (1, 8), "worker.step_size": hg.Schedule(1, 10, 0.5)}
    settings = hg.load_settings(
        {"sweep": {"tasks": [task], "grid": {"game.period": np.arange(2, 4)}}}
    )
    assert settings.sweep.grid == {"game.period": [2, 3]}
    assert hg.load_settings(None, settings.sweep.tasks[0]) == hg.load_settings(None, task)


def test_carry_needs_tasks(tmp_path):
    with pytest.raises(hg.InputError, match="worker.carry needs a sequence of tasks"):
        hg.run_experiment({"worker": {"carry": True}})
    with pytest.raises(hg.InputError, match="worker.carry needs a sequence of tasks"):
        hg.run_sweep({"worker": {"carry": True}}, tmp_path)
