import copy
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import hrl_games as hg
from tests.adapters.deterministic import Case, any_allowed
from tests.designs import MIXES, OPTIONS, designed, with_options
from tests.games import known_cases, noisy_game, ring

PLAYERS, CASES = ("manager", "worker"), known_cases()


def first(observations, masks):
    return masks.argmax(axis=1)


def q_learning(env, player, other, steps):
    """`player` plays at random beside the function `other`, and learns with step size 1."""
    (q, visits), rng = np.zeros((2, *hg.Seat(env.game, player).shape)), np.random.default_rng(0)
    policies = dict.fromkeys(PLAYERS, other) | {player: lambda _, masks: any_allowed(masks, rng)}
    for _ in range(steps):
        seen, action, reward, discount, after, mask, _ = env.step(**policies)[PLAYERS.index(player)]
        q[seen, action] = reward + discount * np.where(mask, q[after], -np.inf).max(axis=1)
        visits[seen, action] += 1
    return q, visits


@pytest.mark.parametrize("case", CASES)
def test_known_values(case):
    game, max_steps, *values = CASES[case]
    for player, value in zip(PLAYERS, values, strict=True):
        env = hg.VectorFeudalEnv(game, 8, max_steps=max_steps, seed=0)
        q, _ = q_learning(env, player, lambda seen, _: seen % 2, 400)
        np.testing.assert_allclose(q[0], value)


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
@pytest.mark.parametrize(("player", "other"), [PLAYERS, PLAYERS[::-1]])
def test_each_seat_teaches_the_best_response(mix, player, other):
    case = Case(mix)
    moves = case.pair.policy(case.game, other).argmax(axis=-1).ravel()
    env = hg.VectorFeudalEnv(case.game, 64, max_steps=7, seed=0)
    case.assert_learned(player, *q_learning(env, player, lambda seen, _: moves[seen], 70))


class Notes:
    """Plays a rule that needs no random numbers, and keeps its transitions."""

    def bind(self, seat):
        self.allowed, self.transitions = seat.allowed, []
        return self

    def start_episode(self, episode):
        pass

    def act(self, observation, rng=None):
        return np.flatnonzero(self.allowed[observation])[-(observation % 2)]

    def learn(self, transition, rng):
        self.transitions.append(transition[:5])

    def policy(self):
        return self.allowed / self.allowed.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("mix", [(), OPTIONS[:4], OPTIONS], ids="+".join)
def test_one_world_gives_the_transitions_of_train(mix):
    game, agents = designed(noisy_game(), mix), {player: Notes() for player in PLAYERS}
    hg.Trainer(game, max_steps=7, seed=3, engine="python", **agents).play_steps(200)
    env = hg.VectorFeudalEnv(game, 1, max_steps=7, seed=3)
    policies = {p: lambda seen, _, p=p: [agents[p].act(seen[0])] for p in PLAYERS}
    steps = [env.step(**policies) for _ in range(200)]
    for agent, batches in zip(agents.values(), zip(*steps, strict=True), strict=True):
        assert [row for each in batches for row in zip(*each[:5], strict=True)] == agent.transitions


def test_factored_observations_are_those_that_tabulate_gives():
    game = designed(noisy_game())
    plain, factored = (
        hg.VectorFeudalEnv(game, 9, observations=kind, seed=0) for kind in ("index", "factored")
    )
    every = {}

    def keep(player):
        return lambda batch, masks: first(every.setdefault(player, batch), masks)

    hg.tabulate(factored, manager=keep("manager"), worker=keep("worker"), with_masks=True)
    for _ in range(6):
        steps = zip(PLAYERS, plain.step(first, first), factored.step(first, first), strict=True)
        for player, indices, features in steps:
            np.testing.assert_array_equal(features[0], every[player][indices.observation])
            np.testing.assert_array_equal(features[4], every[player][indices.next_observation])
            assert all(row in factored.observation_spaces[player] for row in features[0])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike(clone):
    env = hg.VectorFeudalEnv(noisy_game(), 4)
    env.step(first, first)
    twin = clone(env)
    assert all(data_equivalence(env.step(first, first), twin.step(first, first)) for _ in range(9))


def test_play_goes_on_after_a_refused_move():
    env = hg.VectorFeudalEnv(with_options(ring([1, 2]), period=1, allowed=[[0, 1], [1, 0]]), 2)
    for manager, worker, message in (
        (lambda *_: [1, 0], first, "in world 1, goal 0 is not allowed in state 0"),
        (first, lambda *_: [0, 2], "in world 1, the worker played 2"),
        (first, lambda *_: [0.0, 0.0], "the worker's actions must be integers"),
        (lambda *_: [1, 1], first, "in world 0, goal 1 is not allowed in state 1"),
    ):
        with pytest.raises(hg.InputError, match=message):
            env.step(manager, worker)
    epochs, _ = env.step(first, first)
    assert [part.tolist() for part in epochs[:5]] == [[0, 0], [1, 1], [1, 1], [0.9, 0.9], [1, 1]]


def test_a_limit_that_no_epoch_fits_is_refused():
    with pytest.raises(hg.InputError, match="never learn"):
        hg.VectorFeudalEnv(ring([1, 2]), 2, max_steps=2)
