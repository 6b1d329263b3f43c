from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.plots.folders import draw_folder


def sweep_of(folder, training, **sweep):
    settings = {"world": {"name": "random"}, "training": training, "sweep": {"seeds": 3, **sweep}}
    with ThreadPoolExecutor(1) as pool:
        return hg.run_sweep(settings, folder, executor=pool)


def test_worlds_are_panels_and_a_line_is_the_median_of_its_runs(tmp_path):
    grid = {"game.period": [1, 2, 3], "world.seed": [0, 1]}
    sweep = sweep_of(tmp_path, {"steps": 40, "check_every": 20}, grid=grid)
    _, second = hg.plot_sweep_progress(sweep).axes
    assert second.get_title("left") == "world.seed = 1"
    *periods, optimum = second.lines
    game = hg.random_game(seed=1, period=3)
    runs = [hg.train(game, steps=40, check_every=20, seed=seed).history for seed in range(3)]
    medians = np.median([[each.manager_value for each in run] for run in runs], axis=0)
    assert periods[2].get_xydata() == pytest.approx(np.column_stack([[0, 20, 40], medians]))
    assert optimum.get_ydata()[0] == pytest.approx(hg.flat_optimum(game.world, 0.9))
    assert {"value.png", "gap.png"} <= {
        path.name for path in draw_folder(tmp_path, metrics=["steps"])
    }


def test_runs_measured_at_different_steps_keep_their_latest_value(tmp_path):
    cases = {"episode": {"short": {"world.termination": 0.3, "world.seed": "run"}}}
    sweep = sweep_of(tmp_path, {"episodes": 6, "check_every": 2}, cases=cases)
    assert sweep.history[0]["axis.episode"] == "short"
    runs = [sweep.curves(0, seed)[1] for seed in range(3)]
    (line,) = hg.plot_sweep_progress(sweep).axes[0].lines  # three worlds share no optimum
    assert line.get_xdata()[-1] == min(run[-1].steps for run in runs)
    for steps, value in line.get_xydata():
        latest = [[each for each in run if each.steps <= steps][-1] for run in runs]
        assert value == sorted(each.manager_value for each in latest)[1]


def test_a_sweep_stored_without_steps_is_drawn_against_episodes(tmp_path):
    sweep_of(tmp_path, {"episodes": 4, "check_every": 2})
    for path in tmp_path.glob("runs/*.npz"):
        arrays = dict(np.load(path))
        np.savez(path, **{key: arrays[key] for key in arrays if key not in ("steps", "lengths")})
    (axes,) = hg.plot_sweep_progress(hg.open_sweep(tmp_path), "relative_gap").axes
    assert (axes.get_xlabel(), list(axes.lines[0].get_xdata())) == ("episode", [0, 2, 4])


def test_a_sweep_with_no_measurements_has_no_curves(tmp_path):
    sweep = sweep_of(tmp_path, {"episodes": 1})
    assert not (tmp_path / "history.csv").exists()
    with pytest.raises(hg.InputError, match="check_every"):
        hg.plot_sweep_progress(sweep)


def test_several_runs_are_averaged_at_equal_steps():
    """The first run's episodes end at steps 2, 4 and 9, and the second's at 3 and 8."""
    returns, lengths = {"a": [[1, 2, 3], [10, 20]]}, {"a": [[2, 2, 5], [3, 5]]}
    line = hg.plot_learning(returns, window=1, lengths=lengths).axes[0].lines[0]
    assert line.get_xydata().tolist() == [[3, 5.5], [4, 6], [8, 11]]
    with pytest.raises(hg.InputError, match="form of returns"):
        hg.plot_learning(returns, lengths=[2, 2, 5])


def test_a_sweep_that_counts_steps_draws_its_returns_against_them(tmp_path):
    (axes,) = hg.plot_sweep_learning(sweep_of(tmp_path, {"steps": 25, "max_steps": 10})).axes
    assert (axes.get_xlabel(), list(axes.lines[0].get_xdata())) == ("steps of the world", [10, 20])
