"""Every built-in learner, in both seats, against values that come from elsewhere."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.training.catalog import LEARNERS, make_learner
from tests.games import known_cases, noisy_game, parity_goals
from tests.seats import in_both_seats

ESTIMATORS = [hg.QLearning, hg.Sarsa, hg.ExpectedSarsa, hg.DoubleQ, hg.WolfPHC, hg.FictitiousPlay]
EAGER = {"step_size": 0.9, "exploration": hg.EpsilonGreedy(1.0), "initial": 0.0}
AVERAGING = {**EAGER, "step_size": hg.Schedule(1, 10, 1)}


@pytest.mark.parametrize("kind", [*ESTIMATORS, hg.AllGoalsQ, hg.BestResponder])
@pytest.mark.parametrize("case", known_cases())
def test_known_values(kind, case):
    game, max_steps, manager_value, worker_value = known_cases()[case]
    learner = kind(every=100) if kind is hg.BestResponder else kind(**EAGER)
    settings = {"episodes": 400, "max_steps": max_steps, "engine": "python"}
    pair = hg.train(game, manager=hg.Frozen(parity_goals(game)), worker=learner, **settings).pair
    np.testing.assert_allclose(pair.worker_q[0, 0, 0], worker_value, rtol=1e-6)
    if kind is not hg.AllGoalsQ:
        pair = hg.train(game, manager=learner, worker=hg.Frozen(), **settings).pair
        np.testing.assert_allclose(pair.manager_q[0], manager_value, rtol=1e-6)


@pytest.mark.parametrize("name", sorted(set(LEARNERS) - {"q"}))
def test_compiled_and_python_give_the_same_bits(name):
    learner = make_learner(name)
    seats = in_both_seats(name, learner)
    compiled, plain = (
        hg.train(noisy_game(by_outcome=True), episodes=100, engine=engine, **seats)
        for engine in ("compiled", "python")
    )
    np.testing.assert_array_equal(compiled.returns, plain.returns)
    for field, array in compiled.pair.arrays().items():
        np.testing.assert_array_equal(array, getattr(plain.pair, field))


@pytest.mark.parametrize("name", LEARNERS)
def test_what_an_agent_shows_cannot_be_edited_and_a_pair_is_a_copy(name):
    learner = make_learner(name)
    seats = in_both_seats(name, learner)
    edited, untouched = (hg.Trainer(noisy_game(), engine="python", **seats) for _ in range(2))
    edited.play(5)
    for agent in edited.agents.values():
        for reader in {"q_table", "policy", "visits"}.intersection(dir(agent)):
            with pytest.raises(ValueError, match="read-only"):
                getattr(agent, reader)()[0, 0] = 7
    for array in edited.pair().arrays().values():
        array[...] = 7
    edited.play(5)
    untouched.play(10)
    for field, array in edited.pair().arrays().items():
        np.testing.assert_array_equal(array, getattr(untouched.pair(), field))


def test_an_agent_keeps_none_of_the_arrays_that_it_was_given():
    seat = hg.Seat(noisy_game(), "manager")
    given, pair = np.eye(3)[[0] * 5], hg.Pair(manager_policy=np.eye(3)[[0] * 5])
    learning = hg.QLearning(initial=given).bind(seat)
    frozen = [hg.Frozen(policy).bind(seat) for policy in (given, pair)]
    given[...] = pair.manager_policy[...] = 0
    for shown in (learning.q_table(), *(agent.policy() for agent in frozen)):
        np.testing.assert_array_equal(shown, np.eye(3)[[0] * 5])


def bandit(means, spread=0.0, pay_discount=0.5):
    """One state, in which action a pays `means[a]` plus or minus `spread`; the worker is flat."""
    n = len(means)
    world = hg.World(
        state=np.zeros(2 * n),
        action=np.repeat(range(n), 2),
        probability=np.full(2 * n, 0.5),
        next_state=np.zeros(2 * n),
        reward=np.add.outer(means, [spread, -spread]).ravel(),
        terminated=np.zeros(2 * n),
        start=[1],
        n_actions=n,
    )
    return hg.flat_game(world, pay_discount)


@pytest.mark.parametrize(
    ("kind", "next_value"), [(hg.QLearning, 2), (hg.Sarsa, 1), (hg.ExpectedSarsa, 1)]
)
def test_on_policy_learners_value_their_own_exploration(kind, next_value):
    # At discount 1/2 the better arm is worth 1 / (1 - 1/2), and playing at random half of that.
    learner = kind(**AVERAGING)
    q = hg.train(bandit([0, 1]), 1000, manager=learner, worker=learner).pair.worker_q
    np.testing.assert_allclose(q.ravel(), np.array([0, 1]) + next_value / 2, atol=0.02)


def test_sarsa_takes_the_action_that_it_bootstrapped_from():
    initial = np.outer([0, 1, 0, 0, 0], [10, 20, 30])
    learner = hg.Sarsa(**{**EAGER, "step_size": 1, "initial": initial})
    agent = learner.bind(hg.Seat(noisy_game(), "manager"))
    rng = np.random.default_rng(0)
    for _ in range(20):
        agent.learn(hg.Transition(0, 0, 0.0, 1.0, 1, -1), rng)
        assert agent.q_table()[0, 0] == agent.q_table()[1, agent.act(1, rng)]


def test_double_q_lacks_the_upward_bias():
    def mean_value(kind):  # every true value is 0
        learner = kind(**{**EAGER, "step_size": 0.5})
        seats = {"manager": learner, "worker": learner}
        runs = [hg.train(bandit([0, 0], 1.0), 1, seed=seed, **seats) for seed in range(300)]
        return np.mean([run.pair.worker_q.mean() for run in runs])

    assert abs(mean_value(hg.DoubleQ)) < 0.1 < 0.2 < mean_value(hg.QLearning)


def test_wolf_climbs_faster_when_losing():
    learner = hg.WolfPHC(step_size=0, initial=np.tile([1, 0, 0], (5, 1)), policy_step=0.02)
    agent, rng = learner.bind(hg.Seat(noisy_game(), "manager")), np.random.default_rng(0)
    step = hg.Transition(0, 0, 0.0, 0.0, 0, -1)
    agent.learn(step, rng)  # level with its average, which counts as losing
    np.testing.assert_allclose(agent.policy()[0], 1 / 3 + np.array([0.08, -0.04, -0.04]))
    agent.learn(step, rng)  # now ahead of it
    np.testing.assert_allclose(agent.policy()[0], 1 / 3 + np.array([0.10, -0.05, -0.05]))


@pytest.mark.parametrize("name", [name for name in hg.GALLERY if name != "contract"])
@pytest.mark.parametrize("goals", [[[0, 1], [1, 0]], [[0.75, 0.25], [0.5, 0.5]]])
def test_the_all_goals_worker_learns_the_exact_best_response(name, goals):
    game = hg.gallery_game(name)
    seats = {"manager": hg.Frozen(goals), "worker": hg.AllGoalsQ(**AVERAGING)}
    learned = hg.train(game, episodes=20_000, **seats).pair
    exact = hg.best_response(game, learned, "worker")
    np.testing.assert_allclose(learned.worker_q, exact, rtol=0.003)


def test_a_frozen_policy_is_followed():
    # Action a pays a, and the first and last are never played.
    worker = hg.Frozen(np.array([[0, 0.25, 0.75, 0]]))
    run = hg.train(bandit([0, 1, 2, 3]), 4000, 1, worker=worker, engine="python")
    assert set(run.returns) == {1, 2}
    assert run.returns.mean() == pytest.approx(1.75, abs=0.03)


@pytest.mark.parametrize("player", ["manager", "worker"])
def test_the_responder_has_nothing_to_gain_and_ignores_being_watched(player):
    game, settings = noisy_game(), {"episodes": 57, "engine": "python", player: hg.BestResponder()}
    run, watched = hg.train(game, **settings), hg.train(game, check_every=7, **settings)
    assert hg.Checker(game).examine(run.pair).gain(player, "everywhere") < 1e-12
    np.testing.assert_array_equal(run.returns, watched.returns)


def test_the_responder_plays_its_response():
    run = hg.train(bandit([0, 1]), 3, 10, worker=hg.BestResponder(), engine="python")
    assert run.returns.tolist() == [10, 10, 10]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sarsaa", {}, "one of q, sarsa.* got 'sarsaa'"),
        ("no_such_module:Learner", {}, "cannot import .*no_such_module"),
        ("math:pi", {}, "has no bind"),
        ("frozen", {"step_size": 1}, "'frozen' .*step_size"),
        ("examples.new_learner:Hysteretic", {"count": 1}, "takes no settings"),
    ],
)
def test_bad_names(name, options, message):
    with pytest.raises(ValueError, match=message):
        make_learner(name, **options)


def test_the_all_goals_worker_is_no_manager():
    with pytest.raises(ValueError, match="only the worker's seat"):
        hg.train(noisy_game(), manager=hg.AllGoalsQ())
