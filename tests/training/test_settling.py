"""Settling, judged by the dense oracle and by closed forms."""

from types import SimpleNamespace

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.training.settling import stopping, sweeps
from tests.designs import MIXES, designed
from tests.games import one_state
from tests.oracle import Oracle

PLAYERS = ("manager", "worker")
LAP = 0.95**8 / (1 - 0.95**5)
"""Green is first entered on step 9, and then on every fifth."""


def policies(pair):
    return pair.manager_policy, pair.worker_policy


@pytest.mark.parametrize("seed", range(5))
def test_the_papers_tasks_end_at_definition_1_and_the_optimum(seed):
    game = hg.four_rooms()
    run = hg.train(game, seed=seed, settle=True)
    report = hg.check(game, run.pair)
    assert (run.ending, run.episodes, run.settled.check) == ("until", 5000, "bellman")
    assert all(map(report.holds, ("bellman", "nash.everywhere", "stackelberg.everywhere")))
    assert report.value.manager == pytest.approx(LAP)
    game = hg.four_rooms(green=(1, 8))
    report = hg.check(game, hg.train(game, seed=seed, settle=True).pair)
    assert report.holds("bellman")
    assert report.holds("stackelberg.start")
    assert report.value.manager == pytest.approx(hg.flat_optimum(game.world))


def test_goals_that_must_alternate_keep_their_value():
    game = hg.four_rooms(rule="on", period=3)
    report = hg.check(game, hg.train(game, settle=True).pair, budget=0)
    assert report.holds("bellman")
    assert report.value.manager >= 2.379


def test_it_needs_no_episodes():
    game = hg.four_rooms(first_room=True)
    run = hg.train(game, episodes=0, settle=True)
    assert hg.check(game, run.pair, budget=0).holds("bellman")


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_tables_become_exact_with_every_mix_of_options(mix):
    drawn = (
        designed(hg.random_game(5, 3, seed=k, period=3, branching=1), mix, k) for k in range(9)
    )
    game = next(filter(hg.pure_equilibria, drawn))
    pair, oracle = hg.train(game, 20, settle=True).pair, Oracle(game)
    judged = {"manager": oracle.live[:, None] & game.allowed, "worker": oracle.reachable}
    for player in PLAYERS:
        exact = oracle.best_q(player, *policies(pair))[judged[player]]
        assert pair.q(game, player)[judged[player]] == pytest.approx(exact, rel=1e-5, abs=1e-6)
        assert oracle.gains(player, *policies(pair)).max() < 1e-5
        assert pair.visits(game, player)[judged[player]].all()


@pytest.mark.parametrize("mix", [(), *MIXES[1:6], MIXES[-1]], ids="+".join)
def test_under_chance_it_ends_within_one_percent(mix):
    drawn = (designed(hg.random_game(seed=k, termination=0.05), mix, k) for k in range(9))
    game = next(filter(hg.pure_equilibria, drawn))
    run, oracle = hg.train(game, 100, settle=True), Oracle(game)
    assert (run.settled.reached, run.settled.tolerance) == (True, 0.01)
    assert "a relative gap of at most 1% everywhere" in str(run.settled)
    for player in PLAYERS:
        best = oracle.best_q(player, *policies(run.pair)).max(axis=-1)
        assert (oracle.gains(player, *policies(run.pair)) <= 0.01 * np.abs(best) + 1e-9).all()


def test_with_no_pure_equilibrium_the_budget_ends_and_the_gap_is_told():
    game = hg.gallery_game("no_pure_equilibrium")
    run = hg.train(game, settle=True)
    settled, nash = run.settled, hg.check(game, run.pair).nash
    assert (run.ending, settled.reached) == ("budget", False)
    assert settled.steps >= settled.budget
    assert settled.relative_gap == nash.start.relative_gap
    assert settled.relative_gap_everywhere == nash.everywhere.relative_gap > 0.01
    assert "whole budget" in str(settled)


def test_a_budget_that_ends_too_soon_loses_nothing_that_the_episodes_learned():
    game = hg.four_rooms()
    run = hg.train(game, settle=hg.Settling(budget=1000))
    assert not run.settled.kept
    np.testing.assert_equal(run.pair.arrays(), hg.train(game).pair.arrays())


def test_settling_leaves_the_episodes_as_they_were_and_repeats():
    game = hg.random_game(seed=3)
    plain, first = hg.train(game, 200), hg.train(game, 200, settle=True)
    second = hg.train(game, 200, settle=True, engine="python", check_every=50)
    assert np.array_equal(first.returns, plain.returns)
    assert np.array_equal(first.agents["manager"].q_table(), plain.pair.manager_q)
    np.testing.assert_equal(first.pair.arrays(), second.pair.arrays())


