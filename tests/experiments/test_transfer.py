"""A saved table starts a run only where its states and goals mean the same."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments.transfer import difference

UNTRAINED = {"training": {"episodes": 0, "engine": "python"}}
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
        trained = settings(old | {"training.episodes": 3, "training.max_steps": 20})
        hg.run_experiment(trained, tmp_path / "old", pictures=False)
        return settings(old | new | {f"{player}.initial_from": str(tmp_path / "old")})

    return start_from


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"world.green": [1, 8]}),
        ({"game.goals": "target+doorways"}, {"world.green": [2, 2], "world.start": [3, 3]}),
        ({"map": MAZE}, {"map": "S.#.\n....\n#.G."}),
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
        ({"map": MAZE}, {"map": "S#.G\n....\n#..."}, "its map was different"),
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
