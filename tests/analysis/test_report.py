"""The relative gap, and a report whose sentences agree with its figures."""

import json
import re

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.checks.sentences import percent
from tests.exact import wild_game
from tests.games import answered, one_state, playing, with_tables
from tests.oracle import random_pair, small_game


def words(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize(
    ("pay", "gap"),
    [([1, 0.996], 0.004), ([-1, -1.5], 0.5), ([1, -2], 3), ([0, -1e-30], 1), ([0, 0], 0)],
)
@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_the_gap_is_a_share_of_the_best_responses_value(pay, gap, unit):
    game = one_state([0, 0], [unit * np.array(pay)])
    for tolerance in (1e-6, 0.01, 0.6):
        for result in vars(hg.check(game, playing(game, 1), tolerance=tolerance).nash).values():
            assert result.relative_gap == pytest.approx(gap)
            assert result.holds == (gap <= tolerance)


def test_the_gap_is_the_larger_of_the_players():
    # The manager earns 90 for 100 by giving goal 0, and the worker 0.8 for 1 under goal 1.
    game = one_state([90, 100, 0], [[1, 0, 0], [0, 0.8, 1]])
    nash = hg.check(game, playing(game, [[0], [1]])).nash
    assert (nash.start.relative_gap, nash.start.worker_gap) == pytest.approx((0.1, 0))
    assert nash.everywhere.relative_gap == pytest.approx(0.1)
    assert nash.everywhere.worker_gap == pytest.approx(0.2 / 10)


def test_the_report_leads_with_the_gap():
    game = one_state([0, 0], [[1, 0.996]])
    text = words(hg.check(game, playing(game, 1)))
    assert text.startswith("Relative gap: 0.4% From the start, the pair is within 0.4% of an equil")


def test_a_percentage_is_rounded_up():
    shares = [0, 0.004, 0.00401, 1.234e-9, 1, 123.4]
    assert list(map(percent, shares)) == ["0%", "0.4%", "0.41%", "1.3e-07%", "100%", "13,000%"]


@pytest.mark.parametrize(("error", "said"), [(0, True), (1e-3, False)])
def test_a_table_that_fails_only_by_being_float32_is_told_so(error, said):
    game = hg.random_game(manager_discount=0.99, worker_discount=0.99, seed=1)
    pair = hg.solve(game)
    assert not hg.check(game, pair).bellman.only_float32
    pair.worker_q[0, 0, 0, 0] += error
    report = hg.check(game, hg.Pair(**{k: a.astype(np.float32) for k, a in pair.arrays().items()}))
    assert not report.holds("bellman")
    assert report.bellman.only_float32 == ("float32" in words(report)) == said


@pytest.mark.parametrize("step_size", [0.5, 0.1, 0.01])
def test_a_table_that_stalled_in_float32_is_told_so(step_size):
    q, step, discount = np.float32([0, step_size, 0.99])
    while (moved := q + step * (1 + discount * q - q)) != q:
        q = moved
    game = one_state([0], [[1]], worker_discount=0.99)
    assert hg.check(game, hg.Pair(manager_q=[[0]], worker_q=[[[[q]]]])).bellman.only_float32


@pytest.mark.parametrize("tolerance", [1, 1e300])
def test_a_tolerance_that_passes_any_gain_does_so_for_commitments_too(tolerance):
    game = one_state([0, 1e10], np.eye(2))
    report = hg.check(game, playing(game, [[0], [1]]), tolerance=tolerance)
    assert report.holds("nash.start") == report.holds("stackelberg.start") is True
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False)) == report.to_dict()


def test_a_float64_table_with_as_small_an_error_is_not_called_float32():
    game = one_state([0], [[1]], worker_discount=0.999)
    pair = with_tables(game, playing(game, 0))
    pair.worker_q *= 1 + 1e-5
    result = hg.check(game, pair).bellman
    assert (result.holds, result.only_float32) == (False, False)


def same(a, b):
    return a == pytest.approx(b, rel=1e-5, abs=0)


@pytest.mark.parametrize("tolerance", [1e-6, 0.05])
@pytest.mark.parametrize("make", [small_game, wild_game])
def test_no_sentence_contradicts_a_figure(make, tolerance):
    met = set()
    for seed in range(100):
        game, mixed = make(seed), seed % 2
        pair = random_pair(game, seed, mixed)
        pairs = [pair, answered(game, pair.manager_policy), hg.best_commitment(game).pair]
        report = hg.check(game, pairs[seed % 3], tolerance=tolerance)
        rows = {title: (verdict, text) for title, verdict, text in report.rows()}
        nash, start, value = report.nash.start, report.stackelberg.start, report.value.manager
        gap, leading = rows["Relative gap"][1], rows["Stackelberg from the start"][1]
        within = re.search(r"within (\S+)% of", gap)
        exactly = "to within the tolerance" not in leading
        claims = {
            "within": (within, within and nash.relative_gap <= 1.000001 * float(within[1]) / 100),
            "an equilibrium": ("is an equilibrium" in gap, nash.holds),
            "holds": (nash.holds, nash.relative_gap <= tolerance),
            "fails": (not nash.holds, nash.relative_gap > tolerance),
            "neither": ("Neither" in rows["Nash from the start"][1], nash.relative_gap == 0),
            "free": ("costs nothing" in rows["Value"][1], same(value, report.flat_optimum)),
            "flat": ("flat optimum" in leading and exactly, same(value, report.flat_optimum)),
            "none": ("no commitment" in leading and exactly, same(value, start.mixed_upper)),
            "more": ("manager earns more" in leading, start.mixed_lower > value),
            "any ties": (
                "however the worker" in leading,
                getattr(start.witness, "adverse_value", value) > value,
            ),
            "proved": (start.verdict == "proved", nash.worker_gap <= tolerance),
        }
        for name, (said, true) in claims.items():
            assert true or not said, (seed, name)
            met |= {name} if said else set()
    assert met == set(claims)
