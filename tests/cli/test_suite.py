from pathlib import Path

import pytest

import hrl_games as hg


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


OWN = """
import numpy as np

class First:
    def bind(self, seat):
        self.table = seat.allowed * 1.0 - np.arange(seat.n_actions) / 100
        return self
    def start_episode(self, episode): pass
    def act(self, observation, rng): return self.table[observation].argmax()
    def learn(self, transition, rng): pass
    def q_table(self): return self.table
"""
SMALL = "--game mixed,commitment --seeds 1 --steps 100 --curve 1 --workers 1"


def test_compare_runs_a_users_learner_and_draws(cli):
    Path("compared_learner.py").write_text(OWN)
    status, out, _ = cli(f"compare compared_learner:First+default {SMALL}")
    assert (status, out.count("| compared_learner:First+default |")) == (0, 2)
    names = {path.name for path in Path("runs/compare-001").iterdir()}
    assert {"compare.csv", "history.csv", "value.png", "gap.png"} <= names

    Path("own.toml").write_text('manager.learner = "compared_learner:First"')
    assert "--trust" in cli(f"compare own.toml {SMALL}").err
    rows = cli(f"compare own.toml {SMALL} --trust --json").json["rows"]
    typed = hg.Standings(hg.open_sweep("runs/compare-001")).rows
    assert [row["final_value"] for row in rows] == [row["final_value"] for row in typed]
