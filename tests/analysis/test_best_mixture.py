"""The best mixed commitment and its bound, against brute force and exact fractions."""

import itertools
import signal
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hrl_games as hg
from hrl_games.analysis.checks.commitments import mixtures, scip
from hrl_games.analysis.checks.commitments.ascent import SoftPlay
from hrl_games.analysis.checks.commitments.leads import Leads
from hrl_games.analysis.checks.commitments.proof import Proof
from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.values.model import Model, state_last
from hrl_games.game.gallery import gallery_game
from tests.designs import MIXES, designed, designed_games, random_options, with_options
from tests.exact import Exact, wild_game
from tests.oracle import TIE, Oracle, optimise, random_policy, small_game

LOOKING_AHEAD = [mix for mix in MIXES if "worker_horizon" not in mix]


def brute_force(game, sign=1, tries=60):
    """The best value found on a grid of mixtures, and by a random climb from the best of those."""
    oracle, rng = Oracle(game), np.random.default_rng(0)
    pure = list(oracle.commitments())

    def value(manager):
        return game.world.start @ oracle.commitment_values(manager, sign)

    blends = [(pure[i] + pure[j]) / 2 for i, j in rng.integers(len(pure), size=(tries // 3, 2))]
    best = max(pure + blends, key=value)
    highest = value(best)
    for step in np.geomspace(0.7, 0.003, tries):
        toward = random_policy(rng, best.shape, True, game.allowed)
        trial = best + step * (toward - best) * (rng.random((len(best), 1)) < 0.6)
        if (found := value(trial)) > highest:
            best, highest = trial, found
    return highest


def assert_earned(game, found):
    """The pair is a commitment with an optimal reply, and it earns what is said."""
    oracle, start = Oracle(game), game.world.start
    manager, worker = found.pair.manager_policy, found.pair.worker_policy
    assert not manager[~game.allowed].any()
    assert oracle.optimal_actions(manager)[worker > 0].all()
    assert found.value == pytest.approx(start @ oracle.values("manager", manager, worker))
    assert found.lower <= found.value <= found.upper == found.mixed_upper


def test_the_gallerys_best_mixture_rests_on_ties_and_a_strict_one_is_given_too():
    game = gallery_game("nash_not_stackelberg")
    best = hg.best_commitment(game, mixed=True, budget=1e9)
    assert (best.closed, best.mixed, best.rests_on_ties) == (True, True, True)
    assert best.value == pytest.approx(21.415804, abs=1e-6)  # from a separate dense program
    assert_earned(game, best)
    assert_earned(game, best.strict)
    # A grid meets no exact tie, so it can come near the strict commitment but not pass it.
    oracle, chances = Oracle(game), np.linspace(0, 1, 21)
    grid = [np.array([[p, 1 - p], [q, 1 - q]]) for p, q in itertools.product(chances, repeat=2)]
    highest = max(oracle.commitment_values(manager, -1)[0] for manager in grid)
    assert 20.9 < highest <= best.strict.value + 1e-6 < best.value - 0.3
    assert oracle.commitment_values(best.strict.pair.manager_policy, -1)[0] == pytest.approx(
        best.strict.value
    )
    assert str(best).endswith("The best found that needs no such favour earns 21.0526.")
    assert best.to_dict()["strict"]["ties"] == "adverse"


def test_the_best_mixture_is_at_the_edge_that_a_derivation_gives():
    # Goal 1 costs 1 and pays the worker 1 in state 1, where the world pays 4. In state 0 the worker
    # earns 0.2 by staying, or goes to state 1 for one step. With a discount of 0.5 it goes if
    # 0.5 p / 0.75 >= 0.4, so the manager gives goal 1 with p = 0.6 and earns 0.5 (4 - p) / 0.75.
    world = hg.World.from_arrays([[[1, 0], [0, 1]], [[1, 0], [1, 0]]], [[0, 0], [4, 4]], [1, 0])
    pay = np.array([[[0.2, 0], [0.2, 0]], [[0, 0], [1, 1]]])
    cost = -np.arange(2.0)[None, :, None]
    discounts = {"manager_discount": 0.5, "worker_discount": 0.5}
    game = hg.FeudalGame(world, pay, period=1, manager_reward=cost, **discounts)
    for ties in ("favourable", "adverse"):
        best = hg.best_commitment(game, mixed=True, ties=ties, budget=3e8)
        assert (best.closed, best.rests_on_ties, best.strict) == (True, False, None)
        assert best.lower <= 3.4 / 1.5 <= best.upper
        assert best.pair.manager_policy == pytest.approx(np.array([[1, 0], [0.4, 0.6]]), abs=1e-6)


@pytest.mark.parametrize("seed", range(32))
def test_the_bounds_close_around_brute_force_with_every_mix_of_options(seed):
    plain = small_game(seed) if seed % 2 else hg.random_game(3, 2, seed=seed)
    game = designed(plain, MIXES[seed], seed, coarse=seed % 2)
    best = hg.best_commitment(game, mixed=True, budget=4e8)
    assert_earned(game, best)
    assert brute_force(game) <= best.upper + TIE
    assert best.upper - best.lower <= 1e-4 * abs(best.value) + 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_adverse_ties_get_a_commitment_that_needs_no_favour(seed):
    game = designed(hg.random_game(3, 2, seed=seed, levels=3), MIXES[4 * seed], seed, coarse=True)
    best = hg.best_commitment(game, mixed=True, ties="adverse", budget=4e8)
    assert_earned(game, best)
    worst = Oracle(game).commitment_values(best.pair.manager_policy, sign=-1)
    assert best.value == best.adverse_value == pytest.approx(game.world.start @ worst)
    assert brute_force(game, sign=-1) <= min(best.upper, best.value + 1e-3) + TIE


def assert_never_ruled_out(game, managers, values):
    """A proof that starts from one of `managers` must find that none of `values` is the most."""
    model, highest = Model(game), max(values)
    proof = Proof(Reply(model, state_last(managers[0])), model.start, 0.0)
    proof.cutoff = float(highest) - 1e-9 * abs(float(highest))
    for _ in proof.run(model.meter.work + 10**7):
        assert proof.upper >= highest


@settings(max_examples=40)
@given(st.sampled_from(LOOKING_AHEAD).flatmap(designed_games), st.integers(0, 99))
def test_the_leads_and_the_program_hold_for_every_mixture(game, seed):
    oracle, rng = Oracle(game), np.random.default_rng(seed)
    leads = Leads(Model(game), game.world.start)
    managers = [random_policy(rng, game.shape("manager"), n, game.allowed) for n in range(4)]
    room, reachable = leads.noise + TIE, leads.met.transpose(1, 2, 0)
    begun = (reachable[0] & game.allowed).any(axis=1)
    for manager in managers:
        q = oracle.best_q("worker", manager).transpose(2, 0, 1, 3)
        path = oracle.path(
            manager, 1.0 * (q == q.max(axis=-1, keepdims=True)).transpose(1, 2, 0, 3)
        )
        assert reachable[path.transpose(2, 0, 1)].all()
        rivals = leads.actions[..., None] & leads.actions[..., None, :]
        assert (q[..., None] - q[..., None, :] <= leads.by_action + room)[rivals].all()
        assert leads.actions[(q == q.max(axis=-1, keepdims=True)) & reachable[..., None]].all()
        goals, given = q[0].max(axis=-1), reachable[0]
        both = given[:, :, None] & given[:, None]
        assert (goals[:, :, None] - goals[:, None] <= leads.by_goal + room)[both].all()
        values, live = (manager * goals).sum(axis=1), np.ix_(begun, begun)
        assert (values[:, None] - values <= leads.states + room)[live].all()
    values = [game.world.start @ oracle.commitment_values(manager) - TIE for manager in managers]
    assert_never_ruled_out(game, managers, values)


@pytest.mark.parametrize("seed", range(24))
def test_the_bound_holds_in_fractions_when_rewards_span_many_orders_of_magnitude(seed):
    game, rng = wild_game(seed), np.random.default_rng(seed)
    exact, best = Exact(game), hg.best_commitment(game, mixed=True, budget=1e8)
    managers = [random_policy(rng, game.shape("manager"), True) for _ in range(3)]
    values = []
    for manager in [*managers, best.pair.manager_policy]:
        ties = exact.ties(exact.solve("worker", manager=manager), 0)
        values.append(
            exact.from_start(exact.solve("manager", manager=manager, allowed=ties).values)
        )
    assert max(values) <= Fraction(best.upper)
    assert_never_ruled_out(game, managers, values)


def needle_game(seed):
    """A game, and a mixture that is all but alone in getting the reply that suits the manager."""
    rng = np.random.default_rng(seed)
    plain = wild_game(seed) if seed % 2 else hg.random_game(3, 3, seed=seed, termination=0.1)
    options = random_options(plain, LOOKING_AHEAD[seed % 16], seed)
    options |= {"manager_discount": rng.choice([0.5, 0.999]), "worker_discount": 0.9375}
    game = with_options(plain, **options)
    oracle, manager = Oracle(game), random_policy(rng, game.shape("manager"), True, game.allowed)
    q = oracle.best_q("worker", manager)
    wanted = optimise(oracle.worker_moves(manager), oracle.world_pay, game.manager_discount)
    others = (wanted < wanted.max(axis=1, keepdims=True)).reshape(q.shape)
    # Paying back each regret ties all actions. The others then lose by a hair.
    top, hair = q.max(axis=-1, keepdims=True), 10.0 ** -rng.integers(7, 13)
    pay = game.worker_reward + top - q - hair * (np.abs(top) + np.abs(q)) * others
    return hg.FeudalGame(game.world, pay, period=game.period, **options), manager


@pytest.mark.parametrize("seed", range(16))
def test_a_tiny_region_of_mixtures_is_never_ruled_out(seed):
    game, manager = needle_game(seed)
    exact = Exact(game)
    ties = exact.ties(exact.solve("worker", manager=manager))
    value = exact.from_start(exact.solve("manager", manager=manager, allowed=ties).values)
    assert_never_ruled_out(game, [next(Oracle(game).commitments())], [value])


def test_a_lone_state_that_play_may_leave_is_not_ruled_out():
    game = hg.random_game(1, 2, period=1, branching=3, termination=0.5, seed=1)
    assert game.world.terminated.any()
    managers = list(Oracle(game).commitments())
    values = [Oracle(game).commitment_values(manager)[0] - TIE for manager in managers]
    assert_never_ruled_out(game, managers, values)


def test_a_dense_game_of_six_states_closes():
    rng = np.random.default_rng(1013)
    moves, rewards = rng.dirichlet(np.full(6, 0.3), (6, 2)), rng.random((6, 2))
    world = hg.World.from_arrays(moves, rewards, np.arange(6) == 0)
    discounts = {"manager_discount": 0.9, "worker_discount": 0.9}
    game = hg.FeudalGame(world, hg.OnGoal(range(3)), period=2, **discounts)
    best = hg.best_commitment(game, mixed=True, budget=5e8)
    assert best.closed
    assert_earned(game, best)


def test_a_huge_budget_is_not_spent_on_a_game_that_a_proof_settles(monkeypatch):
    monkeypatch.setattr(mixtures, "_MOST_IF_PROVABLE", 10**7)
    best = hg.best_commitment(gallery_game("nash_not_stackelberg"), mixed=True, budget=1e30)
    assert best.closed
    assert best.work < 1e9
    checker = hg.Checker(gallery_game("nash_not_stackelberg"), budget=1e30)
    assert checker.examine(best.pair).stackelberg.start.verdict == "proved"
    assert checker.model.meter.work < 1e9


@pytest.mark.parametrize(("own", "workers"), [(1e-200, 1e150), (1e150, 1e-200)])
def test_the_units_of_reward_change_nothing(own, workers):
    to_second = np.array([[1, 0.5], [1, 0]])
    moves, plain = np.stack([1 - to_second, to_second], -1), gallery_game("nash_not_stackelberg")
    world = hg.World.from_arrays(moves, own * plain.world.expected_reward, [1, 0])
    discounts = {"manager_discount": 0.9, "worker_discount": 0.9}
    game = hg.FeudalGame(world, workers * plain.worker_reward, period=2, **discounts)
    best = hg.best_commitment(game, mixed=True, budget=3e8)
    assert best.closed
    assert best.value / own == pytest.approx(21.415804, abs=1e-6)


def test_a_discount_near_1_gets_no_bound_from_scip(monkeypatch):
    monkeypatch.delattr(scip, "_posed")
    game = with_options(gallery_game("nash_and_stackelberg"), manager_discount=0.9999)
    best = hg.best_commitment(game, mixed=True, budget=1e8)
    assert not best.closed
    assert hg.check(game, best.pair).stackelberg.start.verdict == "undecided"


@pytest.mark.parametrize("mix", [(), LOOKING_AHEAD[-1]])
def test_the_softened_gradient_matches_differences(mix):
    game, rng = (
        designed(hg.random_game(4, 3, period=3, termination=0.1), mix),
        np.random.default_rng(0),
    )
    oracle, model, heat = Oracle(game), Model(game), 0.2

    def softened(manager):
        (moves, pay, discount), values = oracle.worker_mdp(manager), np.zeros(len(oracle.pay))
        for _ in range(300):
            weights = np.exp((pay + discount * moves @ values) / heat)
            values = heat * np.log(weights.sum(axis=1))
        worker = (weights / weights.sum(axis=1, keepdims=True)).reshape(oracle.shape)
        return game.world.start @ oracle.values("manager", manager, worker)

    manager, other = (random_policy(rng, (4, 3), True, game.allowed) for _ in range(2))
    play = SoftPlay(model, model.start, Reply(model, state_last(manager)))
    for _ in range(300):
        gradient = play.gradient(state_last(manager), np.full(4, heat))
    step = 1e-6 * (other - manager)
    slope = (gradient.T * step).sum() * np.abs(model.manager_pay).max()
    assert slope == pytest.approx(
        (softened(manager + step) - softened(manager - step)) / 2, rel=1e-5
    )


def test_a_game_too_large_for_a_proof_still_gets_a_better_mixture():
    game = hg.random_game(30, 4, seed=1)
    best = hg.best_commitment(game, mixed=True, budget=5e8)
    assert_earned(game, best)
    assert best.mixed
    assert best.value > 1.001 * hg.best_commitment(game, budget=1e8).value
    assert not best.closed


def test_bounds_are_valid_at_every_budget_and_repeat(capfd):
    game = hg.random_game(4, 3, seed=1)
    highest, gaps = brute_force(game), []
    for budget in (0, 1e7, 1e8, 1e9):
        best = hg.best_commitment(game, mixed=True, budget=budget)
        assert best.upper >= highest
        assert best.work <= 1.2 * budget + 5e6
        assert best == hg.best_commitment(game, mixed=True, budget=budget)
        gaps.append(best.upper - best.lower)
    assert gaps[0] > 0.01 > 1e-4 > gaps[-1]
    assert capfd.readouterr() == ("", "")


def test_ctrl_c_stops_a_proof(monkeypatch):
    advance = scip.Scip.advance

    def interrupted(solver):
        advance(solver)
        assert not solver.finished
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(scip.Scip, "advance", interrupted)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            hg.best_commitment(hg.random_game(4, 3, seed=1), mixed=True, budget=2e8)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_large_check_does_not_import_scip():
    code = (
        "import sys, hrl_games as hg; game = hg.random_game(40, 4);"
        "hg.check(game, hg.best_commitment(game, budget=1e7).pair, budget=1e7);"
        "assert 'pyscipopt' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_mixed_must_be_true_or_false():
    with pytest.raises(hg.InputError, match="mixed must be true or false, got 'no'"):
        hg.best_commitment(hg.random_game(2, 2), mixed="no")
