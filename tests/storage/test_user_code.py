"""Results from two versions of a user's code are never pooled."""

import importlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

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


USER = """
import collections, dataclasses, functools, logging, pathlib, time, types
import numpy as np
{}
class Mine:
    def bind(self, seat):
        return x
"""
HOLDERS = {
    "slots": "@dataclasses.dataclass(slots=True)\nclass C:\n a: int\nx = C(int('77'))",
    "vectorize": "@np.vectorize\ndef x(a): return 77",
    "overload": "@functools.singledispatch\ndef x(a): ...\n@x.register(int)\ndef _(a): return 77",
    "path": "x = pathlib.Path('77.txt')",
    "proxy": "x = types.MappingProxyType({'a': 77})",
    "user dict": "x = collections.UserDict(a=77)",
    "deque": "x = collections.deque(maxlen=77)",
    "factory": "x = collections.defaultdict(lambda: 77)",
    "random generator": "x = np.random.default_rng(77)",
    "polynomial": "x = np.poly1d([77, 1])",
    "by way of another": "y = 77\nx = np.ones(y)",
    "set item": "x = np.zeros(2)\nx[0] = 77",
    "method": "x = collections.deque()\nx.append(77)",
    "handed on": "x = np.eye(2)\nnp.fill_diagonal(x, 77)",
    "set in a function": "x = np.zeros(2)\ndef fill(): x[0] = 77\nfill()",
    "registry": "x = {}\ndef add(f): x[0] = f\n@add\ndef f(): return 77",
    "default": "def x(a=np.ones(77)): ...",
    "class attribute": "class x:\n a = np.ones(77)",
    "closure": "def make(a): return lambda: a\nx = make(77)",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Makes the module `my_code` afresh, from a file or as a notebook would, and digests it."""

    def load(text, in_file=True):
        module = sys.modules["my_code"] = ModuleType("my_code")
        if in_file:
            module.__file__ = str(tmp_path / "my_code.py")
            (tmp_path / "my_code.py").write_text(USER.format(text))
        exec(USER.format(text), vars(module))
        return digests_of(["my_code:Mine"])

    monkeypatch.syspath_prepend(tmp_path)
    yield load
    sys.modules.pop("my_code", None)


@pytest.mark.parametrize("in_file", [True, False])
@pytest.mark.parametrize("text", HOLDERS.values(), ids=HOLDERS)
def test_an_edit_is_noticed_whatever_holds_it(load, text, in_file):
    assert load(text, in_file) == load(text, in_file) != load(text.replace("77", "78"), in_file)


def test_an_edit_to_a_generator_is_noticed(load):
    assert load("x = (a for a in range(77))") != load("x = (a for a in range(78))")


@pytest.mark.parametrize(
    "text",
    [
        "x = time.time_ns()",
        "y = time.time_ns()\nx = y + 5",
        "def x(a, b=time.time_ns(), *, c=1): ...",
        "@dataclasses.dataclass\nclass C:\n a: int = time.time_ns()\nx = C(time.time_ns())",
    ],
)
def test_a_value_that_differs_from_run_to_run_is_no_edit(load, text):
    assert load(text) == load(text) != {}


@pytest.mark.parametrize(
    "text",
    [
        "x, = 1,\nseeds = 77",
        "x = np.ones(2)\nif __name__ == 'my_code':\n x = x + 1\n print(77)",
        "x = logging.getLogger()\ndef main():\n x.info(77)\n np.sum(77)",
        "x = np.ones(2)\ndef main():\n x = [0]\n x[0] = 77",
    ],
)
def test_the_rest_of_a_script_is_no_edit(load, text):
    assert load(text) == load(text.replace("77", "78")) != {}


def test_a_record_set_again_in_a_live_session_is_noticed(load):
    before = load("@dataclasses.dataclass(slots=True)\nclass C:\n a: int\nx = C(1)")
    sys.modules["my_code"].x.a = 2
    assert digests_of(["my_code:Mine"]) != before


@pytest.mark.parametrize("used_before", [False, True])
@pytest.mark.parametrize(
    ("text", "bytecode"), [("x = np.ones(7)", True), ("x = 7", False), ("def x(a=7): ...", False)]
)
def test_a_file_edited_after_its_import_is_not_taken_for_what_runs(
    load, text, bytecode, used_before, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "dont_write_bytecode", not bytecode)
    (path := tmp_path / "my_code.py").write_text(USER.format(text))
    module = importlib.import_module("my_code")
    before = used_before and digests_of(["my_code:Mine"])
    path.write_text(USER.format(text.replace("7", "88")))
    stale = digests_of(["my_code:Mine"])
    assert not used_before or stale == before
    importlib.reload(module)
    assert stale != digests_of(["my_code:Mine"]) == load(text.replace("7", "88"))


def test_a_constant_of_a_parent_package_is_followed_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_study/agents").mkdir(parents=True)
    (tmp_path / "my_study/agents/a.py").write_text(USER.format("from ..config import seeds, x"))

    def digest(x, seeds):
        (tmp_path / "my_study/config.py").write_text(f"x = list({x!r})\nseeds = {seeds}")
        found = digests_of(["my_study.agents.a:Mine"])
        for name in [name for name in sys.modules if name.startswith("my_study")]:
            del sys.modules[name]
        return found

    assert digest("a", 1) == digest("a", 2) != digest("b", 1)


SCRIPT = """
import multiprocessing, time
from concurrent.futures import ProcessPoolExecutor
import hrl_games as hg
T0, KINDS = time.time(), list({"aa", "bb", "cc", "dd"})

class Mine(Base):
    def act(self, observation, rng):
        return int(T0 < 0 < len(KINDS))

def main():
    settings = {"world": {"name": "random"}, "worker": {"learner": "__main__:Mine"}}
    settings |= {"training": {"episodes": 2}, "sweep": {"seeds": 1}}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        sweep = hg.run_sweep(settings, "s", executor=pool, trust=True)
    print(*(row["error"] for row in sweep.rows))

if __name__ == "__main__":
    main()
"""


def test_a_script_with_a_timer_sweeps_on_spawned_workers_and_adds_seeds(tmp_path):
    for seeds in (1, 2):
        (tmp_path / "go.py").write_text(BASE + SCRIPT.replace('"seeds": 1', f'"seeds": {seeds}'))
        paths = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "random"}
        line = [sys.executable, "go.py"]
        printed = subprocess.check_output(line, cwd=tmp_path, env=os.environ | paths, text=True)
        assert printed.split() == ["None"] * seeds
