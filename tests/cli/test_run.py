import errno
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from tests.experiments.samples import assert_same_run

SMALL = "run --no-pictures --world random --max-steps 10"


def test_the_main_job(cli):
    status, out, err = cli("run")
    assert (status, err) == (0, "")
    expected = hg.train(game := hg.four_rooms(), settle=True)
    assert (
        f"{expected.settled.steps:,} steps from exploring starts, and reached Definition 1" in out
    )
    greedy = hg.greedy_return(game, expected.pair, 300)
    assert f"Greedy return: {greedy:g} in 300 steps. The exact optimum is 59." in out
    assert str(hg.check(game, expected.pair)) in out
    assert {"learning.png", "policy.png", "pair.npz", "report.txt", "settings.toml"} <= {
        path.name for path in Path("runs/run-001").iterdir()
    }
    assert_same_run(hg.open_run("runs/run-001"), expected)


def test_flags_that_say_how_a_run_ends_replace_its_settling(cli):
    cli("run --no-pictures --world two_equilibria --out a")
    assert cli("resume a --no-pictures --json").json["settled"]["reached"]
    for flags in ("--episodes 6000", "--until nash", "--max-episodes 7000"):
        assert cli(f"run a --no-pictures --json {flags}").json["settled"] is None
    assert cli("resume a --no-pictures --json --episodes 6000").json["settled"]["reached"]
    output = cli("run a --no-pictures --worker sarsa --settle")
    assert "no settling: only two Q-learners" in output.err
    assert "6,000 episodes." in output.out
    output = cli("run --no-pictures --world two_equilibria --worker sarsa")
    assert "nash.start" in output.out
    assert not output.err


def test_json_is_all_that_stdout_gets(cli):
    Path("empty").mkdir()
    talker = "--worker tests.experiments.samples:Plain --set worker.options.fate=talk"
    output = cli(f"{SMALL} --episodes 7 --seed 3 --out empty --json --audit {talker}")
    game, pair = hg.random_game(), hg.load_pair("empty/pair.npz")
    assert output.json["episodes"] == 7
    assert output.json["greedy_return"] == hg.greedy_return(game, pair, 10)
    assert output.json["optimal_return"] == hg.optimal_return(game.world, 10)
    assert output.json["report"] == hg.check(game, pair).to_dict()
    assert output.json["audit"]["status"]["1"] == "met"
    assert "chatter" in output.err
    assert "plain Python" in output.err


def test_flags_are_the_arguments_of_python(cli):
    cli(
        "run --no-pictures --out a --seed 2 --episodes 30 --max-steps 40 --check-every 20 "
        "--layout-seed 3 --start 2,3 --heading south --green '(3, 3)' --first-room "
        "--goals '3,3 1,1' --rule on --world-weight .5 --period 2 --manager-discount 0.9 "
        "--worker-discount 0.7 --manager-step-size 0.5,10,0.9 --worker-epsilon 0.3 "
        "--worker-initial -1 --set manager.count=episode --exploring-starts"
    )
    world = {"layout_seed": 3, "start": (2, 3), "heading": "south", "green": (3, 3)}
    goals = {"goals": [(3, 3), (1, 1)], "rule": "on", "world_weight": 0.5, "period": 2}
    game = hg.four_rooms(
        **world, **goals, first_room=True, manager_discount=0.9, worker_discount=0.7
    )
    learners = {
        "manager": hg.QLearning(step_size=hg.Schedule(0.5, 10, 0.9), count="episode"),
        "worker": hg.QLearning(exploration=hg.EpsilonGreedy(0.3), initial=-1),
    }
    saved = hg.open_run("a")
    assert_same_run(
        saved, hg.train(game, 30, 40, 2, check_every=20, exploring_starts=True, **learners)
    )
    np.testing.assert_array_equal(saved.game.world.start, game.world.start)


def test_a_spent_budget_is_said_and_episodes_alone_are_exact(cli):
    out = cli(f"{SMALL} --until bellman --max-episodes 5 --out a").out
    assert "5 episodes, the whole budget, and bellman still does not hold" in out
    assert cli("run a --episodes 9 --json --no-pictures").json["ending"] == "episodes"
    assert cli("resume a --episodes 9 --json --no-pictures").json["episodes"] == 9
    assert_same_run(hg.open_run("a"), hg.open_run("runs/run-001"))


def test_a_learner_in_the_current_folder_needs_trust_only_from_a_file(cli, monkeypatch):
    Path("my_learner.py").write_text("from tests.experiments.samples import Saving as Mine")
    assert cli(f"{SMALL} --episodes 3 --worker my_learner:Mine --out a").status == 0
    monkeypatch.delitem(sys.modules, "my_learner")
    for command in ("run a", "resume a", "sweep a/settings.toml"):
        assert "pass --trust" in cli(command).err
    for command in ("check a", "plot a --only learning"):
        assert cli(command).status == 0
    assert "my_learner" not in sys.modules
    assert cli("resume a --trust --no-pictures").status == 0


