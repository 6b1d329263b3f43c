"""Quick settings, and learners of the kinds that users write."""

import os
import signal
from pathlib import Path

import numpy as np

import hrl_games as hg

HERE = "tests.experiments.samples"


def quick(changes=None):
    """A noisy game of six states, whose episodes may terminate."""
    base = {
        "world": {"name": "random", "termination": 0.05},
        "training": {"episodes": 60, "max_steps": 21},
    }
    return hg.load_settings(base, changes)


def assert_same_run(first, second):
    np.testing.assert_array_equal(first.returns, second.returns)
    assert first.history == second.history
    assert first.pair.arrays().keys() == second.pair.arrays().keys()
    for name, array in first.pair.arrays().items():
        assert array.tobytes() == second.pair.arrays()[name].tobytes(), name


def contents(folder, but=".lock"):
    """Every file under `folder`, by its path."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if path.name not in (but, ".lock")}


def stop_at(episodes):
    """A callback that sends this process a Ctrl-C once so many episodes are done."""
    return lambda trainer: trainer.episodes >= episodes and signal.raise_signal(signal.SIGINT)


class Plain:
    """Plays at random and averages rewards. It cannot save its state."""

    def __init__(self, fate=None):
        self.fate = fate

    def bind(self, seat):
        if self.fate == "raise":
            raise RuntimeError("no luck")
        if self.fate == "die":
            os._exit(3)
        if self.fate == "talk":
            print("chatter")
        self.q = np.zeros(seat.shape)
        return self

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        return int(rng.integers(self.q.shape[1]))  # leaves half of a random word for later

    def learn(self, transition, rng):
        self.q[transition[:2]] += (transition.reward - self.q[transition[:2]]) / 4

    def q_table(self):
        return self.q


class Saving(Plain):
    def state(self):
        return {"q": self.q}

    def restore(self, state):
        self.q = state["q"]


class Interrupting(Saving):
    """Gets so many Ctrl-Cs in the middle of episode 30."""

    signals = 0

    def start_episode(self, episode):
        self.due = episode == 30

    def learn(self, transition, rng):
        super().learn(transition, rng)
        while self.due and Interrupting.signals:
            Interrupting.signals -= 1
            signal.raise_signal(signal.SIGINT)


class Reading(Plain):
    def bind(self, seat):
        Path("no-such-weights.bin").read_bytes()