def test_steps_are_counted_and_each_is_an_update_by_equation_8():
    """One state, so a sweep is 2 epochs of 3 steps for the manager, and 12 steps for the worker."""
    game = one_state([1, 2], [[1, 0], [0, 1]], period=3)
    run = hg.train(game, 0, settle=True)
    visits = [run.pair.visits(game, player).sum() for player in PLAYERS]
    assert run.settled.steps == 3 * visits[0] + visits[1]
    assert run.pair.manager_q[0] == pytest.approx([2.71 + 0.729 * 20, 20])
    own = sweeps.Learned(np.array([[1.0, 2.0], [5.0, -np.inf]]), np.zeros(2), np.zeros((1, 3)))
    sweeps.learn(own, hg.Transition(0, 1, 4.0, 0.5, 1, -1), 0.25, 0)
    assert own.q[0, 1] == 2 + 0.25 * (4 + 0.5 * 5 - 2)


def test_a_callback_can_stop_it():
    run = hg.train(hg.four_rooms(), 10, settle=True, callback=lambda t: t.turns is not None)
    assert (run.ending, run.settled, run.episodes) == ("callback", None, 10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda game: hg.train(game, worker=hg.Sarsa(), settle=True), "worker is not QLearning"),
        (lambda game: hg.train(game, settle="yes"), "settle must be True, False or a Settling"),
        (lambda _: hg.Settling(gap=-1), "gap of settling"),
        (lambda _: hg.Settling(budget=0.5), "budget of settling"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(hg.InputError, match=message):
        call(hg.random_game())


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_outcome_is_waited_for(seed):
    """Staying pays 1 a step. The gamble pays 3 on average, but only once in 10,000 tries."""
    moves = [[[1, 0], [1 - 1e-4, 1e-4]], [[1, 0], [1, 0]]]
    game = hg.flat_game(hg.World.from_arrays(moves, np.array([[1, 0], [3e4, 3e4]]), [1, 0]))
    run = hg.train(game, 10, seed=seed, settle=True)
    assert run.settled.reached
    assert run.pair.worker_policy[0, 0, 0].tolist() == [0, 1]


def test_the_words_give_a_loose_tolerance_and_a_fall_in_value():
    text = str(hg.Settled(True, "bellman", 0.5, 0.1, 0.2, 10, 100, 1, True, 4.0, 2.5))
    assert "Definition 1 to a tolerance of 50%" in text
    assert "now earns 2.5. It earned 4 after the episodes" in text


def test_a_manager_whose_worker_sees_one_epoch_never_starts_again():
    game = hg.default_game(hg.World.from_map("S..#...\n.......\n...#..G"), design="options")
    turns = hg.Trainer(game).begin_settling()
    turns.ambition.rounds = 1000  # as after a long time of changes that were due to noise
    while turns.turn < 9:
        turns.play()
    assert turns.ambition.attempt == 0
    assert turns.content


def test_after_long_the_gap_from_the_start_will_do(monkeypatch):
    """No pure pair of this game is within 1% everywhere, but one is from the start."""
    monkeypatch.setattr(stopping, "STRICT_STEPS", 10**5)
    game = hg.gallery_game("no_pure_equilibrium")
    run = hg.train(game, settle=True)
    assert (run.ending, run.settled.check) == ("until", "nash.start")
    assert "at most 1% from the start" in str(run.settled)
    assert hg.check(game, run.pair, tolerance=0.01).nash.start.holds


@pytest.mark.parametrize(
    ("share", "gap", "value", "waits"),
    [
        (1 / 4, 0.021, 0.99, False),  # four times the steps would only halve the gap
        (1 / 4, 0.019, 0.99, True),
        (1 / 4, 0.021, 0.9, True),  # the manager may still earn a tenth more
        (1 / 16, 1.0, 1.0, True),  # too early to tell
        (1, 0.011, 0.9, False),
    ],
)
@pytest.mark.parametrize("step_reward", [1, -1])
def test_it_waits_for_the_gap_everywhere_only_if_that_can_pay(
    share, gap, value, waits, step_reward
):
    trainer = hg.Trainer(one_state([step_reward] * 2, [[1, 0], [0, 1]], period=3))
    judge = stopping.Stopping(hg.Settling(gap=0.01), trainer.begin_settling(), trainer.checker)
    judge.turns.steps = share * stopping.STRICT_STEPS
    most = step_reward / (1 - trainer.game.manager_discount)
    earned = SimpleNamespace(manager=most - (1 - value) * abs(most))
    found = SimpleNamespace(relative_gap=lambda scope: gap, value=earned)
    assert judge._is_worth_waiting(found) == waits
