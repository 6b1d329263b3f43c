"""While a first run compiles its training, a second process compiles the checks that will follow.

The two meet only in the cache on disk. If the second fails or is late, the run compiles for itself.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

import hrl_games as hg
from hrl_games.compiled.events import on_first_compile
from hrl_games.experiments.executors import cores

_PROGRAM = f"import sys; sys.path.append(sys.argv[1]); import {__name__} as m; m.rehearse()"


@contextmanager
def rehearsing() -> Iterator[None]:
    """Start the second process if this block has to compile, and end it with the block."""

    def start() -> None:
        # With -P, no file in the present folder can take the place of a module.
        command = [sys.executable, "-P", "-c", _PROGRAM, str(Path(hg.__file__).parents[1])]
        quiet = subprocess.DEVNULL
        if _idle_cores() > 1.3:  # on a busy machine it would only slow the run
            with suppress(OSError):
                process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
                stack.enter_context(process)
                stack.callback(process.kill)

    with ExitStack() as stack, on_first_compile(start, kept=True):
        yield


def _idle_cores() -> float:
    """Over a moment in which this process sleeps."""
    return cores() * (1 - float(psutil.cpu_percent(interval=0.1)) / 100)


def rehearse() -> None:
    """Check a small game. Compiled code serves games of any size."""
    gc.disable()  # in so short a life, a search for garbage is only a delay
    game = hg.default_game(hg.rooms_world(2))
    pair = hg.Pair(
        manager_q=np.zeros(game.shape("manager")), worker_q=np.zeros(game.shape("worker"))
    )
    hg.check(game, pair, budget=0)
    hg.greedy_return(game, pair, 1)
