"""Checks during training, stopping rules and exploring starts."""

import numpy as np
import pytest

import hrl_games as hg
from tests.games import noisy_game, ring

ROOMS = hg.four_rooms()


def test_measuring_changes_nothing_and_agrees_with_check():
    game = noisy_game()
    plain, watched = hg.train(game, episodes=250), hg.train(game, episodes=250, check_every=100)
    np.testing.assert_array_equal(plain.pair.worker_q, watched.pair.worker_q)
    assert plain.history == ()
    assert [point.episode for point in watched.history] == [0, 100, 200, 250]
    earlier = hg.train(game, episodes=100).pair
    report, point = hg.check(game, earlier), watched.history[1]
    assert point.greedy_return == hg.greedy_return(game, earlier, 300)
    assert point.manager_gain == report.nash.start.manager_gain
    assert point.worker_gain_everywhere == report.nash.everywhere.worker_gain
    assert point.worker_residual == report.bellman.worker_residual


@pytest.mark.parametrize("until", ["nash.start", "stackelberg.start"])
def test_until_stops_once_the_check_holds(until):
    run = hg.train(ROOMS, episodes=200, until=until)
    assert run.ending == "until"
    assert 200 < run.episodes == len(run.returns) < 100_000
    assert hg.check(ROOMS, run.pair).holds(until)


def test_until_gives_up_at_its_budget():
    run = hg.train(ROOMS, episodes=10, until="bellman", max_episodes=333)
    assert (run.ending, run.episodes) == ("budget", 333)


def test_a_callback_can_stop_the_run():
    run = hg.train(ROOMS, check_every=30, callback=lambda trainer: trainer.episodes >= 60)
    assert (run.ending, run.episodes) == ("callback", 60)


@pytest.mark.filterwarnings("error")
def test_a_reward_beyond_max_steps_gets_a_warning():
    hg.train(ROOMS, 1, max_steps=9)  # green is first entered on step 9
    hg.train(ROOMS, 1, max_steps=8, exploring_starts=True)
    hg.train(hg.flat_game(ring([0] * 20, terminates=True).world), 1, max_steps=8)
    with pytest.warns(UserWarning, match="is 9 steps from the start, and max_steps is 8"):
        hg.train(ROOMS, 1, max_steps=8)


@pytest.mark.filterwarnings("ignore:The world's best reward")
def test_exploring_starts_reach_the_whole_map():
    def states_visited(**options):
        run = hg.train(ROOMS, episodes=20_000, max_steps=5, **options)
        return run.pair.manager_visits.any(axis=1).sum()

    assert (states_visited(), states_visited(exploring_starts=True)) == (1, 1040)


def test_a_curve_has_the_same_measurements_at_counts_that_grow():
    def history(**training):
        settings = {"world": {"name": "random"}, "training": {"steps": 1500, **training}}
        return {each.steps: each for each in hg.run_experiment(settings).history}

    curve, full = history(check_every=10, curve=2), history(check_every=100)
    assert list(curve) == [0, 10, 32, 100, 316, 1000, 1500]  # by the square root of 10
    for steps in (0, 100, 1000, 1500):
        assert curve[steps].manager_value == full[steps].manager_value
        assert curve[steps].relative_gap == full[steps].relative_gap
        assert curve[steps].greedy_return is None
    with pytest.raises(hg.InputError, match="a curve begins at check_every"):
        history(curve=2)
