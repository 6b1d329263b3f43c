"""The mixing learner: its rule by hand, and where it ends by the independent solver."""

import numpy as np
import pytest

import hrl_games as hg
from tests.designs import with_options
from tests.games import one_state
from tests.oracle import Oracle, evaluate, optimise

ALLOWED = np.array([[True, True, True, False]])
SEAT = hg.Seat(with_options(one_state([0.0], np.zeros((4, 1))), allowed=ALLOWED), "manager")
BOTH = {"manager": hg.FictitiousPlay(), "worker": hg.FictitiousPlay()}


def taught(best_goals, **settings):
    """An agent for which each of `best_goals` was the best after one update, in turn."""
    agent = hg.FictitiousPlay(step_size=1, initial=0, **settings).bind(SEAT)
    rng = np.random.default_rng(0)
    for reward, goal in enumerate(best_goals, 1):
        agent.learn(hg.Transition(0, goal, float(reward), 0.0, 0, -1), rng)
    return agent


def largest_gap(game, pair):
    """The largest relative gain of either player, at any point that can be reached."""
    oracle, gaps = Oracle(game), []
    manager, worker = pair.manager_policy, pair.worker_policy
    for mdp, policy, reachable in (
        (oracle.manager_mdp(worker), manager, oracle.live),
        (oracle.worker_mdp(manager), worker.reshape(oracle.pay.shape), oracle.reachable.ravel()),
    ):
        best, own = optimise(*mdp).max(axis=1), (policy * evaluate(*mdp, policy)).sum(axis=1)
        gaps.append(((best - own) / np.abs(best))[reachable].max())
    return max(gaps)


def test_steps_of_one_over_n_give_how_often_each_action_was_best():
    agent = taught([0, 1, 1, 2, 1], policy_step=hg.Schedule(1, 1, 1), memory=1)
    np.testing.assert_allclose(agent.policy(), [[0.2, 0.6, 0.2, 0]])


def test_the_default_weighs_update_n_by_n_times_n_plus_one():
    # Steps of 3 / (n + 2) leave the n-th of three updates the weights 2, 6 and 12.
    np.testing.assert_allclose(taught([0, 1, 2], memory=1).policy(), [[0.1, 0.3, 0.6, 0]])


def test_an_action_that_is_no_longer_best_is_dropped():
    settings = {"policy_step": hg.Schedule(1, 1, 1), "memory": 0.5}
    np.testing.assert_allclose(taught([0, 0, 1, 1], **settings).policy(), [[0.5, 0.5, 0, 0]])
    np.testing.assert_array_equal(taught([0, 0, 1, 1, 1], **settings).policy(), [[0, 1, 0, 0]])


def test_a_share_of_turns_follows_the_table_and_only_those_explore():
    agent = taught(
        [0, 0, 0, 1],
        policy_step=hg.Schedule(1, 1, 1),
        memory=1,
        anticipation=0.4,
        exploration=hg.EpsilonGreedy(0.3),
    )
    rng, draws = np.random.default_rng(0), 10_000
    shares = np.bincount([agent.act(0, rng) for _ in range(draws)], minlength=4) / draws
    expected = 0.6 * np.array([0.75, 0.25, 0, 0]) + 0.4 * np.array([0.1, 0.8, 0.1, 0])
    np.testing.assert_allclose(shares, expected, atol=4 * 0.5 / draws**0.5)
    assert shares[3] == 0


@pytest.mark.parametrize("seed", range(3))
def test_it_ends_near_the_mixed_equilibrium(seed):
    game = hg.gallery_game("no_pure_equilibrium")
    assert largest_gap(game, hg.train(game, seed=seed, **BOTH).pair) < 0.01


def test_the_probabilities_approach_the_exact_ones_as_exploration_fades():
    game = hg.gallery_game("no_pure_equilibrium")
    pair, exact = hg.train(game, 50_000, **BOTH).pair, hg.solve(game)
    np.testing.assert_allclose(pair.manager_policy, exact.manager_policy, atol=0.1)
    # The equilibria form a line. Along it, the worker's last step in state 1 under goal 0 takes
    # every mixture, so `solve` may pick another there. No other probability moves by over 0.02.
    fixed = np.ones(game.shape("worker"), bool)
    fixed[1, 0, 1] = False
    np.testing.assert_allclose(pair.worker_policy[fixed], exact.worker_policy[fixed], atol=0.1)
    assert largest_gap(game, pair) < 0.01


def test_it_ends_exactly_at_a_strict_equilibrium():
    game = hg.gallery_game("nash_and_stackelberg")
    pair = hg.train(game, **BOTH).pair
    assert set(pair.manager_policy.flat) == set(pair.worker_policy.flat) == {0, 1}
    assert largest_gap(game, pair) < 1e-12


def test_the_unit_of_the_rewards_changes_nothing():
    def policy(unit):  # a power of two, so that round-off is the same
        pay = unit * np.random.default_rng(0).normal(size=(2, 2, 2))
        game = hg.FeudalGame(hg.gallery_game("no_pure_equilibrium").world, pay, period=2)
        return hg.train(game, 100, **BOTH).pair.worker_policy

    np.testing.assert_array_equal(policy(2.0**-20), policy(2.0**20))


@pytest.mark.parametrize("name", ["policy_step", "anticipation", "memory"])
@pytest.mark.parametrize("value", [-0.1, 1.5, "half"])
def test_bad_settings(name, value):
    with pytest.raises(hg.InputError, match=name):
        hg.FictitiousPlay(**{name: value})
