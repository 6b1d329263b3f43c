"""A settled run's history is of its episodes, while its pair is the settled one."""

import json
from dataclasses import replace

import pytest

import hrl_games as hg
from hrl_games.plots import folders


@pytest.fixture
def result(tmp_path):
    changes = {"training.episodes": 100, "training.settle": True, "training.check_every": 50}
    settings = hg.load_settings(None, {"world.first_room": True, **changes})
    return hg.run_experiment(settings, tmp_path, pictures=False)


def test_each_picture_of_a_folder_names_its_phase(result, monkeypatch):
    monkeypatch.setattr(folders, "figure_bytes", lambda figure: figure.axes[0].get_title())
    saved = hg.open_run(result.folder)
    assert saved.settled == result.settled
    titles = folders.run_pictures(saved, ["learning", "policy", "gains", "gaps"])
    assert titles["learning.png"] == "The episodes, before settling"
    assert titles["policy.png"].endswith(", after settling")
    assert titles["gains.png"] == "The manager's gain is 0 everywhere, after settling"
    assert f"after {result.settled.steps:,} steps of settling" in titles["gaps.png"]


def test_the_settled_gaps_are_marked_beyond_the_episodes(result):
    settled = replace(result.settled, relative_gap=0.25, relative_gap_everywhere=0.5)
    (axes,) = hg.plot_gaps(result.history, settled=settled).axes
    lines = {line.get_label(): line.get_xydata().tolist() for line in axes.lines}
    place = axes.get_xticks()[-1]
    assert (place > 100, axes.get_xticklabels()[-1].get_text()) == (True, "after\nsettling")
    assert lines["from the start, after settling"] == [[place, 0.25]]
    assert lines["largest anywhere, after settling"] == [[place, 0.5]]
    (axes,) = hg.plot_gaps(result.history, settled=replace(settled, kept=False)).axes
    assert (len(axes.lines), "came no nearer" in axes.get_title()) == (2, True)


def test_a_damaged_result_is_named(result):
    (result.folder / "result.json").write_text(json.dumps({"settled": {"steps": "many"}}))
    with pytest.raises(hg.InputError, match="does not say how settling ended"):
        folders.draw_folder(result.folder)
