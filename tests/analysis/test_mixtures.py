"""Verdicts against mixed commitments, and witnesses that do not rest on ties."""

from collections import Counter

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.checks.commitments.mixtures import Mixtures
from hrl_games.analysis.checks.results import BetterCommitment
from tests.designs import MIXES, designed
from tests.games import answered, one_state, playing
from tests.oracle import TIE, Oracle, random_policy, small_game

LOOKING_AHEAD = [mix for mix in MIXES if "worker_horizon" not in mix]


def searched(oracle, pure, seed):
    """[N, S] The values of mixtures near `pure`, at random, and uphill from the best of those."""
    rng, start = np.random.default_rng(seed), oracle.game.world.start
    allowed = oracle.allowed
    trials = [
        (1 - step) * pure + step * random_policy(rng, pure.shape, False, allowed)
        for step in np.geomspace(1e-3, 1, 30)
    ]
    trials += [random_policy(rng, pure.shape, True, allowed) for _ in range(50)]
    values = [oracle.commitment_values(trial) for trial in trials]
    for step in np.geomspace(0.5, 0.01, 40):
        best = trials[int(np.argmax(values @ start))]
        trials.append((1 - step) * best + step * random_policy(rng, pure.shape, True, allowed))
        values.append(oracle.commitment_values(trials[-1]))
    return np.array(values)


def assert_sound(oracle, result, earned):
    witness = result.witness
    manager, worker = witness.pair.manager_policy, witness.pair.worker_policy
    origin = oracle.game.world.start
    if witness.where:
        origin = np.arange(len(origin)) == witness.where.state
    assert oracle.optimal_actions(manager)[worker > 0].all()
    assert witness.value == pytest.approx(origin @ oracle.values("manager", manager, worker))
    assert witness.gain == pytest.approx(witness.value - origin @ earned, abs=TIE)
    assert witness.gain > 1e-6 * abs(witness.value)
    adverse = origin @ oracle.commitment_values(manager, sign=-1)
    assert witness.adverse_value == pytest.approx(adverse, abs=TIE)
    assert result.rests_on_ties == (adverse - origin @ earned <= 1e-6 * abs(adverse) + TIE)
    assert witness.mixed == (manager[oracle.live].max(axis=1).min() < 1)


@pytest.mark.parametrize("batch", range(3))
def test_no_mixture_beats_a_proved_pair_and_every_witness_checks_out(batch):
    seen = Counter()
    for seed in range(1000 + 60 * batch, 1060 + 60 * batch):
        game = small_game(seed) if seed % 2 else hg.random_game(2 + seed % 3, 3, seed=seed)
        oracle, pair, start = Oracle(game), hg.best_commitment(game).pair, game.world.start
        earned = oracle.values("manager", pair.manager_policy, pair.worker_policy)
        rivals, scopes = (
            searched(oracle, pair.manager_policy, seed),
            hg.check(game, pair).stackelberg,
        )
        excess = rivals - earned - 1e-6 * np.abs(rivals) - TIE
        beaten = (excess @ start).max() > 0, excess[:, oracle.live].max() > 0
        for result, is_beaten in zip((scopes.start, scopes.everywhere), beaten, strict=True):
            assert not (is_beaten and result.verdict == "proved"), seed
            assert (result.verdict == "refuted") == isinstance(result.witness, BetterCommitment)
            if result.witness:
                assert_sound(oracle, result, earned)
        assert scopes.start.pure_verdict == "proved", seed
        assert (rivals @ start).max() <= scopes.start.mixed_upper + TIE, seed
        shown = scopes.start.witness.value if scopes.start.witness else start @ earned
        assert scopes.start.mixed_lower == pytest.approx(shown, abs=TIE), seed
        seen[beaten[0], scopes.start.verdict] += 1
    assert seen[False, "proved"] > 30
    assert seen[True, "refuted"] > 3
    assert seen[True, "undecided"] + seen[False, "undecided"] <= 3


@pytest.mark.parametrize("seed", range(16))
def test_the_proof_alone_tells_beaten_pairs_from_unbeaten_ones(seed, monkeypatch):
    monkeypatch.setattr(Mixtures, "candidates", lambda *_: iter(()))
    game = designed(hg.random_game(3, 3, seed=seed), LOOKING_AHEAD[seed], seed)
    oracle, pair, start = Oracle(game), hg.best_commitment(game).pair, game.world.start
    earned = oracle.values("manager", pair.manager_policy, pair.worker_policy)
    rivals = searched(oracle, pair.manager_policy, seed)
    excess, checker = rivals - earned - 1e-6 * np.abs(rivals) - TIE, hg.Checker(game, budget=1e9)
    report = checker.examine(pair).report()
    for scope, gains in (("start", excess @ start), ("everywhere", excess[:, oracle.live])):
        result, name = getattr(report.stackelberg, scope), f"stackelberg.{scope}"
        assert checker.examine(pair).holds(name) == report.holds(name)
        if result.verdict == "proved":
            assert gains.max() <= 0
        else:
            assert_sound(oracle, result, earned)


