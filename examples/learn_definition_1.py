"""Learn, from samples alone, a pair that meets Definition 1 in the first room of Four Rooms.

The updates are Eq. 8. What is new is how the players explore: see docs/theory.md.
"""

from typing import NamedTuple

import numpy as np

import hrl_games as hg

ROUND = 200_000  # episodes for which both policies stand still
SWITCH = {"manager": 0.5, "worker": 1.0}  # the chance that a beaten choice then changes
MARGIN = 1e-9  # a smaller lead is a tie, which keeps the present choice
WARM_UP = {
    player: hg.QLearning(step_size=step_size, exploration=hg.EpsilonGreedy(epsilon), optimism=1.05)
    for player, step_size, epsilon in (
        ("manager", hg.Schedule(0.2, 100, 0.9), hg.Schedule(0.2, 100, 1)),
        ("worker", hg.Schedule(1, 1000, 0.6), hg.Schedule(0.2, 1000, 1)),
    )
}


class Patient(NamedTuple):
    """An agent for episodes of one epoch. The manager tries any goal, then follows its policy."""

    q: np.ndarray
    choices: np.ndarray
    now: np.ndarray  # the episode, and this agent's turns in it
    is_manager: bool
    switch: float

    def start_episode(self, episode):
        self.now[0], self.now[1] = episode, 0

    def worker_explores(self):
        return self.now[0] % 4 > 0

    def act(self, observation, rng):
        first_turn = self.now[1] == 0
        self.now[1] += 1
        if first_turn and self.now[0] % ROUND == ROUND - 1:
            for row in range(len(self.q)):
                beaten = self.q[row].max() > self.q[row, self.choices[row]] + MARGIN
                if beaten and rng.random() < self.switch:
                    self.choices[row] = self.q[row].argmax()
        if first_turn if self.is_manager else self.worker_explores():
            return int(rng.random() * self.q.shape[1])
        return self.choices[observation]

    def learn(self, step, rng):
        if not (self.is_manager and self.worker_explores()):
            # The world is deterministic, so a step size of 1 is exact.
            target = step.reward + step.discount * self.q[step.next_observation].max()
            self.q[step.observation, step.action] = target

    def q_table(self):
        return self.q

    def policy(self):
        return np.eye(self.q.shape[1])[self.choices]


class Refine(NamedTuple):
    pair: hg.Pair

    def bind(self, seat):
        q = self.pair.q(seat.game, seat.player).reshape(seat.shape).copy()
        now = np.zeros(2, np.int64)
        return Patient(q, q.argmax(axis=1), now, seat.player == "manager", SWITCH[seat.player])


def learn(game, seed=0):
    rough = hg.train(game, 10_000, 60, seed, exploring_starts=True, **WARM_UP).pair
    return hg.train(
        game,
        episodes=ROUND,
        max_steps=game.period,
        seed=seed,
        manager=Refine(rough),
        worker=Refine(rough),
        exploring_starts=True,
        until="bellman",
        max_episodes=10**7,
    )


game = hg.four_rooms(first_room=True)
run = learn(game)
report = hg.check(game, run.pair)
print(f"After {run.episodes:,} episodes of one epoch:\n{report}")
assert report.holds("bellman")
