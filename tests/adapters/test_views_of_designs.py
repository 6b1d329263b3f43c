"""A learner that knows one gamma, the flags and the masks learns the right values in any design."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import hrl_games as hg
from hrl_games.core.random import stream
from tests.adapters.deterministic import Case
from tests.designs import MIXES, OPTIONS, designed, with_options
from tests.games import noisy_game, playing, ring

AGENTS = {"manager": "manager_0", "worker": "worker_0"}
every_mix = pytest.mark.parametrize("mix", MIXES, ids="+".join)
each_player = pytest.mark.parametrize("player", AGENTS)


def any_of(mask, rng):
    legal = np.flatnonzero(mask)
    return legal[rng.integers(len(legal))]


def random_steps(env, count):
    """Gymnasium's usual loop. Gives the observation and action, and then what `step` gave."""
    (observation, info), rng = env.reset(seed=0), np.random.default_rng(0)
    for _ in range(count):
        np.testing.assert_array_equal(env.action_masks(), info["action_mask"] == 1)
        action = any_of(info["action_mask"], rng)
        after, reward, terminated, truncated, info = env.step(action)
        yield observation, action, after, reward, terminated, info
        observation, info = env.reset() if terminated or truncated else (after, info)


@every_mix
@pytest.mark.parametrize(
    ("player", "fixed"), [("manager", False), ("manager", True), ("worker", False)]
)
def test_a_seat_teaches_the_best_response(mix, player, fixed):
    case = Case(mix)
    env = hg.SeatEnv(case.game, player, case.pair, max_steps=7, fixed_discount=fixed)
    q, visits = np.zeros((2, env.observation_space.n, env.action_space.n))
    for observation, action, after, reward, terminated, info in random_steps(env, 2500):
        if player == "worker" or fixed or "ends" not in mix:
            assert info["discount"] == env.discount * (not terminated)
        best = q[after, info["action_mask"] == 1].max()
        q[observation, action] = reward + info["discount"] * best
        visits[observation, action] += 1
    learned = hg.tabulate(env, output="q", **{player: q.__getitem__}).q(case.game, player)
    case.assert_learned(player, learned, visits[: hg.Seat(case.game, player).n_observations])


def test_a_discount_that_varies_is_never_given_as_one_number():
    with pytest.raises(hg.InputError, match="fixed_discount=True"):
        hg.SeatEnv(with_options(ring([1, 2]), ends=[[[True]]]), "manager").discount  # noqa: B018


def test_with_a_fixed_discount_the_manager_is_idle_in_mid_epoch():
    """Goal 0 lasts one step and goal 1 three. Idle observations follow the 2 states."""
    game = with_options(ring([1, 2]), ends=[[[True], [False]]])
    env = hg.SeatEnv(game, "manager", max_steps=2, fixed_discount=True)
    env.reset(seed=0)
    steps = [env.step(goal) for goal in (0, 1, 0, 0)]
    assert [step[:4] for step in steps] == [
        (1, 1, False, False),
        (2 + (0 * 2 + 1) * 3 + 1, 2, False, False),
        (2 + (1 * 2 + 1) * 3 + 2, 1, False, False),
        (0, 2, False, True),
    ]
    assert [step[4]["action_mask"].tolist() for step in steps] == [[1, 1], [0, 1], [0, 1], [1, 1]]


def test_the_managers_last_epoch_is_played_to_its_end():
    game = with_options(ring([1, 2]), ends=[[[True], [False]]], manager_reward=[[[-1]]])
    env = hg.SeatEnv(game, "manager", max_steps=2)
    env.reset(seed=0)
    assert env.step(0)[:4] == (1, 0, False, False)
    *outcome, info = env.step(1)
    assert outcome == [0, 1 + 0.9 * 0 + 0.81 * 1, False, True]
    assert (info["discount"], info["world_reward"], info["needs_goal"]) == (0.9**3, 5, True)


def test_a_worker_of_one_epoch_resumes_until_it_is_seeded_or_time_is_up():
    game = with_options(ring([1, 2, 4]), period=1, worker_horizon="epoch")
    env = hg.SeatEnv(game, "worker", playing(game, 0), max_steps=2)
    seen = []
    for seed in (0, None, None, 0):
        state = env.reset(seed=seed)[0] // 2
        *_, terminated, truncated, info = env.step(0)
        assert (terminated, truncated) == (True, False)
        seen.append((state, info["goes_on"]))
    assert seen == [(0, True), (1, False), (0, True), (0, True)]


