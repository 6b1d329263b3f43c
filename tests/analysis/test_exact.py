"""Verdicts and bounds against exact fractions, on games whose rewards span 24 orders of magnitude.

The checks may pass a gain, or tie two actions, within 1e-11 of the sizes involved. So each verdict
is held to the exact answer with no round-off at all on one side, and with `SLACK` on the other.
"""

import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.checks.results import Deviation
from tests.designs import MIXES, random_options, with_options
from tests.exact import Exact, corridor_game, wild_game, wild_rewards
from tests.oracle import random_pair, random_policy

TOLERANCE, SLACK = Fraction(1e-6), Fraction(1e-10)
PLAYERS = ("manager", "worker")


class Comparison:
    """What a player earns and could earn at one point."""

    def __init__(self, best, earned, read):
        self.best, self.earned = read(best.values), read(earned.values)
        self.gain, self.size = self.best - self.earned, max(read(best.sizes), read(earned.sizes))
        self.exceeds = self.gain > TOLERANCE * abs(self.best)
        self.surely_exceeds = self.gain > TOLERANCE * abs(self.best) + SLACK * self.size


def at(node):
    return lambda values: values[node]


def node_of(where):
    return (where.state,) if where.goal is None else (where.state, where.goal, where.clock)


def assert_near(found, value, size):
    assert abs(Fraction(found) - value) <= SLACK / 10 * size


class Truth:
    """The exact facts about one pair."""

    def __init__(self, exact, pair):
        self.exact = exact
        self.policies = {player: pair.policy(exact.game, player) for player in PLAYERS}
        self.earned = {player: exact.solve(player, **self.policies) for player in PLAYERS}
        self.best = {
            "manager": exact.solve("manager", worker=self.policies["worker"]),
            "worker": exact.solve("worker", manager=self.policies["manager"]),
        }

    def readers(self, player, scope):
        if scope == "start":
            by_epoch = player == "worker" and self.exact.game.worker_horizon == "epoch"
            return [self.exact.over_epochs(**self.policies) if by_epoch else self.exact.from_start]
        return list(map(at, self.exact.states if player == "manager" else self.exact.points))

    def gain(self, player, read):
        return Comparison(self.best[player], self.earned[player], read)

    def worker_is_optimal(self, points):
        ties = self.exact.ties(self.best["worker"], SLACK)
        worker = self.policies["worker"]
        return all(set(np.flatnonzero(worker[node])) <= set(ties[node]) for node in points)


def commit(exact, manager, share=0, sign=1):
    """The manager's values (times `sign`) when the worker's ties within `share` go its way."""
    ties = exact.ties(exact.solve("worker", manager=manager), share)
    return exact.solve("manager", manager=manager, allowed=ties, sign=sign)


def check_nash(truth, result, scope):
    gains = {p: [truth.gain(p, read) for read in truth.readers(p, scope)] for p in PLAYERS}
    every = [*gains["manager"], *gains["worker"]]
    assert result.decided
    assert result.holds == (result.relative_gap <= 1e-6)
    assert result.holds == (
        result.manager_gain <= result.manager_threshold
        and result.worker_gain <= result.worker_threshold
    )
    if result.holds:
        assert not any(each.surely_exceeds for each in every)
    else:
        player, where = result.witness.player, result.witness.where
        read = truth.readers(player, scope)[0] if scope == "start" else at(node_of(where))
        shown = truth.gain(player, read)
        assert shown.exceeds
        assert_near(result.witness.gain, shown.gain, shown.size)
    clear = [each for each in every if each.gain > 1e-7 * each.size]
    if clear and all(abs(each.best) > 1e-7 * each.size for each in clear):
        expected = max(each.gain / abs(each.best) for each in clear)
        assert result.relative_gap >= 0.99 * float(expected)
        if all(abs(each.best) > 1e-7 * each.size for each in every if each.gain):
            most = max(each.gain / abs(each.best) for each in every if each.gain)
            assert result.relative_gap <= 1.01 * float(most)


