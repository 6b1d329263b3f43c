"""Training recovers Q-values derived by hand in `tests.games.known_cases`."""

import numpy as np
import pytest

import hrl_games as hg
from tests.games import known_cases, parity_goals

CASES = known_cases()
EAGER = hg.QLearning(step_size=0.9, exploration=hg.EpsilonGreedy(1.0), initial=0.0)


@pytest.mark.parametrize("engine", ["compiled", "python", "aec"])
@pytest.mark.parametrize("case", CASES)
def test_both_seats(case, engine):
    game, max_steps, manager_value, worker_value = CASES[case]
    settings = {"episodes": 300, "max_steps": max_steps, "engine": engine, "worker": EAGER}
    learned = hg.train(game, manager=EAGER, **settings).pair
    np.testing.assert_allclose(learned.manager_q[0], manager_value, rtol=1e-9)

    fixed = hg.QLearning(step_size=0, exploration=hg.EpsilonGreedy(0), initial=parity_goals(game))
    learned = hg.train(game, manager=fixed, **settings).pair
    np.testing.assert_allclose(learned.worker_q[0, 0, 0], worker_value, rtol=1e-9)


def test_flat_q_learning_is_the_same_rule():
    world = hg.four_rooms().world
    game = hg.flat_game(world, discount=0.95)
    pair = hg.train(game, episodes=3000).pair
    # The first entry takes 9 steps (4 east, a turn, 4 south), and each lap after it takes 5.
    assert hg.check(game, pair).to_dict()["value"]["worker"] == pytest.approx(
        0.95**8 / (1 - 0.95**5)
    )


@pytest.mark.parametrize("max_steps", [2, 3, 4])
def test_a_limit_in_mid_epoch_does_not_favour_termination(max_steps):
    """Each step pays 1 and ends the episode with chance 1/2, so the value is 1 / (1 - 0.9 / 2)."""
    world = hg.World(
        state=[0] * 4,
        action=[0, 0, 1, 1],
        probability=[0.5] * 4,
        next_state=[0] * 4,
        reward=[1] * 4,
        terminated=[True, False] * 2,
        start=[1],
        n_actions=2,
    )
    game = hg.FeudalGame(world, hg.OnGoal([0]), period=2, manager_discount=0.9)
    manager = hg.QLearning(step_size=hg.Schedule(1, 2, 1))
    learned = hg.train(game, 100_000, max_steps, manager=manager).pair.manager_q
    assert learned.item() == pytest.approx(1 / 0.55, abs=0.015)  # the bias would be 0.11
