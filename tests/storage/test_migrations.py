"""Folders that the first release stored, in format version 1."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments import games
from hrl_games.plots.folders import draw_folder
from hrl_games.storage.manifest import read_manifest
from hrl_games.storage.migrations import with_gaps, with_named_fields


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "data" / "stored-v1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.parametrize(
    ("value", "gain", "gap"), [(9, 1, 0.1), (-3, 1, 0.5), (-2, 2, 1), (0, 0, 0), (1, 1e-16, 0)]
)
def test_the_gap_follows_from_the_value_and_the_gain(value, gain, gap):
    record = {"manager_value": 1, "manager_gain": 0, "worker_value": value, "worker_gain": gain}
    assert with_gaps(record)["relative_gap"] == gap


@pytest.mark.parametrize("name", ["run-map", "run-gallery", "run-lake"])
def test_a_run_opens_and_resumes(stored, name):
    run, expected = hg.open_run(stored / name), json.loads((stored / "expected.json").read_text())
    report = run.check()
    found = {
        "episodes": len(run.returns),
        "total_return": run.returns.sum(),
        "manager_value": report.value.manager,
        "manager_gain": report.nash.start.manager_gain,
        "worker_gain": report.nash.start.worker_gain,
        "worker_q_sum": run.pair.worker_q.sum(),
    }
    assert found == pytest.approx(expected[name], abs=1e-12)
    history = run.history
    result = hg.resume_run(stored / name, {"training.episodes": 250}, pictures=False)
    assert result.episodes == 250
    assert hg.open_run(stored / name).history[: len(history)] == history


@pytest.mark.parametrize("name", ["run-map", "run-gallery", "run-lake"])
def test_a_run_resumes_on_the_game_that_it_stored(stored, name, monkeypatch):
    folder = stored / name
    before, earlier = (folder / "game.npz").read_bytes(), hg.open_run(folder).returns
    from_scratch = hg.load_settings(folder, {"training.episodes": 230}).changed(
        {"world": {"name": str(folder / "game.npz")}}
    )
    expected = hg.run_experiment(from_scratch)
    monkeypatch.setattr(games, "build_game", None)  # the settings must not be asked for the game
    result = hg.resume_run(folder, {"training.episodes": 230}, pictures=False)
    assert (folder / "game.npz").read_bytes() == before
    np.testing.assert_array_equal(result.returns[:200], earlier)
    np.testing.assert_array_equal(result.returns, expected.returns)
    np.testing.assert_allclose(result.pair.worker_q, expected.pair.worker_q, atol=1e-9)


def test_every_folder_opens(stored):
    kinds = {
        folder.name: read_manifest(folder, "run", "sweep", "solution")["format"].split()[1]
        for folder in stored.iterdir()
        if folder.is_dir()
    }
    assert sorted(kinds.values()) == ["run", "run", "run", "solution", "sweep"]
    sweep = hg.open_sweep(stored / "sweep")
    assert len(sweep.rows) == json.loads((stored / "expected.json").read_text())["sweep"]["rows"]
    assert [len(sweep.curves(row["point"], row["seed"])[0]) for row in sweep.rows] == [100] * 4
    for name in ("run-map", "sweep"):
        assert draw_folder(stored / name, kinds=["learning"])[0].exists()


def test_stored_solutions_have_their_stored_values(stored):
    game = hg.load_game((folder := stored / "solved") / "game.npz")
    result = json.loads((folder / "result.json").read_text())
    values = {f"pure-{n}": each["value"] for n, each in enumerate(result["pure_equilibria"])}
    values["equilibrium"] = result["equilibrium"]["value"]
    assert len(values) == 3
    for name, value in values.items():
        report = hg.check(game, hg.load_pair(folder / f"{name}.npz"))
        assert vars(report.value) == pytest.approx(value)
        assert report.holds("nash.everywhere")
    committed = hg.check(game, hg.load_pair(folder / "commitment.npz"))
    assert committed.value.manager == pytest.approx(result["commitment"]["value"])


def test_a_history_gets_the_gap_from_the_start(stored):
    run = hg.open_run(stored / "run-map")
    assert run.history[-1].relative_gap == run.check().nash.start.relative_gap
    assert run.history[0].relative_gap == 1  # an untrained worker loses, where it could earn 0
    assert {row.relative_gap_everywhere for row in run.history} == {None}
    assert len(hg.plot_gaps(run.history).axes[0].lines) == 1


def test_a_sweep_keeps_its_rows_until_new_runs_would_be_pooled_with_them(stored):
    rows = hg.open_sweep(folder := stored / "sweep").rows
    assert [row["relative_gap"] == 0 for row in rows] == [row["nash_start"] for row in rows]
    assert hg.run_sweep(folder, folder, workers=1).rows == rows
    assert len(rows) == 4

    more = hg.load_settings(folder, {"sweep.seeds": 3})
    again = hg.run_sweep(more, folder, workers=1).rows
    assert len(again) == 6
    assert None not in [row["pure_stackelberg_start"] for row in again]
    kept = [row["manager_value"] for row in again if row["seed"] < 2]
    assert kept == pytest.approx([row["manager_value"] for row in rows])


def test_an_explorers_stored_level_gets_the_names_of_its_parts():
    stored = {"worker.core.explorer.level": [0.1, 2.5], "manager.explorer.level": [3.0]}
    found = {key: list(value) for key, value in with_named_fields(stored).items()}
    assert found == stored | {
        "worker.core.explorer.epsilon": [0.1],
        "worker.core.explorer.credit": [2.5],
        "manager.explorer.temperature": [3.0],
    }