def test_a_manager_beside_a_worker_of_one_epoch_learns_what_it_would_in_train():
    game = designed(noisy_game())
    run = hg.train(
        game, 40, 7, seed=3, manager=hg.QLearning(), worker=hg.QLearning(), engine="python"
    )
    env = hg.SeatEnv(game, "worker", hg.QLearning(), max_steps=7)
    agent, rng = hg.QLearning().bind(hg.Seat(game, "worker")), stream(3, "worker")
    for episode in range(40):
        (observation, _), over = env.reset(seed=None if episode else 3), False
        agent.start_episode(episode)
        while not over:
            action = agent.act(observation, rng)
            after, reward, terminated, truncated, info = env.step(action)
            agent.learn(
                hg.Transition(observation, action, reward, info["discount"], after, -1), rng
            )
            observation = env.reset()[0] if info["goes_on"] else after
            over = (terminated or truncated) and not info["goes_on"]
    np.testing.assert_array_equal(env.other.q_table(), run.agents["manager"].q_table())
    np.testing.assert_array_equal(agent.q_table(), run.agents["worker"].q_table())


@pytest.mark.filterwarnings("error")
@each_player
def test_check_env(player):
    game = designed(noisy_game(), OPTIONS[1:])  # it ignores masks
    check_env(hg.SeatEnv(game, player, hg.Frozen(), fixed_discount=True))


def test_each_view_refuses_a_forbidden_goal_and_plays_on():
    game = with_options(ring([1, 2]), allowed=[[0, 1], [1, 0]])
    seat, parallel = hg.SeatEnv(game, "manager", max_steps=3), hg.ParallelFeudalEnv(game)
    seat.reset()
    parallel.reset()
    for play, goal in (
        (seat.step, 0),
        (seat.finish, 1),
        (lambda goal: parallel.step({"manager_0": goal}), 0),
    ):
        with pytest.raises(hg.InputError, match=f"goal {goal} is not allowed in state {goal}"):
            play(goal)
        play(1 - goal)


class Stubborn(hg.Frozen):
    def bind(self, seat):
        return super().bind(hg.Seat(ring([1, 2]), "manager"))


@pytest.mark.parametrize("state", [0, 1])
def test_a_forbidden_goal_from_the_other_seat_is_explained(state):
    game = with_options(ring([1, 2]), allowed=np.arange(2)[:, None] != [state, 2])
    env = hg.SeatEnv(game, "worker", Stubborn(playing(game, 0, goal=0)))

    def play():
        env.reset()
        for _ in range(3):
            env.step(0)

    with pytest.raises(hg.LearnerError, match=f"in state {state}; the goals allowed there are 1"):
        play()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mix", [OPTIONS, OPTIONS[:4]], ids=["epoch", "game"])
@pytest.mark.parametrize("options", [{}, {"observations": "factored", "equal_spaces": True}])
def test_parallel_api(mix, options):
    env = hg.ParallelFeudalEnv(designed(noisy_game(), mix), 9, **options)
    parallel_api_test(env, 100)
    assert env.state() in env.state_space
    parallel_seed_test(lambda: hg.ParallelFeudalEnv(designed(noisy_game(), mix[1:]), 9))


@every_mix
@each_player
def test_parallel_ticks_teach_the_best_response(mix, player):
    """One agent learns from every tick, and heeds its mask only on its own turns."""
    case, agent, rng = Case(mix), AGENTS[player], np.random.default_rng(0)
    env = hg.ParallelFeudalEnv(case.game, 7)
    pure = {AGENTS[p]: case.pair.policy(case.game, p).argmax(axis=-1).ravel() for p in AGENTS}
    q, visits = np.zeros((2, env.observation_space(agent).n, env.action_space(agent).n))
    observations, infos = env.reset(seed=0)
    for _ in range(5000):
        actions = {a: pure[a][observations[a]] for a in env.agents if infos[a]["acting"]}
        actions[agent] = any_of(infos[agent]["action_mask"], rng)
        entry = observations[agent], actions[agent] if infos[agent]["acting"] else slice(None)
        observations, rewards, terminations, _, infos = env.step(actions)
        best = q[observations[agent], infos[agent]["action_mask"] == 1].max()
        q[entry] = rewards[agent] + (not terminations[agent]) * env.discounts[agent] * best
        visits[entry] += 1
        if not env.agents:
            observations, infos = env.reset()
    learned = hg.tabulate(env, output="q", **{player: q.__getitem__}).q(case.game, player)
    case.assert_learned(player, learned, visits[: hg.Seat(case.game, player).n_observations])