def check_stackelberg(truth, result, scope, pure, mixed):
    exact, earned = truth.exact, truth.earned["manager"]
    for verdict, rivals in ((result.pure_verdict, pure), (result.verdict, pure + mixed)):
        if verdict == "proved":
            judged = exact.path(**truth.policies) if scope == "start" else exact.points
            assert truth.worker_is_optimal(judged)
            for rival, read in itertools.product(rivals, truth.readers("manager", scope)):
                assert not Comparison(rival, earned, read).surely_exceeds
    assert (result.witness is not None) == (result.verdict == "refuted")
    assert result.verdict == "refuted" or result.pure_verdict != "refuted"
    if isinstance(witness := result.witness, Deviation):
        assert truth.gain("worker", at(node_of(witness.where))).exceeds
        assert scope != "start" or node_of(witness.where) in exact.path(**truth.policies)
    elif witness is not None:
        better = Truth(exact, witness.pair)
        assert better.worker_is_optimal(exact.points)
        read = exact.from_start if scope == "start" else at(node_of(witness.where))
        shown = Comparison(better.earned["manager"], earned, read)
        assert shown.exceeds
        assert_near(witness.value, shown.best, shown.size)
        worst = commit(exact, witness.pair.manager_policy, sign=-1)
        assert witness.adverse_value <= -read(worst.values) + SLACK * read(worst.sizes)
        assert result.rests_on_ties or -read(worst.values) > shown.earned


def check_game(game, seed, commitments, complete, pairs_tried):
    """Check the solvers and some pairs. `commitments` are pure, and all of them if `complete`."""
    exact, rng, seen = Exact(game), np.random.default_rng(seed), Counter()
    best = hg.best_commitment(game, budget=1e9 if complete else 1e7)
    leading = Truth(exact, best.pair)
    assert leading.worker_is_optimal(exact.points)
    assert Fraction(best.lower) <= exact.from_start(leading.earned["manager"].values)
    pure = [commit(exact, manager) for manager in [*commitments, best.pair.manager_policy]]
    mixtures = [
        random_policy(rng, game.shape("manager"), True, game.allowed)
        for _ in range(3 if complete else 1)
    ]
    mixed = [commit(exact, manager) for manager in mixtures]
    highest = max(exact.from_start(each.values) for each in pure)
    highest_mixed = max(exact.from_start(each.values) for each in pure + mixed)
    assert highest <= Fraction(best.upper)
    assert highest_mixed <= Fraction(best.mixed_upper)
    seen["closed"] += best.closed

    answered = hg.Pair(manager_policy=commitments[rng.integers(len(commitments))])
    answered.worker_q = hg.best_response(game, answered, "worker")
    pairs = [best.pair, answered, random_pair(game, seed, mixed=seed % 2)]
    for number in rng.permutation(3)[:pairs_tried]:
        truth = Truth(exact, pairs[number]) if number else leading
        tables = {f"{p}_q": hg.best_response(game, pairs[number], p) for p in PLAYERS}
        policies = {f"{p}_policy": truth.policies[p] for p in PLAYERS}
        report = hg.check(game, hg.Pair(**tables, **policies), budget=2e8 if complete else 1e7)
        for player in PLAYERS:
            earned, solved = truth.earned[player], truth.best[player]
            found = getattr(report.value, player)
            assert_near(
                found, *map(truth.readers(player, "start")[0], (earned.values, earned.sizes))
            )
            for node in exact.states if player == "manager" else exact.points:
                found = tables[f"{player}_q"][node].max()
                assert_near(found, solved.values[node], solved.sizes[node])
        for scope in ("start", "everywhere"):
            check_nash(truth, nash := getattr(report.nash, scope), scope)
            result = getattr(report.stackelberg, scope)
            check_stackelberg(truth, result, scope, pure, mixed)
            seen.update([nash.holds, result.verdict, f"pure {result.pure_verdict}"])
        assert report.nash.everywhere.holds or not report.bellman.holds
        start = report.stackelberg.start
        assert start.lower <= best.upper
        assert start.lower <= start.mixed_lower <= start.mixed_upper
        assert highest <= Fraction(start.upper)
        assert highest_mixed <= Fraction(start.mixed_upper)
        if complete:
            loose = (commit(exact, manager, SLACK) for manager in commitments)
            assert start.lower <= highest or any(
                start.lower <= exact.from_start(each.values) for each in loose
            )
    return seen


