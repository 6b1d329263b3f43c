import gymnasium
import numpy as np
import pytest
from scipy.special import softmax

import hrl_games as hg
from tests.designs import with_options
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


ALLOWED = np.array([[1, 0, 1], [0, 1, 0], [0, 1, 1], [1, 1, 1], [1, 1, 0]], bool)
MASKED = with_options(GAME, allowed=ALLOWED)


@pytest.mark.parametrize("junk", [1e9, np.nan, np.inf, -np.inf])
def test_logits_and_values_of_forbidden_goals_are_ignored(junk):
    values = np.random.default_rng(0).normal(size=(5, 3))
    given, kept = np.where(ALLOWED, values, junk), np.where(ALLOWED, values, -np.inf)
    for output, expected in (("logits", softmax(kept, axis=1)), ("q", np.eye(3)[kept.argmax(1)])):
        pair = hg.tabulate(MASKED, manager=given.__getitem__, output=output, batch_size=2)
        np.testing.assert_allclose(pair.policy(MASKED, "manager"), expected)


def test_a_function_may_ask_for_the_masks():
    env = hg.SeatEnv(MASKED, "manager", observations="factored")
    pair = hg.tabulate(env, manager=lambda _, masks: masks.argmax(axis=1), with_masks=True)
    assert pair.manager_policy.argmax(axis=1).tolist() == [0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("output", "given"), [("actions", np.zeros(5)), ("probabilities", np.full((5, 3), 1 / 3))]
)
def test_a_forbidden_goal_is_not_quietly_replaced(output, given):
    with pytest.raises(hg.InputError, match="is not allowed in state .* with_masks=True"):
        hg.tabulate(MASKED, manager=given.__getitem__, output=output)


def test_an_encoding_that_it_cannot_repeat_is_refused():
    env = gymnasium.wrappers.FlattenObservation(hg.SeatEnv(GAME, "manager"))
    with pytest.raises(hg.InputError, match="a wrapper changes"):
        hg.tabulate(env, manager=np.zeros_like)
    with pytest.raises(hg.InputError, match="env must be"):
        hg.tabulate(GAME.world, manager=np.zeros_like)
