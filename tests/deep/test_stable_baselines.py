import numpy as np
import pytest

import hrl_games as hg
from tests.deep.libraries import contrib, sb3, torch
from tests.designs import designed, with_options
from tests.games import known_cases, one_state, parity_goals, playing, ring
from tests.oracle import random_pair


def vec_env(game, player, other, num_envs=4, **options):
    from hrl_games.adapters.stable_baselines import SeatVecEnv

    return SeatVecEnv(game, player, num_envs, other, **options)


each_view = pytest.mark.parametrize("view", [hg.SeatEnv, vec_env])


def dqn_values(env, player, steps):
    """The Q-values that DQN learns, after as many updates in either view."""
    model = sb3.DQN(
        "MlpPolicy",
        env,
        gamma=env.discount,
        learning_rate=3e-3,
        train_freq=4 // getattr(env, "num_envs", 1),
        target_update_interval=100,
        exploration_final_eps=1,
        seed=0,
        device="cpu",
    ).learn(steps)

    def network(batch):
        return model.q_net(torch.as_tensor(batch)).detach()

    pair = hg.tabulate(env, output="q", **{player: network})
    return getattr(pair, f"{player}_q").reshape(-1, 2)


@each_view
@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize("case", ["truncated at 6", "terminated at 4"])
def test_dqn_recovers_known_values(case, player, view):
    game, max_steps, manager_value, worker_value = known_cases()[case]
    other = hg.Frozen(parity_goals(game) if player == "worker" else None)
    env = view(game, player, other, max_steps=max_steps, observations="factored")
    expected = manager_value if player == "manager" else worker_value
    np.testing.assert_allclose(dqn_values(env, player, 6000)[0], expected, rtol=0.01)


@each_view
@pytest.mark.parametrize(
    ("player", "expected"), [("manager", (1 + 0.9 * 2) / (1 - 0.9**2)), ("worker", 1 + 0.5 * 1)]
)
def test_dqn_recovers_known_values_where_the_discount_varies(player, expected, view):
    """Each epoch ends after two steps. One gamma for each turn would give 28 and 2."""
    game = with_options(ring([1, 2]), ends=[[[False]], [[True]]], worker_horizon="epoch")
    env = view(game, player, playing(game, 0), observations="factored", fixed_discount=True)
    np.testing.assert_allclose(dqn_values(env, player, 8000)[0], expected, rtol=0.02)


@each_view
def test_maskable_ppo_finds_the_best_allowed_goal(view):
    game = with_options(one_state([0, 1, 2], np.eye(3)), allowed=[[1, 1, 0]])
    env = view(game, "manager", playing(game, [[[0], [1], [2]]]), observations="factored")
    n_steps = 256 // getattr(env, "num_envs", 1)
    model = contrib.MaskablePPO("MlpPolicy", env, gamma=env.discount, n_steps=n_steps, seed=0)
    model.learn(1024)

    def manager(batch, masks):
        return model.predict(batch, action_masks=masks, deterministic=True)[0]

    assert hg.tabulate(env, manager=manager, with_masks=True).manager_policy.tolist() == [[0, 1, 0]]


@pytest.mark.parametrize("player", ["manager", "worker"])
def test_it_plays_as_the_librarys_own_vector_does(player):
    game = designed(ring([1, 2, 4, 8, 3, 5, 7], terminates=True), seed=1)
    other = random_pair(game, 0, mixed=False)
    options = {"max_steps": 6, "equal_spaces": True, "render_mode": "rgb_array"}
    vec = sb3.common.vec_env
    ours = vec.VecMonitor(vec_env(game, player, other, 3, **options))
    make = [lambda: hg.SeatEnv(game, player, other, fixed_discount=True, **options)] * 3
    theirs, rng = vec.VecMonitor(vec.DummyVecEnv(make)), np.random.default_rng(0)
    np.testing.assert_equal(ours.reset(), dict(theirs.reset()))
    for _ in range(30):
        masks = ours.env_method("action_masks")
        np.testing.assert_array_equal(masks, theirs.env_method("action_masks"))
        actions = np.array([rng.choice(np.flatnonzero(mask)) for mask in masks])
        (*step, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(step, expected)
        for info, theirs_too in zip(infos, their_infos, strict=True):
            for key in ("TimeLimit.truncated", "terminal_observation", "discount", "goes_on"):
                np.testing.assert_equal(info.get(key), theirs_too.get(key))
    np.testing.assert_array_equal(ours.render(), theirs.render())
    assert ours.episode_count == theirs.episode_count > 5
