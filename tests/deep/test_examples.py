import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hrl_games as hg
import tests.deep.libraries  # noqa: F401


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example"])
    return lambda name: runpy.run_path(str(Path(__file__).parents[2] / "examples" / name))


def test_two_networks_learn_an_equilibrium_of_four_rooms(run_example):
    found = run_example("deep_hierarchy.py")
    report = hg.check(found["game"], found["pair"])
    assert found["gaps"][0] > 0.5
    assert found["gaps"][-1] == report.nash.start.relative_gap < 0.05
    assert report.value.manager > 0.9 * found["checker"].flat_optimum
    assert np.ptp(Image.open("deep_hierarchy.png")) > 0


def test_ppo_ends_at_the_equilibrium(run_example):
    found = run_example("stable_baselines.py")
    report = hg.check(found["game"], found["pair"])
    assert report.holds("nash.start")
    assert report.value.manager == pytest.approx(17.6092881743)