@pytest.mark.parametrize(("step", "verdict"), [(1e-8, "proved"), (2e-3, "refuted")])
def test_the_proof_sees_a_gain_just_above_the_tolerance(step, verdict, monkeypatch):
    game = hg.random_game(4, 3, seed=3)
    best = hg.best_commitment(game, mixed=True, budget=5e8)
    monkeypatch.setattr(Mixtures, "candidates", lambda *_: iter(()))
    pure = hg.best_commitment(game).pair.manager_policy
    manager = (1 - step) * best.pair.manager_policy + step * pure
    loss = 1 - Oracle(game).commitment_values(manager)[0] / best.value
    assert (1e-6 < loss < 1e-5) if verdict == "refuted" else loss < 1e-7, loss
    assert hg.check(game, answered(game, manager)).stackelberg.start.verdict == verdict


def test_a_mixture_refutes_the_best_pure_commitment():
    # In exact fractions, that commitment earns 42120/3743, and an even mix in state 0 14560/1121.
    world = hg.World.from_arrays(
        [[[0, 1], [1, 0]], [[0.25, 0.75], [0, 1]]], [[0, 1], [2, 0]], [1, 0]
    )
    discounts = {"manager_discount": 0.9, "worker_discount": 0.9}
    game = hg.FeudalGame(world, hg.OnGoal([0, 1]), period=2, **discounts)
    report = hg.check(game, answered(game, np.eye(2)[[1, 0]]))
    start = report.stackelberg.start
    assert report.holds("nash.start")
    assert (start.verdict, start.pure_verdict, start.witness.mixed) == ("refuted", "proved", True)
    assert (start.lower, start.upper) == pytest.approx((42120 / 3743,) * 2)
    assert start.upper < start.mixed_lower <= start.mixed_upper >= 14560 / 1121
    assert not report.holds("stackelberg.start")


def test_a_mixture_that_one_scope_finds_counts_in_the_other():
    # With so small a budget the two searches often find different things.
    for seed in range(30):
        game = hg.random_game(3, 3, seed=seed)
        scopes = hg.check(game, hg.best_commitment(game).pair, budget=1e7).stackelberg
        if (witness := scopes.everywhere.witness) and witness.where.state == 0:
            assert scopes.start.verdict == "refuted"
            assert scopes.start.mixed_lower >= witness.value - TIE
        assert scopes.start.verdict != "refuted" or scopes.everywhere.verdict == "refuted"


def test_a_game_with_one_goal_needs_no_budget():
    game = hg.random_game(30, 1)
    scopes = hg.check(game, answered(game, np.ones((30, 1))), budget=0).stackelberg
    assert scopes.start.verdict == scopes.everywhere.verdict == "proved"


def test_a_witness_that_needs_no_tie_is_preferred():
    # Under goal 1 the worker may earn the manager 3 or 0, and under goal 2 it surely earns it 2.
    game = one_state([1, 3, 0, 2], [[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]])
    scopes = hg.check(game, playing(game, [[0], [1], [3]])).stackelberg
    assert scopes.start.lower == pytest.approx(30)
    for result in (scopes.start, scopes.everywhere):
        assert result.witness.adverse_value > 10
        assert not result.rests_on_ties


def test_a_refutation_that_rests_on_ties_says_so():
    game = one_state([1, 3, 0], [[1, 0, 0], [0, 1, 1]])
    report = hg.check(game, playing(game, [[0], [1]]))
    result = report.stackelberg.start
    assert (result.verdict, result.rests_on_ties) == ("refuted", True)
    assert (result.witness.value, result.witness.adverse_value) == pytest.approx((30, 0))
    assert " ".join(str(report).split()).count("rests on the worker's ties") == 2


@pytest.mark.parametrize(("other", "rests"), [(1, True), (0.5, False)])
def test_a_proof_that_rests_on_ties_says_so(other, rests):
    game = one_state([1, 0], [[1, other]])
    report = hg.check(game, playing(game, 0))
    for result in vars(report.stackelberg).values():
        assert (result.verdict, result.rests_on_ties) == ("proved", rests)
    assert " ".join(str(report).split()).count("rests on") == 2 * rests
