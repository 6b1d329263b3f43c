"""The four gallery games, against figures that were enumerated in exact fractions."""

import json
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.solvers.commitment import best_commitment
from hrl_games.analysis.solvers.pure import pure_equilibria
from hrl_games.game.gallery import gallery_game

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "small_games.json").read_text())

pytestmark = pytest.mark.parametrize("name", REFERENCE)


def close(expected):
    return pytest.approx(np.array(expected), rel=0, abs=1e-8)


def test_values_and_gains_of_mixed_policies(name):
    game, mixed = gallery_game(name), REFERENCE[name]["mixed_policies"]
    pair = hg.Pair(manager_policy=mixed["manager_policy"], worker_policy=mixed["worker_policy"])
    report = hg.check(game, pair)
    assert report.value.manager == close(mixed["manager_value"])
    assert report.nash.start.manager_gain == close(mixed["manager_gain"])
    assert report.nash.start.worker_gain == close(mixed["worker_gain"])
    assert report.nash.start.nash_conv == close(mixed["manager_gain"] + mixed["worker_gain"])
    assert report.hierarchy_cost == close(REFERENCE[name]["flat_optimum"] - mixed["manager_value"])
    assert hg.flat_optimum(game.world, 0.9) == close(REFERENCE[name]["flat_optimum"])


def test_best_commitment(name):
    best, expected = best_commitment(gallery_game(name)), REFERENCE[name]["best_commitment"]
    assert list(best.goals) == expected["goals"]
    assert [best.lower, best.value, best.upper] == close([expected["manager_value"]] * 3)


def test_pure_equilibria_and_their_verdicts(name):
    game = gallery_game(name)
    for found, expected in zip(
        pure_equilibria(game), REFERENCE[name]["pure_equilibria"], strict=True
    ):
        assert found.manager_policy.argmax(axis=1).tolist() == expected["goals"]
        assert found.manager_q == close(expected["manager_q"])
        assert found.worker_q == close(expected["worker_q"])

        pair = hg.Pair(manager_q=expected["manager_q"], worker_q=expected["worker_q"])
        report = hg.check(game, pair)
        assert report.value.manager == close(expected["manager_value"])
        assert all(map(report.holds, ["bellman", "nash.start", "nash.everywhere"]))
        start, everywhere = report.stackelberg.start, report.stackelberg.everywhere
        for scope, result in (("from_start", start), ("everywhere", everywhere)):
            holds = expected[f"stackelberg_{scope}"]
            assert result.pure_verdict == ("proved" if holds else "refuted")
            assert (result.verdict == "refuted") == (not holds)
        assert start.lower == close(REFERENCE[name]["best_commitment"]["manager_value"])
