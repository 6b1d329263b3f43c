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
