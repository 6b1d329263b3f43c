import json
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from hrl_games import InputError
from hrl_games.game.gallery import GALLERY, gallery_game, random_game

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "small_games.json").read_text())


def test_the_gallery_holds_the_reference_games():
    assert list(GALLERY) == [*REFERENCE, "contract", "costly_goals"]
    for name in REFERENCE:
        game, expected = gallery_game(name), REFERENCE[name]["game"]
        world, transitions = game.world, np.zeros((4, 2))
        transitions[world.row, world.next_state] = world.probability
        assert transitions.reshape(2, 2, 2).tolist() == expected["transitions"]
        assert world.expected_reward.tolist() == expected["rewards"]
        assert world.start.tolist() == expected["start"]
        assert game.worker_reward[:, :, 0].tolist() == expected["worker_reward"]
        for setting in ("period", "manager_discount", "worker_discount"):
            assert getattr(game, setting) == expected[setting]


def equilibrium_values(game):
    return [hg.check(game, pair).value.manager for pair in hg.pure_equilibria(game)]


def test_the_cheapest_contract_that_buys_effort_rests_on_a_tie():
    # Work gains the agent bonus / 2 - 1, so it shirks at 0, does not care at 2, and works at 3.
    # The principal keeps 8 - bonus of each success, and a round is worth 1 / (1 - 0.9) times that.
    game = gallery_game("contract")
    at_two, shirking_at_two, at_three = 10 * 0.75 * 6, 10 * 0.25 * 6, 10 * 0.75 * 5
    best, safe = hg.best_commitment(game), hg.best_commitment(game, ties="adverse")
    assert (best.goals, safe.goals) == ((1,), (2,))
    assert (best.lower, best.upper) == pytest.approx((at_two, at_two))
    assert best.adverse_value == pytest.approx(shirking_at_two)
    assert (safe.lower, safe.upper) == pytest.approx((at_three, at_three))
    assert equilibrium_values(game) == pytest.approx([at_two, at_three])
    assert hg.check(game, safe.pair).value.worker == pytest.approx(10 * (0.75 * 3 - 1))
    assert hg.flat_optimum(game.world, 0.9) == pytest.approx(10 * 0.75 * 8)


def test_a_costly_goal_is_given_only_at_need():
    # The worker always obeys. If service waits for a breakdown, broken = -2 + 0.9 * running and
    # running = 4 + 0.9 * (0.75 * running + 0.25 * broken). Constant service earns (4 - 2) / 0.1,
    # and none earns 4 / (1 - 0.9 * 0.75). Both are less.
    game, running = gallery_game("costly_goals"), (4 - 0.225 * 2) / (1 - 0.675 - 0.225 * 0.9)
    best = hg.best_commitment(game)
    assert best.goals == (0, 1)
    assert (best.lower, best.upper, best.adverse_value) == pytest.approx([running] * 3)
    assert equilibrium_values(game) == pytest.approx([running])
    free = hg.FeudalGame(game.world, game.worker_reward, period=1, manager_discount=0.9)
    assert hg.best_commitment(free).value == pytest.approx(4 / 0.1)


def test_a_random_game_follows_its_seed_and_settings():
    game = random_game(50, 4, 3, seed=1, period=5, branching=4, termination=0.25, levels=3)
    assert game.shape("worker") == (50, 4, 5, 3)
    assert game.world.n_outcomes == 50 * 3 * 4
    assert game.world.terminated.mean() == pytest.approx(0.25, abs=0.06)
    assert set(game.pay.ravel()) == set(game.world.reward) == {0, 0.5, 1}
    assert np.array_equal(random_game(seed=1).pay, random_game(seed=1).pay)
    assert not np.array_equal(random_game(seed=1).pay, random_game(seed=2).pay)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gallery_game("chess"), "two_equilibria.*'chess'"),
        (lambda: random_game(0), "n_states"),
        (lambda: random_game(termination=1.5), "termination must be at most 1, got 1.5"),
        (lambda: random_game(levels=1), "levels"),
        (lambda: random_game(10**12), "GB"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
