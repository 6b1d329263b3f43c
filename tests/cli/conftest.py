import json
import shlex
import sys
from typing import NamedTuple

import pytest

from hrl_games.cli.app import execute
from hrl_games.cli.run import COMPILING


class Output(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line):
        status, (out, err) = execute(shlex.split(line)), capfd.readouterr()
        return Output(status, out, err.replace(f"{COMPILING}\n", ""))  # earlier tests decide that

    return run
