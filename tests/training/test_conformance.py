"""`learner_test` passes sound learners, and names what is wrong with others."""

import numpy as np
import pytest

import hrl_games as hg
from examples.new_learner import Hysteretic
from hrl_games.training.catalog import LEARNERS, make_learner
from hrl_games.training.known_cases import option_cases, paper_cases, partner
from tests.designs import designed, with_options
from tests.games import noisy_game, one_state
from tests.oracle import Oracle
from tests.seats import seats_that_fit

pytestmark = pytest.mark.filterwarnings("error")


class Sound:
    """Q-learning as an ordinary object, in parts that the others get wrong."""

    def bind(self, seat):
        self.seat, self.q = seat, np.zeros(seat.shape)
        return self

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        return rng.choice(np.flatnonzero(self.seat.allowed[observation]))

    def learn(self, transition, rng):
        next_value = self.best(transition.next_observation)
        target = transition.reward + self.discount(transition) * next_value
        self.q[transition[:2]] += 0.5 * (target - self.q[transition[:2]])

    def best(self, row):
        return self.q[row, self.seat.allowed[row]].max()

    def discount(self, transition):
        return transition.discount

    def q_table(self):
        return self.q


class WrongDiscount(Sound):
    def discount(self, transition):
        return self.seat.game.manager_discount


class IgnoresTermination(Sound):
    def discount(self, transition):
        return self.seat.discount


class OwnRandomness(Sound):
    def act(self, observation, rng):
        return np.random.default_rng().integers(2)


class Contrary(Sound):
    def policy(self):
        return np.eye(self.seat.n_actions)[self.q.argmin(axis=1)]


class PlaysAnyGoal(Sound):
    def act(self, observation, rng):
        return rng.integers(self.seat.n_actions)


class MaximisesOverAll(Sound):
    def best(self, row):
        return self.q[row].max()


class FixedDiscount(Sound):
    def discount(self, transition):
        return self.seat.discount if transition.discount else 0


class LooksPastItsHorizon(Sound):
    def discount(self, transition):
        if self.seat.player == "manager":
            return transition.discount
        return self.seat.discount * (not self.seat.game.world.terminated[transition.outcome])


@pytest.mark.parametrize("player", ["manager", "worker"])
def test_the_cases_have_the_values_of_the_dense_solver(player):
    for case in (*paper_cases(), *option_cases(player).values()):
        other = partner(case.game).policy
        exact = Oracle(case.game).best_q(player, other.manager_policy, other.worker_policy)
        assert exact.reshape(-1, 2)[0].max() == pytest.approx(case.value)


@pytest.mark.parametrize("game", [None, designed(noisy_game())], ids=["no game", "every option"])
def test_sound_learners_pass(game):
    assert hg.learner_test(Sound(), game=game, episodes=100) is None
    assert hg.learner_test(Hysteretic, game=game) is None


@pytest.mark.parametrize("name", LEARNERS)
def test_built_in_learners_pass(name):
    players = seats_that_fit(name)
    settings = {"learns": name != "frozen", "episodes": 20 if name == "best-responder" else 3000}
    assert hg.learner_test(make_learner(name), players=players, **settings) is None


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (WrongDiscount, "as the manager, in episodes that are cut off"),
        (IgnoresTermination, "in episodes that terminate"),
        (OwnRandomness, "one seed gave two results"),
        (Contrary, "better of two choices"),
    ],
)
def test_faults_in_the_papers_game_are_errors(learner, message):
    with pytest.raises(hg.LearnerError, match=message):
        hg.learner_test(learner(), episodes=100)


@pytest.mark.parametrize(
    ("learner", "option", "message"),
    [
        (PlaysAnyGoal, "allowed", "is not allowed in .* seat.allowed"),
        (MaximisesOverAll, "allowed", "Maximise only over seat.allowed"),
        (FixedDiscount, "ends", "manager, where epochs end early.* transition.discount"),
        (LooksPastItsHorizon, "worker_horizon", "worker, where its horizon.* transition.discount"),
    ],
)
def test_a_fault_under_an_option_is_an_error_only_for_a_game_with_it(learner, option, message):
    with pytest.raises(hg.LearnerError, match=message):
        hg.learner_test(learner(), game=designed(noisy_game(), [option]), episodes=100)
    with pytest.warns(UserWarning, match=f"not fit for games with `{option}`.*{message}") as caught:
        hg.learner_test(learner(), episodes=100)
    assert [warning.filename for warning in caught] == [__file__]
    assert hg.learner_test(learner(), game=noisy_game(), episodes=100) is None


def test_a_fixed_policy_must_still_keep_to_the_allowed_goals():
    with pytest.warns(UserWarning, match="not fit for games with `allowed`"):
        hg.learner_test(PlaysAnyGoal(), learns=False)


def test_a_learner_made_for_one_game_is_judged_on_that_game():
    """Goal 1 costs the manager least, and the worker is paid for action 0."""
    costs = np.reshape([-3, -1, -2], (1, 3, 1))
    game = with_options(one_state([0, 0], np.tile([1, 0], (3, 1))), manager_reward=costs)
    settings = {"game": game, "players": ["manager"], "episodes": 20}
    assert hg.learner_test(hg.QLearning(initial=np.zeros((1, 3))), **settings) is None
    stuck = hg.Frozen([[0, 0, 1]])
    assert hg.learner_test(stuck, learns=False, **settings) is None
    with pytest.raises(hg.LearnerError, match="earns -20, and a best response -10"):
        hg.learner_test(stuck, **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"game": "four_rooms"}, "game must be a FeudalGame"),
        ({"episodes": 0}, "episodes .* got 0"),
        ({"tolerance": float("nan")}, "tolerance .* got nan"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(hg.InputError, match=message):
        hg.learner_test(Sound(), **settings)
