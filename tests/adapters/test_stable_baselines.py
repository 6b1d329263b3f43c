"""Skipped unless Stable-Baselines3 is installed, which no extra does."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from tests.designs import with_options
from tests.games import known_cases, one_state, parity_goals, playing, ring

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


@pytest.mark.parametrize(
    ("player", "expected"), [("manager", (1 + 0.9 * 2) / (1 - 0.9**2)), ("worker", 1 + 0.5 * 1)]
)
def test_dqn_recovers_known_values_where_the_discount_varies(player, expected):
    """Each epoch ends after two steps. One gamma for each turn would give 28 and 2."""
    game = with_options(ring([1, 2]), ends=[[[False]], [[True]]], worker_horizon="epoch")
    env = hg.SeatEnv(game, player, playing(game, 0), observations="factored", fixed_discount=True)
    model = sb3.DQN(
        "MlpPolicy",
        env,
        gamma=env.discount,
        learning_rate=3e-3,
        target_update_interval=100,
        exploration_final_eps=1,
        seed=0,
        device="cpu",
    ).learn(8000)
    values = model.q_net(torch.as_tensor(env.reset(seed=0)[0][None])).detach()
    np.testing.assert_allclose(values, expected, rtol=0.02)


def test_maskable_ppo_finds_the_best_allowed_goal():
    contrib = pytest.importorskip("sb3_contrib")
    game = with_options(one_state([0, 1, 2], np.eye(3)), allowed=[[1, 1, 0]])
    env = hg.SeatEnv(game, "manager", playing(game, [[[0], [1], [2]]]), observations="factored")
    model = contrib.MaskablePPO("MlpPolicy", env, gamma=env.discount, n_steps=256, seed=0)
    model.learn(1024)

    def manager(batch, masks):
        return model.predict(batch, action_masks=masks, deterministic=True)[0]

    assert hg.tabulate(env, manager=manager, with_masks=True).manager_policy.tolist() == [[0, 1, 0]]
