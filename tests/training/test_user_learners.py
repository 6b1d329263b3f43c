"""Learners from outside the package: compiled, edited, or broken."""

from typing import NamedTuple

import numpy as np
import pytest

import hrl_games as hg
from examples.new_learner import Hysteretic
from tests.designs import with_options
from tests.games import noisy_game, ring

GAME = ring([1, 2])


class Plain:
    """Q-learning as an ordinary object."""

    def bind(self, seat):
        self.seat, self.q = seat, np.zeros(seat.shape)
        return self

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        return rng.integers(self.seat.n_actions)

    def learn(self, transition, rng):
        target = transition.reward + self.discount(transition) * self.q[transition[4]].max()
        self.q[transition[:2]] += 0.5 * (target - self.q[transition[:2]])

    def discount(self, transition):
        return transition.discount

    def q_table(self):
        return self.q


class Stub(NamedTuple):
    q: np.ndarray

    @classmethod
    def bind(cls, seat):
        return cls(np.zeros(seat.shape))

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        return 0

    def learn(self, transition, rng):
        pass

    def q_table(self):
        return self.q


def test_the_run_says_which_path_it_took_and_why():
    run = hg.train(GAME, episodes=5, manager=Plain)
    assert run.engine == "hybrid"
    assert "manager's agent, Plain, is not a NamedTuple" in run.engine_reason
    with pytest.raises(ValueError, match="cannot be compiled.*Plain"):
        hg.train(GAME, manager=Plain, engine="compiled")


def test_one_object_cannot_take_both_seats():
    learner = Plain()
    with pytest.raises(ValueError, match="one object"):
        hg.train(GAME, manager=learner, worker=learner)


def test_a_users_tuple_compiles_to_the_same_bits():
    seats = {"manager": Hysteretic, "worker": Hysteretic}
    compiled, plain = (hg.train(noisy_game(), 200, engine=e, **seats) for e in ("auto", "python"))
    assert compiled.engine == "compiled"
    np.testing.assert_array_equal(compiled.pair.worker_q, plain.pair.worker_q)
    np.testing.assert_array_equal(compiled.pair.manager_q, plain.pair.manager_q)


CELL = """
class Edited(Stub):
    def learn(self, transition, rng):
        self.q[0, 0] = {} + SETTING + np.ones(2).sum()  # allocates, too
"""


def test_redefining_a_class_or_its_global_never_runs_stale_code():
    notebook = {"Stub": Stub, "np": np, "SETTING": 0, "__name__": "__main__"}

    def stored():
        return hg.train(GAME, 1, manager=notebook["Edited"], worker=hg.Frozen()).pair.manager_q[
            0, 0
        ]

    exec(CELL.format(10), notebook)
    assert stored() == 12
    exec(CELL.format(20), notebook)
    assert stored() == 22
    notebook["SETTING"] = 100
    assert stored() == 122


class Replays(NamedTuple):
    q: np.ndarray
    action: int
    row: int

    start_episode, q_table = Stub.start_episode, Stub.q_table

    def bind(self, seat):
        return self._replace(q=np.zeros(seat.shape))

    def act(self, observation, rng):
        return self.action

    def learn(self, transition, rng):
        self.q[self.row, 0] = np.nan if self.row == 1 else 0


@pytest.mark.parametrize("engine", ["compiled", "python", "aec"])
@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize(
    ("action", "row", "message"),
    [
        (2, 0, "{}'s act returned 2; its actions are the integers 0 to 1"),
        (-1, 0, "{}'s act returned -1"),
        (float("nan"), 0, "{}'s (act returned nan|learner .* act returns float64, not an integer)"),
        (0, 1, r"{}_q\[.*\] is nan"),
    ],
)
def test_illegal_actions_and_nan_name_the_seat(engine, player, action, row, message):
    seats = {"manager": hg.Frozen(), "worker": hg.Frozen(), player: Replays(None, action, row)}
    with pytest.raises(hg.LearnerError, match=message.format(player)):
        hg.train(GAME, 1, engine=engine, **seats)


@pytest.mark.parametrize("engine", ["compiled", "python", "aec"])
@pytest.mark.parametrize("state", [0, 1])
def test_a_forbidden_goal_gets_the_games_words(engine, state):
    allowed = np.ones((2, 2), bool)
    allowed[state, 1] = False
    game = with_options(GAME, allowed=allowed)
    with pytest.raises(hg.LearnerError) as error:
        hg.train(game, 1, engine=engine, manager=Replays(None, 1, 0), worker=hg.Frozen())
    assert f"the manager's act returned 1, but {game.forbidden(state, 1)}" in str(error.value)


def test_a_learners_own_index_is_checked():
    with pytest.raises(hg.LearnerError, match="worker's learner Replays .* out of bounds"):
        hg.train(GAME, 1, manager=hg.Frozen(), worker=Replays(None, 0, 10**9))


def helper(value):
    return value


class CallsPython(Stub):
    def learn(self, transition, rng):
        self.q[0, 0] = helper(1.0)


class HoldsList(Stub):
    @classmethod
    def bind(cls, seat):
        return cls([0.0])


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (CallsPython, r"Untyped global name 'helper'.*test_user_learners.py:\d+"),
        (HoldsList, "its field q holds a list"),
    ],
)
def test_a_learner_that_does_not_compile_gets_one_line(learner, cause):
    with pytest.raises(hg.LearnerError, match=f"the worker's learner .* compile: {cause}") as error:
        hg.train(GAME, 1, worker=learner)
    assert "\n" not in str(error.value)
