import copy

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import hrl_games as hg
from tests.games import known_cases, noisy_game, ring

CASES = known_cases()
MANAGER, WORKER = "manager_0", "worker_0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observations", ["index", "factored"])
@pytest.mark.parametrize("equal_spaces", [False, True])
def test_api(observations, equal_spaces):
    env = hg.ParallelFeudalEnv(
        noisy_game(), 9, observations=observations, equal_spaces=equal_spaces
    )
    parallel_api_test(env, 100)
    assert env.state() in env.state_space


def test_seeds():
    parallel_seed_test(lambda: hg.ParallelFeudalEnv(noisy_game(), 9))


def independent_q_learning(env, episodes, goal=None):
    """Each agent learns from every tick with one discount, and reads neither info nor mask."""
    q = {a: np.zeros((env.observation_space(a).n, env.action_space(a).n)) for a in env.discounts}
    rng = np.random.default_rng(0)
    for _ in range(episodes):
        observations, _ = env.reset()
        while env.agents:
            actions = {agent: rng.integers(env.action_space(agent).n) for agent in q}
            if goal:
                actions[MANAGER] = goal(observations[MANAGER])
            after, rewards, terminations, _, _ = env.step(actions)
            for agent, table in q.items():
                later = (not terminations[agent]) * env.discounts[agent] * table[after[agent]].max()
                table[observations[agent], actions[agent]] = rewards[agent] + later
            observations = after
    return q


@pytest.mark.parametrize("case", CASES)
def test_known_values(case):
    game, max_steps, manager_value, worker_value = CASES[case]
    env = hg.ParallelFeudalEnv(game, max_steps)
    q = independent_q_learning(env, 400, goal=lambda observation: observation % 2)
    assert q[MANAGER][0, 0] == pytest.approx(manager_value)
    np.testing.assert_allclose(q[WORKER][0], worker_value)


def test_the_workers_table_tabulates_to_its_best_response_at_every_clock():
    game = ring([1, 2])
    env = hg.ParallelFeudalEnv(game, 12)
    q = independent_q_learning(env, 200, goal=lambda observation: observation % 2)
    pair = hg.tabulate(env, worker=lambda indices: q[WORKER][indices], output="q")
    expected = hg.best_response(game, hg.Pair(manager_policy=np.eye(2)), "worker")
    for steps in range(6):
        point = steps % 2, steps // 3, steps % 3
        np.testing.assert_allclose(pair.worker_q[point], expected[point])


def test_each_goal_is_credited_with_what_it_earns():
    """The worker plays its goal, and only action 1 pays: 1 + 0.9 + 0.81 for an epoch."""
    world = hg.World.from_arrays(np.ones((1, 2, 1)), [[0, 1]], [1])
    game = hg.FeudalGame(world, np.eye(2)[None], period=3, manager_discount=0.9)
    env = hg.ParallelFeudalEnv(game, 3)
    for goal, expected in enumerate([0, 2.71]):
        _, infos = env.reset()
        assert [infos[agent]["acting"] for agent in env.agents] == [True, False]
        _, rewards, _, _, infos = env.step({MANAGER: goal, WORKER: 0})
        earned = rewards[MANAGER]
        for tick in range(1, 4):
            assert infos[MANAGER]["action_mask"].tolist() == np.eye(2)[goal].tolist()
            _, rewards, _, _, infos = env.step({MANAGER: 1 - goal, WORKER: goal})
            earned += env.discounts[MANAGER] ** tick * rewards[MANAGER]
            assert infos[MANAGER]["raw_reward"] == goal
        assert earned == pytest.approx(expected)

        observations, _, _, truncations, _ = env.step({MANAGER: 1})  # the worker's last goal
        assert observations[WORKER] == 1 * 3
        assert all(truncations.values())
        assert not env.agents


def test_misuse_and_copies():
    env = hg.ParallelFeudalEnv(noisy_game())
    with pytest.raises(hg.InputError, match="call reset"):
        env.step({})
    env.reset(seed=0)
    with pytest.raises(hg.InputError, match="an action for manager_0"):
        env.step({WORKER: 0})
    with pytest.raises(hg.InputError, match="the manager played 3"):
        env.step({MANAGER: 3})
    env.step({MANAGER: 2})
    assert copy.deepcopy(env).step({WORKER: 1})[:4] == env.step({WORKER: 1})[:4]
