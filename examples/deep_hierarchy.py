"""A deep Q-network in each seat on Four Rooms, with the pair's exact gap as it learns.

    python examples/deep_hierarchy.py [SEED]

Needs PyTorch: `pip install 'hrl-games[deep]'`. It writes deep_hierarchy.png.
"""

import copy
import sys

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import nn

import hrl_games as hg

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 0
WORLDS, STEPS, CHECK_EVERY, TARGET_EVERY = 64, 6000, 100, 50
MEMORY, BATCH, WIDTH = 50_000, 128, 128
rng = np.random.default_rng(SEED)
torch.manual_seed(SEED)
torch.set_num_threads(1)  # the networks are too small to gain from more


class DeepQ:
    """Q-learning from a replay memory, with a target network. One class serves both seats."""

    def __init__(self, env, player):
        (n_features,), n_actions = env.observation_spaces[player].shape, env.action_spaces[player].n
        layers = nn.Linear(n_features, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
        self.network = nn.Sequential(*layers, nn.Linear(WIDTH, n_actions))
        self.target = copy.deepcopy(self.network)
        self.optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        self.memory, self.seen, self.epsilon = None, 0, 1.0

    @torch.no_grad()
    def q(self, observations):
        return self.network(torch.from_numpy(observations)).numpy()

    def act(self, observations, masks):
        explores = rng.random((len(masks), 1)) < self.epsilon
        scores = np.where(explores, rng.random(masks.shape), self.q(observations))
        return np.where(masks, scores, -np.inf).argmax(axis=1)

    def remember(self, transitions):
        if self.memory is None:
            self.memory = [np.zeros((MEMORY, *new.shape[1:]), new.dtype) for new in transitions]
        slots = (self.seen + np.arange(len(transitions.world))) % MEMORY
        for column, new in zip(self.memory, transitions, strict=True):
            column[slots] = new
        self.seen += len(slots)

    def learn(self, step_size):
        picked = rng.integers(min(self.seen, MEMORY), size=BATCH)
        batch = hg.Transitions(*(torch.from_numpy(column[picked]) for column in self.memory))
        with torch.no_grad():
            later = self.target(batch.next_observation).masked_fill(~batch.next_mask, -torch.inf)
            target = batch.reward + batch.discount * later.amax(dim=1)
        value = self.network(batch.observation)[torch.arange(BATCH), batch.action]
        self.optimizer.param_groups[0]["lr"] = step_size
        self.optimizer.zero_grad()
        nn.functional.mse_loss(value, target.float()).backward()
        self.optimizer.step()


game = hg.four_rooms()
env = hg.VectorFeudalEnv(game, WORLDS, max_steps=60, observations="factored", seed=SEED)
manager, worker = DeepQ(env, "manager"), DeepQ(env, "worker")
checker, curve = hg.Checker(game), []
for step in range(1, STEPS + 1):
    batches = env.step(manager.act, worker.act)
    for agent, transitions in zip((manager, worker), batches, strict=True):
        agent.epsilon = max(0.2, 1 - 2 * step / STEPS)
        if len(transitions.world):  # the manager has some only where an epoch has ended
            agent.remember(transitions)
            agent.learn(step_size=2e-3 * (1 - step / STEPS))
        if step % TARGET_EVERY == 0:
            agent.target.load_state_dict(agent.network.state_dict())
    if step % CHECK_EVERY == 0:
        # The networks' values at every observation make a pair, which is judged as greedy.
        pair = hg.tabulate(env, manager=manager.q, worker=worker.q, output="q")
        exact = checker.examine(pair)
        curve.append((step * WORLDS, exact.relative_gap(), exact.value.manager))
        print("{:7,} steps: relative gap {:.3f}, manager's value {:.3f}".format(*curve[-1]))

# A gap of 0 alone is not success: some equilibria are worth nothing. So the value is shown too.
steps, gaps, values = np.transpose(curve)
figure = Figure(figsize=(7, 5), layout="constrained")
top, bottom = figure.subplots(2, sharex=True)
top.plot(steps, gaps)
top.set(title="Two deep Q-networks on Four Rooms, checked exactly", ylabel="relative gap")
bottom.plot(steps, values, label="the two networks")
bottom.axhline(checker.flat_optimum, color="gray", linestyle=":", label="the best possible")
bottom.set(xlabel="steps of the world", ylabel="manager's value")
bottom.legend()
figure.savefig("deep_hierarchy.png", dpi=100)
