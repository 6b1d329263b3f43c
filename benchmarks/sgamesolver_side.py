"""The half of `benchmarks.equilibrium_peer` that runs in sgamesolver's own environment."""

import signal
import sys
import time
from contextlib import suppress

import numpy as np
import sgamesolver

given = np.load(sys.argv[1])
game = sgamesolver.SGame(list(given["payoffs"]), list(given["transitions"]), given["discounts"])
homotopy = sgamesolver.homotopy.LogTracing(game)
began = time.process_time()
homotopy.solver_setup()
homotopy.solver.verbose = 0
signal.signal(signal.SIGPROF, signal.default_int_handler)
signal.setitimer(signal.ITIMER_PROF, float(sys.argv[3]))
with suppress(KeyboardInterrupt):
    homotopy.solve()
signal.setitimer(signal.ITIMER_PROF, 0)
seconds = time.process_time() - began
strategies = homotopy.y_to_sigma_V_t(homotopy.solver.y, zeros=True)[0]
strategies /= strategies.sum(axis=-1, keepdims=True)
np.savez(
    sys.argv[2],
    seconds=seconds,
    finished=homotopy.equilibrium is not None,
    strategies=strategies,
    values=game.get_values(strategies),
    gains_against_ours=game.check_equilibrium(given["ours"]),
)
