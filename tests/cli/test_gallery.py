"""The gallery's games with a `manager_reward` keep it in commands, settings and files."""

import pytest

import hrl_games as hg

BEST = {"contract": 45, "costly_goals": 3.55 / 0.1225}  # derived in tests/game/test_gallery.py


@pytest.mark.parametrize("name", BEST)
def test_a_textbook_game_is_solved_trained_and_stored(cli, name):
    solved = cli(f"solve {name} --json --out solved").json
    assert solved["commitment"]["value"] == pytest.approx(BEST[name])
    assert cli("check solved/game.npz solved/equilibrium.npz --require bellman").status == 0
    assert cli(f"run --world {name} --episodes 50 --out run").status == 0
    for folder in "solved", "run":
        stored = hg.load_game(f"{folder}/game.npz")
        assert hg.best_commitment(stored).value == pytest.approx(BEST[name])