@pytest.mark.parametrize(
    ("world", "states"),
    [
        ("FrozenLake-v1 --set world.map_name=8x8 --set world.is_slippery=False", 64),
        ("gymnasium:FrozenLake-v1", 16),
        ("MiniGrid-Empty-5x5-v0", None),
        ("classic-four-rooms", 104),
        ("corridor.txt", 3),
        ("two_equilibria", 2),
        ("random --set world.n_states=9", 9),
    ],
)
def test_each_kind_of_world_runs_and_checks(cli, world, states):
    Path("corridor.txt").write_text("#####\n#S.G#\n#####")
    quick = "--episodes 2 --max-steps 10 --set training.engine=python --set check.budget=0"
    report = cli(f"run --out a --json {quick} --world {world}").json["report"]
    assert hg.open_run("a").game.n_states == (states or hg.World.from_gymnasium(world).n_states)
    assert cli("check a --json --budget 0").json == report
    assert cli("run a --out b --json --no-pictures --trust").json["report"] == report
    assert hg.open_run("b").manifest == hg.open_run("a").manifest


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --period 0", "game.period should be greater than or equal to 1, got 0"),
        ("run --manager-discount 1.5", "1.5"),
        ("run --worker-initial nan", "finite"),
        ("run --goals 0,0", "(0, 0) is on a wall"),
        ("run --green 99,1", "outside"),
        ("run --start here", "'here' is not valid"),
        ("run --episodes many", "got 'many'"),
        ("run --episodes 1e15", "at most"),
        ("run --period 1000000000", "memory"),
        ("run --worker-step-size 2", "worker: step_size must be at most 1"),
        ("run --worker-epsilon 0.1 --worker-temperature 1", "only one of"),
        ("run --worker wolf-phc --set worker.options.losing_rato=2", "mean 'losing_ratio'"),
        ("run --worker frozen --worker-step-size 1", "has no option 'step_size'"),
        ("run --worker nowhere:Thing", "cannot import"),
        ("run --manager all-goals", "only the worker's seat"),
        ("run --worker-from nowhere", "cannot read"),
        ("run --world two_equilibira", "Did you mean 'two_equilibria'"),
        ("run --world two_equilibria --green 1,1", "takes no world.green"),
        ("run --world missing.txt", "cannot read"),
        ("run --world nowhere:Env-v0", "cannot import"),
        ("run --world gymnasium:FrozenLakeEnv", "registers no environment"),
        ("run --world FrozenLake-v1 --set world.env=1", "has no option 'env'"),
        ("run --world classic-four-rooms --set world.text=1", "has no option 'text'"),
        ("run FrozenLake-v1", "write --world FrozenLake-v1"),
        ("run --goals '8 8'", "a tile is written X,Y"),
        ("run --goals '(1,1),(0,0)'", "(0, 0) is on a wall"),
        ("run --max-steps 4", "the manager would never learn"),
        ("run --set period=3", "Did you mean game.period?"),
        ("run --set period", "KEY=VALUE"),
        ("run --set sweep.seeds=3", "hrl-games sweep"),
        ("run --sede 3", "--sede"),
        ("run missing.toml", "cannot read"),
        ("resume nowhere", "no such folder"),
        ("check nowhere", "no such folder"),
        ("check", "Missing argument"),
        ("plot .", "no manifest.json"),
        ("sweep --grid game.period=1,0", "game.period = 0"),
        ("sweep --grid game.period=1,2 --period 3", "has no effect"),
        ("rnu", "No such command"),
    ],
)
def test_bad_input_is_one_line_and_leaves_nothing(cli, line, message):
    status, out, err = cli(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not list(Path().iterdir())


def test_a_repeat_gives_the_same_bits_or_says_that_the_game_differs(cli):
    cli("run --no-pictures --world FrozenLake-v1 --episodes 3 --set check.budget=0 --out a")
    assert cli("run a --no-pictures --out b").err == ""
    for name, array in hg.open_run("a").pair.arrays().items():
        assert (hg.open_run("b").pair.arrays()[name] == array).all()
    assert cli("check a b --budget 0").out == cli("check a --budget 0").out
    settings = Path("a/settings.toml")
    settings.write_text(settings.read_text().replace("[world]", "[world]\nis_slippery = false"))
    assert "no exact repeat" in cli("run a --no-pictures").err


def test_until_takes_a_check_without_its_scope(cli):
    assert cli(f"{SMALL} --until nash --max-episodes 2 --out a").status == 0
    assert hg.open_run("a").settings.training.until == "nash.start"


def test_a_target_beyond_max_steps_is_named_and_nothing_is_certified(cli):
    Path("long.txt").write_text("S" + "." * 1498 + "G")
    game = "--design paper --rule toward"
    out = cli(f"run --world long.txt {game} --max-episodes 300 --no-pictures --out a").out
    assert "nash.start still does not hold" in out
    for text in (out, Path("a/report.txt").read_text()):
        assert "best reward is 1,499 steps from the start, and max_steps is 300" in text
        assert "Stackelberg from the start: refuted" in text
    report = cli("check a --json").json
    assert report["flat_optimum"] == pytest.approx(0.99**1498, rel=1e-9, abs=0)
    assert report["hierarchy_cost"] == pytest.approx(0.99**1498, rel=1e-9, abs=0)


def test_the_games_choices_are_printed(cli):
    out = cli("run --world CliffWalkingSlippery --rule enter --episodes 1 --no-pictures").out
    assert "Game: design options, rule enter, world_weight 0, period 60," in out


def test_a_learners_own_os_error_keeps_its_traceback(cli):
    with pytest.raises(FileNotFoundError, match="no-such-weights.bin"):
        cli("run --world random --worker tests.experiments.samples:Reading")


def test_a_full_disk_is_named_with_its_file(cli, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    cli("run --world random --episodes 1 --no-pictures --out a")
    monkeypatch.setattr(os, "fsync", full)
    status, _, err = cli("resume a")
    assert (status, err) == (2, "error: a/next-settings.toml: No space left on device\n")
