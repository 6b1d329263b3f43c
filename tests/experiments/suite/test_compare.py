import csv
import math
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments.suite.compare import comparison_settings
from hrl_games.experiments.suite.standings import steps_to_near
from hrl_games.training.catalog import LEARNERS, make_learner


def compare(learners, out, **options):
    options = {"games": "slippery", "seeds": 2, "steps": 2000, "curve": 1} | options
    with ThreadPoolExecutor(1) as pool:
        return hg.compare(learners, out, executor=pool, pictures=False, **options)


@pytest.mark.parametrize(
    ("optimum", "values", "expected"),
    [
        (10, [0, 8.9, 9.0, 3], 2),  # the first time counts, even if it does not last
        (10, [0, 8.9], math.inf),
        (-50, [-900, -55.1, -54.9, -50], 2),  # 90% of -50 would be out of reach
        (0, [-1, 0], 1),
    ],
)
def test_near_means_lacking_a_tenth_of_the_optimums_size(optimum, values, expected):
    history = [SimpleNamespace(steps=n, manager_value=value) for n, value in enumerate(values)]
    assert steps_to_near(history, optimum) == expected


def test_the_table_is_that_of_plain_runs(tmp_path):
    learners = {"mine": {"manager": {"learner": "q"}, "worker.learner": "sarsa"}}
    flat, mine = compare(learners, tmp_path, seeds=3, steps=200_000).rows
    game = hg.suite_game("slippery")
    optimum, counts = hg.flat_optimum(game.world, 0.99), 200 * 10 ** np.arange(4)
    seats = {"manager": hg.QLearning(), "worker": hg.Sarsa()}
    pairs = [[hg.train(game, steps=n, seed=s, **seats).pair for n in counts] for s in range(3)]
    values = np.array([[hg.Checker(game).examine(p).value.manager for p in run] for run in pairs])
    firsts = np.where(values >= 0.9 * optimum, counts, np.inf).min(axis=1)

    assert (flat["learners"], mine["learners"]) == ("flat", "mine")
    assert [flat["flat_optimum"], mine["flat_optimum"]] == pytest.approx([optimum] * 2)
    assert (mine["steps_to_90"], mine["reached"]) == (sorted(firsts)[1], np.isfinite(firsts).sum())
    assert mine["final_value"] == pytest.approx(values[:, -1].mean())
    alone = hg.flat_game(game.world, 0.99)
    runs = [hg.train(alone, steps=200_000, seed=s, worker=hg.flat_learner()) for s in range(3)]
    finals = [hg.Checker(alone).examine(run.pair).value.manager for run in runs]
    assert flat["final_value"] == pytest.approx(np.mean(finals))
    with (tmp_path / "history.csv").open() as file:
        lines = [row for row in csv.DictReader(file) if row["learners"] == "mine"]
    assert [int(row["steps"]) for row in lines] == [0, *counts] * 3
    written = [float(row["manager_value"]) for row in lines if row["steps"] != "0"]
    assert written == pytest.approx(values.ravel())


def test_runs_that_never_arrive_and_runs_that_fail_are_shown_as_such(tmp_path):
    standings = compare({"idle": "frozen", "bad": {"worker.step_size": 2}}, tmp_path)
    _, idle, bad = standings.rows
    assert (idle["reached"], idle["runs"], idle["steps_to_90"]) == (0, 2, math.inf)
    assert (bad["runs"], bad["failed"], bad["steps_to_90"]) == (0, 2, None)
    assert "> 2k" in str(standings)
    assert "0 of 0, 2 failed" in str(standings)


def test_a_folder_takes_more_seeds_and_no_other_learners(tmp_path):
    first = compare("q", tmp_path, games="mixed").sweep.rows
    more = compare("q", tmp_path, games="mixed", seeds=3).sweep.rows
    assert (len(more), [row for row in more if row["seed"] < 2]) == (6, first)
    with pytest.raises(hg.InputError, match="never mixed"):
        compare("sarsa", tmp_path, games="mixed")


@pytest.mark.parametrize(
    ("learners", "message"),
    [
        ("sarsaa", "Did you mean 'sarsa'"),
        ("q+q+q", "MANAGER\\+WORKER"),
        (hg.QLearning(), "module:Class"),
        ([hg.QLearning], "module:Class"),
        ("flat", "names the baseline"),
        ({"easy": {"game.rule": "toward"}}, "the suite is fixed; got game.rule"),
        ("mine:Learner+q", "trust=True"),
        ("trusted_but_missing:Learner", "cannot import"),
    ],
)
def test_bad_learners_are_refused_before_anything_is_written(learners, message, tmp_path):
    with pytest.raises(hg.InputError, match=message):
        compare(learners, tmp_path / "out", trust=["trusted_but_missing:Learner"])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_named_alone_takes_the_seats_that_it_fits(name):
    settings = comparison_settings(name, "mixed", 1, 10, 1)
    for player in ("manager", "worker"):
        try:
            make_learner(name).bind(hg.Seat(hg.suite_game("mixed"), player))
        except hg.LearnerError:
            assert f"{player}.learner" not in settings.sweep.cases["learners"][name]
            with pytest.raises(hg.InputError, match=f"{name} fits only the"):
                comparison_settings(f"{name}+{name}", "mixed", 1, 10, 1)
        else:
            assert settings.sweep.cases["learners"][name][f"{player}.learner"] == name
