import numpy as np
import pytest

import hrl_games as hg
from hrl_games.core import limits
from hrl_games.game import rules
from hrl_games.game.observations import worker_observation, worker_point
from hrl_games.game.terms import Terms
from tests.designs import MIXES, OPTIONS, designed, random_options, with_options
from tests.games import noisy_game, ring


def entry(array, *index):
    """An entry of an array by step, read by the definition."""
    return array[tuple(i if size > 1 else 0 for i, size in zip(index, array.shape, strict=False))]


@pytest.mark.parametrize("seed", range(12))
def test_play_follows_the_arrays_by_step(seed):
    plain = noisy_game(seed)
    given = random_options(plain, OPTIONS, seed)
    game, rng = with_options(plain, **given), np.random.default_rng(seed)
    law = rules.make_rules(game, 10**6)
    position = rules.begin(law, rng)
    for _ in range(300):
        if position.terminated:
            position = rules.begin(law, rng)
        if position.clock == 0:
            chosen = rng.choice(np.flatnonzero(given["allowed"][position.state]))
            position, rewards = rules.assign(position, chosen), []
        (state, goal, clock), action = position[:3], rng.integers(2)
        position = rules.advance(law, position, action, rng)
        step = state, goal, action, position.state
        ended = clock == 2 or entry(given["ends"], *step)
        assert position.clock == (0 if ended else clock + 1)
        assert position.goal == (goal if ended else entry(given["next_goal"], *step))
        rewards.append(position.last_reward + entry(given["manager_reward"], *step))
        assert position.epoch_goal == chosen
        assert position.epoch_reward == pytest.approx(rewards @ 0.9 ** np.arange(len(rewards)))
        going = not position.terminated
        assert rules.manager_discount(law, position) == pytest.approx(going * 0.9 ** len(rewards))
        assert rules.worker_discount(law, position) == (0.7 if going and not ended else 0)


def test_an_epoch_that_the_limit_could_have_cut_never_counts():
    """Each epoch lasts one step of a possible three, so those begun after steps 0 to 2 count."""
    game = with_options(ring([1, 2]), ends=[[[True]]])
    law, rng = rules.make_rules(game, 5), np.random.default_rng(0)
    position, counted = rules.begin(law, rng), []
    for _ in range(5):
        position = rules.advance(law, rules.assign(position, 0), 0, rng)
        counted.append(rules.epoch_counts(law, position))
        assert rules.needs_goal(position)
    assert counted == [True, True, True, False, False]


def test_options_that_change_nothing_give_the_papers_game():
    game = with_options(
        noisy_game(),
        allowed=np.ones((5, 3)),
        ends=np.zeros((5, 3, 2)),
        next_goal=np.arange(3)[None, :, None],
        manager_reward=[[[0]]],
    )
    assert game.options_used() == []
    assert game.onward is None


def test_a_broadcast_view_by_next_state_is_never_filled_in():
    world = hg.four_rooms_world(first_room=False)
    shape = (world.n_states, 2000, world.n_actions, world.n_states)  # 50 GB as floats
    arrives = np.broadcast_to((np.arange(world.n_states) == 7).astype(float), shape)
    game = hg.FeudalGame(world, np.zeros(shape[:3]), period=1, ends=arrives)
    assert (game.terms.ends == (world.next_state == 7)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"allowed": np.arange(5)[:, None] != [3, 3, 3]}, r"allowed\[3\] leaves the manager no"),
        ({"allowed": np.ones((3, 5))}, r"allowed has shape \(3, 5\); expected \[S, G\]"),
        ({"allowed": [[0, 1, 2]]}, r"allowed\[0, 2\] is 2; it must be True or False"),
        (
            {"next_goal": [[[0], [3], [1]]]},
            r"next_goal\[0, 1, 0\] is 3; .* from 0 to 2",
        ),
        ({"next_goal": [[[-1]]]}, r"next_goal\[0, 0, 0\] is -1"),
        ({"next_goal": [[[0.5]]]}, "is 0.5; it must be a goal"),
        ({"ends": np.ones((3, 2))}, r"ends has shape \(3, 2\); expected \[S, G, A\] or"),
        ({"ends": [[[0.3]]]}, "is 0.3; it must be True or False"),
        ({"ends": hg.ByOutcome(np.ones((3, 49)))}, r"expected \[G, N\] = \(3, 50\)"),
        ({"manager_reward": [[[np.nan]]]}, "every entry must be finite"),
        ({"manager_reward": "cost"}, "manager_reward must be a rectangular array"),
        ({"worker_horizon": "option"}, "worker_horizon must be one of game, epoch"),
    ],
)
def test_bad_terms_are_refused(options, message):
    with pytest.raises(hg.InputError, match=message):
        with_options(noisy_game(), **options)


def test_terms_that_would_not_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 10**8)
    world = hg.World.from_arrays(
        np.full((300, 1, 300), 1 / 300), np.zeros((300, 1)), np.eye(300)[0]
    )
    with pytest.raises(hg.TooLargeError, match="With ends, a game of 100 goals x 90,000 outcomes"):
        hg.FeudalGame(world, np.zeros((300, 100, 1)), ends=[[[True]]])


