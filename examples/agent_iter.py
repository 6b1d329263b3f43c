"""Feudal Q-learning (Eq. 8) in a plain PettingZoo loop, followed by a check."""

import numpy as np

import hrl_games as hg

game = hg.gallery_game("nash_and_stackelberg")
env = hg.FeudalEnv(game, max_steps=40)
env.reset(seed=0)
rng = np.random.default_rng(0)
q = {a: np.zeros((env.observation_space(a).n, env.action_space(a).n)) for a in env.agents}
step_size = {"manager_0": 0.02, "worker_0": 0.05}


def choose(values, epsilon):
    return rng.integers(len(values)) if rng.random() < epsilon else values.argmax()


for episode in range(600):
    env.reset()
    epsilon, previous = 1 / (1 + episode / 100), {}
    for agent in env.agent_iter():
        observation, _, terminated, truncated, info = env.last()
        table = q[agent]
        if agent == "worker_0" and info["incomplete"]:  # time ran out before the next goal
            state = env.state()[0]
            observation = (
                state * game.n_goals + choose(q["manager_0"][state], epsilon)
            ) * game.period
        # The info holds this agent's own discounting.
        if agent in previous and (agent == "worker_0" or not info["incomplete"]):
            target = info["discounted_reward"] + info["discount"] * table[observation].max()
            table[previous[agent]] += step_size[agent] * (target - table[previous[agent]])
        action = None if terminated or truncated else choose(table[observation], epsilon)
        previous[agent] = observation, action
        env.step(action)

pair = hg.Pair(manager_q=q["manager_0"], worker_q=q["worker_0"].reshape(game.shape("worker")))
print(hg.check(game, pair))
