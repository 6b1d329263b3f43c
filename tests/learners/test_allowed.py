"""A manager never explores, maximises or bootstraps over a goal that is not allowed."""

import numpy as np
import pytest
from scipy.special import softmax

import hrl_games as hg
from hrl_games.learners.tables import make_table
from tests.designs import with_options
from tests.games import one_state, ring

ALLOWED = np.array([[False, True, False, True, True, False]])
MASKED = with_options(one_state([-1.0], np.zeros((6, 1))), allowed=ALLOWED)
SEAT = hg.Seat(MASKED, "manager")
SOFT = hg.Boltzmann(1.0)
MANAGERS = {
    "q": (hg.QLearning, {}),
    "boltzmann": (hg.QLearning, {"exploration": SOFT}),
    "sarsa": (hg.Sarsa, {}),
    "expected": (hg.ExpectedSarsa, {}),
    "expected boltzmann": (hg.ExpectedSarsa, {"exploration": SOFT}),
    "double": (hg.DoubleQ, {}),
    "wolf": (hg.WolfPHC, {}),
    "fictitious": (hg.FictitiousPlay, {}),
}


def test_a_seat_says_what_is_allowed():
    worker = hg.Seat(MASKED, "worker")
    assert (SEAT.masked, worker.masked) == (True, False)
    np.testing.assert_array_equal(SEAT.allowed, ALLOWED)
    np.testing.assert_array_equal(worker.allowed, np.ones(worker.shape, bool))
    with pytest.raises(ValueError, match="read-only"):
        SEAT.allowed[0, 0] = True


@pytest.mark.parametrize("forbidden", [1e9, -np.inf])
@pytest.mark.parametrize("name", MANAGERS)
def test_forbidden_entries_take_no_part(name, forbidden):
    """Each step costs 1 whatever the goal, so every allowed entry is -1 / (1 - 0.9)."""
    kind, settings = MANAGERS[name]
    settings = {"exploration": hg.EpsilonGreedy(0.5)} | settings
    learner = kind(step_size=1, initial=np.where(ALLOWED, 0, forbidden), **settings)
    pair = hg.train(MASKED, 30, 200, manager=learner, engine="python").pair
    np.testing.assert_allclose(pair.manager_q[ALLOWED], -10, rtol=1e-6)
    np.testing.assert_array_equal(pair.manager_visits > 0, ALLOWED)
    assert not pair.policy(MASKED, "manager")[~ALLOWED].any()
    assert -np.inf < pair.manager_q[~ALLOWED].max() < pair.manager_q[ALLOWED].min()


@pytest.mark.parametrize(
    ("exploration", "chances"),
    [(hg.EpsilonGreedy(0.3), [0.1, 0.8, 0.1]), (SOFT, softmax([1, 2, 0]))],
)
def test_exploration_shares_its_probability_among_the_allowed(exploration, chances):
    table = make_table(SEAT, np.array([[9.0, 1, 9, 2, 0, 9]]))
    explorer, rng, draws = exploration.bind(SEAT), np.random.default_rng(0), 5000
    counts = np.bincount([explorer.choose(table, 0, rng) for _ in range(draws)], minlength=6)
    assert not counts[~ALLOWED[0]].any()
    np.testing.assert_allclose(counts[ALLOWED[0]] / draws, chances, atol=4 * 0.5 / draws**0.5)
    assert explorer.expected(table, 0) == pytest.approx(np.dot(chances, [1, 2, 0]))


def test_ties_are_broken_among_the_allowed_in_a_row_of_several_blocks():
    allowed = np.isin(np.arange(70), [17, 20, 66])[None]
    seat = hg.Seat(with_options(one_state([0], np.zeros((70, 1))), allowed=allowed), "manager")
    table, rng = make_table(seat, np.zeros(seat.shape)), np.random.default_rng(0)
    assert {table.greedy(0, rng) for _ in range(100)} == {17, 20, 66}


def test_wolf_climbs_as_if_only_the_allowed_goals_existed():
    learner = hg.WolfPHC(step_size=0, initial=[[9, 1, 9, 0, 0, 9]], policy_step=0.02)
    agent = learner.bind(SEAT)
    agent.learn(hg.Transition(0, 1, 0.0, 0.0, 0, -1), np.random.default_rng(0))
    expected = ALLOWED / 3 + [0, 0.08, 0, -0.04, -0.04, 0]  # losing, so 4 times the step
    np.testing.assert_allclose(agent.policy(), expected)


def test_a_frozen_manager_keeps_to_the_allowed_goals():
    np.testing.assert_array_equal(hg.Frozen().bind(SEAT).policy(), ALLOWED / 3)
    greedy = hg.Frozen(hg.Pair(manager_q=[[9, 1, 9, 2, 0, 9]])).bind(SEAT)
    np.testing.assert_array_equal(greedy.policy(), np.eye(6)[[3]])
    with pytest.raises(hg.InputError, match="frozen policy.* goal 2 is not allowed in"):
        hg.Frozen(np.eye(6)[[2]]).bind(SEAT)


def test_an_allowed_entry_must_start_finite():
    with pytest.raises(hg.InputError, match=r"manager's initial\[0, 1\] is -inf"):
        hg.QLearning(initial=np.full((1, 6), -np.inf)).bind(SEAT)


def test_the_temperature_follows_the_managers_own_reward():
    game = with_options(ring([1, 2]), manager_reward=[[[-9]]])
    assert hg.Seat(game, "manager").reward_scale == 8
