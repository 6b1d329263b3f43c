"""A saved table starts a run only where its states and goals mean the same."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments.matching import difference
from tests.designs import designed

UNTRAINED = {"training": {"episodes": 0, "max_steps": 20, "engine": "python"}}
MAZE = "S.#G\n....\n#..."


@pytest.fixture
def start_from(tmp_path):
    """Saves a run on one game, and gives the settings that start from it on another."""

    def settings(changes):
        if "map" in (changes := dict(changes)):
            (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.txt").write_text(
                changes.pop("map")
            )
            changes["world.name"] = str(path)
        return hg.load_settings(UNTRAINED, changes)

    def start_from(old, new, player="worker"):
        trained = settings(old | {"training.episodes": 3})
        hg.run_experiment(trained, tmp_path / "old", pictures=False)
        return settings(old | new | {f"{player}.initial_from": str(tmp_path / "old")})

    return start_from


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"world.green": [1, 8]}),
        ({"game.goals": "target+doorways"}, {"world.green": [2, 2], "world.start": [3, 3]}),
        ({"map": MAZE, "game.design": "paper"}, {"map": "S.#.\n....\n#.G."}),
        ({"map": MAZE, "game.goals": "tiles"}, {"map": "S.#.\n....\n#.G."}),
        ({"world.name": "random"}, {"game.worker_discount": 0.5}),
    ],
    ids=str,
)
def test_the_target_may_move(start_from, tmp_path, old, new):
    kept = hg.run_experiment(start_from(old, new)).pair.worker_q
    np.testing.assert_array_equal(kept, hg.open_run(tmp_path / "old").pair.worker_q)


@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ({}, {"world.layout_seed": 2}, "its map was different"),
        (
            {"map": MAZE, "game.design": "paper"},
            {"map": "S#.G\n....\n#..."},
            "its map was different",
        ),
        (
            {"game.goals": [[1, 1], [8, 8]]},
            {"game.goals": [[8, 8], [1, 1]]},
            r"it had goal 0 at tile \(1, 1\), not goal 0 at tile \(8, 8\)",
        ),
        ({"map": MAZE, "game.goals": "target+start"}, {"game.goals": "start+target"}, "goal 0"),
        ({"world.name": "random"}, {"world.seed": 1}, "the actions in state 0 led elsewhere"),
    ],
    ids=str,
)
def test_another_game_needs_asking_for(start_from, tmp_path, old, new, fault, player):
    settings = start_from(old, new, player)
    with pytest.raises(hg.InputError, match=f"{fault}.*--{player}-from-any-game"):
        hg.run_experiment(settings, tmp_path / "new")
    asked = settings.changed({f"{player}.from_any_game": True})
    hg.run_experiment(asked, tmp_path / "new", pictures=False)
    kept = hg.resume_run(tmp_path / "new", pictures=False).pair
    saved = hg.open_run(tmp_path / "old").pair
    np.testing.assert_array_equal(getattr(kept, f"{player}_q"), getattr(saved, f"{player}_q"))


def test_a_sweep_a_repeat_and_a_frozen_player_are_judged_too(start_from, tmp_path):
    settings = start_from({}, {})
    grid = {"sweep": {"seeds": 1, "grid": {"world.layout_seed": [1, 2]}}}
    rows = hg.run_sweep(settings.changed(grid), tmp_path / "sweep", workers=1).rows
    assert (rows[0]["status"], "its map was different" in rows[1]["error"]) == ("done", True)
    hg.run_experiment(settings, tmp_path / "new", pictures=False)
    for other in (
        hg.load_settings(tmp_path / "new"),
        settings.changed({"worker.learner": "frozen"}),
    ):
        with pytest.raises(hg.InputError, match="its map was different"):
            hg.run_experiment(other.changed({"world.layout_seed": 2}))


def test_games_without_a_map_or_a_rule():
    def chain(end):
        steps = np.eye(4)[[[0, 1], [0, 2], [1, 3], [2, 3]]]
        steps[end] = np.eye(4)[end]
        last = np.arange(4) == end
        return hg.default_game(hg.World.from_arrays(steps, last[None, None], np.eye(4)[1], last))

    assert difference(chain(3), chain(0)) is None
    game = hg.random_game()
    swapped = hg.FeudalGame(game.world, game.worker_reward[:, ::-1, 0], period=game.period)
    assert difference(game, swapped) == f"goal 0 was goal {game.n_goals - 1} there"


MINIGRID = {
    "world.name": "MiniGrid-FourRooms-v0",
    "world.agent_pos": [1, 1],
    "world.goal_pos": [2, 5],
}
DOORWAY = "S.#..\n.....\n..#.G"


def aim(game, goal, state):
    """Where `goal` points from `state`, in words that do not depend on the states' numbers."""
    return [game.world.describe(each) for each in game.goal_states(goal, state)]


