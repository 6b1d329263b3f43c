import csv
import json

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.cli.app import execute
from hrl_games.experiments.paper.conditions import CONDITIONS
from hrl_games.experiments.paper.summary import summarise
from hrl_games.experiments.paper.trial import AfterSettling, Trial, run_trial, stays_from
from hrl_games.experiments.paper.watcher import action_losses, watch

BY_NAME = {condition.name: condition for condition in CONDITIONS}
SETTLED = [
    AfterSettling(True, 3.0, True, True, 10),
    AfterSettling(True, 2.0, False, False, 20),
    AfterSettling(False, 3.0, True, False, 90),
]


@pytest.mark.parametrize("limit", [1e-9, 10.0, 100.0])
def test_the_watcher_agrees_with_the_exact_greedy_return(limit):
    game, episodes, steps = hg.four_rooms(), 400, 300
    seats = {player: hg.QLearning().bind(hg.Seat(game, player)) for player in ("manager", "worker")}
    watcher = watch(game, *seats.values(), action_losses(game, steps), episodes, limit)
    given = {"manager": seats["manager"], "worker": watcher}
    learners = {p: type("Given", (), {"bind": lambda _, seat: given[seat.player]})() for p in given}
    hg.train(game, episodes, **learners)
    for point in hg.train(game, episodes - 1, check_every=19).history:
        shortfall = 59 - point.greedy_return
        expected = shortfall if shortfall <= limit else np.inf
        assert watcher.shortfalls[point.episode] == pytest.approx(expected, abs=1e-9)


def test_a_trial_is_an_ordinary_run_and_converges_where_the_greedy_return_does():
    condition = BY_NAME["flat: first task"]
    trial, pair = run_trial(condition, seed=3, episodes=150, widest=1)
    changes = {"seed": 3, "training.episodes": 150, "training.check_every": 1}
    run = hg.run_experiment(condition.point.settings.changed(changes))
    np.testing.assert_array_equal(pair.worker_q, run.pair.worker_q)
    last_bad = max(point.episode for point in run.history if point.greedy_return < 59 - 1e-9)
    assert trial.converged_at == last_bad + 1


@pytest.mark.parametrize(("good", "expected"), [([1, 1], 0), ([0, 1, 0, 1, 1], 3), ([1, 0], None)])
def test_stays_from(good, expected):
    assert stays_from(np.array(good, bool)) == expected


def test_seeds_that_never_converge_count_in_medians_and_savings():
    episodes = {
        "enter: second task from scratch": [100, 400, None],
        "flat: first task": [5, None, None],
    }
    trials = [
        Trial(c.name, seed, at, at, 59, 59, 1, True, True, True, np.zeros(1), SETTLED[seed])
        for c in CONDITIONS
        for seed, at in enumerate(episodes.get(c.name, [100, 100, 100]))
    ]
    summary = summarise(trials, 1000)
    rows = {row["condition"]: row for row in summary["conditions"]}
    control = rows["enter: second task from scratch"]
    assert (control["median_episodes"], control["never_converged"]) == (400, 1)
    assert rows["flat: first task"]["median_episodes"] is None
    savings = {(s["retrained"], s["against"]): s["value"] for s in summary["savings"]}
    assert savings["enter: retrained, worker kept", "enter: second task from scratch"] == 0.75
    assert savings["enter: retrained, worker kept", "enter: first task"] == 0
    assert list(summary["settled"][0].values()) == ["enter: first task", 3, 2, 2, 1, 2.0, 20, 90]
    kinds = {row["condition"].partition(":")[0] for row in summary["settled"]}
    assert kinds == {"enter", "on", "retraining's settings"}


def test_a_trial_settles_as_an_ordinary_run_and_hands_on_the_pair_of_its_episodes():
    condition = BY_NAME["enter: first task"]
    trial, pair = run_trial(condition, seed=1, episodes=1000)
    plain, run = (hg.train(condition.game, 1000, seed=1, settle=flag) for flag in (False, True))
    np.testing.assert_array_equal(pair.manager_q, plain.pair.manager_q)
    np.testing.assert_array_equal(pair.worker_q, plain.pair.worker_q)
    # The green tile is entered on step 9, and then on every fifth.
    optimum = pytest.approx(0.95**8 / (1 - 0.95**5))
    assert trial.settled == (True, optimum, True, True, run.settled.steps)


def test_the_control_has_the_first_experiments_settings():
    for rule in ("enter", "on"):
        first, control = (
            BY_NAME[f"{rule}: first task"],
            BY_NAME[f"{rule}: second task from scratch"],
        )
        assert (control.task, control.after) == (first.task | {"world.green": (1, 8)}, None)


def test_a_retraining_is_the_second_task_of_a_sweep(tmp_path):
    condition = BY_NAME["enter: retrained, worker kept"]
    sweep = {"tasks": condition.tasks, "seeds": 1}
    saved = hg.run_sweep({"training": {"episodes": 100}, "sweep": sweep}, tmp_path, workers=1)
    trial, _ = run_trial(condition, 0, 100, run_trial(condition.after, 0, 100)[1])
    np.testing.assert_array_equal(trial.returns, saved.curves(1, 0)[0])
    assert trial.returns.any()


def test_the_command(tmp_path, capsys):
    line = ["reproduce", "--seeds", "2", "--episodes", "30", "--out", str(tmp_path), "--json"]
    assert execute(line) == 0
    assert json.loads(capsys.readouterr().out)["seeds"] == 2
    rows = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    assert len(rows) == sum(2 if condition.seed_step == 1 else 1 for condition in CONDITIONS)
    assert "about 1,870" in (tmp_path / "summary.md").read_text()
    assert {row["settled_steps"] for row in rows if row["condition"].startswith("flat")} == {""}
    for name in ("figure.png", "distances.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((tmp_path / "distances.csv").read_text().splitlines()))
    assert max(int(row["steps"]) for row in rows if row["game"] == "random games") == 30_000
    assert execute(line) == 2  # nothing is overwritten
