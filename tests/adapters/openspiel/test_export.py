import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import hrl_games as hg
from tests import oracle
from tests.designs import MIXES, OPTIONS, designed, with_options
from tests.games import known_cases, noisy_game, parity_goals, ring

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python import rl_environment  # noqa: E402
from open_spiel.python.algorithms import expected_game_score, exploitability  # noqa: E402

from hrl_games.adapters.openspiel import PairPolicy, horizon_error, register_game  # noqa: E402

PLAYERS = ("manager", "worker")
CASES = known_cases()


def random_pair(game, seed):
    rng = np.random.default_rng(seed)
    shapes = {f"{player}_policy": game.shape(player) for player in PLAYERS}
    return hg.Pair(**{k: rng.dirichlet(np.ones(s[-1]), s[:-1]) for k, s in shapes.items()})


def both_gains(game, pair, max_steps):
    exported = register_game(game, max_steps=max_steps)
    theirs = exploitability.nash_conv(exported, PairPolicy(exported, pair), False)
    ours = hg.Checker(game).examine(pair)
    return theirs.player_improvements, np.array([ours.gain(player) for player in PLAYERS])


@pytest.mark.parametrize("seed", range(2))
def test_nash_conv_agrees_within_the_horizon_error(seed):
    game = hg.random_game(
        3, 2, seed=seed, termination=0.25, manager_discount=0.25, worker_discount=0.2
    )
    theirs, ours = both_gains(game, random_pair(game, seed), 5)
    error = np.array([horizon_error(game, player, 5) for player in PLAYERS])
    assert np.all(np.abs(theirs - ours) <= error)
    assert np.all(ours > 5 * error)


