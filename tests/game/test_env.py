import copy
import pickle
import subprocess
import sys

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.test.state_test import test_state as check_state

import hrl_games as hg
from tests.designs import designed, with_options
from tests.games import noisy_game, ring

GAMES = {
    "four rooms": hg.four_rooms(),
    "noisy": noisy_game(by_outcome=True),
    "designed": designed(noisy_game()),
}


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice on Discrete and unequal spaces
@pytest.mark.parametrize("name", GAMES)
def test_pettingzoo_accepts_it(name):
    def make(**options):
        return hg.FeudalEnv(GAMES[name], max_steps=22, **options)

    api_test(make(), num_cycles=200)
    seed_test(make)
    if GAMES[name].allowed.all():  # these two ignore a mask in `info`
        render_test(make)
        check_state(make(), 20)


@pytest.mark.parametrize("imports", ["hrl_games, pettingzoo", "pettingzoo, hrl_games"])
def test_it_is_registered_in_either_import_order(imports):
    code = f"import {imports}; print(*pettingzoo.aec_registry)"
    assert b"hrl_games/four_rooms-v0" in subprocess.check_output([sys.executable, "-c", code])


def test_the_registry_passes_options_on():
    env = pettingzoo.make("aec", "hrl_games/four_rooms-v0", period=3, max_steps=7)
    assert (env.game.period, env.max_steps) == (3, 7)
    assert pettingzoo.make("aec", "hrl_games/feudal-v0", game=GAMES["noisy"]).game.n_states == 5


def turns(game, max_steps):
    """What `last()` gives at each turn, when the manager always picks goal 1."""
    env = hg.FeudalEnv(game, max_steps=max_steps)
    env.reset(seed=0)
    seen = []
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        learned = (info[key] for key in ("discounted_reward", "discount", "incomplete"))
        seen.append((agent[0], observation, reward, terminated, truncated, *learned))
        env.step(None if terminated or truncated else 1)
    return seen


def test_truncation_on_an_epochs_end():
    assert turns(ring([1, 2]), 3) == [
        ("m", 0, 0, False, False, 0, 1, False),
        ("w", (0 * 2 + 1) * 3 + 0, 0, False, False, 0, 1, False),
        ("w", (1 * 2 + 1) * 3 + 1, 3, False, False, 3, 0.5, False),
        ("w", (0 * 2 + 1) * 3 + 2, 3, False, False, 3, 0.5, False),
        ("m", 1, 4, False, True, 1 + 0.9 * 2 + 0.9**2, 0.9**3, False),
        ("w", (1 * 2 + 1) * 3 + 0, 3, False, True, 3, 0.5, True),
    ]


def test_truncation_in_mid_epoch():
    assert turns(ring([1, 2]), 5)[-2:] == [
        ("m", 1, 3, False, True, 2 + 0.9, 0.9**2, True),
        ("w", (1 * 2 + 1) * 3 + 2, 3, False, True, 3, 0.5, False),
    ]


@pytest.mark.parametrize(("max_steps", "incomplete"), [(3, False), (2, True)])
def test_termination_gives_the_partial_sum_and_outranks_the_limit(max_steps, incomplete):
    manager, worker = turns(ring([1, 2], terminates=True), max_steps)[-2:]
    assert manager[2:] == (3, True, False, 1 + 0.9 * 2, 0, incomplete)
    assert worker[2:] == (3, True, False, 3, 0, False)


def test_early_ends_moved_goals_and_the_managers_own_reward():
    """Leaving state 1 ends the epoch, any other step swaps the goal, and each step costs 0.25."""
    game = with_options(
        ring([1, 2]),
        ends=[[[False]], [[True]]],
        next_goal=[[[1], [0]]],
        manager_reward=[[[-0.25]]],
        worker_horizon="epoch",
    )
    first, second = (0 * 2 + 1) * 3 + 0, (1 * 2 + 0) * 3 + 1
    assert turns(game, 4) == [
        ("m", 0, 0, False, False, 0, 1, False),
        ("w", first, 0, False, False, 0, 1, False),
        ("w", second, 3, False, False, 3, 0.5, False),
        ("m", 0, 2.5, False, False, 0.75 + 0.9 * 1.75, 0.9**2, False),
        ("w", first, 1, False, False, 1, 0, False),
        ("w", second, 3, False, False, 3, 0.5, False),
        ("m", 0, 2.5, False, True, 0.75 + 0.9 * 1.75, 0.9**2, True),  # no room for 3 steps
        ("w", 0, 1, False, True, 1, 0, True),
    ]


