"""Runs that settle: how they are asked for, saved and resumed."""

import json

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.core.npz import read_npz, write_npz

RANDOM = {"world.name": "random", "training.episodes": 50, "training.settle": True}


def settings(changes):
    return hg.load_settings(None, changes)


def assert_same(result, whole):
    np.testing.assert_equal(result.pair.arrays(), whole.pair.arrays())
    assert (result.settled, result.episodes) == (whole.settled, whole.episodes)


@pytest.mark.parametrize(
    ("changes", "settles", "until"),
    [
        ({}, True, None),
        ({"training.episodes": 50}, False, "never"),
        ({"training.until": "nash.start"}, False, "nash.start"),
        ({"training.max_episodes": 5000}, False, "nash.start"),
        ({"training.settle": False}, False, "nash.start"),
        ({"training.episodes": 50, "training.settle_gap": 0.5}, True, None),
        ({"worker.learner": "sarsa", "training.steps": 9, "training.settle": True}, False, "never"),
        ({"worker.learner": "fictitious-play"}, False, "never"),
        ({"worker.learner": "sarsa"}, False, "nash.start"),
    ],
)
def test_only_a_run_with_no_other_ending_settles_unasked(changes, settles, until):
    result = hg.run_experiment(settings({"world.name": "two_equilibria", **changes}))
    assert (result.settled is not None, result.settings.training.until) == (settles, until)


@pytest.mark.parametrize("changes", [RANDOM, {"world.first_room": True}])
def test_a_run_stopped_again_and_again_gives_the_same_bits(tmp_path, changes):
    whole, stops = hg.run_experiment(settings(changes)), 0
    options = {"callback": lambda trainer: trainer.turns is not None, "pictures": False}
    result = hg.run_experiment(settings(changes), tmp_path, **options)
    while result.ending == "callback" and stops < 6:
        chunks = iter(range(3))  # the first call comes before any work
        options["callback"] = lambda _, chunks=chunks: next(chunks) == 2
        result, stops = hg.resume_run(tmp_path, **options), stops + 1
    assert stops
    assert_same(hg.resume_run(tmp_path, pictures=False), whole)
    np.testing.assert_equal(hg.open_run(tmp_path).pair.arrays(), whole.pair.arrays())


@pytest.mark.parametrize("change", [{"training.episodes": 80}, {"training.settle_budget": 10**8}])
def test_a_lengthened_run_is_the_same_as_a_longer_one(tmp_path, change):
    short = settings(RANDOM | {"training.settle_budget": 3000})
    hg.run_experiment(short, tmp_path, pictures=False)
    longer = hg.resume_run(tmp_path, change, pictures=False)
    assert_same(longer, hg.run_experiment(short.changed(change)))
    np.testing.assert_equal(hg.open_run(tmp_path).pair.arrays(), longer.pair.arrays())


def test_a_sweep_that_was_begun_before_settling_keeps_its_ending(tmp_path):
    sweep = {"world": {"name": "two_equilibria"}, "sweep": {"seeds": 1}}
    assert hg.run_sweep(sweep, tmp_path, workers=1).rows[0]["settling_steps"]
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    del manifest["settles"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "runs" / "0000-0000.json").unlink()
    assert hg.run_sweep(sweep, tmp_path, workers=1).rows[0]["settling_steps"] is None


def test_a_checkpoint_with_a_choice_out_of_range_is_refused(tmp_path):
    hg.run_experiment(settings(RANDOM), tmp_path, pictures=False)
    arrays = read_npz(tmp_path / "checkpoint.npz")
    arrays["settling.worker.choices"][0] = 99
    write_npz(tmp_path / "checkpoint.npz", arrays)
    with pytest.raises(hg.InputError, match="out of range"):
        hg.resume_run(tmp_path)


@pytest.mark.parametrize(
    ("first", "change"),
    [
        ({"world.name": "FrozenLake-v1", "training.episodes": 20}, {"world.name": "four-rooms"}),
        ({"training.episodes": 20}, {"game.design": "options"}),
        (
            {"world.name": "two_equilibria", "manager.learner": "sarsa"},
            {"manager.learner": "leader"},
        ),
    ],
)
def test_a_repeat_chooses_its_learners_and_its_ending_anew(first, change):
    repeat = hg.run_experiment(hg.run_experiment(settings(first)).settings.changed(change))
    assert_same(repeat, hg.run_experiment(settings(first | change)))


def test_an_axis_may_have_the_name_of_a_newer_column(tmp_path):
    cases = {"steps": {"few": {"training.episodes": 2}}}
    (row,) = hg.run_sweep({"sweep": {"seeds": 1, "cases": cases}}, tmp_path, workers=1).rows
    assert (row["steps_case"], row["steps"]) == ("few", 600)
