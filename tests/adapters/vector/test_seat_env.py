"""Frozen partners all have one compiled type. So do those that run in Python, as most do here."""

import copy
import pickle
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers

import hrl_games as hg
from tests.adapters.deterministic import Case, any_allowed
from tests.designs import MIXES, OPTIONS, designed, with_options
from tests.games import known_cases, noisy_game, parity_goals, playing, ring
from tests.oracle import random_pair

CASES = known_cases()
EAGER = hg.QLearning(step_size=1, exploration=hg.EpsilonGreedy(1.0), initial=0.0)
each_seat = pytest.mark.parametrize(
    ("player", "fixed"), [("manager", False), ("manager", True), ("worker", False)]
)


class InPython:
    """Hides a learner's agent in an ordinary object, which notes the calls that it gets."""

    def __init__(self, learner, **flags):
        self.learner, self.episodes, self.transitions = learner, [], []
        vars(self).update(flags)

    def bind(self, seat):
        self.agent = self.learner.bind(seat)
        self.act, self.q_table = self.agent.act, self.agent.q_table
        return self

    def start_episode(self, episode):
        self.episodes.append(episode)
        self.agent.start_episode(episode)

    def learn(self, transition, rng):
        self.transitions.append(transition)
        self.agent.learn(transition, rng)


def play(env, steps, seed=0):
    """Random allowed actions. Gives what each step gave."""
    rng = np.random.default_rng(0)
    env.reset(seed=seed)
    return [env.step(any_allowed(env.action_masks(), rng)) for _ in range(steps)]


def textbook_q_learning(env, steps):
    """It knows one discount, the masks, Gymnasium's flags and its modes, and reads no info."""
    shape = env.single_observation_space.n, env.single_action_space.n
    (q, visits), rng = np.zeros((2, *shape)), np.random.default_rng(0)
    seen, live = env.reset(seed=0)[0], np.ones(env.num_envs, bool)
    for _ in range(steps):
        actions = any_allowed(env.action_masks(), rng)
        after, rewards, terminated, truncated, _ = env.step(actions)
        best = np.where(env.action_masks(), q[after], -np.inf).max(axis=1)
        q[seen[live], actions[live]] = (rewards + ~terminated * env.discount * best)[live]
        visits[seen[live], actions[live]] += 1
        seen, ended = after, terminated | truncated
        if env.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            live = ~ended
        elif ended.any():
            seen = env.reset(options={"reset_mask": ended})[0]
    return q, visits


@pytest.mark.parametrize("mode", ["NextStep", "Disabled"])
@pytest.mark.parametrize("case", CASES)
def test_known_values(case, mode):
    game, max_steps, manager_value, worker_value = CASES[case]
    other = hg.Pair(manager_policy=parity_goals(game), worker_policy=playing(game, 0).worker_policy)
    for player, value in (("manager", manager_value), ("worker", worker_value)):
        env = hg.VectorSeatEnv(game, player, 8, other, max_steps=max_steps, autoreset_mode=mode)
        np.testing.assert_allclose(textbook_q_learning(env, 250)[0][0], value)


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
@pytest.mark.parametrize("player", ["manager", "worker"])
def test_a_seat_teaches_the_best_response(mix, player):
    case = Case(mix)
    env = hg.VectorSeatEnv(case.game, player, 64, case.pair, max_steps=7, fixed_discount=True)
    q, visits = textbook_q_learning(env, 80)
    learned = hg.tabulate(env, output="q", **{player: q.__getitem__}).q(case.game, player)
    case.assert_learned(player, learned, visits[: hg.Seat(case.game, player).n_observations])


def assert_plays_like_a_seat_env(game, player, make_other, steps, **options):
    vector = hg.VectorSeatEnv(game, player, 1, make_other(), max_steps=7, **options)
    single = hg.SeatEnv(game, player, make_other(), max_steps=7, **options)
    sync, rng = SyncVectorEnv([lambda: single]), np.random.default_rng(0)
    np.testing.assert_array_equal(vector.reset(seed=3)[0], sync.reset(seed=3)[0])
    for _ in range(steps):
        actions = any_allowed(vector.action_masks(), rng)
        (*ours, info), (*theirs, their_info) = vector.step(actions), sync.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        assert all(np.array_equal(info[key], their_info.get(key, [0])) for key in info)
    return vector, single


@each_seat
@pytest.mark.parametrize("mix", [(), *zip(OPTIONS), OPTIONS], ids="+".join)
def test_one_world_has_the_bits_of_a_seat_env(mix, player, fixed):
    game = designed(noisy_game(), mix)
    pair = random_pair(game, 0, mixed=True)
    assert_plays_like_a_seat_env(game, player, lambda: pair, 60, fixed_discount=fixed)


