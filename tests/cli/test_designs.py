"""Every command with every design, and the command that compares them."""

from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from tests.designs import designed

MAP = "S.#..\n.....\n..#.G\n"
GAMES = {
    "options": "--design options --switch-cost 0.01",
    "relative": "--design relative --reach 1 --goal-cost 0,0.01,0,0.02",
    "arrival": "--ends-on-arrival --rule enter",
}


@pytest.fixture(autouse=True)
def _a_map(cli):
    Path("map.txt").write_text(MAP)


@pytest.mark.parametrize("flags", GAMES.values(), ids=GAMES)
def test_every_command_takes_the_design(cli, flags):
    game = f"--world map.txt {flags}"
    whole = cli(f"run {game} --episodes 600 --out whole --check-every 300")
    assert "worker_horizon epoch" in whole.out
    assert cli(f"run {game} --episodes 200 --out part --no-pictures").status == 0
    assert cli("resume part --episodes 600 --no-pictures").status == 0
    assert "no exact repeat" not in cli("run whole --out again --no-pictures").err
    for folder in ("part", "again"):
        for name, array in hg.open_run("whole").pair.arrays().items():
            np.testing.assert_array_equal(hg.open_run(folder).pair.arrays()[name], array)
    assert cli("plot whole").status == 0
    assert cli(f"solve {game} --out solved").status == 0
    checked = cli("check solved/game.npz solved/equilibrium.npz --require bellman --require nash")
    assert checked.status == 0
    moved = "--set world.target=[3,0] --worker-from whole --manager-from whole --no-pictures"
    assert cli(f"run whole {moved} --json").json["greedy_return"] == 1


def test_a_sweep_over_designs_lets_each_choose_for_itself(cli):
    cli("run --world map.txt --episodes 500 --worker-discount 0.7 --out base --no-pictures")
    grid = "--grid game.design=paper,options,relative --seeds 1 --workers 1 --keep-runs"
    assert cli(f"sweep base/settings.toml {grid} --out all").status == 0
    games = [hg.open_run(f"all/runs/000{point}-0000").game for point in range(3)]
    assert [(game.period, game.worker_discount) for game in games] == [
        (10, 0.7),
        (20, 0.7),
        (6, 0.7),
    ]


def test_a_saved_game_keeps_its_terms_under_other_numbers(cli):
    hg.save_game(game := designed(hg.random_game()), "game.npz")
    line = (
        "run --world game.npz --period 3 --worker-horizon game --episodes 2 --no-pictures --out a"
    )
    assert "in use: allowed, ends, next_goal, manager_reward." in cli(line).out
    np.testing.assert_array_equal(hg.open_run("a").game.onward, game.onward)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --design option", "Did you mean 'options'"),
        ("run --design options --goals target", "makes its own goals"),
        ("solve random --design relative", "needs a map"),
        ("solve random --ends-on-arrival", "paid by an array"),
        ("run --goal-cost high", "game.goal_cost: use a number"),
        ("designs --design options --reach 2", "reach belongs to"),
    ],
)
def test_what_does_not_fit_is_one_line(cli, line, message):
    status, _, err = cli(line)
    assert (status, err.count("\n"), message in err) == (2, 1, True)


def test_the_manuals_table_is_what_the_command_prints(cli):
    table = cli("designs").out.partition("\n\n")[0]
    assert table.count("\n") == 4
    assert table in (Path(__file__).parents[2] / "docs/results.md").read_text("utf-8")


def test_designs_on_other_worlds(cli):
    assert list(cli("designs random --json").json) == ["paper", "options"]
    rows = cli("designs map.txt --goals target --reach 1 --json").json
    assert [row["n_goals"] for row in rows.values()] == [1, 3, 4]
    assert [row["best_equilibrium"] for row in rows.values()] == pytest.approx([0.99**5] * 3)


def test_a_setting_of_one_design_does_not_block_another(cli):
    assert cli("designs map.txt --switch-cost 0.01 --json").status == 0
    brief = "--episodes 1 --no-pictures"
    assert cli(f"run --world map.txt --design relative --reach 1 {brief} --out a").status == 0
    assert "reach" not in cli(f"run a --design options {brief} --json").json["game"]
    grid = "--grid game.design=paper,options --goals target --seeds 1 --episodes 1 --workers 1"
    assert cli(f"sweep --world map.txt {grid}").status == 0
    for command in ("run --world", "designs"):
        assert "leave goals out" in cli(f"{command} map.txt --design options --goals target").err