@pytest.mark.parametrize("design", ["paper", "options", "relative"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (MINIGRID, {"world.goal_pos": [15, 12]}),
        (MINIGRID, {"world.agent_pos": [3, 3]}),
        ({}, {"world.green": [17, 17]}),
        ({"map": DOORWAY}, {"world.target": [1, 2], "world.start": [4, 0]}),
    ],
    ids=str,
)
def test_each_row_goes_to_the_same_tile_and_heading(start_from, tmp_path, old, new, design):
    settings = start_from(old | {"game.design": design}, new)
    run = hg.run_experiment(settings.changed({"manager.initial_from": str(tmp_path / "old")}))
    saved = hg.open_run(tmp_path / "old")
    numbers = {saved.game.world.describe(state): state for state in range(saved.game.n_states)}
    for state in range(run.game.n_states):
        if (before := numbers.get(run.game.world.describe(state))) is None:
            assert (run.pair.worker_q[state] == saved.pair.worker_q.max()).all()
            continue
        expected = saved.pair.worker_q[before].copy()
        for goal in range(run.game.n_goals) if design != "paper" else ():
            if aim(run.game, goal, state) not in ([], aim(saved.game, goal, before)):
                expected[goal] = saved.pair.worker_q.max()  # a new task, which must be explored
        assert np.array_equal(run.pair.worker_q[state], expected)
        both = run.game.allowed[state] & saved.game.allowed[before]
        assert np.array_equal(run.pair.manager_q[state, both], saved.pair.manager_q[before, both])


@pytest.mark.parametrize(
    "game",
    [{"game.design": "options"}, {"game.design": "relative"}, {"game.ends_on_arrival": True}],
    ids=str,
)
def test_the_target_may_move_to_any_tile(game):
    def at(target):
        world = hg.World.from_map(DOORWAY, target=target)
        options = {key.removeprefix("game."): value for key, value in game.items()}
        goals = None if "design" in options else "target+start"
        return hg.default_game(world, goals=goals, **options)

    for tile in at((4, 2)).world.layout.tiles_of()[1:]:
        assert difference(at((4, 2)), at(tile)) is None


@pytest.mark.parametrize("arrival", [False, True])
@pytest.mark.parametrize(("old", "new", "goals"), [([4, 2], [2, 1], [1]), ([2, 1], [4, 2], [0, 0])])
def test_the_target_may_move_onto_a_doorway_and_off_it(
    start_from, tmp_path, old, new, goals, arrival
):
    game = {"map": DOORWAY, "game.goals": "target+doorways+start"}
    game |= {"game.ends_on_arrival": arrival, "world.target": old}
    kept = hg.run_experiment(start_from(game, {"world.target": new})).pair.worker_q
    saved = hg.open_run(tmp_path / "old").pair.worker_q
    np.testing.assert_array_equal(kept, saved[:, [*goals, -1]])


def test_the_target_of_options_may_move_without_a_map():
    def chain(end):
        steps = np.eye(40)[np.clip(np.arange(40)[:, None] + [-1, 1], 0, 39)]
        steps[end] = np.eye(40)[end]
        last = np.arange(40) == end
        world = hg.World.from_arrays(steps, last[None, None], np.eye(40)[20], last)
        return hg.default_game(world, design="options")

    assert [difference(chain(39), chain(end)) for end in (0, 7, 25)] == [None] * 3


def test_a_frozen_manager_gives_only_what_the_new_game_allows(tmp_path):
    game = hg.four_rooms(design="options")
    only_target = np.where(game.allowed[:, :1], np.eye(5)[0], game.allowed / 2)
    settings = hg.load_settings(UNTRAINED, {"game.design": "options"})
    hg.run_experiment(settings, tmp_path / "old", pictures=False)
    hg.save_pair(hg.Pair(manager_policy=only_target), tmp_path / "old/policy.npz")
    frozen = {"learner": "frozen", "initial_from": str(tmp_path / "old/policy.npz")}
    run = hg.run_experiment(settings.changed({"manager": frozen, "world.green": [17, 17]}))
    # The first room has ways out to the east and the south.
    assert run.pair.policy(run.game, "manager")[0].tolist() == [0, 0.5, 0.5, 0, 0]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ({"map": DOORWAY, "game.design": "paper"}, {"game.goals": "target"}, "2 goals, not 1$"),
        ({"game.design": "options"}, {"game.design": "relative"}, "another design"),
        ({"game.design": "relative"}, {"game.reach": 3}, "another reach$"),
        ({}, {"game.period": 3}, "its period was 5, not 3$"),
        ({}, {"game.worker_horizon": "epoch"}, "worker_horizon was 'game'.*any-game"),
        ({"game.worker_horizon": "epoch"}, {"game.ends_on_arrival": True}, "epochs ended"),
    ],
    ids=str,
)
def test_other_terms_are_named(start_from, old, new, fault):
    with pytest.raises(hg.InputError, match=fault):
        hg.run_experiment(start_from(old, new))


def test_other_allowed_goals_make_another_game():
    game = hg.random_game()
    assert difference(game, designed(game, ["allowed"])) == "it allowed other goals"
    assert difference(game, designed(game, ["manager_reward"])) is None


def test_the_worker_searches_again_where_a_goal_points_elsewhere():
    """Two rooms. The target moves to the other one, and the way between them stays."""
    rows = "S..#...\n.......\n...#..G", "S..#...\n.......\nG..#..."
    old, new = (hg.default_game(hg.World.from_map(each), design="options") for each in rows)
    learned = np.random.default_rng(0).random(old.shape("worker"))
    carried = hg.carry_over(hg.Pair(worker_q=learned), old, new, "worker").worker_q
    start, target, east = 0, 0, new.terms.names.index("leave to the east")
    assert (old.allowed[start, target], new.allowed[start, target]) == (False, True)
    assert (carried[start, target] == learned.max()).all()
    np.testing.assert_array_equal(carried[start, east], learned[start, east])
    same = hg.carry_over(hg.Pair(worker_q=learned), old, old, "worker").worker_q
    np.testing.assert_array_equal(same, learned)
    with pytest.raises(hg.InputError, match="another game: its map was different"):
        hg.carry_over(hg.Pair(worker_q=learned), old, hg.four_rooms(), "worker")
