"""Write a learner that runs in the compiled loop, test it, train it and check it.

Hysteretic Q-learning takes smaller steps on bad news, since the other player may be to blame.
"""

from typing import NamedTuple

import numpy as np

import hrl_games as hg


class Hysteretic(NamedTuple):
    q: np.ndarray
    allowed: np.ndarray  # a game may forbid some of the manager's goals
    epsilon: np.ndarray  # a tuple cannot change, so what varies lives in an array

    @classmethod
    def bind(cls, seat):
        return cls(np.full(seat.shape, 1.05 * seat.value_ceiling), seat.allowed, np.zeros(1))

    def start_episode(self, episode):
        self.epsilon[0] = 0.2 / (1 + episode / 500)

    def act(self, observation, rng):
        if rng.random() >= self.epsilon[0]:
            return self.best(observation)
        while True:
            action = int(rng.random() * self.q.shape[1])
            if self.allowed[observation, action]:
                return action

    def learn(self, transition, rng):
        row, action, reward, discount, next_row, _ = transition
        error = reward + discount * self.q[next_row, self.best(next_row)] - self.q[row, action]
        self.q[row, action] += (0.9 if error > 0 else 0.6) * error

    def best(self, row):
        best, value = 0, -np.inf
        for action in range(self.q.shape[1]):
            if self.allowed[row, action] and self.q[row, action] > value:
                best, value = action, self.q[row, action]
        return best

    def q_table(self):
        return self.q


if __name__ == "__main__":
    game = hg.four_rooms()
    hg.learner_test(Hysteretic)
    run = hg.train(game, worker=Hysteretic)
    print(f"Engine: {run.engine}, since {run.engine_reason}.")
    print(hg.check(game, run.pair))
