import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments.suite.baselines import baselines_of
from tests.oracle import Oracle


def earned(game, manager):
    """By the dense solver. These games have no ties."""
    oracle = Oracle(game)
    worker = np.eye(game.n_actions)[oracle.best_q("worker", manager=manager).argmax(axis=-1)]
    return game.world.start @ oracle.values("manager", manager, worker)


@pytest.mark.parametrize("seed", range(4))
def test_constant_and_random_managers_earn_what_the_dense_solver_says(seed):
    plain = hg.random_game(4, 3, seed=seed)
    allowed = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1], [1, 0, 1]], bool)
    game = hg.FeudalGame(plain.world, plain.worker_reward, period=2, allowed=allowed)
    uniform = allowed / allowed.sum(axis=1, keepdims=True)
    constants = [
        np.array([np.eye(3)[goal] if allowed[s, goal] else uniform[s] for s in range(4)])
        for goal in range(3)
    ]
    found = baselines_of(game, 10**8)
    assert found.random_manager == pytest.approx(earned(game, uniform))
    assert found.constant_manager == pytest.approx(max(earned(game, each) for each in constants))


@pytest.mark.parametrize("name", ["cliff", "commitment", "mixed"])
def test_a_game_of_conflict_has_a_checked_equilibrium_below_the_flat_optimum(name):
    (found,) = hg.suite_baselines(name, budget=10**8).values()
    report = hg.check(found.game, found.best_equilibrium.pair, budget=0)
    assert report.holds("bellman")
    assert report.holds("nash.everywhere")
    assert found.best_equilibrium.value == report.value.manager < found.flat_optimum - 0.1
