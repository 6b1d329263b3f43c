"""Tune the separate and the equal step sizes of Theorem 1's figure, with the same effort for each.

The search changes its best schedules at random, and keeps a change that lowers the geometric mean
of both players' last distances. Every schedule meets Assumptions 4a and 4b.
"""

import sys

import numpy as np

import hrl_games as hg
from hrl_games.experiments.paper import timescales

TRIALS, SEEDS, EPISODES = 40, range(1000, 1010), 5000 * timescales.SHORT_EPISODES
SEPARATION = 0.1
"""The least by which a separate manager's power exceeds the worker's."""
FIRST = {"separate": [(0.5, 30, 0.8), (0.5, 30, 0.6)], "equal": [(0.5, 30, 0.7)]}


def score(schedules, games):
    learners = timescales.learners(schedules[0], schedules[-1])
    runs = [
        hg.table_distances(game, EPISODES, timescales.SHORT_STEPS, seed, points=1, **learners)
        for seed, game in games
    ]
    return np.exp(np.log([(run.manager, run.worker) for run in runs]).mean())


def changed(schedule, rng):
    start, scale = np.array(schedule[:2]) * np.exp(rng.normal(0, [0.4, 0.8]))
    power = np.clip(schedule.power + rng.normal(0, 0.07), 0.51, 1)
    return hg.Schedule(*(float(f"{number:.2g}") for number in (min(start, 1), scale, power)))


def neighbour(schedules, rng):
    while True:
        found, place = list(schedules), rng.integers(len(schedules))
        found[place] = changed(found[place], rng)
        if len(found) == 1 or round(found[0].power - found[1].power, 2) >= SEPARATION:
            return found


def tune(name):
    games = [(seed, make(seed)) for make in timescales.GAMES.values() for seed in SEEDS]
    rng, best = np.random.default_rng(0), [hg.Schedule(*each) for each in FIRST[name]]
    first = least = score(best, games)
    for _ in range(TRIALS - 1):
        if (found := score(tried := neighbour(best, rng), games)) < least:
            best, least = tried, found
    print(f"{name}: {best}, from {first:.4f} to {least:.4f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or FIRST:
        tune(name)
