import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hrl_games as hg
from hrl_games.learners.schedules import StepSizes

HARMONIC = hg.Schedule(1.0, 1.0, 1.0)


@given(st.integers(0, 2**62))
def test_step_size_follows_the_formula(count):
    steps = StepSizes.create(hg.Schedule(0.5, 10.0, 0.7), "visit", (1, 1))
    steps.visits[0, 0] = count
    exact = 0.5 * (1 + count / 10) ** -0.7
    assert steps.take(0, 0) == pytest.approx(
        exact, rel=1e-14 if count < 2048 else 0.7 / 1024, abs=0
    )


@pytest.mark.parametrize(
    ("count", "expected"),
    [("visit", [1, 1, 1 / 2]), ("update", [1, 1 / 2, 1 / 3]), ("episode", [1 / 5] * 3)],
)
def test_counts(count, expected):
    steps = StepSizes.create(HARMONIC, count, (2, 1))
    steps.start_episode(4)
    assert [steps.take(row, 0) for row in (0, 1, 0)] == pytest.approx(expected)
    assert steps.visits.ravel().tolist() == [2, 1]
    np.testing.assert_allclose(steps.totals().ravel(), [expected[0] + expected[2], expected[1]])


def test_totals_of_a_long_run():
    steps = StepSizes.create(HARMONIC, "visit", (1, 1))
    total = sum(steps.take(0, 0) for _ in range(10_001))
    assert steps.totals()[0, 0] == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hg.QLearning(step_size=1.5), "step_size must be at most 1, got 1.5"),
        (lambda: hg.QLearning(step_size=float("nan")), "step_size .* got nan"),
        (lambda: hg.QLearning(step_size=hg.Schedule(1, 0, 1)), "scale must be above 0"),
        (lambda: hg.QLearning(step_size=hg.Schedule(1, 1, -1)), "power must be at least 0"),
        (lambda: hg.QLearning(count="steps"), "count .* got 'steps'"),
        (lambda: hg.QLearning(exploration=0.1), "exploration .* got 0.1"),
        (lambda: hg.EpsilonGreedy(2), "epsilon must be at most 1"),
        (lambda: hg.Boltzmann(-1), "temperature must be at least 0"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(ValueError, match=message):
        make()
