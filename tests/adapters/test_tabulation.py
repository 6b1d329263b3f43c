import gymnasium
import numpy as np
import pytest
from scipy.special import softmax

import hrl_games as hg
from tests.games import noisy_game

GAME = noisy_game()


def linear(width, n_actions):
    weights = np.random.default_rng(0).normal(size=(width, n_actions))
    return lambda observation: observation["observation"] @ weights


@pytest.mark.parametrize("player", ["manager", "worker"])
def test_the_table_is_what_the_network_does_in_the_view(player):
    env = hg.SeatEnv(GAME, player, observations="factored", equal_spaces=True)
    network = linear(env.observation_space["observation"].shape[0], env.action_space.n)
    wrapped = gymnasium.wrappers.RecordEpisodeStatistics(env)
    pair = hg.tabulate(wrapped, output="logits", batch_size=4, **{player: network})
    for seed in range(30):
        env.reset(seed=seed)
        observation = env.step(1)[0]
        where = env.position[:3] if player == "worker" else env.position.state
        expected = softmax(network(observation)[observation["action_mask"] == 1])
        np.testing.assert_allclose(pair.policy(GAME, player)[where], expected)
    assert hg.check(GAME, pair).nash.start.manager_gain >= 0  # the other seat was filled in


def test_the_table_is_what_the_network_does_in_the_other_environments():
    options = {"observations": "factored", "equal_spaces": True}
    aec = hg.EncodedEnv(hg.FeudalEnv(GAME), **options)
    parallel, network = hg.ParallelFeudalEnv(GAME, **options), linear(5 + 3 + 3, 3)
    aec.reset(seed=0)
    aec.step(2)
    parallel.reset(seed=0)
    seen = [aec.last()[0], parallel.step({"manager_0": 2})[0]["worker_0"]]
    for env, observation in zip((aec, parallel), seen, strict=True):
        pair = hg.tabulate(env, manager=network, worker=network, output="q")
        np.testing.assert_allclose(pair.worker_q[env.position[:3]], network(observation)[:2])


@pytest.mark.parametrize("env", [GAME, hg.FeudalEnv(GAME)], ids=type)
def test_each_output(env):
    q = np.random.default_rng(0).normal(size=GAME.shape("worker"))
    rows = q.reshape(-1, 2)
    for output, table, expected in (
        ("q", rows, np.eye(2)[q.argmax(axis=-1)]),
        ("actions", rows.argmax(axis=1), np.eye(2)[q.argmax(axis=-1)]),
        ("probabilities", softmax(rows, axis=1).astype(np.float32), softmax(q, axis=-1)),
        ("logits", rows + 1e4, softmax(q, axis=-1)),
        ("logits", np.where(rows > rows.min(axis=1)[:, None], 0, -np.inf), np.eye(2)[q.argmax(-1)]),
    ):
        manager = hg.Pair(manager_q=np.eye(5, 3), worker_q=-q)
        pair = hg.tabulate(env, manager=manager, worker=table.__getitem__, output=output)
        np.testing.assert_allclose(pair.policy(GAME, "worker"), expected, atol=1e-6)
        np.testing.assert_array_equal(pair.manager_q, np.eye(5, 3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"manager": lambda s: np.ones((len(s), 3))}, "Set output"),
        ({"manager": lambda s: s}, "include 3"),
        ({"manager": lambda s: s * 0 + 0.5}, "include 0.5"),
        ({"manager": lambda s: np.ones((len(s), 3)), "output": "probabilities"}, "sums to 3"),
        ({"manager": lambda s: np.full((len(s), 3), np.nan), "output": "q"}, "finite"),
        ({"manager": lambda s: np.full((len(s), 3), np.nan), "output": "logits"}, "finite"),
        ({"worker": hg.Pair(manager_q=np.eye(5, 3))}, "neither worker_q"),
        ({"worker": np.ones(3)}, "a function or a Pair"),
        ({"output": "values"}, "output must be"),
        ({}, "at least one"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(hg.InputError, match=message):
        hg.tabulate(GAME, **arguments)


def test_an_encoding_that_it_cannot_repeat_is_refused():
    env = gymnasium.wrappers.FlattenObservation(hg.SeatEnv(GAME, "manager"))
    with pytest.raises(hg.InputError, match="a wrapper changes"):
        hg.tabulate(env, manager=np.zeros_like)
    with pytest.raises(hg.InputError, match="env must be"):
        hg.tabulate(GAME.world, manager=np.zeros_like)
