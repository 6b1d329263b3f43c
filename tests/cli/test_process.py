"""What only a real process shows."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import hrl_games as hg
from tests.experiments.samples import assert_same_run

COMMAND = [sys.executable, "-m", "hrl_games"]
posix = pytest.mark.skipif(os.name != "posix", reason="signals a process group")


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]], ids=" ".join)
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1].partition(".")[0] for line in done.stderr.splitlines()}
    assert "Usage: hrl-games" in done.stdout
    assert "typer" in imported
    heavy = {"numpy", "numba", "scipy", "matplotlib", "gymnasium", "minigrid", "pettingzoo"}
    assert not imported & heavy


def interrupted(line, ready):
    """Start a command, and once `ready()`, send Ctrl-C to all its processes, like a terminal."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *line], start_new_session=True, **pipes) as process:
        try:
            while not ready():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            children = psutil.Process(process.pid).children()
            os.killpg(process.pid, signal.SIGINT)
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, out) == (130, "")
    assert "Traceback" not in err
    assert not psutil.wait_procs(children, timeout=30)[1]
    return err


@posix
def test_ctrl_c_keeps_a_run(tmp_path):
    def ready():
        return (tmp_path / "history.npz").exists() and len(hg.open_run(tmp_path).returns) > 0

    line = [
        "run",
        "--world=random",
        "--episodes=1e9",
        "--checkpoint-every=0.1",
        f"--out={tmp_path}",
    ]
    assert f"hrl-games resume {tmp_path}" in interrupted(line, ready)
    total = len(hg.open_run(tmp_path).returns) + 10
    resumed = hg.resume_run(tmp_path, {"training.episodes": total}, pictures=False)
    assert_same_run(resumed, hg.train(hg.random_game(), total))


@posix
def test_ctrl_c_ends_a_sweeps_workers_and_keeps_only_the_finished_runs(
    tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(temporary := tmp_path_factory.mktemp("temporary")))
    line = ["sweep", "--world=random", "--seeds=1", "--grid=training.episodes=1,1e9,9e8"]
    err = interrupted([*line, f"--out={tmp_path}"], (tmp_path / "runs/0000-0000.json").exists)
    assert f"hrl-games sweep {tmp_path}" in err
    assert [row["episodes"] for row in hg.open_sweep(tmp_path).rows] == [1]
    assert not list(temporary.iterdir())
