"""Expected distances come from the dense oracle, applied to ordinary runs of the same length."""

import numpy as np
import pytest

import hrl_games as hg
from tests.designs import OPTIONS, designed
from tests.oracle import Oracle


def oracle_distances(game, pair):
    oracle = Oracle(game)
    policies = pair.policy(game, "manager"), pair.policy(game, "worker")
    counted = {"manager": oracle.live[:, None] & oracle.allowed, "worker": oracle.reachable}
    return [
        np.abs(pair.q(game, player)[mask] - oracle.best_q(player, *policies)[mask]).max()
        for player, mask in counted.items()
    ]


@pytest.mark.parametrize("mix", [(), *((option,) for option in OPTIONS), OPTIONS])
def test_each_distance_is_to_the_best_response_at_reachable_entries(mix):
    game = designed(hg.random_game(7, 3, seed=1, branching=1), mix)
    assert not Oracle(game).reachable.all()
    found = hg.table_distances(game, 400, 11, seed=2, points=3, exploring_starts=True)
    assert (found.steps.tolist(), found.settling_from) == ([11, 220, 4400], None)
    for point, episodes in enumerate((1, 20, 400)):
        pair = hg.train(game, episodes, 11, seed=2, exploring_starts=True).pair
        expected = oracle_distances(game, pair)
        assert [found.manager[point], found.worker[point]] == pytest.approx(expected)


def test_steps_are_counted_where_episodes_end_early():
    stays = [[[0.7, 0.3]] * 2] * 2
    rows = np.repeat(np.arange(4), 2)
    world = hg.World(
        state=rows // 2,
        action=rows % 2,
        probability=np.ravel(stays),
        next_state=[0, 1] * 4,
        reward=np.ones(8),  # so the returns count the steps
        terminated=[False, True] * 4,
        start=[1, 0],
        n_actions=2,
    )
    game = hg.FeudalGame(world, hg.OnGoal([0, 1]), period=2)
    steps = hg.train(game, 50, 6).returns.cumsum()
    assert hg.table_distances(game, 50, 6, points=2).steps.tolist() == [steps[0], steps[-1]]


@pytest.mark.parametrize("settle", [True, hg.Settling(budget=0), hg.Settling(budget=1)])
def test_settling_ends_at_the_pair_that_train_gives(settle):
    game = hg.random_game(5, 2, seed=0, branching=1)
    found, run = (call(game, 10, 20, settle=settle) for call in (hg.table_distances, hg.train))
    assert (found.settling_from, found.steps[-1]) == (200, 200 + run.settled.steps)
    assert (np.diff(found.steps) > 0).all()
    expected = oracle_distances(game, run.pair)
    assert [found.manager[-1], found.worker[-1]] == pytest.approx(expected, abs=1e-10)
    assert (max(expected) < 1e-5) == (settle is True)


def test_a_player_with_no_table_has_no_distance():
    game = hg.gallery_game("two_equilibria")
    found = hg.table_distances(game, 5, manager=hg.Frozen(np.eye(2)))
    assert np.isnan(found.manager).all()
    assert np.isfinite(found.worker).all()
    assert hg.plot_distances(found).axes[0].texts[0].get_text() == "this player has no table"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"episodes": 0}, "episodes"),
        ({"points": 0}, "points"),
        ({"settle": "yes"}, "settle must be"),
        ({"settle": True, "worker": hg.Sarsa()}, "only two Q-learners"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(hg.InputError, match=message):
        hg.table_distances(hg.gallery_game("two_equilibria"), **arguments)
