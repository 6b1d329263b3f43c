"""Stable-Baselines3's PPO as the manager, beside a learning worker, followed by a check.

Needs `pip install 'hrl-games[deep]'`.
"""

from stable_baselines3 import PPO

import hrl_games as hg
from hrl_games.adapters.stable_baselines import SeatVecEnv

game = hg.gallery_game("nash_and_stackelberg")
env = SeatVecEnv(game, "manager", num_envs=8, other=hg.QLearning(), observations="factored")
model = PPO("MlpPolicy", env, gamma=env.discount, n_steps=64, seed=0, device="cpu").learn(4096)

# The worker's half of the pair comes from the agent that learned inside the environment.
pair = hg.tabulate(env, manager=lambda batch: model.predict(batch, deterministic=True)[0])
print(hg.check(game, pair))