def test_the_mask_is_that_of_the_observation_to_the_last():
    game = GAMES["designed"]
    env = hg.FeudalEnv(game, max_steps=7)
    for seed in range(20):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            observation, _, terminated, truncated, info = env.last()
            mask = info["action_mask"]
            expected = game.allowed[observation] if agent == "manager_0" else [1, 1]
            np.testing.assert_array_equal(mask, expected)
            assert (mask.dtype, mask.flags.writeable) == (np.int8, False)
            env.step(None if terminated or truncated else mask.argmax())


def test_a_forbidden_goal_is_refused_and_changes_nothing():
    env = hg.FeudalEnv(with_options(ring([1, 2]), allowed=[[0, 1], [1, 0]]))
    env.reset(seed=0)
    for _ in range(4):
        env.step(1)
    env.infos["manager_0"]["mine"] = 1
    before = env.last(), env.position, dict(env.rewards), env.agent_selection
    with pytest.raises(hg.InputError, match=r"goal 1 is not allowed in state 1; .* there are 0$"):
        env.step(1)
    assert (env.last(), env.position, env.rewards, env.agent_selection) == before
    env.step(0)
    assert env.agent_selection == "worker_0"


def test_outcomes_have_the_worlds_probabilities():
    moves = np.tile([0.1, 0.0, 0.6, 0.3], (4, 1, 1))
    world = hg.World.from_arrays(moves, np.zeros((4, 1)), [0, 0.25, 0, 0.75])
    env, draws = hg.FeudalEnv(hg.FeudalGame(world, hg.OnGoal([2]))), 5000
    env.reset(seed=0)
    starts, ends = np.zeros(4), np.zeros(4)
    for _ in range(draws):
        env.reset()
        starts[env.state()[0]] += 1
        env.step(0)
        env.step(0)
        ends[env.state()[0]] += 1
        assert env.rewards["worker_0"] == (env.state()[0] == 2)  # what happened, not its mean
    np.testing.assert_allclose(starts / draws, world.start, atol=2 / draws**0.5)  # 4 sigma
    np.testing.assert_allclose(ends / draws, moves[0, 0], atol=2 / draws**0.5)


@pytest.mark.parametrize("action", [-1, 2, 0.5, None, float("nan"), "0"])
def test_an_illegal_action_names_the_agent_and_changes_nothing(action):
    env = hg.FeudalEnv(ring([1, 2]))
    env.reset()
    for agent in ("manager_0", "worker_0"):
        with pytest.raises(ValueError, match=f"{agent} played {action!r}"):
            env.step(action)
        assert env.agent_selection == agent
        env.step(np.int32(1))


def test_a_step_needs_an_episode():
    with pytest.raises(ValueError, match="reset"):
        hg.FeudalEnv(ring([1, 2])).step(0)


@pytest.mark.parametrize("render_mode", [None, "human"])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike(duplicate, render_mode):
    env = hg.FeudalEnv(noisy_game(), render_mode=render_mode)
    env.reset(seed=1)
    twin = duplicate(env)
    for _ in range(2):
        env.step(1)
        twin.step(1)
    assert env.position == twin.position


def test_the_goal_is_drawn_once_it_is_chosen():
    text, image = (hg.FeudalEnv(GAMES["four rooms"], render_mode=m) for m in ("ansi", "rgb_array"))
    text.reset()
    image.reset()
    assert "*" not in text.render()
    before = image.render()
    text.step(1)
    image.step(1)
    rows = text.render().splitlines()
    assert (rows[1][8], rows[4][4], rows[8][8]) == ("*", ">", "G")
    changed = np.argwhere((image.render() != before).any(axis=2)) // 32
    assert set(map(tuple, changed.tolist())) == {(1, 8)}


def test_infos_agree_with_last_and_can_be_edited():
    env = hg.FeudalEnv(noisy_game(), max_steps=7)
    env.reset(seed=0)
    for agent in env.agent_iter():
        *_, terminated, truncated, info = env.last()
        assert env.infos[agent] == info
        env.infos = {name: {**held, "mine": 1} for name, held in env.infos.items()}
        assert env.last()[4]["mine"] == 1
        if terminated or truncated:
            break
        env.step(0)
