"""The half of `benchmarks.equilibrium_peer` that runs in sgamesolver's own environment."""

import sys
import time

import numpy as np
import sgamesolver

given = np.load(sys.argv[1])
game = sgamesolver.SGame(list(given["payoffs"]), list(given["transitions"]), given["discounts"])
homotopy = sgamesolver.homotopy.LogTracing(game)
began = time.process_time()
homotopy.solver_setup()
homotopy.solver.verbose = 0
homotopy.solve()
np.savez(
    sys.argv[2],
    seconds=time.process_time() - began,
    strategies=homotopy.equilibrium.strategies,
    values=game.get_values(homotopy.equilibrium.strategies),
    gain_against_ours=game.check_equilibrium(given["ours"]).max(),
)
