import json
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.theory import MeanField, solve_ode
from tests.designs import designed
from tests.games import noisy_game
from tests.oracle import Oracle

REFERENCE = json.loads((Path(__file__).parents[2] / "data" / "small_games.json").read_text())


def constant_game(n_states):
    """Each step pays the manager 2 and the worker 1, so all of a table's entries move alike."""
    world = hg.World.from_arrays(
        np.eye(n_states)[:, None], np.full((n_states, 1), 2), np.eye(n_states)[0]
    )
    pay = np.ones((n_states, 1, 1))
    return hg.FeudalGame(world, pay, period=2, manager_discount=0.9, worker_discount=0.5)


@pytest.mark.parametrize("n_states", [1, 200], ids=["LSODA", "RK45"])
def test_a_linear_case_has_its_closed_form(n_states):
    """dy/dt = 3.8 - 0.19 y, and epsilon dx/dt = 1 - 0.5 x."""
    times = np.array([0, 0.1, 1, 5])
    path = solve_ode(MeanField(constant_game(n_states)), times, epsilon=0.25)
    np.testing.assert_allclose(path.manager_q[:, 0, 0], 20 * (1 - np.exp(-0.19 * times)), 1e-6)
    np.testing.assert_allclose(path.worker_q[:, 0, 0, 1, 0], 2 * (1 - np.exp(-2 * times)), 1e-6)


def test_epsilon_may_depend_on_time():
    """With epsilon = 1 / (1 + t), the worker's own time is t + t**2 / 2."""
    path = solve_ode(MeanField(constant_game(1)), [2], epsilon=lambda time: 1 / (1 + time))
    np.testing.assert_allclose(path.worker_q, 2 * (1 - np.exp(-0.5 * 4)), 1e-6)


def test_eq_11_tends_to_eq_15_at_first_order():
    field = MeanField(hg.gallery_game("nash_not_stackelberg"))
    limit = solve_ode(field, [3]).manager_q
    errors = [np.abs(solve_ode(field, [3], e).manager_q - limit).max() for e in (1e-3, 1e-4)]
    assert errors[0] / errors[1] == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("epsilon", [0, 0.001])
def test_the_slow_ode_has_two_stable_points(epsilon):
    field = MeanField(hg.gallery_game("two_equilibria"), 0.002)
    for equilibrium in REFERENCE["two_equilibria"]["pure_equilibria"]:
        nearby = hg.Pair(
            manager_q=np.add(equilibrium["manager_q"], 1), worker_q=equilibrium["worker_q"]
        )
        end = solve_ode(field, [100], epsilon, initial=nearby).pair()
        np.testing.assert_allclose(end.manager_q, equilibrium["manager_q"], atol=1e-6)
        np.testing.assert_allclose(end.worker_q, equilibrium["worker_q"], atol=1e-6)


@pytest.mark.parametrize("epsilon", [0, 0.1])
@pytest.mark.parametrize("seed", range(2))
def test_with_a_worker_of_one_epoch_every_start_ends_at_one_point(seed, epsilon):
    """Lemma 2. The point is the manager's best response to the worker's one softmax."""
    game = designed(noisy_game())
    field, exact = MeanField(game, 0.2), Oracle(game)
    worker = field.policy("worker", exact.best_q("worker", np.zeros(game.shape("manager"))))
    y = 20 * np.random.default_rng(seed).normal(size=game.shape("manager"))
    end = solve_ode(field, [200], epsilon, initial=hg.Pair(manager_q=y)).manager_q[-1]
    expected = np.where(game.allowed, exact.best_q("manager", worker=worker), y)
    np.testing.assert_allclose(end, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("temperature", "arguments", "message"),
    [
        (0, {"times": [1]}, "temperatures above 0"),
        (0.1, {"times": [2, 1]}, "times must"),
        (0.1, {"times": [0]}, "times must"),
        (0.1, {"times": 5}, "times must"),
        (0.1, {"times": [1], "epsilon": -1}, "epsilon"),
        (0.1, {"times": [1], "epsilon": lambda time: 0}, "epsilon"),
        (0.1, {"times": [1], "initial": hg.Pair(manager_policy=[[1]])}, "no Q-table"),
        (0.1, {"times": [1], "initial": hg.Pair(manager_q=[[1, 2]])}, "shape"),
    ],
)
def test_bad_input(temperature, arguments, message):
    with pytest.raises(hg.InputError, match=message):
        solve_ode(MeanField(constant_game(1), temperature), **arguments)
