"""Results from two versions of a user's code are never pooled."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import hrl_games as hg
from hrl_games.experiments.sweeps import job
from hrl_games.storage.user_code import digests_of, edits
from tests.experiments.samples import contents, quick

LEARNER = '''
import functools
import logging
from dataclasses import dataclass

import numba
import numpy as np

import my_base
from my_base import Base

SCALE, TABLE, WEIGHTS, CALLS = 1.5, {"rate": [0.25]}, np.ones(3), []
LOG, KINDS = logging.getLogger("mine"), {"a", "b", "c"}


@numba.njit
def compiled(x):
    return x + 11


@functools.cache
def cached(x, *, shift=12):
    return x + shift


def unused():
    return 13


@dataclass
class Mine(Base):
    """Learns."""

    optimism: float = 14.0
    decay = 15.0

    def __post_init__(self):
        self.count = 16

    @property
    def rate(self):
        return TABLE["rate"][0] * 17

    def act(self, observation, rng):
        CALLS.append(LOG)  # a comment
        return 0

    def other(self):
        from my_late import late

        return SCALE, WEIGHTS, KINDS, compiled, cached, my_base.LIMIT, late, np.minimum
'''
BASE = """
import numpy as np

LIMIT = 18


class Base:
    def bind(self, seat):
        self.q = np.zeros(seat.shape) + 19
        return self

    def start_episode(self, episode):
        pass

    def learn(self, transition, rng):
        pass

    def q_table(self):
        return self.q

    def state(self):
        return {"q": self.q}

    def restore(self, state):
        self.q = state["q"]
"""
WORLD = """
import gymnasium
from gymnasium.envs.toy_text import FrozenLakeEnv


class Lake(FrozenLakeEnv):
    def __init__(self):
        super().__init__(desc=["SFG"])


gymnasium.registry.pop("MyLake-v0", None)
gymnasium.register("MyLake-v0", Lake)
"""
FILES = {"my_learner": LEARNER, "my_base": BASE, "my_late": "late = 21", "my_world": WORLD}
NAME, QUIET = "my_learner:Mine", {"trust": True, "pictures": False}
MINE = {"worker.learner": NAME, "training.episodes": 4}


@pytest.fixture
def rewrite(tmp_path, monkeypatch):
    """Edits the user's files, which are then imported afresh."""

    def write(old="", new=""):
        assert old in "".join(FILES.values())
        for module, text in FILES.items():
            (tmp_path / f"{module}.py").write_text(text.replace(old, new))
            sys.modules.pop(module, None)

    write()
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    yield write
    write()
    if gymnasium := sys.modules.get("gymnasium"):
        gymnasium.registry.pop("MyLake-v0", None)


@pytest.mark.parametrize(
    "change",
    [
        *((str(number), "99") for number in (11, 12, 14, 15, 16, 17, 18, 19, 21)),
        ("1.5", "2.5"),
        ("0.25", "0.5"),
        ("np.ones", "np.zeros"),
        ('"c"', '"d"'),
        ("np.minimum", "np.maximum"),
        ("return 0", "return 1"),
    ],
    ids=str,
)
def test_an_edit_to_anything_that_the_learner_uses_is_noticed(rewrite, change):
    before = digests_of([NAME])
    rewrite(*change)
    assert edits(before, digests_of([NAME])) == f"the code of {NAME} has changed"


@pytest.mark.parametrize(
    "change", [("# a comment", "\n\n# more"), ("Learns.", "Acts."), ("13", "99")], ids=str
)
def test_comments_and_unused_code_are_no_edit(rewrite, change):
    before = digests_of([NAME])
    rewrite(*change)
    assert digests_of([NAME]) == before != {}


def test_another_process_finds_the_same_digest(rewrite, tmp_path):
    code = f"from hrl_games.storage.user_code import *; print(digests_of([{NAME!r}]))"
    line = [sys.executable, "-c", f"import sys; sys.path.append({str(tmp_path)!r}); {code}"]
    assert subprocess.check_output(line, text=True).strip() == str(digests_of([NAME]))


def test_a_constant_set_again_in_a_live_session_is_noticed(rewrite, tmp_path):
    hg.run_experiment(quick(MINE), tmp_path / "run", **QUIET)
    hg.resume_run(tmp_path / "run", {"training.episodes": 5}, **QUIET)  # though CALLS has grown
    sys.modules["my_learner"].SCALE = 3
    with pytest.raises(hg.InputError, match="has changed"):
        hg.resume_run(tmp_path / "run", **QUIET)


def test_resume_refuses_an_edited_learner_and_says_how_to_go_on(rewrite, tmp_path):
    folder, longer = tmp_path / "run", {"training.episodes": 6}
    hg.run_experiment(quick(MINE), folder, **QUIET)
    before = contents(folder)
    rewrite("return 0", "return 1")
    with pytest.raises(hg.InputError, match=f"{NAME} has changed.*run {folder}.*--accept-edits"):
        hg.resume_run(folder, longer, **QUIET)
    assert contents(folder) == before
    assert hg.resume_run(folder, longer, accept_edits=True, **QUIET).episodes == 6


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize(
    ("changes", "change"),
    [(MINE, ("return 0", "return 1")), ({"world": {"name": "my_world:MyLake-v0"}}, ("SFG", "SG"))],
    ids=["learner", "world"],
)
def test_a_sweep_refuses_edited_code(rewrite, tmp_path, changes, change, seeds):
    def sweep(seeds, **options):
        settings = quick(changes | {"sweep.seeds": seeds, "training.episodes": 2})
        return hg.run_sweep(settings, tmp_path / "sweep", workers=1, trust=True, **options)

    before = contents(sweep(1).folder)
    rewrite(*change)
    with pytest.raises(hg.InputError, match="has changed.*another folder.*--accept-edits"):
        sweep(seeds)
    assert contents(tmp_path / "sweep") == before
    assert [row["status"] for row in sweep(seeds, accept_edits=True).rows] == ["done"] * seeds


def test_a_mended_learner_starts_its_failed_runs_again(rewrite, tmp_path):
    def sweep(name):
        settings = quick(MINE | {"sweep.seeds": 1})
        return hg.run_sweep(settings, tmp_path / name, workers=1, trust=True, checkpoint_every=0)

    rewrite("episode):\n        pass", "episode):\n        self.q += 1 / (3 - episode)")
    assert sweep("a").rows[0]["error"].startswith("ZeroDivisionError")
    assert list(tmp_path.glob("a/runs/*.checkpoint.npz"))
    rewrite()
    assert sweep("a").rows == sweep("b").rows


def test_a_worker_with_other_code_gives_no_row(rewrite, tmp_path):
    def load_another_version():
        rewrite("return 0", "return 1")
        job._same_code.clear()  # as in a process of its own

    with ThreadPoolExecutor(1, initializer=load_another_version) as pool:
        sweep = hg.run_sweep(
            quick(MINE | {"sweep.seeds": 1}), tmp_path / "a", executor=pool, trust=True
        )
    assert f"on this worker, the code of {NAME} has changed" in sweep.rows[0]["error"]
