import numpy as np
import pytest
from PIL import Image

import hrl_games as hg
from hrl_games.plots.episode import play_episode
from tests.designs import with_options
from tests.experiments.samples import quick
from tests.games import parity_goals, ring


def colour(axes, x, y):
    """The colour at a point of the map, in tiles."""
    image = axes.images[0]
    side = image.get_array().shape[1] / (image.get_extent()[1] + 0.5)
    return image.get_array()[int((y + 0.5) * side), int((x + 0.5) * side)].tolist()


def steady(game, goals, action):
    worker = np.broadcast_to(np.eye(game.n_actions)[action], game.shape("worker"))
    return hg.Pair(manager_policy=goals, worker_policy=worker)


def test_a_learning_curve_is_the_mean_moving_average_with_a_band():
    (axes,) = hg.plot_learning({"_a": [[0, 2, 4, 9], [2, 4, 6]]}, window=2, optimum=7).axes
    assert axes.lines[0].get_xydata().tolist() == [[1, 1], [2, 2], [3, 4]]
    assert len(axes.collections) == 1
    assert [text.get_text() for text in axes.get_legend().texts] == ["_a", "exact optimum, 7"]


def test_the_gaps_are_the_measurements():
    history = hg.run_experiment(quick({"training.check_every": 30})).history
    lines = {line.get_label(): line for line in hg.plot_gaps(history).axes[0].lines}
    expected = [[row.episode, row.relative_gap] for row in history]
    assert lines["from the start"].get_xydata().tolist() == expected
    lines = {line.get_label(): line for line in hg.plot_gaps(history, relative=False).axes[0].lines}
    expected = [[row.episode, row.worker_gain] for row in history]
    assert lines["worker: gain from the start"].get_xydata().tolist() == expected
    with pytest.raises(hg.InputError, match="check_every"):
        hg.plot_gaps([])


def test_a_goal_is_drawn_on_its_tile_and_heading():
    game = hg.four_rooms(first_room=True)
    goals = np.zeros(game.n_states, int)
    goals[game.world.layout.states_at((6, 2))[1]] = 3  # facing south
    (axes,) = hg.plot_policy(game, steady(game, np.eye(4)[goals], 2), steps=6).axes
    key = [patch.get_facecolor()[:3] for patch in axes.get_legend().get_patches()]
    assert colour(axes, 6, 2.3) == pytest.approx(255 * np.array(key[3]), abs=1)
    for elsewhere in ((6, 1.7), (6.3, 2), (5.7, 2), (2, 6.3)):
        assert colour(axes, *elsewhere) == pytest.approx(255 * np.array(key[0]), abs=1)
    (path,) = (line for line in axes.lines if line.get_label() == "greedy path")
    assert path.get_xdata().tolist() == [4, 5, 6, 7, 8, 8, 8]


def heading_east(reach):
    """Offsets on Four Rooms, and a pair that always asks for two tiles east, where it may."""
    world = hg.four_rooms_world()
    game = hg.default_game(world, design="relative", reach=reach)
    goal = game.terms.names.index("move by (2, 0)")
    worker = np.broadcast_to(np.eye(3)[2], game.shape("worker"))
    wishes = np.tile(np.arange(game.n_goals) == goal, (game.n_states, 1))
    return game, hg.Pair(manager_q=wishes, worker_policy=worker)


@pytest.mark.parametrize("reach", [2, 4])
def test_offsets_have_a_map_for_a_key_and_are_marked_along_the_path(reach):
    game, pair = heading_east(reach)
    (axes,) = hg.plot_policy(game, pair, steps=4).axes
    key = axes.child_axes[0].images[0].get_array()
    assert len(np.unique(key.reshape(-1, 3), axis=0)) == game.n_goals + 1  # and the white ground
    assert colour(axes, 4.3, 4) == pytest.approx(255 * key[reach, reach + 2].data, abs=1)
    marks = {line.get_label(): line.get_xydata().tolist() for line in axes.lines}
    assert marks["the manager chooses"] == [[4, 4], [6, 4]]
    assert marks["where its goal points"] == [[6, 4], [8, 4]]


def test_a_moving_goal_is_drawn_on_one_tile_until_the_next_is_given():
    game, pair = heading_east(2)
    env, goal = hg.FeudalEnv(game, render_mode="ansi"), pair.manager_q[0].argmax()
    env.reset(seed=0)
    frames = []
    for action in (goal, 2, 2, goal):
        env.step(action)
        frames.append(env.render().splitlines())
    assert [frame[4][4:9] for frame in frames] == [">.*..", ".>*..", "..>..", "..>.*"]
    assert frames[2][-1].endswith("(move by (1, 0)), ended")


def test_a_forbidden_goal_is_never_drawn_as_chosen():
    game = with_options(ring([1, 2]), allowed=[[0, 1], [1, 1]])
    pair = hg.Pair(manager_q=[[9, 0], [9, 0]], worker_q=np.zeros(game.shape("worker")))
    (axes,) = hg.plot_policy(game, pair).axes
    key = [255 * np.array(each.get_facecolor()[:3]) for each in axes.get_legend().get_patches()]
    np.testing.assert_allclose([colour(axes, 0, 0), colour(axes, 1, 0)], key[::-1], atol=1)
    assert play_episode(game, pair, 1)[0].goal == 1


def test_gains_are_drawn_for_the_player_who_has_them():
    # The worker is paid for action 1 and plays 0, which costs 1 / (1 - 0.5). The manager's is 0.
    game = hg.FeudalGame(ring([1, 1]).world, [[[0, 1]]] * 2, period=1, worker_discount=0.5)
    manager, worker, _, scale = hg.plot_gains(game, steady(game, np.ones((2, 1)), 0)).axes
    assert scale.get_ylim() == pytest.approx((0, 2))
    *_, scale = hg.plot_gains(game, steady(game, np.ones((2, 1)), 0), relative=True).axes
    assert scale.get_ylim() == pytest.approx((0, 1))
    assert sum(colour(worker, 0, 0)) < 200 < 600 < sum(colour(manager, 0, 0))


def test_an_episode_follows_the_pair_and_becomes_a_gif(tmp_path):
    game = ring([1, 2, 4, 8, 3], terminates=True)
    pair = steady(game, parity_goals(game), 0)
    played = [(position.state, position.goal) for position in play_episode(game, pair, 50)]
    assert played == [(0, 0), (1, 0), (2, 0), (3, 1), (4, 1), (0, 1)]
    hg.save_episode_gif(game, pair, tmp_path / "episode.gif")
    with Image.open(tmp_path / "episode.gif") as gif:
        assert gif.n_frames == 6


def test_a_heat_map_puts_each_point_in_its_cell(tmp_path):
    grid = {"training.episodes": [1, 2, 3], "game.period": [1, 2]}
    sweep = hg.run_sweep(quick({"sweep": {"seeds": 1, "grid": grid}}), tmp_path)
    for across, expected in (
        (None, [[1, 1], [2, 2], [3, 3]]),
        ("training.episodes", [[1, 2, 3]] * 2),
    ):
        image = hg.plot_heat_map(sweep, "episodes", across=across).axes[0].images[0]
        assert image.get_array().tolist() == expected
    assert hg.plot_heat_map(sweep).axes[0].get_title().startswith("relative_gap")
    assert len(hg.plot_sweep_learning(sweep).axes[0].lines) == 6
    with pytest.raises(hg.InputError, match="Did you mean 'nash_conv'"):
        hg.plot_heat_map(sweep, "nashconv")
