import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.plots.folders import draw_folder
from hrl_games.storage.claims import fresh_folder
from tests.experiments.samples import assert_same_run, quick


@pytest.fixture
def run(tmp_path):
    return hg.run_experiment(quick({"training.check_every": 25}), tmp_path / "run", pictures=False)


def test_a_folder_gives_back_the_run(run):
    saved = hg.open_run(run.folder)
    assert_same_run(saved, run)
    assert saved.settings == run.settings
    assert saved.manifest["versions"]["numpy"] == np.__version__
    assert json.loads((run.folder / "result.json").read_text()) == run.to_dict()


def test_a_check_ignores_the_saved_report_and_settings(run):
    (run.folder / "result.json").write_text('{"report": {"nash": {"start": {"holds": true}}}}')
    (run.folder / "settings.toml").write_text("[game]\nperiod = 9\n[check]\ntolerance = 1e9")
    expected = hg.check(hg.random_game(termination=0.05), run.pair)
    assert not expected.holds("bellman")
    assert hg.open_run(run.folder).check().to_dict() == expected.to_dict()


def test_another_game_in_the_folder_is_refused(run):
    hg.save_game(hg.random_game(seed=1), run.folder / "game.npz")
    with pytest.raises(hg.InputError, match="not the game that the run was trained on"):
        hg.open_run(run.folder).check()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "hrl-games run", "version": 2}', "format version 2"),
        ('{"format": "other"}', "not a run folder"),
        ("[1", "damaged"),
    ],
)
def test_a_foreign_folder_is_refused(tmp_path, text, message):
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(hg.InputError, match=message):
        hg.open_run(tmp_path)


def test_a_moved_folder_repeats_without_the_files_that_it_was_made_from(tmp_path, run):
    hg.save_game(run.game, tmp_path / "mine.npz")
    changes = {
        "world": {"name": str(tmp_path / "mine.npz")},
        "worker.initial_from": str(run.folder),
    }
    first = hg.run_experiment(quick(changes), tmp_path / "first", pictures=False)
    (tmp_path / "mine.npz").unlink()
    shutil.rmtree(run.folder)
    assert_same_run(hg.run_experiment(first.folder.rename(tmp_path / "moved")), first)


@pytest.mark.parametrize("player", ["manager", "worker"])
def test_either_table_starts_a_run_on_a_changed_game(run, player):
    changes = {f"{player}.initial_from": str(run.folder), "world.seed": 5, "training.episodes": 0}
    pair = hg.run_experiment(quick(changes | {f"{player}.from_any_game": True})).pair
    for name in ("manager_q", "worker_q"):
        kept = np.array_equal(getattr(pair, name), getattr(run.pair, name))
        assert kept == name.startswith(player)
    with pytest.raises(hg.InputError, match=f"{player}: .*other numbers of states"):
        hg.run_experiment(quick(changes | {"world.n_states": 7}))


@pytest.mark.parametrize("key", ["worker.learner", "world"])
def test_what_a_folder_names_is_imported_only_with_trust(run, tmp_path, monkeypatch, key):
    from hrl_games.storage.settings.file import settings_text

    (tmp_path / "stranger.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    value = {"name": "stranger:Thing-v0"} if key == "world" else "stranger:Thing"
    (run.folder / "settings.toml").write_text(settings_text(run.settings.changed({key: value})))
    saved = hg.open_run(run.folder)
    assert saved.check().value == run.report.value
    assert draw_folder(run.folder, kinds=["learning"])[0].exists()
    for attempt in (hg.resume_run, hg.run_experiment, lambda _: hg.run_experiment(saved.settings)):
        with pytest.raises(hg.InputError, match="would import and run 'stranger:Thing.*--trust"):
            attempt(run.folder)
    with pytest.raises(SystemExit, match="imported"):
        hg.run_experiment(run.folder, trust=True)
    assert "stranger" not in sys.modules


def test_a_folder_in_use_is_left_alone(run, tmp_path):
    before = (run.folder / "pair.npz").read_bytes()
    for taken in (run.folder, run.folder / "pair.npz", tmp_path):
        with pytest.raises(hg.InputError, match="in use"):
            hg.run_experiment(quick({"seed": 1}), taken)
    assert (run.folder / "pair.npz").read_bytes() == before


def test_fresh_folders_differ(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: fresh_folder(tmp_path, "run"), range(20)))) == 20
