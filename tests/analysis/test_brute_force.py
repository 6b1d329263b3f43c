"""Verdicts, bounds and equilibrium counts against enumeration, on 796 generated games."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.solvers.commitment import best_commitment
from hrl_games.analysis.solvers.pure import pure_equilibria
from tests.designs import MIXES, designed
from tests.oracle import TIE, Oracle, random_pair, random_policy, small_game

BATCHES, SIZE = 9, 60


def pairs_to_check(oracle, equilibria, best, seed):
    """Two pure pairs, drawn from kinds that fall on both sides of each verdict."""
    rng, game = np.random.default_rng(seed), oracle.game
    manager = random_policy(rng, game.shape("manager"), mixed=False, allowed=game.allowed)
    # This worker is optimal on its path, and does anything elsewhere.
    manager_of_best, reply = best.pair.manager_policy, best.pair.worker_policy
    on_path = oracle.path(manager_of_best, reply)[..., None]
    careless = np.where(on_path, reply, random_policy(rng, reply.shape, mixed=False))
    pairs = [
        best.pair,
        hg.Pair(manager_policy=manager_of_best, worker_policy=careless),
        hg.Pair(manager_policy=manager, worker_policy=next(oracle.replies(manager))),
        random_pair(game, seed, mixed=False),
        *equilibria[-1:],
    ]
    return [pairs[index] for index in rng.permutation(len(pairs))[:2]]


@pytest.mark.parametrize("batch", range(BATCHES))
def test_everything_agrees_with_brute_force(batch):
    compare({seed: small_game(seed) for seed in range(batch * SIZE, (batch + 1) * SIZE)})


@pytest.mark.parametrize("batch", range(4))
def test_so_it_does_with_every_mix_of_options(batch):
    compare(designed_batch(batch))


def designed_batch(batch):
    seeds = range(64 * batch, 64 * batch + 64)
    return {s: designed(small_game(s + s // 32), MIXES[s % 32], s, coarse=s % 5 < 3) for s in seeds}


def compare(games):
    verdicts = set()
    for seed, game in games.items():
        oracle, checker = Oracle(game), Checker(game)
        managers = list(oracle.commitments())
        values = np.array([oracle.commitment_values(manager) for manager in managers])
        optimum = (values @ game.world.start).max()

        best = best_commitment(game)
        assert best.closed, seed
        assert (best.lower, best.value, best.upper) == pytest.approx((optimum,) * 3, abs=TIE), seed

        equilibria = pure_equilibria(game)
        expected = [m[oracle.live].tolist() for m in managers if oracle.is_equilibrium_policy(m)]
        found = [pair.manager_policy[oracle.live].tolist() for pair in equilibria]
        assert sorted(found) == sorted(expected), seed
        assert all(checker.examine(pair).holds("bellman") for pair in equilibria), seed

        for pair in pairs_to_check(oracle, equilibria, best, seed):
            policies = pair.manager_policy, pair.worker_policy
            report = checker.examine(pair).report()
            start, everywhere = report.stackelberg.start, report.stackelberg.everywhere
            truth = oracle.stackelberg(*policies, values.max(axis=0), optimum)
            names = ["proved" if holds else "refuted" for holds in truth]
            assert [start.pure_verdict, everywhere.pure_verdict] == names, seed
            for result, holds in zip((start, everywhere), truth, strict=True):
                assert holds or result.verdict == "refuted", seed
            assert (start.lower, start.upper) == pytest.approx((optimum, optimum), abs=TIE), seed
            adverse = game.world.start @ oracle.commitment_values(policies[0], sign=-1)
            assert start.adverse_value == pytest.approx(adverse, abs=TIE), seed

            gains = [oracle.gains(player, *policies) for player in ("manager", "worker")]
            from_start = [oracle.from_start(gain, *policies) for gain in gains]
            assert report.nash.start.holds == (max(from_start) <= TIE), seed
            assert report.nash.everywhere.holds == (max(map(np.max, gains)) <= TIE), seed
            verdicts.add(tuple(names))
    assert len(verdicts) == 3


def test_the_generated_games_have_ties_termination_and_unreachable_states():
    oracles = [Oracle(small_game(seed)) for seed in range(BATCHES * SIZE)]
    tied = [
        o.optimal_actions(next(o.commitments()))[o.reachable].all(axis=1).any() for o in oracles
    ]
    assert sum(tied) > 100
    assert sum(oracle.game.world.terminated.any() for oracle in oracles) > 100
    assert sum(not oracle.live.all() for oracle in oracles) > 100
