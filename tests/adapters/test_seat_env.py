import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import hrl_games as hg
from hrl_games.core.random import stream
from tests.games import known_cases, noisy_game, parity_goals, ring

CASES = known_cases()
EAGER = hg.QLearning(step_size=1, exploration=hg.EpsilonGreedy(1.0), initial=0.0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize("other", [hg.Frozen(), None], ids=["frozen", "learning"])
@pytest.mark.parametrize("observations", ["index", "factored"])
def test_check_env(player, other, observations):
    env = hg.SeatEnv(noisy_game(), player, other, observations=observations)
    assert env.spec.nondeterministic == (other is None)
    check_env(env)


def test_check_env_with_equal_spaces():
    check_env(hg.SeatEnv(noisy_game(), "manager", equal_spaces=True), skip_render_check=True)


def textbook_q_learning(env, episodes=300):
    """It knows one discount and Gymnasium's two flags, and reads no info."""
    q, rng = np.zeros((env.observation_space.n, env.action_space.n)), np.random.default_rng(0)
    for _ in range(episodes):
        (observation, _), done = env.reset(), False
        while not done:
            action = rng.integers(env.action_space.n)
            after, reward, terminated, truncated, _ = env.step(action)
            q[observation, action] = reward + (not terminated) * env.discount * q[after].max()
            observation, done = after, terminated or truncated
    return q


@pytest.mark.parametrize("case", CASES)
def test_known_values(case):
    game, max_steps, manager_value, worker_value = CASES[case]
    env = hg.SeatEnv(game, "manager", max_steps=max_steps)
    np.testing.assert_allclose(textbook_q_learning(env)[0], manager_value)
    manager = hg.Pair(manager_policy=parity_goals(game))
    env = hg.SeatEnv(game, "worker", manager, max_steps=max_steps)
    np.testing.assert_allclose(textbook_q_learning(env)[0], worker_value)


@pytest.mark.parametrize("case", CASES)
def test_a_worker_learns_its_known_value_beside_a_manager_that_never_calls_finish(case):
    game, max_steps, _, worker_value = CASES[case]
    env = hg.SeatEnv(game, "manager", EAGER, max_steps=max_steps)
    for episode in range(200):
        (state, _), done = env.reset(seed=episode), False
        while not done:
            state, _, terminated, truncated, _ = env.step(state % 2)
            done = terminated or truncated
    np.testing.assert_allclose(env.other_pair().worker_q[0, 0, 0], worker_value)


@pytest.mark.parametrize("learner", [hg.QLearning(), hg.Sarsa(), hg.AllGoalsQ()], ids=type)
@pytest.mark.parametrize(("player", "max_steps"), [("manager", 6), ("worker", 6), ("worker", 7)])
def test_both_seats_learn_what_they_would_in_train(player, max_steps, learner):
    game, learners = noisy_game(), {"manager": hg.QLearning(), "worker": hg.QLearning()}
    other = "worker" if player == "manager" else "manager"
    if not (isinstance(learner, hg.AllGoalsQ) and other == "manager"):
        learners[other] = learner
    run = hg.train(game, 40, max_steps, seed=3, engine="python", **learners)

    env = hg.SeatEnv(game, player, learners[other], max_steps=max_steps)
    agent, rng, returns = hg.QLearning().bind(hg.Seat(game, player)), stream(3, player), []
    for episode in range(40):
        (observation, _), done = env.reset(seed=None if episode else 3), False
        agent.start_episode(episode)
        returns.append(0)
        while not done:
            action = agent.act(observation, rng)
            after, reward, terminated, truncated, info = env.step(action)
            step = hg.Transition(observation, action, reward, info["discount"], after, -1)
            agent.learn(step, rng)
            observation, done = after, terminated or truncated
            returns[-1] += info["world_reward"]
        if info["needs_goal"]:
            env.finish(agent.act(observation, rng))
    np.testing.assert_array_equal(env.other.q_table(), run.agents[other].q_table())
    np.testing.assert_array_equal(agent.q_table(), run.agents[player].q_table())
    np.testing.assert_allclose(returns, run.returns)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike_and_apart(clone):
    env = hg.SeatEnv(ring([1, 2]), "manager")
    env.reset(seed=0)
    env.step(0)
    twin = clone(env)
    assert all(data_equivalence(env.step(1), twin.step(1), exact=True) for _ in range(5))
    np.testing.assert_array_equal(env.other.q_table(), twin.other.q_table())
    assert twin.other.visits().sum() == 6 * 3 - 1  # the last update waits for a goal


def test_misuse():
    env = hg.SeatEnv(ring([1, 2]), "manager", max_steps=2)
    assert env.max_steps == 3
    with pytest.raises(hg.InputError, match="call reset"):
        env.step(0)
    env.reset()
    for action in (-1, 2, 0.0, None):
        with pytest.raises(hg.InputError, match="the manager played"):
            env.step(action)
    with pytest.raises(hg.InputError, match="needs_goal"):
        env.finish(0)
    assert env.step(np.array(1))[3]
    with pytest.raises(hg.InputError, match="call reset"):
        env.step(0)
    with pytest.raises(hg.InputError, match="'manager' or 'worker'"):
        hg.SeatEnv(env.game, "manager_0")
    with pytest.raises(hg.LearnerError, match="only train knows"):
        hg.SeatEnv(env.game, "worker", hg.BestResponder()).reset()


def test_the_spec_rebuilds_every_argument():
    options = {"max_steps": 2, "observations": "factored", "equal_spaces": True}
    env = hg.SeatEnv(ring([1, 2]), "worker", hg.Frozen(), render_mode="ansi", **options)
    vector = gymnasium.make_vec(env.spec, 2)
    for twin in (gymnasium.make(env.spec), *vector.envs, gymnasium.make(vector.envs[0].spec)):
        assert (twin.render_mode, twin.observation_space) == ("ansi", env.observation_space)
        assert not twin.spec.nondeterministic
        twin.reset(seed=0)
        assert [twin.step(0)[3] for _ in range(2)] == [False, True]


@pytest.mark.parametrize(("other", "learns"), [(None, True), (hg.Frozen(), False)])
def test_the_id_takes_the_arguments(other, learns):
    options = {"game": ring([1, 2]), "player": "manager", "render_mode": "ansi_list"}
    env = gymnasium.make("hrl_games/seat-v0", other=other, **options)
    env.reset(seed=0)
    assert env.step(0)[1] == pytest.approx(1 + 0.9 * 2 + 0.9**2)
    assert (len(env.render()), env.spec.nondeterministic) == (2, learns)


@pytest.mark.parametrize(
    "code",
    [
        "import gymnasium; gymnasium.envs.registration._find_spec('hrl_games:hrl_games/seat-v0')",
        "import hrl_games, sys; assert not {'gymnasium', 'numpy'} & set(sys.modules);"
        "import gymnasium; gymnasium.spec('hrl_games/seat-v0')",
    ],
)
def test_the_id_is_registered_in_either_import_order(code):
    subprocess.run([sys.executable, "-c", code], check=True)


class OwnAgent:
    steps = 0

    def bind(self, seat):
        return self

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        return 0

    def learn(self, transition, rng):
        self.steps += 1

    def policy(self):
        raise NotImplementedError


def test_copies_in_a_vector_do_not_share_a_learner_that_is_its_own_agent():
    vector = gymnasium.make_vec(
        hg.SeatEnv(ring([1, 2]), "manager", OwnAgent(), max_steps=3).spec, 2
    )
    vector.reset(seed=0)
    vector.step([0, 0])
    assert [env.unwrapped.other.steps for env in vector.envs] == [2, 2]  # the third awaits a goal
