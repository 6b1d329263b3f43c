"""The leading manager, against enumeration and values known in closed form."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.learners.leading.commitments import Contenders
from hrl_games.learners.leading.earnings import Earnings
from hrl_games.learners.leading.trials import stint_length
from hrl_games.learners.tables import make_table
from hrl_games.storage.checkpoint import restore, snapshot
from tests.designs import designed
from tests.games import noisy_game

GAME = hg.gallery_game("nash_not_stackelberg")
# Under goal 0 everywhere the worker plays action 1, so V0 = 3 + 0.45 (V0 + V1) and V1 = 0.9 V0.
BEST = 3 / (1 - 0.45 - 0.45 * 0.9)


@pytest.mark.parametrize("episodes", [5000, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_it_earns_the_best_commitment_which_is_no_equilibrium(seed, episodes):
    report = hg.check(GAME, hg.train(GAME, episodes, seed=seed, manager=hg.Leader()).pair)
    assert report.value.manager == pytest.approx(BEST)
    assert not report.holds("nash.start")


def test_until_the_warm_up_ends_it_is_q_learning():
    game = designed(noisy_game())
    leader, plain = (
        hg.train(game, 30, 8, manager=manager, engine="python")
        for manager in (hg.Leader(warm_up=30), hg.QLearning())
    )
    np.testing.assert_array_equal(leader.returns, plain.returns)
    np.testing.assert_array_equal(leader.pair.manager_policy, plain.pair.policy(game, "manager"))


def test_trials_give_the_same_bits_in_every_engine_and_after_a_checkpoint():
    game, leader = designed(noisy_game()), hg.Leader(warm_up=5, stint=1)

    def trainer(engine):
        return hg.Trainer(game, manager=leader, max_steps=12, engine=engine)

    whole = trainer("compiled")
    whole.play(300)
    assert whole.agents["manager"].trials.commitments.given_up.any()  # some trial was won
    for engine in ("compiled", "python", "aec"):
        first, second = trainer(engine), trainer(engine)
        first.play(123)
        restore(second, "run", snapshot(first, "run", {}), "the snapshot")
        second.play(177)
        np.testing.assert_array_equal(whole.returns, second.returns)
        for field, array in whole.pair().arrays().items():
            np.testing.assert_array_equal(array, getattr(second.pair(), field))


def test_the_estimate_is_the_discounted_return_from_any_guess():
    # State 0 pays 1 and leads to state 1, which pays 2 and stays: 1 + 2 at discount 1/2.
    earnings = Earnings.create(2)
    earnings.values[:] = 7, -5
    for _ in range(2):
        earnings.start_episode()
        for state in [0] + [1] * 60:
            earnings.note(hg.Transition(state, 0, 1.0 + state, 0.5, 1, -1))
    assert earnings.estimate() == pytest.approx(3)


def test_proposals_are_new_and_allowed():
    seat, rng = hg.Seat(designed(noisy_game()), "manager"), np.random.default_rng(0)
    table, commitments = make_table(seat, rng.random(seat.shape)), Contenders.create(seat)
    commitments.begin(table, rng)
    seen, states = np.zeros(seat.shape, bool), np.arange(seat.n_observations)
    for _ in range(100):
        found = commitments.propose(table, np.ones(len(states)), rng)
        assert found == (commitments.held != commitments.best).any()
        seen[states, commitments.held] = True
        commitments.withdraw()
    np.testing.assert_array_equal(seen, seat.allowed)


def test_stints_grow():
    episodes = [0, 9999, 10_000, 99_999, 100_000, 10**6]
    assert [stint_length(10, episode) for episode in episodes] == [10, 10, 50, 50, 500, 5000]


def play(agent, episodes, pay):
    """Episodes of one turn in state 0, which pay `pay(episode, goal)`. Gives the goals played."""
    rng, goals = np.random.default_rng(0), []
    for episode in range(episodes):
        agent.start_episode(episode)
        goals.append(goal := agent.act(0, rng))
        agent.learn(hg.Transition(0, goal, pay(episode, goal), 0.0, 0, -1), rng)
    return np.array(goals)


def one_state_leader(**settings):
    leader = hg.Leader(warm_up=0, stint=1, initial=[[1, 0]], **settings)
    return leader.bind(hg.Seat(hg.random_game(1, 2), "manager"))


def test_no_trial_reaches_the_end_of_a_cycle_and_none_is_reported():
    agent, noise = one_state_leader(), np.random.default_rng(1)
    goals = play(agent, 1000, lambda _, goal: noise.random() - goal).reshape(10, 100)
    assert goals.any()
    assert not goals[:, 90:].any()
    assert agent.policy().tolist() == [[1, 0]]


def test_it_goes_back_when_a_winner_stops_paying():
    # Goal 1 pays more than goal 0 at first, as against a worker that is slow to adapt.
    def pay(episode, goal):
        return [1.0, 2.0 if episode < 50 else 0.9][goal]

    goals = play(one_state_leader(), 400, pay)
    assert goals[30:50].all()
    assert not goals[200:].any()


def test_after_a_collapse_it_learns_afresh():
    # Goal 1 loses its trials until goal 0 fails, at a time when no trial can start.
    def pay(episode, goal):
        return [1.0 if episode < 90 else -9.0, 0.0][goal]

    agent = one_state_leader(step_size=1)
    play(agent, 99, pay)
    assert agent.policy().tolist() == [[0, 1]]


def test_one_goal_leaves_nothing_to_try():
    leader, game = hg.Leader(warm_up=0, stint=1), hg.random_game(3, 1)
    pair = hg.train(game, 50, 4, manager=leader, engine="python").pair
    assert pair.manager_policy.tolist() == [[1]] * 3


def test_the_leader_is_no_worker():
    with pytest.raises(hg.LearnerError, match="only the manager's seat"):
        hg.train(GAME, worker=hg.Leader())


@pytest.mark.parametrize(("name", "value"), [("warm_up", -1), ("stint", 0), ("stint", 2.5)])
def test_bad_settings(name, value):
    with pytest.raises(hg.InputError, match=name):
        hg.Leader(**{name: value})


@pytest.mark.parametrize(
    ("training", "ending", "episodes"),
    [({}, "episodes", 5000), ({"until": "nash.start", "max_episodes": 5000}, "budget", 5000)],
)
def test_a_run_waits_for_nash_only_if_asked(training, ending, episodes):
    seats = {"world": {"name": "nash_not_stackelberg"}, "manager": {"learner": "leader"}}
    result = hg.run_experiment(hg.load_settings(seats | {"training": training}))
    assert (result.ending, result.episodes) == (ending, episodes)
    assert result.report.value.manager == pytest.approx(BEST)
