"""A game of the suite never changes. If a test here fails, mend the code or add a new version."""

from functools import cache

import gymnasium
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test

import hrl_games as hg
from hrl_games.game.defaults import Choices, choose_game
from hrl_games.game.states import feats
from hrl_games.storage.arrays import digest, game_arrays

game_of = cache(hg.suite_game)

# These record the definitions as published. The facts below say that they are the intended ones.
DIGESTS = {
    "suite-paper-v0": "a16d67ce34253858",
    "suite-four-rooms-v0": "302f5dc2a1eb5bda",
    "suite-maze-4x4-v0": "439f89d41e36339f",
    "suite-maze-8x8-v0": "d1fc6e6cc90d3dda",
    "suite-taxi-v0": "90f1e1ca7e98c91d",
    "suite-door-key-v0": "1af99184d64ba11e",
    "suite-multi-room-v0": "d78259e886824644",
    "suite-slippery-v0": "99d1257fb7c26b4b",
    "suite-cliff-v0": "a9a017b12581a7d2",
    "suite-commitment-v0": "713d05e4dcedf350",
    "suite-mixed-v0": "08e6f02e9c32fd1a",
}
DESIGNED = [name for name, entry in hg.SUITE.items() if entry.game_options]


def test_every_game_is_as_it_was_published():
    assert {name: digest(game_arrays(game_of(name)))[:16] for name in hg.SUITE} == DIGESTS


@pytest.mark.parametrize("name", DESIGNED)
def test_nothing_is_left_to_a_default_and_only_arriving_pays(name):
    game, given = game_of(name), Choices(**hg.SUITE[name].game_options)
    chosen = choose_game(game.world, given)[1]
    assert chosen._replace(goals=given.goals) == given
    assert set(np.unique(game.pay)) == {0, 1}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("paper", (4 * (4 * 64 + 4), 4, 5, 3)),  # headings of four rooms and four doorways
        ("four-rooms", (4 * (4 * 64 + 4), 5, 20, 3)),  # four sides and the target
        ("maze-4x4", (16 * 64 + 2 * 4 * 3, 5, 20, 4)),
        ("maze-8x8", (64 * 64 + 2 * 8 * 7, 5, 20, 4)),
        ("slippery", (25 + 30 + 25 + 20 + 4, 5, 20, 4)),
        ("cliff", (4 * 12, 4 + 8, 6, 4)),  # the offsets at distances 1 and 2
    ],
)
def test_the_sizes_follow_from_the_map(name, sizes):
    assert game_of(name).shape("worker") == sizes


def test_the_papers_optimum_is_nine_steps_and_then_a_reward_every_five():
    assert hg.Checker(game_of("paper")).flat_optimum == pytest.approx(0.95**8 / (1 - 0.95**5))


@pytest.mark.parametrize("name", ["maze-4x4", "maze-8x8"])
def test_a_mazes_optimum_is_its_shortest_way_on_the_map(name):
    game = game_of(name)
    rows, steps = game.world.layout.rows, 0
    seen = edge = {tuple(game.world.layout.tiles[game.world.start.argmax()])}
    while not any(rows[y][x] == "G" for x, y in edge):
        near = {(x + i, y + j) for x, y in edge for i, j in ((1, 0), (0, 1), (-1, 0), (0, -1))}
        edge = {(x, y) for x, y in near if rows[y][x] != "#"} - seen
        seen, steps = seen | edge, steps + 1
    assert hg.Checker(game).flat_optimum == pytest.approx(0.99 ** (steps - 1))


@pytest.mark.parametrize(
    ("name", "source", "options"),
    [("taxi", "Taxi", {}), ("cliff", "CliffWalking-v1", {"is_slippery": True})],
)
@pytest.mark.filterwarnings("ignore:.*latest versioned")
def test_a_toy_texts_optimum_is_that_of_gymnasiums_own_table(name, source, options):
    env = gymnasium.make(source, **options).unwrapped
    chance, to, reward, ends = np.moveaxis(
        np.array([list(actions.values()) for actions in env.P.values()], float), -1, 0
    )
    values = np.zeros(len(env.P))
    for _ in range(3000):
        values = (chance * (reward + 0.99 * (1 - ends) * values[to.astype(int)])).sum(2).max(1)
    expected = env.initial_state_distrib @ values
    assert hg.Checker(game_of(name)).flat_optimum == pytest.approx(expected)


def test_the_minigrid_games_have_their_objects():
    def kinds(name):
        return sorted(feat.kind for feat in feats(game_of(name).world))

    assert kinds("door-key") == ["door", "key"]
    assert kinds("multi-room") == ["door"] * 3


@pytest.mark.parametrize("name", hg.SUITE)
def test_each_game_is_registered_with_pettingzoo(name):
    env = pettingzoo.make("aec", f"hrl_games/{name}")
    assert digest(game_arrays(env.game))[:16] == DIGESTS[name]
    assert env.max_steps == hg.SUITE[name].max_steps
    api_test(pettingzoo.make("aec", f"hrl_games/{name}", max_steps=30), num_cycles=30)


def test_settings_give_the_same_game_and_its_episode_length(tmp_path):
    settings = {"world": {"name": "suite-maze-4x4-v0"}, "training": {"episodes": 0}}
    first = hg.run_experiment(settings, tmp_path / "run", pictures=False)
    for result in (first, hg.run_experiment(tmp_path / "run")):
        assert digest(game_arrays(result.game))[:16] == DIGESTS["suite-maze-4x4-v0"]
        assert result.settings.training.max_steps == 1000


@pytest.mark.parametrize("name", ["suite-taxi-v9", "Taxi", 3, ["taxi"]])
def test_an_unknown_name_gets_the_list(name):
    with pytest.raises(hg.InputError, match="the suite has paper, four-rooms"):
        hg.suite_game(name)


def test_at_the_cliffs_start_the_worker_is_indifferent_to_a_fall():
    """Up and left each go north a third of the time, and else stay. But up may stay by falling."""
    game, start, up, left = hg.suite_game("cliff"), 36, 0, 3
    q = hg.best_response(game, hg.Pair(manager_q=np.zeros(game.shape("manager"))), "worker")
    q = q[start, game.allowed[start]]
    np.testing.assert_allclose(q[..., up], q[..., left], rtol=1e-12)
    rewards = np.bincount(game.world.row, game.world.probability * game.world.reward)
    assert rewards[4 * start + np.array([up, left])] == pytest.approx([-102 / 3, -1])
