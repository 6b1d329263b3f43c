"""Feudal Q-learning (Eq. 8) in a plain PettingZoo loop, followed by a check."""

import numpy as np

import hrl_games as hg

game = hg.gallery_game("nash_and_stackelberg")
env = hg.FeudalEnv(game, max_steps=40)
env.reset(seed=0)
rng = np.random.default_rng(0)
q = {a: np.zeros((env.observation_space(a).n, env.action_space(a).n)) for a in env.agents}
step_size = {"manager_0": 0.02, "worker_0": 0.05}


def choose(values, mask, epsilon):
    legal = np.flatnonzero(mask)
    return legal[rng.integers(len(legal)) if rng.random() < epsilon else values[legal].argmax()]


for episode in range(600):
    env.reset()
    epsilon, previous = 1 / (1 + episode / 100), {}
    for agent in env.agent_iter():
        observation, _, terminated, truncated, info = env.last()
        table, mask = q[agent], info["action_mask"]
        if agent == "worker_0" and info["incomplete"]:  # time ran out before the next goal
            state = env.state()[0]
            goal = choose(q["manager_0"][state], game.allowed[state], epsilon)
            observation = (state * game.n_goals + goal) * game.period
        # The info holds this agent's own discounting.
        if agent in previous and (agent == "worker_0" or not info["incomplete"]):
            best = table[observation, mask == 1].max()
            target = info["discounted_reward"] + info["discount"] * best
            table[previous[agent]] += step_size[agent] * (target - table[previous[agent]])
        action = None if terminated or truncated else choose(table[observation], mask, epsilon)
        previous[agent] = observation, action
        env.step(action)

pair = hg.Pair(manager_q=q["manager_0"], worker_q=q["worker_0"].reshape(game.shape("worker")))
print(hg.check(game, pair))
