"""Pivoting alone, with no help from best responses or enumeration."""

from itertools import islice

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.solvers.pivoting import path
from hrl_games.analysis.solvers.pivoting.restarts import _luby, mixed_candidates
from hrl_games.analysis.solvers.pivoting.slacks import Turns
from hrl_games.analysis.values.best_response import with_tables
from hrl_games.analysis.values.model import Model
from tests.analysis.test_solve import assert_equilibrium
from tests.designs import MIXES, designed


def ends(game, steps=2000):
    candidates = mixed_candidates(Turns(Model(game)), np.random.default_rng(0))
    return (with_tables(play) for play in islice(candidates, steps) if play)


def mixes(pair):
    return pair.manager_policy.max(axis=1).min() < 1


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_the_first_end_is_an_equilibrium_under_every_mix_of_options(mix):
    for seed, levels in enumerate((None, 2)):
        plain = hg.random_game(12, 3, 3, seed=seed, period=3, termination=0.05, levels=levels)
        game = designed(plain, mix, MIXES.index(mix), coarse=bool(levels))
        assert_equilibrium(game, next(ends(game)))


@pytest.mark.parametrize(
    "options",
    [
        {"levels": 2},
        {"levels": 3, "branching": 1},
        {"branching": 8},
        {"termination": 0.1},
        {"period": 1},
        {"manager_discount": 0.9999, "worker_discount": 0.9999},
        {"manager_discount": 0.7, "worker_discount": 0.99},
    ],
    ids=str,
)
def test_mixed_ends_are_equilibria(options):
    games = [hg.random_game(20, 3, seed=seed, **options) for seed in range(12)]
    pairs = [next(ends(game)) for game in games]
    assert any(map(mixes, pairs))
    for game, pair in zip(games, pairs, strict=True):
        assert_equilibrium(game, pair)


@pytest.mark.parametrize("design", ["paper", "options", "relative"])
@pytest.mark.parametrize("slip", [0, 0.1])
def test_a_gridworld_full_of_ties(design, slip):
    game = hg.default_game(hg.rooms_world(2, size=2, slip=slip), design=design)
    assert hg.check(game, next(ends(game)), budget=0).holds("bellman")


RESCALED = {
    "far from 1": lambda rng, rewards: rewards * 10.0 ** rng.choice([-40, 40]),
    "each its own size": lambda rng, rewards: (
        rewards * 10.0 ** rng.integers(-12, 12, rewards.shape)
    ),
    "rare disasters": lambda rng, rewards: np.where(
        rng.random(rewards.shape) < 0.05, -1e9, rewards
    ),
    "a large offset": lambda rng, rewards: rewards + 1e6,
    "both signs": lambda rng, rewards: rewards - 0.5,
    "mostly nothing": lambda rng, rewards: rewards * (rng.random(rewards.shape) < 0.1),
}


@pytest.mark.parametrize("rescale", RESCALED.values(), ids=RESCALED)
def test_rewards_of_very_different_sizes(rescale):
    found = []
    for rng in np.random.default_rng(0).spawn(8):
        transitions = np.eye(20)[rng.integers(20, size=(2, 20, 2))].mean(axis=0)
        managers, workers = (rescale(rng, rng.random(shape)) for shape in ((20, 2), (20, 3, 2)))
        world = hg.World.from_arrays(transitions, managers, np.arange(20) == 0)
        game = hg.FeudalGame(world, workers, period=2, manager_discount=0.9, worker_discount=0.9)
        checker = hg.Checker(game)
        passing = (pair for pair in islice(ends(game), 4) if checker.examine(pair).holds("bellman"))
        found.append(next(passing))
    assert any(map(mixes, found))


def test_a_path_that_needs_too_much_memory_is_given_up(monkeypatch):
    monkeypatch.setattr(path, "_MOST_BYTES", 0)
    assert not list(ends(hg.gallery_game("no_pure_equilibrium"), steps=20))


def test_lubys_sequence():
    assert list(islice(_luby(), 15)) == [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]
