"""Skipped unless Stable-Baselines3 is installed, which no extra does."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from tests.games import known_cases, parity_goals

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")


def test_the_example_ends_at_the_equilibrium():
    found = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "stable_baselines.py"))
    report = hg.check(found["game"], found["pair"])
    assert report.holds("nash.start")
    assert report.value.manager == pytest.approx(17.6092881743)


@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize("case", ["truncated at 6", "terminated at 4"])
def test_dqn_recovers_known_values(case, player):
    game, max_steps, manager_value, worker_value = known_cases()[case]
    other = hg.Frozen(parity_goals(game) if player == "worker" else None)
    env = hg.SeatEnv(game, player, other, max_steps=max_steps, observations="factored")
    model = sb3.DQN(
        "MlpPolicy",
        env,
        gamma=env.discount,
        learning_rate=3e-3,
        target_update_interval=100,
        exploration_final_eps=1,
        seed=0,
        device="cpu",
    ).learn(6000)

    def network(batch):
        return model.q_net(torch.as_tensor(batch)).detach()

    q = hg.tabulate(env, output="q", **{player: network}).q(game, player)
    expected = manager_value if player == "manager" else worker_value
    np.testing.assert_allclose(q.reshape(-1, 2)[0], expected, rtol=0.01)
