from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments.experiment import plan_of
from hrl_games.experiments.games import resolve_game
from hrl_games.experiments.runner import prepared
from hrl_games.storage.settings.file import settings_text
from hrl_games.storage.settings.grid import points_of
from tests.experiments.samples import assert_same_run, quick


def build_game(settings):
    return resolve_game(settings)[1]


def prepare(settings, trust):
    with prepared(settings, trust) as experiment:
        return experiment


def from_text(tmp_path, text, changes=None):
    (tmp_path / "e.toml").write_bytes(text.encode())
    return hg.load_settings(tmp_path / "e.toml", changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[game]\nperoid = 3", "game.peroid is not a setting. Did you mean game.period?"),
        ("[trainig]\nepisodes = 3", "Did you mean training?"),
        ("episodes = 3", "Did you mean training.episodes?"),
        ("[world]\nperiod = 3", "Did you mean game.period?"),
        ("[world]\nnmae = 'Taxi-v4'", "Did you mean world.name?"),
        ("[worker]\nstep_size = {strat = 1}", "Did you mean worker.step_size.start?"),
        ("[game]\nzzz = 1", "game has design, goals, rule"),
        ("[game]\nrule = 'entr'", "game.rule: 'entr' is not valid. Did you mean 'enter'?"),
        ("[worker]\nlearner = 'SARSA'", "Did you mean 'sarsa'?"),
        ("[training]\nuntil = 'nash_start'", "Did you mean 'nash.start'?"),
        ("[game]\nperiod = 0", "game.period should be greater than or equal to 1, got 0"),
        ("[game]\nperiod = 2.5", "game.period should be a valid integer, got 2.5"),
        ("[game]\nworker_discount = 1", "game.worker_discount should be less than 1, got 1"),
        ("[worker]\ninitial = nan", "worker.initial should be a finite number"),
        ("seed = true", "seed should be a valid integer, got True"),
        ("[world]\nfirst_room = 'false'", "first_room should be a valid boolean"),
        ("[world]\ngreen = [8]", "world.green: a tile is two whole numbers"),
        ("[worker]\nepsilon = 0.1\ntemperature = 1", "only one of epsilon and temperature"),
        ("worker = 'sarsa'", "worker should be a table, got 'sarsa'"),
        ("# nothing", "holds no settings"),
        ("[world]\nname = ''", "world.name should have at least 1 character"),
        ("[game]\nperiod =\xa03", r"line 2.*period =\\xa03"),
        ("seed = = 1", "not valid TOML.*line 1"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(hg.InputError, match=f"e.toml.*{message}"):
        from_text(tmp_path, text)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    settings = from_text(tmp_path, "\ufeffseed = 4\r\n[training]\r\nepisodes = 1e3\r\n")
    assert (settings.seed, settings.training.episodes) == (4, 1000)


def test_changes_override_the_file_and_drop_what_they_contradict(tmp_path):
    text = "[worker]\nepsilon = 0.3\noptimism = 2\nstep_size = 0.5"
    changes = {"worker.temperature": 1, "worker.initial": 0, "worker.step_size.power": 0.7}
    assert from_text(tmp_path, text, changes).worker.given() == {
        "step_size": {"start": 0.5, "scale": 1, "power": 0.7},
        "temperature": {"start": 1, "scale": 1, "power": 0},
        "initial": 0,
    }


@pytest.mark.parametrize(
    ("training", "expected"),
    [
        ({}, (5000, None, 5000)),
        ({"settle": False}, (5000, "nash.start", 100_000)),
        ({"episodes": 70}, (70, None, 70)),
        ({"until": "bellman"}, (5000, "bellman", 100_000)),
        ({"max_episodes": 900}, (900, "nash.start", 900)),
        ({"episodes": 70, "max_episodes": 900}, (70, "nash.start", 900)),
        ({"until": "never"}, (5000, None, 5000)),
    ],
)
def test_the_plan(training, expected):
    plan = plan_of(hg.load_settings({"training": training}).training)
    assert (plan.episodes, plan.until, plan.budget) == expected


def test_each_way_to_write_a_goal():
    goals = [[8, 1], [[1, 1], [2, 1]], 7, {"states": [3, 5]}]
    game = build_game(hg.load_settings({"game": {"goals": goals}}))
    expected = hg.four_rooms(goals=[(8, 1), [(1, 1), (2, 1)], 7, {3, 5}])
    np.testing.assert_array_equal(game.pay, expected.pay)


def test_a_whole_game_takes_other_numbers_and_keeps_its_reward():
    game = build_game(
        hg.load_settings({"world": {"name": "two_equilibria"}, "game": {"period": 4}})
    )
    assert (game.period, game.manager_discount) == (4, 0.9)
    np.testing.assert_array_equal(game.pay, hg.gallery_game("two_equilibria").pay)


def test_a_flat_game_pays_the_worker_the_worlds_reward():
    game = build_game(quick({"game.flat": True}))
    assert (game.n_goals, game.period) == (1, 1)
    np.testing.assert_array_equal(game.pay[0, 0], game.world.reward)


def test_a_path_is_relative_to_its_file(tmp_path):
    (tmp_path / "corridor.txt").write_text("#####\n#S.G#\n#####")
    assert build_game(from_text(tmp_path, "[world]\nname = 'corridor.txt'")).n_states == 3


def test_settings_give_the_learners_that_python_would():
    settings = quick(
        {"manager.step_size": (0.5, 10, 0.8), "manager.count": "episode", "manager.initial": 2}
        | {"worker.epsilon": 0.4, "worker.optimism": 0.5, "seed": 3}
    )
    manager = hg.QLearning(step_size=hg.Schedule(0.5, 10, 0.8), count="episode", initial=2)
    worker = hg.QLearning(exploration=hg.EpsilonGreedy(0.4), optimism=0.5)
    expected = hg.train(hg.random_game(termination=0.05), 60, 21, 3, manager=manager, worker=worker)
    assert_same_run(hg.run_experiment(settings), expected)


def test_the_theory_preset_gives_way_to_a_setting():
    from hrl_games.experiments.theory import preset

    settings = quick({"preset": "theory", "training.engine": "python", "worker.epsilon": 0.4})
    arguments = preset()
    arguments["worker"] = replace(arguments["worker"], exploration=hg.EpsilonGreedy(0.4))
    expected = hg.train(hg.random_game(termination=0.05), 60, 21, engine="python", **arguments)
    assert_same_run(hg.run_experiment(settings), expected)


@pytest.mark.parametrize("changes", [{}, {"preset": "theory"}, {"game.flat": True}])
def test_resolved_settings_resolve_to_themselves(tmp_path, changes):
    resolved = prepare(hg.load_settings(None, changes), trust=False).settings
    assert resolved.worker.step_size.power is not None
    assert resolved.world.green == [8, 8]
    assert prepare(from_text(tmp_path, settings_text(resolved)), trust=False).settings == resolved


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("examples/*.toml")), ids=str)
def test_every_point_of_an_example_can_be_set_up(path):
    for point in points_of(hg.load_settings(path)):
        assert prepare(point.settings, trust=False).plan.episodes > 0
