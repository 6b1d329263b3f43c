"""The options of a game against long simulations, derivations, and the oracle on larger games."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.compiled.jit import kernel
from hrl_games.game import rules
from hrl_games.game.rules import draw
from tests.designs import MIXES, OPTIONS, designed, with_options
from tests.games import noisy_game, one_state, playing
from tests.oracle import Oracle, optimise, random_pair

EPISODES, STEPS = 40_000, 120


@kernel
def simulate(law, manager, worker, rng, out):
    """Columns: each player's return, the worker's by epoch, the epochs' weight, the world's."""
    for episode in range(len(out)):
        position = rules.begin(law, rng)
        patience = weight = own = within = 1.0
        while not rules.is_over(law, position):
            if position.clock == 0:
                goal = draw(manager[position.state], 0, law.n_goals - 1, rng)
                position, weight, within = rules.assign(position, goal), patience, 1.0
                out[episode, 3] += weight
            chances = worker[position.state, position.goal, position.clock]
            position = rules.advance(law, position, draw(chances, 0, len(chances) - 1, rng), rng)
            out[episode, 1] += own * position.last_pay
            out[episode, 2] += weight * within * position.last_pay
            out[episode, 4] += position.last_reward * (position.steps <= 7)
            own, within = own * rules.worker_discount(law, position), within * law.worker_discount
            if rules.epoch_ended(position):
                out[episode, 0] += patience * position.epoch_reward
                patience *= rules.manager_discount(law, position)


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_values_agree_with_long_simulations(mix):
    seed = MIXES.index(mix)
    game = designed(noisy_game(seed), mix, seed)
    pair, out = random_pair(game, seed), np.zeros((EPISODES, 5))
    policies = pair.manager_policy.cumsum(axis=-1), pair.worker_policy.cumsum(axis=-1)
    simulate(rules.make_rules(game, STEPS), *policies, np.random.default_rng(seed), out)
    value = hg.Checker(game).examine(pair).value
    by_epoch = out[:, 2] - value.worker * out[:, 3]
    for errors in (
        out[:, 0] - value.manager,
        by_epoch if "worker_horizon" in mix else out[:, 1] - value.worker,
        out[:, 4] - hg.greedy_return(game, pair, 7),
    ):
        assert abs(errors.mean()) < 4.5 * errors.std() / EPISODES**0.5


def test_a_cost_of_giving_goals_has_its_closed_form():
    """Goal 0 ends after each step and goal 1 lasts three, and each new goal costs 0.5."""
    ends = np.array([True, False])[None, :, None]
    game = with_options(one_state([1], [[0], [0]], period=3), ends=ends, manager_reward=-0.5 * ends)
    q = hg.best_response(game, playing(game, 0), "manager")
    assert q[0] == pytest.approx([0.5 + 0.9 * 10, 10])
    report = hg.check(game, playing(game, 0, goal=0))
    assert (report.value.manager, report.flat_optimum) == pytest.approx((5, 10))
    assert report.nash.start.witness.instead == 1


def test_a_forbidden_goal_is_no_deviation_and_its_entry_is_not_judged():
    game = with_options(one_state([1, 5], [[1, 0], [0, 1]]), allowed=[[True, False]])
    pair = hg.solve(game)
    assert pair.manager_q.argmax() == 0
    pair = hg.Pair(manager_q=[[10, 1e9]], worker_q=pair.worker_q, manager_visits=[[3, 0]])
    report = hg.check(game, pair)
    assert all(map(report.holds, ("bellman", "nash.everywhere", "stackelberg.everywhere")))
    assert (report.value.manager, report.hierarchy_cost) == pytest.approx((10, 40))
    assert report.never_updated.manager == 0
    assert not hg.Checker(game).reachable("worker")[0, 1].any()
    with pytest.raises(hg.InputError, match="goal 1 is not allowed in state 0"):
        hg.check(game, playing(game, 0, goal=1))


def corridor(length, **options):
    """Action 1 moves on, and the last move pays both players and ends the episode."""
    state, action = np.indices((length, 2)).reshape(2, -1)
    done = (state == length - 1) & (action == 1)
    world = hg.World(
        state=state,
        action=action,
        probability=np.ones(2 * length),
        next_state=np.minimum(state + action, length - 1),
        reward=done,
        terminated=done,
        start=np.arange(length) == 0,
        n_actions=2,
    )
    pay = np.repeat(done.reshape(length, 1, 2), 2, axis=1)
    return hg.FeudalGame(world, pay, period=3, **options)


@pytest.mark.parametrize(
    "options", [{"ends": (np.arange(500) % 2 == 0)[:, None, None]}, {"next_goal": [[[1], [0]]]}]
)
def test_far_values_keep_their_digits_and_underflow_is_told(options):
    game = corridor(500, manager_discount=0.5, worker_discount=0.5, **options)
    result = hg.Checker(game).examine(playing(game, 1))
    assert vars(result.value) == pytest.approx({"manager": 0.5**499, "worker": 0.5**499}, abs=0)
    assert result.holds("nash.everywhere")
    assert not hg.check(game, playing(game, 0)).nash.start.holds
    game = corridor(500, manager_discount=0.5, worker_discount=0.1, **options)
    assert not hg.check(game, playing(game, 1)).nash.start.decided


def test_a_worker_that_sees_one_epoch_has_true_zeros_but_its_weights_can_underflow():
    game = corridor(500, manager_discount=0.5, worker_discount=0.1, worker_horizon="epoch")
    report = hg.check(game, playing(game, 1))
    assert report.holds("nash.everywhere")
    # Only the epoch from state 498 pays, at its second step. The weights are 0.125**k.
    assert report.value.worker == pytest.approx(0.1 * 0.5**498 * (1 - 0.125), abs=0)
    game = corridor(500, manager_discount=0.1, worker_discount=0.1, worker_horizon="epoch")
    assert hg.check(game, playing(game, 1)).nash.start.worker_gap == 1


@pytest.mark.parametrize("discount", [0.5, 0.9999])
@pytest.mark.parametrize(("branching", "mixed"), [(1, False), (3, True)])
@pytest.mark.parametrize("mix", [("ends",), OPTIONS])
def test_games_too_large_for_a_dense_factorisation(mix, branching, mixed, discount):
    plain = hg.random_game(270, 2, period=6, branching=branching, manager_discount=discount)
    game = designed(plain, mix)
    pair = random_pair(game, 0, mixed)
    expected = optimise(*Oracle(game).manager_mdp(pair.worker_policy), game.allowed)
    found = hg.best_response(game, pair, "manager")
    np.testing.assert_allclose(found[game.allowed], expected[game.allowed], rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("mix", [("allowed", "ends"), OPTIONS])
def test_a_bad_entry_is_found_among_many_goals(mix):
    game = designed(hg.random_game(300, 60, period=10, branching=1), mix)
    pair = hg.Pair(manager_q=np.zeros(game.shape("manager")))
    pair.worker_q = hg.best_response(game, pair, "worker")
    checker = hg.Checker(game)
    assert checker.examine(pair).bellman.worker_residual < 1e-12
    state = int(np.flatnonzero(checker.reachable("worker")[:, 55, 1])[0])
    action = int(pair.worker_q[state, 55, 1].argmin())
    pair.worker_q[state, 55, 1, action] -= 0.5
    witness = checker.examine(pair).bellman.witness
    where = witness.where
    assert (where.state, where.goal, where.clock, witness.choice) == (state, 55, 1, action)
    assert witness.expected - witness.found == pytest.approx(0.5)