def check_wild(seed):
    game = wild_game(seed)
    goals = itertools.product(range(game.n_goals), repeat=game.n_states)
    return check_game(game, seed, [np.eye(game.n_goals)[list(g)] for g in goals], True, 2)


def check_wild_design(seed):
    plain, rng = wild_game(seed), np.random.default_rng(seed)
    options = random_options(plain, MIXES[1 + seed % 31], seed)
    if "manager_reward" in options:
        options["manager_reward"] = wild_rewards(rng, options["manager_reward"].shape, 0.4)
    game = with_options(plain, **options)
    goals = itertools.product(*map(np.flatnonzero, game.allowed))
    return check_game(game, seed, [np.eye(game.n_goals)[list(g)] for g in goals], True, 2)


def check_corridor(seed, length):
    game = corridor_game(seed, length)
    constant = [np.eye(game.n_goals)[[goal] * length] for goal in range(game.n_goals)]
    return check_game(game, seed, constant, False, 2)


@pytest.mark.parametrize("batch", range(4))
def test_small_games(batch):
    seen = sum(map(check_wild, range(50 * batch, 50 * batch + 50)), Counter())
    assert min(seen[kind] for kind in (True, False, "proved", "refuted")) > 20
    assert seen["pure undecided"] < 20
    assert seen["closed"] >= 45


@pytest.mark.parametrize("batch", range(2))
def test_small_games_with_every_mix_of_options(batch):
    seen = sum(map(check_wild_design, range(62 * batch, 62 * batch + 62)), Counter())
    assert min(seen[kind] for kind in (True, False, "proved", "refuted")) > 20
    assert seen["pure undecided"] < 20
    assert seen["closed"] >= 56


# The longest corridors use seeds whose fractions stay short enough to be quick.
@pytest.mark.parametrize(
    ("length", "seeds"),
    [(30, range(20)), (110, range(20, 26)), (400, [26, 29, 31, 33]), (400, [35, 36, 37])],
)
def test_corridors(length, seeds):
    seen = sum((check_corridor(seed, length) for seed in seeds), Counter())
    assert min(seen[kind] for kind in (True, False, "proved", "refuted")) > 0


@pytest.mark.parametrize(
    ("discount", "seeds"),
    [(0.999, [11293, 12175]), (0.9999, [1101, 2086]), (1 - 1e-9, [4805, *range(60)])],
)
def test_the_bounds_hold_for_a_very_patient_worker(discount, seeds):
    # The tree inverts the epoch's matrix, which multiplies round-off by the horizon, twice over.
    for seed in seeds:
        rng = np.random.default_rng(seed)
        n_states, n_goals, n_actions, period = [
            (2, 2, 2, 1),
            (3, 2, 2, 2),
            (2, 3, 3, 2),
            (3, 2, 3, 1),
        ][seed % 4]
        draws = [
            rng.integers(n_states, size=(n_states, n_actions)) for _ in range(rng.integers(1, 3))
        ]
        rewards = rng.integers(0, 4, (n_states, n_actions))
        world = hg.World.from_arrays(
            np.eye(n_states)[draws].mean(axis=0), rewards, np.eye(n_states)[0]
        )
        pay = rng.integers(0, 4, (n_states, n_goals, n_actions))
        game = hg.FeudalGame(
            world, pay, period=period, manager_discount=0.5, worker_discount=discount
        )
        exact, upper = Exact(game), hg.best_commitment(game).upper
        for goals in itertools.product(range(n_goals), repeat=n_states):
            assert exact.from_start(commit(exact, np.eye(n_goals)[list(goals)]).values) <= upper, (
                seed
            )
