"""Compiled draws, against NumPy's own."""

from functools import cache

import numba
import numpy as np
import pytest

import hrl_games as hg
from hrl_games.compiled import generators  # noqa: F401
from hrl_games.compiled.jit import NO_REFERENCE_COUNTS
from hrl_games.core.random import stream
from tests.games import noisy_game
from tests.training.test_engines import assert_same
from tests.training.test_user_learners import Stub


def below(rng, count):
    return rng.integers(count)


def one_of(rng, choices):
    return rng.choice(choices)


def weighted(rng, chances):
    return rng.choice(len(chances), p=chances)


def others(rng, count):
    narrow = rng.integers(2, count, dtype=np.uint8, endpoint=True)
    return rng.integers(count, size=2).sum() + 100 * rng.integers(-3, count) + 10_000 * int(narrow)


@cache
def compiled(draw):
    return numba.njit(draw, **({} if draw is others else NO_REFERENCE_COUNTS))


@pytest.mark.parametrize(
    ("draw", "argument"),
    [
        # Near 3 * 2**30 and 3 * 2**61, a quarter of the raw numbers are rejected.
        *((below, n) for n in (1, 3, 260, 3 << 30, 2**32 - 1, 2**32, 2**32 + 1, 3 << 61)),
        (one_of, 5),
        (one_of, np.array([4, 7, 9])),
        (one_of, np.array([4])),
        (weighted, np.array([0, 0.1, 0, 0.6, 0.3, 0])),
        (weighted, np.ones(1)),
        (others, 9),
    ],
)
def test_draws_are_numpys(draw, argument):
    ours, numpys = stream(0, "worker"), stream(0, "worker")
    for _ in range(301):
        assert compiled(draw)(ours, argument) == draw(numpys, argument)
    assert ours.random() == numpys.random()


@pytest.mark.parametrize(
    ("draw", "argument"),
    [
        (below, 0),
        (one_of, np.empty(0, np.int64)),
        (weighted, np.array([0.5, 0.6])),
        (weighted, np.array([-0.5, 1.5])),
        (weighted, np.array([np.nan, 1])),
    ],
)
def test_what_numpy_refuses_is_refused(draw, argument):
    for function in (draw, compiled(draw)):
        with pytest.raises(ValueError):  # noqa: PT011
            function(stream(0, "worker"), argument)


class Draws(Stub):
    def act(self, observation, rng):
        return rng.choice(np.flatnonzero(self.q[observation] == self.q[observation].min()))

    def learn(self, transition, rng):
        self.q[transition.observation, transition.action] += rng.integers(3)
        if transition.observation == 0:
            print("seen", transition.observation)


def test_a_learner_may_draw_and_print(capsys):
    outputs, runs = [], []
    for engine in ("compiled", "python"):
        runs.append(hg.train(noisy_game(), 30, 9, manager=hg.Frozen(), worker=Draws, engine=engine))
        outputs.append(capsys.readouterr().out)
    assert_same(runs[0].pair, runs[1].pair)
    assert outputs[0] == outputs[1]
    assert "seen 0" in outputs[0]
