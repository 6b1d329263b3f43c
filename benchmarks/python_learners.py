"""A plain Python learner in training, beside its own `act` and `learn` in a bare loop."""

import statistics
import time

import numpy as np

import hrl_games as hg
from benchmarks.timing import table

TURNS, ROUNDS = 100_000, 5


class OnArrays:
    """Epsilon-greedy Q-learning, as most people would write it."""

    def bind(self, seat):
        self.q, self.n_actions = np.zeros(seat.shape), seat.n_actions
        return self

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        if rng.random() < 0.1:
            return rng.integers(self.n_actions)
        return self.q[observation].argmax()

    def learn(self, transition, rng):
        row, action, reward, discount, next_row, _ = transition
        target = reward + discount * self.q[next_row].max()
        self.q[row, action] += 0.5 * (target - self.q[row, action])

    def q_table(self):
        return self.q


class OnLists(OnArrays):
    """The same on lists, which is about as quick as Python gets, and so the harder case."""

    def bind(self, seat):
        self.q, self.n_actions = np.zeros(seat.shape).tolist(), seat.n_actions
        return self

    def act(self, observation, rng):
        if rng.random() < 0.1:
            return int(rng.random() * self.n_actions)
        values = self.q[observation]
        return values.index(max(values))

    def learn(self, transition, rng):
        row, action, reward, discount, next_row, _ = transition
        values = self.q[row]
        values[action] += 0.5 * (reward + discount * max(self.q[next_row]) - values[action])


def recorded(game, learner, players, steps):
    """The transitions that each of `players` meets in training."""

    class Recorder(learner):
        def learn(self, transition, rng):
            self.seen.append(transition)
            super().learn(transition, rng)

    recorders = {player: Recorder() for player in players}
    for recorder in recorders.values():
        recorder.seen = []
    hg.train(game, steps=steps, **recorders)
    return {player: recorder.seen for player, recorder in recorders.items()}


def bare_seconds(game, learner, transitions):
    """The transitions are made beforehand, so only the learner's own methods are timed."""
    agents = {player: learner().bind(hg.Seat(game, player)) for player in transitions}
    rng, began = np.random.default_rng(0), time.process_time()
    for player, agent in agents.items():
        for transition in transitions[player]:
            agent.act(transition.observation, rng)
            agent.learn(transition, rng)
    return time.process_time() - began


def training_seconds(game, learner, players, steps, engine):
    trainer = hg.Trainer(game, engine=engine, **dict.fromkeys(players, learner))
    began = time.process_time()
    trainer.play_steps(steps)
    return time.process_time() - began


def main():
    game, rows = hg.four_rooms(), []
    for learner in (OnArrays, OnLists):
        for players in (["worker"], ["manager"], ["manager", "worker"]):
            steps = TURNS * (1 if "worker" in players else game.period)
            transitions = recorded(game, learner, players, steps)
            turns = sum(map(len, transitions.values()))
            rounds = [
                (
                    bare_seconds(game, learner, transitions),
                    training_seconds(game, learner, players, steps, "auto"),
                    10 * training_seconds(game, learner, players, steps // 10, "python"),
                )
                for _ in range(ROUNDS)
            ]
            bare, hybrid, python = map(statistics.median, zip(*rounds, strict=True))
            figures = f"{turns / bare:,.0f}", f"{steps / hybrid:,.0f}"
            shares = f"{bare / hybrid:.2f}", f"{bare / python:.2f}"
            rows.append((learner.__name__, " and ".join(players), *figures, *shares))
    columns = "learner", "seat", "bare turns/s", "training steps/s", "of bare", 'engine="python"'
    table("Plain Python learners on Four Rooms", columns, rows)


if __name__ == "__main__":
    main()