def layered_game(seed):
    """Four layers of two states, with a random start in the first and an end after the last."""
    rng = np.random.default_rng(seed)
    state, action, branch = np.indices((8, 2, 2)).reshape(3, -1)
    world = hg.World(
        state=state,
        action=action,
        probability=rng.dirichlet([1, 1], 16).ravel(),
        next_state=(state // 2 * 2 + 2 + branch) % 8,
        reward=rng.normal(size=32),
        terminated=(state >= 6) | (rng.random(32) < 0.1),
        start=[0.3, 0.7, 0, 0, 0, 0, 0, 0],
        n_actions=2,
    )
    pay = rng.normal(size=(8, 3, 2, 2))
    return hg.FeudalGame(world, pay, period=2, manager_discount=0.9, worker_discount=0.7)


@pytest.mark.parametrize("seed", range(2))
def test_nash_conv_is_exact_where_every_episode_ends_in_time(seed):
    game = layered_game(seed)
    theirs, ours = both_gains(game, random_pair(game, seed), 4)
    np.testing.assert_allclose(theirs, ours, rtol=1e-10)
    assert ours.min() > 0.01


@pytest.mark.parametrize("mix", [*MIXES[1:6], OPTIONS[:4], OPTIONS], ids="+".join)
def test_values_and_gains_under_each_option_and_all(mix):
    seed = MIXES.index(mix)
    game = designed(layered_game(seed), mix, seed)
    pair, exact = oracle.random_pair(game, seed), oracle.Oracle(game)
    policies = pair.manager_policy, pair.worker_policy
    values = np.array([exact.from_start(exact.values(p, *policies), *policies) for p in PLAYERS])
    gains = np.array([exact.from_start(exact.gains(p, *policies), *policies) for p in PLAYERS])
    per_epoch = game.worker_horizon == "epoch"
    if per_epoch:  # the export does not divide by the discounted number of epochs
        moves = np.einsum("sg,sgz->sz", policies[0], exact.manager_mdp(policies[1])[0])
        scale = [1, game.world.start @ np.linalg.solve(np.eye(8) - moves, np.ones(8))]
        values, gains = values * scale, gains * scale

    exported = register_game(game, max_steps=4)
    policy = PairPolicy(exported, pair)
    theirs = expected_game_score.policy_value(exported.new_initial_state(), [policy] * 2)
    np.testing.assert_allclose(theirs, values, atol=1e-12)

    exported = register_game(game, max_steps=4, worker_per_epoch=per_epoch)
    theirs = exploitability.nash_conv(exported, PairPolicy(exported, pair), False)
    manager, *workers = theirs.player_improvements
    np.testing.assert_allclose([manager, sum(workers)], gains, atol=1e-12)


def test_the_horizon_error_covers_the_managers_own_reward_and_no_worker_of_one_epoch():
    game = with_options(ring([0, 0]), manager_reward=[[[0], [-2]]], worker_horizon="epoch")
    assert horizon_error(game, "manager", 3) == pytest.approx(2 * 0.9**3 / (1 - 0.9))
    assert horizon_error(game, "worker", 3) == np.inf


@pytest.mark.parametrize("worker_per_epoch", [False, True])
def test_random_sim_test_under_every_option(worker_per_epoch):
    """It checks the bounds on length and utility, which epochs of one step come closest to."""
    short = with_options(ring([1, 2]), ends=[[[True]]], worker_horizon="epoch")
    for game in (short, designed(noisy_game())):
        exported = register_game(game, max_steps=9, worker_per_epoch=worker_per_epoch)
        assert exported.max_game_length() == 18
        assert exported.num_players() == (10 if worker_per_epoch else 2)
        assert pickle.loads(pickle.dumps(exported)) == exported
        pyspiel.random_sim_test(exported, num_sims=5, serialize=True, verbose=False)


def test_only_allowed_goals_are_legal():
    game = with_options(ring([1, 2]), allowed=[[0, 1], [1, 0]])
    state = register_game(game).new_initial_state().child(0)
    assert state.legal_actions() == [1]
    with pytest.raises(hg.InputError, match="goal 0 is not allowed in state 0"):
        state.child(0)


def test_the_horizon_error_is_reached():
    """A worker that always picks the action that pays 0 could gain 1 at every step."""
    world = hg.World.from_arrays(np.ones((1, 2, 1)), [[0, 0]], [1])
    game = hg.FeudalGame(world, [[[0, 1]]], period=1, worker_discount=0.5)
    theirs, ours = both_gains(game, hg.Pair(manager_q=[[0]], worker_q=[[[[1, 0]]]]), 3)
    assert ours[1] - theirs[1] == pytest.approx(horizon_error(game, "worker", 3))


@pytest.mark.parametrize("case", CASES)
def test_known_values(case):
    game, _, *expected = CASES[case]
    exported, worker = register_game(game, max_steps=200), np.eye(2)[0]
    policy = PairPolicy(
        exported,
        hg.Pair(
            manager_policy=parity_goals(game),
            worker_policy=np.broadcast_to(worker, game.shape("worker")),
        ),
    )
    values = expected_game_score.policy_value(exported.new_initial_state(), [policy] * 2)
    np.testing.assert_allclose(values, expected, rtol=1e-8)


@pytest.mark.parametrize("make", [noisy_game, hg.four_rooms])
def test_random_sim_test(make):
    register_game(make(), "simulated")
    exported = pyspiel.load_game("simulated", {"max_steps": 7})
    assert exported.max_game_length() == 7 + -(-7 // exported.game.period)
    pyspiel.random_sim_test(exported, num_sims=5, serialize=True, verbose=False)


def test_its_rl_environment_plays_the_export():
    game, max_steps, *expected = CASES["terminated at 4"]
    env, totals = rl_environment.Environment(register_game(game, max_steps=max_steps)), np.zeros(2)
    step = env.reset()
    while not step.last():
        state = np.argmax(step.observations["info_state"][step.current_player()])
        step = env.step([state % 2])
        totals += step.rewards
    np.testing.assert_allclose(totals, expected)


def test_bad_input():
    with pytest.raises(hg.InputError, match="already has a game called 'chess'"):
        register_game(noisy_game(), "chess")
    with pytest.raises(hg.InputError, match="worker_per_epoch needs"):
        register_game(noisy_game(), worker_per_epoch=True)
    with pytest.raises(hg.InputError, match="letters, digits"):
        register_game(noisy_game(), "a(b)")
    with pytest.raises(hg.InputError, match="must come from register_game"):
        PairPolicy(noisy_game(), random_pair(noisy_game(), 0))
    with pytest.raises(hg.InputError, match="not legal"):
        register_game(noisy_game()).new_initial_state().child(0).child(3)


def played_out(state):
    while not state.is_terminal():
        state.apply_action(0)
    return state.returns()[0]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]
)
def test_copies_keep_their_own_game_when_the_name_is_taken_over(duplicate):
    register_game(ring([1, 2]), "shared")
    first = pyspiel.load_game("shared", {"max_steps": 2})
    state = first.new_initial_state().child(0).child(0).child(0)
    second = register_game(ring([5, 7]), "shared", 2)
    assert duplicate(first) == first != second
    assert played_out(duplicate(first).new_initial_state()) == pytest.approx(1 + 0.9 * 2)
    assert played_out(duplicate(state)) == pytest.approx(1 + 0.9 * 2)
    assert state.history() == [0, 0, 0]
    _, loaded = pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(first, state))
    assert played_out(loaded) == pytest.approx(1 + 0.9 * 2)
    assert played_out(pyspiel.load_game("shared").new_initial_state()) == pytest.approx(5 + 0.9 * 7)


def test_the_text_of_a_game_that_is_gone_is_refused():
    register_game(ring([1, 2]), "shared")
    with pytest.raises(hg.InputError, match="name of another game"):
        pyspiel.load_game("shared(digest=g0)")


def test_states_and_games_travel_to_a_new_process():
    games = [register_game(ring(rewards), "shared", 2) for rewards in ([1, 2], [5, 7])]
    states = [game.new_initial_state().child(0).child(0).child(0) for game in games]
    code = (
        "import pickle, sys, pyspiel; states, games = pickle.load(sys.stdin.buffer);"
        "states += [pyspiel.load_game(str(g)).new_initial_state().child(0).child(0).child(0)"
        " for g in games]; print(*(state.child(0).returns()[0] for state in states))"
    )
    out = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps((states, games)))
    assert list(map(float, out.split())) == pytest.approx([1 + 0.9 * 2, 5 + 0.9 * 7] * 2)