@pytest.mark.parametrize(
    ("player", "make_other"),
    [
        ("manager", hg.QLearning),
        ("worker", lambda: InPython(hg.HindsightQ(), with_path=True)),
        ("manager", lambda: InPython(hg.QLearning())),
        ("worker", lambda: InPython(hg.Sarsa())),
    ],
)
def test_the_partner_of_one_world_learns_what_it_would_in_a_seat_env(player, make_other):
    game = noisy_game(by_outcome=True)
    vector, single = assert_plays_like_a_seat_env(game, player, make_other, 200)
    np.testing.assert_array_equal(vector.other.q_table(), single.other.q_table())
    assert len(np.unique(vector.other.q_table())) > 10


@each_seat
@pytest.mark.parametrize("mode", AutoresetMode)
def test_many_worlds_play_as_gymnasiums_own_vector_does(mode, player, fixed):
    game = designed(ring([1, 2, 4, 8, 3, 5, 7], terminates=True), seed=1)
    options = {"observations": "factored", "equal_spaces": True, "fixed_discount": fixed}
    options |= {"other": random_pair(game, 0, mixed=False), "max_steps": 6, "render_mode": "ansi"}
    ours = hg.VectorSeatEnv(game, player, 5, autoreset_mode=mode, **options)
    sync = SyncVectorEnv([lambda: hg.SeatEnv(game, player, **options)] * 5, autoreset_mode=mode)
    assert (ours.observation_space, ours.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    ours.reset(seed=0)
    sync.reset(seed=0)
    rng = np.random.default_rng(0)
    for _ in range(25):
        actions = any_allowed(ours.action_masks(), rng)
        (*step, info), (*expected, their_info) = ours.step(actions), sync.step(actions)
        assert data_equivalence(step, expected, exact=True)
        assert ours.render() == sync.render()
        np.testing.assert_array_equal(info["action_mask"], their_info["action_mask"])
        if (ended := step[2] | step[3]).any() and mode == AutoresetMode.SAME_STEP:
            for key in ("final_obs", "_final_obs", "_final_info"):
                assert data_equivalence(info[key], their_info[key], exact=True)
            for key, value in info["final_info"].items():
                np.testing.assert_array_equal(value[ended], their_info["final_info"][key][ended])
        if ended.any() and mode == AutoresetMode.DISABLED:
            fresh = [env.reset(options={"reset_mask": ended})[0] for env in (ours, sync)]
            assert data_equivalence(*fresh, exact=True)


@pytest.mark.parametrize("case", CASES)
def test_a_shared_partner_learns_its_known_value(case):
    game, max_steps, manager_value, worker_value = CASES[case]
    env = hg.VectorSeatEnv(game, "manager", 16, EAGER, max_steps=max_steps)
    states, _ = env.reset(seed=0)
    for _ in range(100):
        states = env.step(states % 2)[0]
    np.testing.assert_allclose(env.other_pair().worker_q[0, 0, 0], worker_value)
    env = hg.VectorSeatEnv(game, "worker", 4, InPython(EAGER), max_steps=max_steps)
    play(env, 250)
    np.testing.assert_allclose(env.other.q_table()[0], manager_value)


def test_a_shared_manager_gets_each_worlds_own_path():
    game = with_options(ring([1, 2, 4, 8]), ends=[[[False, True]]])
    other = InPython(EAGER, with_path=True)
    play(hg.VectorSeatEnv(game, "worker", 6, other), 20)
    assert {len(each.path.actions) for each in other.transitions} == {1, 2, 3}
    for start, goal, reward, _, _, _, path in other.transitions:
        steps = np.arange(len(path.actions))
        assert path.states[:-1].tolist() == ((start + steps) % 4).tolist()
        assert set(path.goals) == {goal}
        assert not path.actions[:-1].any()
        assert reward == pytest.approx(path.rewards @ 0.9**steps)


def test_a_partners_episodes_are_counted_as_they_end():
    env = hg.VectorSeatEnv(ring([1, 2]), "worker", 3, other := InPython(EAGER), max_steps=3)
    play(env, 8)
    assert other.episodes == [0, 0, 0, 1, 2, 3, 4, 5, 6]


def test_a_partner_that_needs_order_learns_from_one_world():
    other = InPython(EAGER, needs_order=True)
    play(hg.VectorSeatEnv(noisy_game(), "worker", 4, other, max_steps=10**4), 200)
    assert other.episodes == list(range(len(other.episodes)))
    joined = [
        a.next_observation == b.observation or not a.discount
        for a, b in pairwise(other.transitions)
    ]
    assert len(joined) > 30
    assert all(joined)


@pytest.mark.parametrize("features", [None, np.arange(5) // 2])
def test_a_leader_learns_from_one_world(features, monkeypatch):
    monkeypatch.setattr("hrl_games.compiled.jit.DISABLED", True)
    env = hg.VectorSeatEnv(with_options(ring([1] * 5)), "worker", 4, hg.Leader(features=features))
    play(env, 3)
    assert env.other.visits()[0].sum() == 1


class Uncompilable(NamedTuple):
    seen: list

    @classmethod
    def bind(cls, seat):
        return cls([])

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        self.seen.append(observation)
        return 0

    def learn(self, transition, rng):
        if len(self.seen) > 4:
            raise ZeroDivisionError

    def policy(self):
        raise NotImplementedError


def test_a_partner_may_fail_to_compile_and_its_error_asks_for_a_reset():
    env = hg.VectorSeatEnv(ring([1, 2]), "worker", 2, Uncompilable)
    with pytest.warns(UserWarning, match="Uncompilable does not compile.*runs in Python"):
        play(env, 5)
    assert env.other.seen == [0, 0, 1, 1]
    with pytest.raises(ZeroDivisionError):
        env.step([0, 0])
    with pytest.raises(hg.InputError, match="call reset"):
        env.step([0, 0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_gymnasiums_wrappers(mode):
    game = ring([1, 2, 4, 8], terminates=True)
    env = hg.VectorSeatEnv(
        game, "worker", 3, playing(game, 0, goal=1), observations="factored", autoreset_mode=mode
    )
    env = statistics = wrappers.RecordEpisodeStatistics(env)
    env = wrappers.NormalizeReward(wrappers.ClipReward(env, 0, 1))
    if mode == "NextStep":  # Gymnasium's observation wrappers refuse the other
        env = wrappers.NormalizeObservation(wrappers.FlattenObservation(env))
    env = wrappers.DictInfoToList(env)
    env.reset(seed=0)
    infos = [env.step(env.action_space.sample())[4] for _ in range(9)]
    assert (list(statistics.return_queue), list(statistics.length_queue)) == ([12] * 6, [4] * 6)
    assert [info[2]["discount"] for info in infos[:4]] == [0.5, 0.5, 0.5, 0]


def test_a_seed_repeats_and_nothing_given_out_changes_later():
    env = hg.VectorSeatEnv(noisy_game(), "worker", 50, hg.Frozen())
    first = play(env, 10, seed=1)
    kept, other = copy.deepcopy(first), play(env, 10, seed=2)
    assert data_equivalence(first, kept)
    assert data_equivalence(play(env, 10, seed=1), kept)
    assert not data_equivalence(other, kept)
    assert len(set(first[0][0])) > 5  # the worlds differ


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike_and_apart(clone):
    env = hg.VectorSeatEnv(noisy_game(by_outcome=True), "manager", 4)
    play(env, 3)
    twin, goals = clone(env), [0, 1, 2, 0]
    assert all(data_equivalence(env.step(goals), twin.step(goals), exact=True) for _ in range(9))
    np.testing.assert_array_equal(env.other.q_table(), twin.other.q_table())


def test_a_refused_batch_changes_nothing():
    game = with_options(ring([1, 2]), allowed=[[0, 1], [1, 0]])
    env = hg.VectorSeatEnv(game, "manager", 2, hg.Frozen(), max_steps=3)
    env.reset()
    for actions, message in (
        ([1, 0], "in world 1, goal 0 is not allowed in state 0"),
        ([1, 2], "in world 1, the manager played 2"),
        ([-1, 1], "in world 0, the manager played -1"),
        ([1.0, 1.0], r"integers of shape \(2,\), got float64"),
        ([1], r"of shape \(1,\)"),
        ([1, [1, 1]], "got object"),
        (None, "got object"),
    ):
        with pytest.raises(hg.InputError, match=message):
            env.step(actions)
    states, rewards, _, truncated, _ = env.step(np.ones(2, np.uint8))
    assert (states.tolist(), truncated.tolist()) == ([1, 1], [True, True])
    np.testing.assert_allclose(rewards, 1 + 0.9 * 2 + 0.81)
    assert env.step([-5, 99])[0].tolist() == [0, 0]  # a step that resets ignores its actions


def test_misuse():
    game = ring([1, 2])
    env = hg.VectorSeatEnv(game, "worker", 2, hg.Frozen(), max_steps=1, autoreset_mode="Disabled")
    for call, message in (
        (lambda: env.step([0, 0]), "call reset"),
        (lambda: env.reset(options={"reset_mask": np.array([True, False])}), "first reset"),
        (lambda: env.reset(options={"reset_mask": [0, 1]}), "booleans of shape"),
        (lambda: env.reset(seed=[0, 1]), "seed"),
        (lambda: (env.reset(), env.step([0, 2])), "in world 1, the worker played 2"),
        (lambda: play(env, 2), "world 0's episode has ended"),
        (lambda: hg.VectorSeatEnv(game, "worker", 0), "num_envs"),
        (lambda: hg.VectorSeatEnv(game, "worker", 1, autoreset_mode="never"), "NextStep"),
        (lambda: hg.VectorSeatEnv(game, "worker", 1, render_mode="human"), "rgb_array, ansi"),
        (lambda: hg.VectorSeatEnv(designed(game, ["ends"]), "manager", 1).discount, "fixed_disc"),
    ):
        with pytest.raises(hg.InputError, match=message):
            call()
    with pytest.raises(hg.TooLargeError, match="Lower num_envs"):
        hg.VectorSeatEnv(game, "worker", 10**12)
