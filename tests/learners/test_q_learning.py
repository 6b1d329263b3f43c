import numpy as np
import pytest

import hrl_games as hg
from tests.games import ring


def test_one_update_is_equation_8():
    agent = hg.QLearning(step_size=0.25, initial=[[1, 2], [5, 3]]).bind(
        hg.Seat(ring([0, 0]), "manager")
    )
    agent.learn(hg.Transition(0, 1, 4.0, 0.5, 1, -1), np.random.default_rng(0))
    assert agent.q_table().tolist() == [[1, 2 + 0.25 * (4 + 0.5 * 5 - 2)], [5, 3]]


def test_the_ceiling_is_the_value_of_a_lap():
    game = hg.four_rooms()
    assert hg.Seat(game, "manager").value_ceiling == pytest.approx(1 / (1 - 0.95**5))
    assert hg.Seat(game, "worker").value_ceiling == pytest.approx(1 / (1 - 0.8**5))


def test_the_ceiling_counts_a_final_reward_once():
    assert hg.Seat(ring([0, 0, 20], terminates=True), "manager").value_ceiling == 20
    assert hg.Seat(ring([-1, -2]), "manager").value_ceiling == 0


@pytest.mark.parametrize("scale", [2.0**30, 2.0**-30])  # powers of two change no rounding
def test_default_learning_scales_with_the_rewards(scale):
    rng = np.random.default_rng(0)
    moves, rewards, pay = (
        rng.dirichlet(np.ones(4), (4, 2)),
        rng.random((4, 2)),
        rng.random((4, 2, 2)),
    )

    def learned(factor):
        world = hg.World.from_arrays(moves, factor * rewards, np.eye(4)[0])
        return hg.train(hg.FeudalGame(world, pay / factor), episodes=20).pair

    np.testing.assert_array_equal(learned(scale).manager_q, learned(1).manager_q * scale)
    np.testing.assert_array_equal(learned(scale).worker_q, learned(1).worker_q / scale)


def test_training_leaves_the_initial_table_alone():
    game, initial = ring([1, 2]), np.zeros((2, 2))
    assert hg.train(game, episodes=3, manager=hg.QLearning(initial=initial)).pair.manager_q.any()
    assert not initial.any()


def test_a_wrong_initial_table_is_named():
    with pytest.raises(ValueError, match=r"worker's initial has shape \(2, 2\).*\(2, 2, 3, 2\)"):
        hg.train(ring([1, 2]), worker=hg.QLearning(initial=np.zeros((2, 2))))
