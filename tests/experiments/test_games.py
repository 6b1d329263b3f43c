"""What a world, a game and a learner chose for themselves is saved, and gives the same run."""

import json

import pytest

import hrl_games as hg
from tests.experiments.samples import assert_same_run

SHORT = {"training": {"episodes": 3, "max_steps": 20, "engine": "python"}}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (
            {"world.name": "CliffWalking", "game.rule": "enter"},
            {"design": "options", "all_allowed": True, "name": "CliffWalking-v1", "seed": 0},
        ),
        ({"world.name": "FrozenLake"}, {"goals": "target+pits", "rule": "charged", "period": 5}),
        (
            {"world.name": "classic-four-rooms", "game.design": "paper"},
            {"goals": "target+doorways", "rule": "careful", "world_weight": 0, "slip": 1 / 3},
        ),
        ({"world.name": "two_equilibria", "game.goals": [0, 1]}, {"rule": "careful"}),
        ({"world.name": "CliffWalking", "game.flat": True}, {"manager_discount": 0.99}),
    ],
    ids=str,
)
def test_every_choice_is_saved_and_repeats(tmp_path, changes, expected):
    run = hg.run_experiment(hg.load_settings(SHORT, changes), tmp_path / "a", pictures=False)
    saved = hg.open_run(tmp_path / "a")
    found = saved.settings.world.given() | saved.settings.game.given()
    assert {key: found.get(key) for key in expected} == pytest.approx(expected)
    again = hg.run_experiment(tmp_path / "a", tmp_path / "b", pictures=False)
    assert_same_run(again, run)
    assert hg.open_run(tmp_path / "b").manifest["game"] == saved.manifest["game"]


def test_a_sweep_saves_each_runs_choices(tmp_path):
    changes = {"world.name": "CliffWalking", "game.rule": "enter", "sweep.seeds": 1}
    hg.run_sweep(hg.load_settings(SHORT, changes), tmp_path, workers=1)
    settings = json.loads((tmp_path / "runs/0000-0000.json").read_text())["settings"]
    assert (settings["game"]["design"], settings["game"]["world_weight"]) == ("options", 0)


def test_a_worlds_and_a_learners_own_defaults_go_when_it_is_changed():
    changes = {"world.name": "classic-four-rooms", "worker.learner": "wolf-phc"}
    settings = hg.run_experiment(hg.load_settings(SHORT, changes)).settings
    assert settings.worker.options["losing_ratio"] == hg.WolfPHC().losing_ratio
    other = {"world.name": "Taxi", "worker.learner": "q", "game.goals": "target"}
    assert hg.run_experiment(settings.changed(other)).game.n_states == 500


def test_goals_of_your_own_replace_the_options_that_a_run_chose():
    settings = hg.run_experiment(hg.load_settings(SHORT, {"world.name": "CliffWalking"})).settings
    own = hg.run_experiment(settings.changed({"game.goals": "target+start"}))
    assert (own.settings.game.design, own.game.n_goals) == ("paper", 2)


@pytest.mark.parametrize(("max_steps", "period"), [(1, 1), (21, 10), (300, 60)])
def test_a_chosen_period_fits_twice_into_an_episode(max_steps, period):
    changes = {"world.name": "CliffWalkingSlippery", "training.max_steps": max_steps}
    result = hg.run_experiment(hg.load_settings(SHORT, changes))
    assert result.game.period == result.settings.game.period == period


def test_a_legend_comes_through_the_settings(tmp_path):
    (tmp_path / "maze.txt").write_text("S w.G\n     \n")
    legend = {" ": "floor", "w": "wall", ".": "lava"}
    changes = {"world": {"name": str(tmp_path / "maze.txt"), "legend": legend}}
    hg.run_experiment(hg.load_settings(SHORT, changes), tmp_path / "a", pictures=False)
    assert hg.open_run(tmp_path / "a").settings.world.legend == legend
    assert hg.run_experiment(tmp_path / "a").game.world.layout.rows == ("..#LG", ".....")


def test_what_one_world_or_design_chose_is_not_imposed_on_another(tmp_path):
    (tmp_path / "map.txt").write_text("S.G")
    given = {"world.name": str(tmp_path / "map.txt"), "world.step_reward": 0.0, "game.period": 10}
    hg.run_experiment(hg.load_settings(SHORT, given), tmp_path / "a", pictures=False)
    for change in ({"world.name": "classic-four-rooms"}, {"game.design": "options"}):
        repeated = hg.run_experiment(hg.load_settings(tmp_path / "a", change)).settings
        fresh = hg.run_experiment(hg.load_settings(SHORT, given | change)).settings
        assert (repeated.game, repeated.world.given("name")) == (
            fresh.game,
            fresh.world.given("name"),
        )
        assert repeated.game.period == 10
    assert repeated.game.goals is None


def test_a_choice_that_is_set_again_or_edited_is_kept():
    resolved = hg.run_experiment(hg.load_settings(SHORT)).settings
    edited = resolved.changed({"game.period": 5}).given()
    edited["game"]["worker_discount"] = 0.5
    other = hg.load_settings(edited, {"game.design": "options"})
    assert other.game.given() == {"design": "options", "period": 5, "worker_discount": 0.5}


def test_a_run_with_no_record_of_its_choices_still_drops_its_maps_defaults(tmp_path):
    (tmp_path / "map.txt").write_text("S.G")
    run = hg.run_experiment(hg.load_settings(SHORT, {"world.name": str(tmp_path / "map.txt")}))
    other = run.settings.changed({"chosen": None}).changed({"world.name": "classic-four-rooms"})
    assert hg.run_experiment(other).settings.world.slip == 1 / 3