class Strict(hg.OnGoal):
    def terms(self, world, goals):
        return Terms(
            allowed=np.array([[True, True, False]]),
            ends=(world.next_state == 0)[None],
            next_goal=np.zeros((1, 1), int),
            manager_reward=np.array([[1.0], [2.0], [3.0]]),
            names=("near", "far", ""),
            aims=np.tile([4, -1, 0], (5, 1)),
        )


def test_a_rules_terms_combine_with_arrays():
    world = noisy_game().world
    ends = (np.arange(5) == 1)[None, None, None]
    game = hg.FeudalGame(
        world, Strict([0, 1, 2]), allowed=[[0, 1, 1]], ends=ends, manager_reward=[[[10]]]
    )
    assert (game.allowed == [False, True, False]).all()
    assert (game.terms.ends == (world.next_state < 2)).all()
    assert (game.manager_pay == world.reward + np.array([[11], [12], [13]])).all()
    assert [game.describe_goal(goal) for goal in (1, 2)] == ["goal 1 (far)", "goal 2"]
    assert [game.goal_states(goal, 2).tolist() for goal in range(3)] == [[4], [], [0]]
    with pytest.raises(hg.InputError, match="already moves its goals"):
        hg.FeudalGame(world, Strict([0, 1, 2]), next_goal=[[[1]]])


def test_a_pair_ignores_forbidden_entries_and_may_not_play_them():
    game = with_options(ring([1, 2]), allowed=[[True, False], [True, True]])
    for ignored in (9.0, 1.0, -np.inf):
        pair = hg.Pair(manager_q=[[1, ignored], [1, 2]])
        assert pair.policy(game, "manager").tolist() == [[1, 0], [0, 1]]
    with pytest.raises(hg.InputError, match=r"manager_q\[1, 0\] is -inf"):
        hg.Pair(manager_q=[[1, 0], [-np.inf, 2]]).policy(game, "manager")
    with pytest.raises(hg.InputError, match="goal 1 is not allowed in state 0; .* there are 0$"):
        hg.Pair(manager_policy=[[0.5, 0.5], [1, 0]]).policy(game, "manager")


def test_observations_number_the_rows_of_the_table():
    game = noisy_game()
    points = np.indices(game.shape("worker")[:3]).reshape(3, -1)
    assert worker_observation(game, *points).tolist() == list(range(45))
    assert np.array_equal(worker_point(game, np.arange(45)), points)


@pytest.mark.parametrize("mix", MIXES[1:6] + MIXES[-1:])
def test_a_file_keeps_the_terms(tmp_path, mix):
    ruled = hg.FeudalGame(noisy_game().world, Strict([0, 1, 2]))
    for game in (designed(noisy_game(), mix), ruled):
        hg.save_game(game, tmp_path / "game.npz")
        back = hg.load_game(tmp_path / "game.npz")
        np.testing.assert_equal(vars(back.terms), vars(game.terms))
        assert back.worker_horizon == game.worker_horizon


def test_another_program_may_write_the_terms_by_step(tmp_path):
    arrays = {
        "transitions": np.full((2, 1, 2), 0.5),
        "rewards": np.zeros((2, 1)),
        "start": [1, 0],
        "worker_reward": np.zeros((2, 2, 1)),
        **{"period": 3, "manager_discount": 0.9, "worker_discount": 0.9},
        "worker_horizon": "epoch",
    }
    np.savez(tmp_path / "game.npz", **arrays, ends=[[[[0, 1]]]], allowed=np.eye(2))
    game = hg.load_game(tmp_path / "game.npz")
    assert game.options_used() == ["allowed", "ends", "worker_horizon"]
    assert game.terms.ends.tolist() == [[False, True, False, True]]
    np.savez(tmp_path / "game.npz", **arrays, next_goals=[[[1]]])
    with pytest.raises(hg.InputError, match="Did you mean 'next_goal'"):
        hg.load_game(tmp_path / "game.npz")


@pytest.mark.parametrize("filler", [1e6, -1e6])
def test_a_goal_that_is_never_in_force_sets_no_scale(filler):
    world, pay = ring([1, 2]).world, np.array([1, 3, filler])[None, :, None]
    options = {"allowed": [[1, 0, 0]], "next_goal": [[[1]]], "manager_reward": pay}
    game = hg.FeudalGame(world, np.broadcast_to(pay, (2, 3, 2)), worker_discount=0.5, **options)
    assert game.in_force.tolist() == [True, True, False]
    manager, worker = hg.Seat(game, "manager"), hg.Seat(game, "worker")
    assert (manager.reward_scale, worker.reward_scale) == (2 + 3, 3)
    assert worker.value_ceiling == pytest.approx(3 / (1 - 0.5))
    assert manager.value_ceiling <= 5 / (1 - 0.95)


def test_a_moved_goal_is_a_plain_integer():
    law = rules.make_rules(with_options(ring([1, 2]), next_goal=[[[1]]]), 5)
    assert type(rules.advance(law, rules.at_point(0, 0, 0), 0, None).goal) is int
