import numpy as np
import pytest
from pettingzoo.test import api_test

import hrl_games as hg
from tests.designs import designed
from tests.games import known_cases, noisy_game

CASES = known_cases()


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice on style
@pytest.mark.parametrize("observations", ["index", "factored"])
@pytest.mark.parametrize("equal_spaces", [False, True])
@pytest.mark.parametrize("game", [noisy_game(), designed(noisy_game())], ids=["paper", "options"])
def test_api(game, observations, equal_spaces):
    env = hg.EncodedEnv(hg.FeudalEnv(game, 10), observations, equal_spaces)
    api_test(env, 100)
    if equal_spaces:
        assert env.observation_space("manager_0") == env.observation_space("worker_0")
        assert env.action_space("manager_0") == env.action_space("worker_0")
        assert env.observe("worker_0")["action_mask"].tolist() == [1, 1, 0]


@pytest.mark.parametrize("case", CASES)
def test_known_values(case):
    """Goals alternate with the state's parity, and nothing else matters in these games."""
    game, max_steps, *expected = CASES[case]
    env = hg.EncodedEnv(hg.FeudalEnv(game, max_steps), "factored", equal_spaces=True)
    values, first = {}, {}
    for _ in range(100):
        env.reset()
        previous = {}
        for agent in env.agent_iter():
            observation, _, terminated, truncated, info = env.last()
            key = agent, observation["observation"].tobytes()
            first.setdefault(agent, key)
            if agent in previous and not info["incomplete"]:
                later = info["discount"] * values.get(key, 0)
                values[previous[agent]] = info["discounted_reward"] + later
            previous[agent] = key
            state = np.argmax(observation["observation"])
            env.step(None if terminated or truncated else state % 2)
    learned = [values[key] for key in first.values()]
    # At a limit on an epoch's end the AEC environment has no next goal, and flags it.
    assert learned[: 1 if max_steps == 6 else 2] == pytest.approx(expected[: 1 + (max_steps != 6)])


def test_with_equal_spaces_the_info_holds_the_observations_mask():
    game = designed(hg.random_game(4, 3, n_actions=5))
    env = hg.EncodedEnv(hg.FeudalEnv(game, 20), equal_spaces=True)
    env.reset(seed=0)
    for agent in env.agent_iter():
        observation, _, terminated, truncated, info = env.last()
        expected = [*game.allowed[env.state()[0]], 0, 0] if agent == "manager_0" else [1] * 5
        assert observation["action_mask"].tolist() == info["action_mask"].tolist() == expected
        action = env.action_space(agent).sample(info["action_mask"])
        env.step(None if terminated or truncated else action)


def test_bad_input():
    with pytest.raises(hg.InputError, match="must be a FeudalEnv"):
        hg.EncodedEnv(noisy_game())
    with pytest.raises(hg.InputError, match="already changed"):
        hg.EncodedEnv(hg.EncodedEnv(hg.FeudalEnv(noisy_game()), "factored"))
