"""One seed gives the same bits, however the agents are driven."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.core.random import stream
from tests.games import noisy_game

SOFT = hg.QLearning(exploration=hg.Boltzmann(hg.Schedule(0.5, 10, 0.5)), count="update")
SHARED_CLOCK = hg.QLearning(count="episode", initial=0)


def assert_same(first, second):
    assert first.arrays().keys() == second.arrays().keys()
    for name, array in first.arrays().items():
        np.testing.assert_array_equal(array, getattr(second, name), err_msg=name)


@pytest.mark.parametrize("engine", ["python", "aec"])
@pytest.mark.parametrize(
    ("game", "learner", "max_steps"),
    [
        (hg.four_rooms(), None, 100),
        (hg.four_rooms(goals="all", period=9, green=(5, 4)), None, 103),  # paid in bytes
        (hg.four_rooms(goals="all", period=2, rule="distance"), None, 100),
        (noisy_game(0), None, 6),
        (noisy_game(1, by_outcome=True), SHARED_CLOCK, 7),
        (noisy_game(2), SOFT, 30),
    ],
)
def test_engines_agree(game, learner, max_steps, engine):
    episodes = 4000 // max_steps
    settings = {"episodes": episodes, "max_steps": max_steps, "manager": learner, "worker": learner}
    compiled, other = hg.train(game, **settings), hg.train(game, engine=engine, **settings)
    assert (compiled.engine, other.engine) == ("compiled", engine)
    assert_same(compiled.pair, other.pair)
    np.testing.assert_array_equal(compiled.returns, other.returns)


@pytest.mark.parametrize("max_steps", [6, 7])
def test_a_loop_that_reads_only_the_pettingzoo_api_agrees(max_steps):
    game, seed, episodes = noisy_game(3), 5, 300
    env = hg.FeudalEnv(game, max_steps=max_steps)
    agents = {f"{p}_0": hg.QLearning().bind(hg.Seat(game, p)) for p in ("manager", "worker")}
    rngs = {name: stream(seed, name[:-2]) for name in agents}
    for episode in range(episodes):
        env.reset(seed=seed if episode == 0 else None)
        waiting = {}
        for agent in agents.values():
            agent.start_episode(episode)
        for name in env.agent_iter():
            observation, _, terminated, truncated, info = env.last()
            agent, rng = agents[name], rngs[name]
            if name == "worker_0" and info["incomplete"]:
                state = env.state()[0]
                goal = agents["manager_0"].act(state, rngs["manager_0"])
                observation = (state * game.n_goals + goal) * game.period
            if name in waiting and (name == "worker_0" or not info["incomplete"]):
                outcome = info["discounted_reward"], info["discount"], observation, -1
                agent.learn(hg.Transition(*waiting[name], *outcome), rng)
            action = None if terminated or truncated else agent.act(observation, rng)
            waiting[name] = observation, action
            env.step(action)

    pair = hg.train(game, episodes=episodes, max_steps=max_steps, seed=seed).pair
    np.testing.assert_array_equal(agents["manager_0"].q_table(), pair.manager_q)
    np.testing.assert_array_equal(agents["worker_0"].q_table().ravel(), pair.worker_q.ravel())


def test_splitting_a_run_changes_nothing():
    game = noisy_game()
    trainer = hg.Trainer(game, seed=4)
    for episodes in (1, 0, 70, 229):
        trainer.play(episodes)
    assert_same(trainer.pair(), hg.train(game, episodes=300, seed=4).pair)


def test_seeds_differ():
    first, second = (hg.train(noisy_game(), episodes=20, seed=seed).returns for seed in (0, 1))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"episodes": -1}, "episodes .* got -1"),
        ({"episodes": 2.5}, "episodes .* got 2.5"),
        ({"episodes": 10**12}, "episodes may be at most"),
        ({"max_steps": 0}, "max_steps .* got 0"),
        ({"max_steps": 10**12}, "max_steps may be at most"),
        ({"seed": -3}, "seed .* got -3"),
        ({"engine": "gpu"}, "engine .* got 'gpu'"),
        ({"worker": 3}, "worker's learner, 3, has no bind"),
        ({"until": "nsah"}, "got 'nsah'"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        hg.train(noisy_game(), **settings)
