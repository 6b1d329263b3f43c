import queue
import re

import pytest

import hrl_games as hg
from hrl_games.cli import output
from hrl_games.experiments import solutions
from hrl_games.experiments.solutions import find_solutions
from tests.cli.test_check import GAMES


@pytest.mark.parametrize("name", GAMES)
def test_the_gallery_is_solved(cli, name):
    known, found = GAMES[name], cli(f"solve {name} --pure --json --out a").json
    best = known["best_commitment"]
    assert found["commitment"]["value"] == pytest.approx(best["manager_value"])
    assert found["commitment"]["goals"] == best["goals"]
    goals = [sorted(each["goals"] for each in side["pure_equilibria"]) for side in (found, known)]
    assert goals[0] == goals[1]
    assert found["pure"] == bool(known["pure_equilibria"])
    assert cli("check a/game.npz a/equilibrium.npz --require bellman").status == 0
    checked = cli("check a/game.npz a/commitment.npz --json --require stackelberg")
    start = checked.json["stackelberg"]["start"]
    assert start["pure_verdict"] == "proved"
    assert checked.status == (start["verdict"] != "proved")
    if name in ("two_equilibria", "nash_not_stackelberg"):  # the flat optimum; beaten by a mixture
        assert checked.status == (name != "two_equilibria")


def test_solutions_in_words(cli):
    out = cli("solve --world nash_not_stackelberg --pure").out
    assert "The best pure commitment earns 20.6897 from the start." in out
    assert "manager 20.1, worker 8.6, goals [0, 1]" in out


def test_the_range_of_equilibria_is_printed_and_saved(cli):
    listed = GAMES["two_equilibria"]["pure_equilibria"]
    worst, best = sorted(each["manager_value"] for each in listed)
    out = cli("solve two_equilibria --out a").out
    rows = {"flat optimum": best, "best commitment found": best}
    rows |= {"best equilibrium found": best, "worst equilibrium found": worst}
    assert "".join(f"  {name:<25}{value:.6g}\n" for name, value in rows.items()) in out
    saved = cli("check a/game.npz a/worst-equilibrium.npz --json --require bellman")
    assert (saved.status, saved.json["value"]["manager"]) == (0, pytest.approx(worst))


def test_the_equilibria_are_printed_before_the_commitment_is_sought(cli, monkeypatch):
    def fail(*_, **__):
        raise hg.InputError("stopped here")

    monkeypatch.setattr(solutions, "best_commitment", fail)
    worst = min(each["manager_value"] for each in GAMES["two_equilibria"]["pure_equilibria"])
    stopped = cli("solve two_equilibria --pure")
    assert "stopped here" in stopped.err
    assert stopped.out.startswith("The best equilibrium found:")
    assert f"earns the manager {worst:.6g}.\n\nPure equilibria: 2\n" in stopped.out
    assert not cli("solve two_equilibria --ties nasty").out


def test_the_commitment_can_mix(cli):
    out = cli("solve nash_not_stackelberg --mixed").out
    assert re.search(r"best commitment found +21\.4158\n +best equilibrium found +20\.1\n", out)


def test_the_commitment_can_face_adverse_ties(cli):
    line = "solve random --set world.levels=2 --set world.n_states=4 --set world.seed=1 --json"
    kind, unkind = (cli(line + flag).json["commitment"] for flag in ("", " --ties adverse"))
    assert kind["adverse_value"] <= unkind["adverse_value"] == unkind["value"] < kind["value"]
    assert "ties" in cli("solve two_equilibria --ties nasty").err


def test_a_long_search_says_what_it_is_doing(monkeypatch):
    lines = queue.Queue()
    monkeypatch.setattr(output, "_STATUS_SECONDS", 0.001)
    monkeypatch.setattr(output, "note", lines.put)
    with output.status_lines() as status:
        find_solutions(hg.random_game(1000, 4), None, pure=False, budget=2e8, seed=0, status=status)
    assert any(
        re.fullmatch(r"\d+ s: Looking for equi.*% of the budget spent", x) for x in lines.queue
    )


def test_a_commitment_that_rests_on_ties_says_so(cli):
    out = cli("solve --rule on --period 3").out
    assert "earns 2.93265 from the start. That rests on the worker's ties" in out


def test_a_runs_own_game_is_solved(cli):
    cli("run --world random --period 3 --episodes 1 --no-pictures --out a")
    assert cli("solve a --json").json == cli("solve random --period 3 --json").json
    assert cli("solve a --period 2").status == 2


def test_a_failure_still_gives_the_commitment(cli):
    output = cli("solve no_pure_equilibrium --budget 0 --json")
    assert (output.status, output.json["equilibrium"]) == (1, None)
    assert "found no equilibrium" in output.err
    best = GAMES["no_pure_equilibrium"]["best_commitment"]["manager_value"]
    assert output.json["commitment"]["lower"] <= best + 1e-9
    assert output.json["commitment"]["upper"] >= best - 1e-9
