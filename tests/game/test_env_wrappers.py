"""Wrappers end an episode by setting the flags. The ring pays 1, 2, 1, ... and the period is 3."""

import pytest
from pettingzoo.utils.wrappers import TerminateIllegalWrapper

import hrl_games as hg
from tests.designs import with_options
from tests.games import ring

MANAGER, WORKER = BOTH = "manager_0", "worker_0"


def started(turns, max_steps=30, encoded=False):
    env = hg.FeudalEnv(ring([1, 2]), max_steps)
    env = hg.EncodedEnv(env) if encoded else env
    env.reset(seed=0)
    for _ in range(turns):
        env.step(1)
    return env


def play_out(env):
    """Each agent's last flags and info, and how many moves were made first."""
    last, moves = {}, 0
    for agent in env.agent_iter(20):
        _, _, terminated, truncated, info = env.last()
        assert env.infos[agent] == info
        if terminated or truncated:
            learned = (info[key] for key in ("discounted_reward", "discount", "incomplete"))
            last[agent] = (terminated, truncated, *learned)
        else:
            moves += 1
        env.step(None if terminated or truncated else 1)
    assert not env.agents
    return last, moves


@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize("infos_read_before", [False, True])
@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(
    ("flags", "turns", "manager", "worker"),
    [
        ("truncations", 1, (0, 1, True), (0, 1, False)),
        ("truncations", 3, (1 + 0.9 * 2, 0.9**2, True), (3, 0.5, False)),
        ("truncations", 4, (1 + 0.9 * 2 + 0.9**2, 0.9**3, False), (3, 0.5, True)),
        ("terminations", 1, (0, 0, False), (0, 0, False)),
        ("terminations", 3, (1 + 0.9 * 2, 0, False), (3, 0, False)),
        ("terminations", 4, (1 + 0.9 * 2 + 0.9**2, 0, False), (3, 0, False)),
    ],
)
def test_flags_for_both(flags, turns, manager, worker, replace, infos_read_before, encoded):
    env = started(turns, encoded=encoded)
    if infos_read_before:
        assert env.infos
    if replace:
        setattr(env, flags, dict.fromkeys(BOTH, True))
    else:
        getattr(env, flags).update(dict.fromkeys(BOTH, True))
    ended = flags == "terminations", flags == "truncations"
    assert play_out(env) == ({MANAGER: ended + manager, WORKER: ended + worker}, 0)
    env.reset()
    assert env.last()[2:4] == (False, False)


@pytest.mark.parametrize(("agent", "other", "moves"), [(MANAGER, WORKER, 2), (WORKER, MANAGER, 0)])
def test_one_agent_leaves_on_its_turn_and_the_other_is_truncated(agent, other, moves):
    env = started(2)
    env.terminations[agent] = True
    last, made = play_out(env)
    assert (last[agent][:2], last[other][:2], made) == ((True, False), (False, True), moves)
    assert (last[agent][3], last[other][3]) == (0, {WORKER: 0.5, MANAGER: 0.9}[other])


@pytest.mark.parametrize(("max_steps", "incomplete"), [(6, False), (5, True)])
@pytest.mark.parametrize("turns", [5, 6])
def test_a_terminated_epoch_counts_only_if_it_had_room(turns, max_steps, incomplete):
    env = started(turns, max_steps)
    env.terminations = dict.fromkeys(BOTH, True)
    assert play_out(env)[0][MANAGER][-1] == incomplete


@pytest.mark.parametrize(
    ("n_goals", "n_actions", "turns", "culprit"), [(2, 4, 3, MANAGER), (4, 2, 2, WORKER)]
)
def test_an_illegal_move_is_learned_as_its_penalty(n_goals, n_actions, turns, culprit):
    game = hg.random_game(3, n_goals, n_actions=n_actions, period=2)
    env = TerminateIllegalWrapper(hg.EncodedEnv(hg.FeudalEnv(game), "factored", True), -7)
    env.reset(seed=0)
    for _ in range(turns):
        env.step(0)
    other = WORKER if culprit == MANAGER else MANAGER
    earned = env.infos[other]["discounted_reward"]
    env.step(3)
    last, _ = play_out(env)
    assert (last[culprit][2:], last[other][2:]) == ((-7, 0, False), (earned, 0, False))


@pytest.mark.parametrize(("max_steps", "incomplete"), [(4, False), (3, True)])
def test_a_forbidden_goal_is_learned_as_its_penalty(max_steps, incomplete):
    game = with_options(ring([1, 2]), allowed=[[0, 1], [1, 0]], ends=[[[True]]])
    env = TerminateIllegalWrapper(hg.FeudalEnv(game, max_steps), -7)
    env.reset(seed=0)
    for _ in range(3):
        env.step(1)
    last, _ = play_out(env)
    assert (last[MANAGER][2:], last[WORKER][2:]) == ((-7, 0, incomplete), (3, 0, False))
