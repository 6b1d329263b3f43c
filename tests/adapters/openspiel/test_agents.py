import importlib
import pickle
import sys

import numpy as np
import pytest

import hrl_games as hg
from tests.adapters.deterministic import Case
from tests.designs import OPTIONS, designed
from tests.games import known_cases, noisy_game, parity_goals, ring

pytest.importorskip("pyspiel")

from open_spiel.python.algorithms.boltzmann_tabular_qlearner import BoltzmannQLearner
from open_spiel.python.rl_tools import ConstantSchedule, LinearSchedule

from hrl_games.adapters.openspiel import OpenSpielLearner

CASES = known_cases()
LEARNERS = {
    "q": OpenSpielLearner(step_size=1, epsilon_schedule=ConstantSchedule(1)),
    "boltzmann": OpenSpielLearner(
        BoltzmannQLearner, step_size=1, temperature_schedule=ConstantSchedule(100)
    ),
}


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("case", CASES)
def test_known_values(case, name):
    game, max_steps, manager_value, worker_value = CASES[case]
    run = hg.train(game, 150, max_steps, manager=LEARNERS[name])
    np.testing.assert_allclose(run.pair.manager_q[0], manager_value, rtol=1e-6)
    run = hg.train(
        game, 60, max_steps, manager=hg.Frozen(parity_goals(game)), worker=LEARNERS[name]
    )
    np.testing.assert_allclose(run.pair.worker_q[0, 0, 0], worker_value, rtol=1e-6)


def test_worlds_can_share_an_agent():
    case = Case(OPTIONS)
    env = hg.VectorSeatEnv(case.game, "worker", 5, LEARNERS["q"], max_steps=8)
    moves, (seen, _) = case.pair.worker_policy.argmax(axis=-1).ravel(), env.reset(seed=0)
    for _ in range(600):
        seen = env.step(moves[seen])[0]
    case.assert_learned("manager", env.other.q_table(), env.other.visits())


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize("mix", [OPTIONS, OPTIONS[:4]], ids=["epoch", "game"])
def test_values_under_every_option(mix, player, name):
    """The limit of 8 leaves the manager turns that teach it nothing."""
    case = Case(mix)
    seats = {"manager": hg.Frozen(case.pair), "worker": hg.Frozen(case.pair)}
    pair = hg.train(case.game, 400, 8, **seats | {player: LEARNERS[name]}).pair
    case.assert_learned(player, pair.q(case.game, player), pair.visits(case.game, player))


@pytest.mark.parametrize("name", LEARNERS)
def test_no_forbidden_goal_is_played(name):
    game = designed(noisy_game())
    visits = hg.train(game, 200, 8, manager=LEARNERS[name]).pair.manager_visits
    np.testing.assert_array_equal(visits > 0, game.allowed)


def test_it_keeps_the_protocol():
    hg.learner_test(OpenSpielLearner(step_size=0.5), episodes=100)


def test_runs_repeat_and_leave_the_global_generator_alone():
    learner = OpenSpielLearner(epsilon_schedule=LinearSchedule(1, 0, 50))
    legacy, tables = np.random, []
    for global_seed, seed in ((1, 0), (2, 0), (1, 1)):
        legacy.seed(global_seed)
        legacy.standard_normal()  # leaves a spare variate in the state
        before = pickle.dumps(legacy.get_state())
        run = hg.train(noisy_game(), 20, 9, seed, manager=learner, worker=learner)
        assert pickle.dumps(legacy.get_state()) == before
        tables.append(run.pair.worker_q)
    np.testing.assert_array_equal(tables[0], tables[1])
    assert not np.array_equal(tables[0], tables[2])


def test_an_overflow_names_the_seat():
    cold = OpenSpielLearner(BoltzmannQLearner, temperature_schedule=ConstantSchedule(0.01))
    generator = np.random.get_bit_generator()
    with pytest.raises(hg.LearnerError, match="the manager's BoltzmannQLearner.*temperature"):
        hg.train(ring([10, 20]), 50, 9, manager=cold)
    assert np.random.get_bit_generator() is generator


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"discount_factor": 0.9}, "the seat sets discount_factor"),
        ({"alpha": 0.1}, "unexpected keyword argument 'alpha'"),
        ({"agent_class": dict}, "tabular QLearner or a subclass"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(hg.InputError, match=message):
        OpenSpielLearner(**options)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.delitem(sys.modules, "hrl_games.adapters.openspiel")
    with pytest.raises(ImportError, match=r"pip install 'hrl-games\[openspiel\]'"):
        importlib.import_module("hrl_games.adapters.openspiel")
