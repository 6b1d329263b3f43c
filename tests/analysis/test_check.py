"""The report, its witnesses, and the rules for mixed managers and budgets."""

import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hrl_games as hg
from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.checks.report import CHECKS
from hrl_games.analysis.checks.results import BetterCommitment
from hrl_games.analysis.solvers.commitment import best_commitment
from hrl_games.analysis.solvers.pure import pure_equilibria
from hrl_games.game.gallery import gallery_game, random_game
from tests.games import answered
from tests.oracle import Oracle, games, random_pair


def value_at(oracle, pair, player, where):
    """A player's value from `where`, or from the start."""
    manager, worker = (pair.policy(oracle.game, seat) for seat in ("manager", "worker"))
    values = oracle.values(player, manager, worker)
    if where is None:
        return oracle.from_start(values, manager)
    return values[(where.state, where.goal, where.clock)[: values.ndim]]


@settings(max_examples=80)
@given(games(discounts=(0.5, 0.9)), st.integers(0, 99), st.booleans(), st.booleans())
def test_witnesses_can_be_rechecked_and_lazy_verdicts_agree(game, seed, mixed, optimal):
    pair, oracle = random_pair(game, seed, mixed), Oracle(game)
    pair = answered(game, pair.manager_policy) if optimal else pair
    report = hg.check(game, pair)
    for name in CHECKS:
        assert Checker(game).examine(pair).holds(name) == report.holds(name)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False)) == report.to_dict()

    for result in [*vars(report.nash).values(), *vars(report.stackelberg).values()]:
        if (witness := result.witness) is None:
            assert getattr(result, "holds", True)
            assert getattr(result, "verdict", None) != "refuted"
            continue
        player, better = getattr(witness, "player", "manager"), witness.pair
        where = None if result is report.nash.start else witness.where
        gain = value_at(oracle, better, player, where) - value_at(oracle, pair, player, where)
        assert 0 < witness.gain == pytest.approx(gain, abs=1e-9)
        if isinstance(witness, BetterCommitment):
            assert oracle.optimal_actions(better.manager_policy)[better.worker_policy > 0].all()
            assert better.manager_policy.argmax(axis=1).tolist() == list(witness.goals)
        else:
            policy, place = pair.policy(game, player), witness.where
            point = (*(place.state, place.goal, place.clock)[: policy.ndim - 1], witness.instead)
            assert policy[point] < better.policy(game, player)[point] == 1


def test_a_mixed_manager_is_not_proved_by_pure_commitments():
    game = gallery_game("nash_not_stackelberg")
    report = hg.check(game, answered(game, [[1, 0], [0.5, 0.5]]))
    start = report.stackelberg.start
    assert report.value.manager == pytest.approx(20.92, abs=0.005)
    assert (start.pure_verdict, start.upper) == ("proved", pytest.approx(20.6896551724))
    assert start.verdict == "refuted"
    # The best mixture, by a global solver, earns 21.415804.
    assert report.value.manager < start.mixed_lower <= 21.415804 <= start.mixed_upper


@pytest.mark.parametrize(("rewards", "reason"), [([1, 0], "flat optimum"), ([1, 2], "or mixed")])
def test_a_mixed_manager_is_proved_by_a_bound_that_covers_mixtures(rewards, reason):
    world = hg.World.from_arrays([[[1], [1]]], [rewards], [1])
    game = hg.FeudalGame(world, [[[1, 0], [1, 0]]], period=2)
    scopes = hg.check(game, answered(game, [[0.5, 0.5]])).stackelberg
    assert scopes.start.verdict == scopes.everywhere.verdict == "proved"
    assert reason in scopes.start.reason


def test_a_spent_budget_gives_undecided_with_valid_bounds():
    game = random_game(6, 3, seed=2)
    best = best_commitment(game)
    cut_short = hg.check(game, best.pair, budget=0).stackelberg.start
    assert cut_short.verdict == cut_short.pure_verdict == "undecided"
    assert "budget" in cut_short.reason
    assert cut_short.lower <= best.value < cut_short.upper
    assert hg.check(game, best.pair).stackelberg.start.pure_verdict == "proved"


def test_the_report_has_the_documented_keys_and_is_frozen():
    game = gallery_game("nash_not_stackelberg")
    report = hg.check(game, *pure_equilibria(game))
    data = report.to_dict()
    assert data["value"] == pytest.approx({"manager": 20.1, "worker": 8.6})
    assert {"holds", "manager_residual", "worker_residual"} <= data["bellman"].keys()
    assert {"holds", "manager_gain", "worker_gain"} <= data["nash"]["everywhere"].keys()
    assert {"relative_gap", "decided"} <= data["nash"]["start"].keys()
    assert {"pure_verdict", "mixed_lower", "mixed_upper"} <= data["stackelberg"]["start"].keys()
    assert data["stackelberg"]["everywhere"]["pure_verdict"] == "refuted"
    assert data["stackelberg"]["start"]["witness"]["goals"] == [0, 0]
    assert "Stackelberg from the start: refuted" in str(report)
    assert "20.6897" in str(report)
    assert "<b>refuted</b>" in report._repr_html_()
    assert hg.check(game, random_pair(game, 0)).to_dict()["bellman"] is None
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.value = None


def test_the_report_explains_entries_that_were_never_updated():
    game = hg.four_rooms(first_room=True)
    pair = answered(game, np.eye(4)[[3] * game.n_states])
    pair.worker_visits = np.ones(game.shape("worker"))
    pair.worker_q[:, 0] = pair.worker_visits[:, 0] = 0
    pair.manager_q = hg.best_response(game, pair, "manager")
    report = hg.check(game, pair)
    assert [name for name in CHECKS if report.holds(name)] == ["nash.start", "stackelberg.start"]
    assert vars(report.never_updated) == {"manager": None, "worker": 0.25}
    where, text = report.nash.everywhere.witness.where, " ".join(str(report).split())
    assert (where.goal, where.tile) == (0, game.world.layout.tile(where.state))
    assert f"tile {where.tile} facing {where.heading}, goal 0 at tile (1, 1), clock" in text
    assert "never updated 25.0% of the worker's reachable entries" in text


def test_a_diverged_table_still_gives_plain_json():
    game = gallery_game("two_equilibria")
    worker_q = np.broadcast_to([1.7e308, -1.7e308], game.shape("worker"))
    report = hg.check(game, hg.Pair(manager_q=worker_q[:, 0, 0], worker_q=worker_q))
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["bellman"]["holds"] is False


def test_the_papers_rule_learns_a_nash_pair_that_is_not_stackelberg():
    game = gallery_game("nash_not_stackelberg")
    report = hg.check(game, hg.train(game, seed=0).pair)
    start = report.stackelberg.start
    assert report.holds("nash.start")
    assert start.verdict == "refuted"
    assert (report.value.manager, start.lower) == pytest.approx((20.1, 20.6896551724))
