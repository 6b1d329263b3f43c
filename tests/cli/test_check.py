import json
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg

GAMES = json.loads((Path(__file__).parents[1] / "data/small_games.json").read_text())


@pytest.fixture
def files(cli):
    """A game with one equilibrium, which is not the best commitment, as NumPy alone writes it."""
    entry = GAMES["nash_not_stackelberg"]
    np.savez("game.npz", **entry["game"])
    (known,) = entry["pure_equilibria"]
    np.savez("pair.npz", manager_q=known["manager_q"], worker_q=known["worker_q"])
    return "game.npz pair.npz"


def test_another_programs_files_get_their_verdicts(cli, files):
    report = cli(f"check {files} --json").json
    assert report["value"]["manager"] == pytest.approx(20.1)
    assert report["stackelberg"]["start"]["verdict"] == "refuted"
    assert report["stackelberg"]["start"]["lower"] == pytest.approx(20.6896551724)
    assert "Nash from the start: holds" in cli(f"check {files}").out


@pytest.mark.parametrize(
    ("required", "status"),
    [
        ("nash", 0),
        ("nash.everywhere --require bellman", 0),
        ("stackelberg", 1),
        ("nash --require stackelberg.everywhere", 1),
        ("nsah", 2),
    ],
)
def test_require_sets_the_exit_status(cli, files, required, status):
    assert cli(f"check {files} --require {required}").status == status


def test_the_tolerance_and_the_budget_reach_the_check(cli, files):
    report = cli(f"check {files} --json --tolerance 1e-3 --budget 1e3").json
    assert (report["tolerance"], report["budget"]) == (1e-3, 1000)


def test_files_that_do_not_fit_are_refused(cli, files):
    hg.save_game(hg.random_game(), "other.npz")
    assert "has shape (2, 2); expected [S, G] = (6, 3)" in cli("check other.npz pair.npz").err
    assert "a game needs" in cli("check pair.npz game.npz").err
    assert "is a file" in cli("check game.npz").err
