"""Write a learner that runs in the compiled loop, test it, train it and check it.

Hysteretic Q-learning takes smaller steps on bad news, since the other player may be to blame.
"""

from typing import NamedTuple

import numpy as np

import hrl_games as hg


class Hysteretic(NamedTuple):
    q: np.ndarray
    epsilon: np.ndarray  # a tuple cannot change, so what varies lives in an array

    @classmethod
    def bind(cls, seat):
        return cls(np.full(seat.shape, 1.05 * seat.value_ceiling), np.zeros(1))

    def start_episode(self, episode):
        self.epsilon[0] = 0.2 / (1 + episode / 500)

    def act(self, observation, rng):
        if rng.random() < self.epsilon[0]:
            return int(rng.random() * self.q.shape[1])
        return self.best(observation)

    def learn(self, transition, rng):
        row, action, reward, discount, next_row, _ = transition
        error = reward + discount * self.q[next_row, self.best(next_row)] - self.q[row, action]
        self.q[row, action] += (0.9 if error > 0 else 0.6) * error

    def best(self, row):
        best = 0
        for action in range(1, self.q.shape[1]):
            if self.q[row, action] > self.q[row, best]:
                best = action
        return best

    def q_table(self):
        return self.q


if __name__ == "__main__":
    hg.learner_test(Hysteretic, players=["worker"])
    game = hg.four_rooms()
    run = hg.train(game, worker=Hysteretic)
    print(f"Engine: {run.engine}, since {run.engine_reason}.")
    print(hg.check(game, run.pair))
