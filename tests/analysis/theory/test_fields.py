import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import hrl_games as hg
from hrl_games.analysis.theory import MeanField, table_bound
from tests.designs import MIXES, designed, with_options
from tests.games import noisy_game, ring
from tests.oracle import Oracle


def random_tables(game, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=game.shape("worker")), rng.normal(size=game.shape("manager"))


def outcomes(world, state, action):
    for n in np.flatnonzero(world.row == state * world.n_actions + action):
        yield world.probability[n], world.next_state[n], world.reward[n], world.terminated[n]


def test_h_is_eq_12_summed_term_by_term():
    game = noisy_game()
    x, y = random_tables(game)
    manager = softmax(y / (0.3 * np.abs(game.world.reward).max()), axis=-1)
    expected = game.worker_reward - x
    for state, goal, clock, action in np.ndindex(x.shape):
        for chance, after, _, ends in outcomes(game.world, state, action):
            if clock + 1 < game.period:
                later = x[after, goal, clock + 1].max()
            else:
                later = manager[after] @ x[after, :, 0].max(axis=-1)
            expected[state, goal, clock, action] += chance * (not ends) * 0.7 * later
    np.testing.assert_allclose(MeanField(game, (0.3, 5.0)).h(x, y), expected, atol=1e-12)


def test_g_is_eq_13_summed_over_paths():
    game = noisy_game()
    x, y = random_tables(game)
    worker = softmax(x / (0.3 * np.abs(game.worker_reward).max()), axis=-1)

    def value(state, goal, clock):
        if clock == game.period:
            return y[state].max()
        return sum(
            worker[state, goal, clock, action]
            * chance
            * (reward + (0 if ends else 0.9 * value(after, goal, clock + 1)))
            for action in range(2)
            for chance, after, reward, ends in outcomes(game.world, state, action)
        )

    expected = np.reshape([value(*entry, 0) for entry in np.ndindex(y.shape)], y.shape) - y
    np.testing.assert_allclose(MeanField(game, (5.0, 0.3)).g(x, y), expected, atol=1e-12)


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_the_fields_are_the_oracles_under_every_mix_of_options(mix):
    game = designed(noisy_game(), mix, MIXES.index(mix))
    field, exact, (x, y) = MeanField(game, 0.3), Oracle(game), random_tables(game)
    masked = np.where(game.allowed, y, -np.inf)
    manager = softmax(masked / (0.3 * np.abs(game.manager_pay).max()), axis=-1)
    worker = softmax(x / (0.3 * np.abs(game.worker_reward).max()), axis=-1)
    moves, rewards, discount = exact.worker_mdp(manager)
    h = (rewards + discount * moves @ x.max(axis=-1).ravel()).reshape(x.shape) - x
    moves, rewards, _ = exact.manager_mdp(worker)
    g = np.where(game.allowed, rewards + moves @ masked.max(axis=1) - y, 0)
    for table in (masked, np.where(game.allowed, y, 1e9)):
        np.testing.assert_allclose(field.h(x, table), h, atol=1e-12)
        np.testing.assert_allclose(field.g(x, table), g, atol=1e-12)
        np.testing.assert_allclose(field.fast_equilibrium(table), exact.best_q("worker", manager))
    greedy = MeanField(game, 0).policy("manager", np.where(game.allowed, 0, 1))
    np.testing.assert_allclose(greedy, game.allowed / game.allowed.sum(axis=1, keepdims=True))


def test_the_bound_counts_the_managers_own_reward_and_no_forbidden_entry():
    game = with_options(ring([-2, -2]), manager_reward=[[[-1]]], allowed=[[1, 0]], ends=[[[1]]])
    assert table_bound(game, "manager", [[5, -np.inf], [5, 1e9]]) == pytest.approx(3 / (1 - 0.9))
    learner = hg.QLearning(step_size=1, initial=0.0)
    np.testing.assert_allclose(hg.train(game, 5, manager=learner).pair.manager_q[:, 0], -30)


@pytest.mark.parametrize("temperature", [0, 1e-320, 0.2])
def test_h_vanishes_at_the_fast_equilibrium(temperature):
    field = MeanField(noisy_game(by_outcome=True), temperature)
    _, y = random_tables(field.game)
    np.testing.assert_allclose(field.h(field.fast_equilibrium(y), y), 0, atol=1e-10)


def test_the_slow_map_is_not_a_contraction():
    """Lemma 2 would need it to be. Here a small change of y switches the worker's reply."""
    field = MeanField(hg.gallery_game("two_equilibria"), 0.01)
    tables = np.array([[[12, 9], [10.1, 10]], [[12, 9], [9.9, 10]]])
    images = [y + field.g(field.fast_equilibrium(y), y) for y in tables]
    assert np.abs(images[0] - images[1]).max() > 2 * np.ptp(tables, axis=0).max()


@pytest.mark.parametrize("temperature", [-1, np.nan, "hot", (1, 2, 3)])
def test_bad_temperatures(temperature):
    with pytest.raises(hg.InputError, match="temperature"):
        MeanField(ring([1, 2]), temperature)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    step=st.floats(0, 1),
    initial=st.floats(-60, 60),
    epsilon=st.floats(0, 1),
)
def test_tables_stay_within_the_bound(seed, step, initial, epsilon):
    game = noisy_game(seed)
    learner = hg.QLearning(step_size=step, initial=initial, exploration=hg.EpsilonGreedy(epsilon))
    trainer = hg.Trainer(game, manager=learner, worker=learner, max_steps=7, seed=seed)
    for _, player in itertools.product(range(20), ("manager", "worker")):
        trainer.play(3)
        size = np.abs(trainer.agents[player].q_table()).max()
        assert size <= table_bound(game, player, initial) * (1 + 1e-12)


def test_the_bound_is_reached():
    """A reward of -2 for ever is worth -2 / (1 - 0.9); the worker's 3 is worth 3 / (1 - 0.5)."""
    game = ring([-2, -2])
    assert table_bound(game, "manager") == pytest.approx(20)
    assert table_bound(game, "worker") == pytest.approx(6)
    assert table_bound(game, "worker", [[1, -7]]) == 7
    learner = hg.QLearning(step_size=1, initial=0.0, exploration=hg.EpsilonGreedy(1))
    learned = hg.train(game, episodes=50, manager=learner, worker=learner).pair
    np.testing.assert_allclose(learned.manager_q, -20)


def test_two_equilibria_also_has_two_under_eq_5_as_printed():
    """There the next goal is drawn from the state before the epoch's last step."""
    game = hg.gallery_game("two_equilibria")
    moves = np.zeros((2, 2, 2))
    np.add.at(moves.reshape(4, 2), (game.world.row, game.world.next_state), game.world.probability)
    stable = []
    for goals in itertools.product(range(2), repeat=2):
        x = np.zeros(game.shape("worker"))
        for _ in range(400):
            best = x.max(axis=-1)
            later = np.empty_like(x)
            later[:, :, 0] = np.einsum("san,ng->sga", moves, best[:, :, 1])
            later[:, :, 1] = np.einsum("san,ns->sa", moves, best[:, goals, 0])[:, None]
            x = game.worker_reward + 0.9 * later
        y = hg.best_response(game, hg.Pair(worker_q=x), "manager")
        if tuple(y.argmax(axis=1)) == goals:
            stable.append(goals)
    assert len(stable) == 2
