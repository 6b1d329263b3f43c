import pytest


def test_suite_prints_each_games_baselines(cli):
    (name, paper), *others = cli("suite paper --json").json.items()
    assert (name, others) == ("suite-paper-v0", [])
    # Nine steps to the green corner, which is a goal, and then a reward every five.
    for key in ("flat_optimum", "constant_manager", "best_equilibrium"):
        assert paper[key] == pytest.approx(0.95**8 / (1 - 0.95**5))
    assert "| suite-paper-v0 | 1,040 " in cli("suite paper").out


def test_a_game_of_the_suite_is_a_world(cli):
    assert cli("run --world suite-mixed-v0 --episodes 1 --json").status == 0
    assert "suite-taxi-v0" in cli("run --world suite-taxi").err
    assert cli("suite taxy").status == 2
