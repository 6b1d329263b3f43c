"""Steps of the world as a budget."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.cli.app import execute
from hrl_games.core.npz import read_npz, write_npz
from hrl_games.plots import folders
from tests.designs import designed
from tests.games import noisy_game, ring


def test_the_counts_follow_from_the_game():
    """Each episode of this ring terminates after four steps."""
    run = hg.train(ring([1, 2, 4, 8], terminates=True), steps=23, check_every=10)
    assert (run.steps, run.episodes, run.ending) == (23, 5, "steps")
    assert (run.lengths.tolist(), run.returns.tolist()) == ([4] * 5, [15] * 5)
    assert [(row.steps, row.episode) for row in run.history] == [(0, 0), (10, 2), (20, 5), (23, 5)]
    assert run.pair.worker_visits.sum() == 23
    by_episode = hg.train(ring([1, 2]), 3, max_steps=7, check_every=2)
    assert (by_episode.steps, [row.steps for row in by_episode.history]) == (21, [0, 14, 21])


@pytest.mark.parametrize("engine", ["compiled", "python", "aec"])
@pytest.mark.parametrize("worker", [hg.Sarsa(), hg.BestResponder(every=2)], ids=["sarsa", "exact"])
def test_pauses_change_nothing(engine, worker):
    game = designed(noisy_game())
    options = {"max_steps": 11, "worker": worker, "engine": engine}
    whole, trainer = hg.train(game, 30, **options), hg.Trainer(game, **options)
    for steps in np.diff(np.append(np.arange(0, whole.steps, 3), whole.steps)):
        trainer.play_steps(steps)
    np.testing.assert_equal(trainer.pair().arrays(), whole.pair.arrays())
    np.testing.assert_equal((trainer.returns, trainer.lengths), (whole.returns, whole.lengths))


def test_until_goes_on_from_the_steps():
    game = hg.gallery_game("no_pure_equilibrium")
    run = hg.train(game, steps=500, until="bellman", max_episodes=10)
    assert run.ending == "budget"
    assert (run.episodes, run.steps) == (10, 3000)


def test_a_run_lengthened_within_an_episode_is_a_longer_run(tmp_path):
    settings = hg.load_settings({"world": {"name": "random"}, "training": {"steps": 1001}})
    assert hg.run_experiment(settings, tmp_path, pictures=False).to_dict()["steps"] == 1001
    for change in ({"training.steps": 2345}, {"training.episodes": 9}):
        longer, whole = hg.resume_run(tmp_path, change), hg.run_experiment(settings.changed(change))
        np.testing.assert_equal(longer.pair.arrays(), whole.pair.arrays())
        assert np.array_equal(hg.open_run(tmp_path).lengths, whole.lengths)
    with pytest.raises(hg.InputError, match="has had 2,700 steps, so it cannot end at 50"):
        hg.resume_run(tmp_path, {"training.steps": 50})
    arrays = read_npz(tmp_path / "checkpoint.npz")
    write_npz(tmp_path / "checkpoint.npz", arrays | {"paused": np.full(8, 99.0)})
    with pytest.raises(hg.InputError, match="under way does not fit"):
        hg.resume_run(tmp_path)


def test_a_checkpoint_with_no_count_goes_on_by_episodes_alone(tmp_path):
    hg.run_experiment({"world": {"name": "random"}, "training": {"episodes": 3}}, tmp_path)
    arrays = read_npz(tmp_path / "checkpoint.npz")
    del arrays["lengths"], arrays["paused"]
    write_npz(tmp_path / "checkpoint.npz", arrays)
    with pytest.raises(hg.InputError, match="no count of steps"):
        hg.resume_run(tmp_path, {"training.steps": 5000})
    assert hg.resume_run(tmp_path, {"training.episodes": 5}).steps is None


def test_episodes_and_steps_together_are_refused():
    with pytest.raises(hg.InputError, match="episodes or steps, not both"):
        hg.train(ring([1]), 5, steps=5)
    with pytest.raises(hg.InputError, match="not both"):
        hg.run_experiment({"training": {"episodes": 5, "steps": 5}})


def test_pictures_and_logs_can_count_steps():
    logged = []
    log = hg.LogMetrics(lambda *row: logged.append(row), every=2, by_steps=True)
    run = hg.train(ring([1, 2, 4, 8], terminates=True), steps=20, check_every=10, callback=log)
    assert [when for name, _, when in logged if name == "return"] == [8, 16]
    assert [when for name, _, when in logged if name == "relative_gap"] == [0, 10, 20]
    for figure, steps in (
        (hg.plot_learning(run.returns, lengths=run.lengths), [4, 8, 12, 16, 20]),
        (hg.plot_gaps(run.history, by_steps=True), [0, 10, 20]),
    ):
        assert list(figure.axes[0].lines[0].get_xdata()) == steps


def test_a_curve_is_measured_at_counts_that_grow():
    run = hg.train(ring([1, 2]), steps=1500, check_every=10, curve=2)
    assert [row.steps for row in run.history] == [0, 10, 32, 100, 316, 1000, 1500]
    assert {row.greedy_return for row in run.history} == {None}


def test_a_curve_from_the_command_line_is_drawn_on_a_log_axis(tmp_path, monkeypatch):
    scales = []
    monkeypatch.setattr(folders, "figure_bytes", lambda f: scales.append(f.axes[0].get_xscale()))
    line = "run --world random --steps 1000 --check-every 10 --curve 1 --no-pictures --out"
    assert execute([*line.split(), str(tmp_path)]) == 0
    run = hg.open_run(tmp_path)
    assert [row.steps for row in run.history] == [0, 10, 100, 1000]
    folders.run_pictures(run, ["gaps"])
    assert scales == ["symlog"]
