"""`solve` beside sgamesolver.

Run: python -m benchmarks.equilibrium_peer PYTHON [STATES [GOALS [SECONDS]]]

PYTHON is an interpreter that has sgamesolver, and it is stopped after SECONDS of processor time.
Its players move at once. With period 1 a feudal game is such a game on the same states:
the worker picks a *plan*, with an action for each goal.
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import hrl_games as hg
from benchmarks.solvers import timed, warm_up
from benchmarks.timing import table


def simultaneous(game, plans, pair):
    """`game` and `pair` as sgamesolver's arrays, given the `plans` [P, G]."""
    world, (n_states, n_goals, _, n_actions) = game.world, game.shape("worker")
    moves = np.zeros((n_states * n_actions, n_states))
    np.add.at(moves, (world.row, world.next_state), world.probability)
    goals, actions = np.arange(n_goals)[:, None], plans.T
    payoffs = world.expected_reward[:, actions], game.worker_reward[:, goals, 0, actions]
    ours = np.zeros((n_states, 2, len(plans)))
    ours[:, 0, :n_goals] = pair.manager_policy
    ours[:, 1] = pair.worker_policy[:, goals, 0, actions].prod(axis=1)
    return {
        "payoffs": np.stack(payoffs, axis=1),
        "transitions": moves.reshape(n_states, n_actions, n_states)[:, actions],
        "discounts": [game.manager_discount, game.worker_discount],
        "ours": ours,
    }


def compare(python, n_states, n_goals, limit):
    game = hg.random_game(n_states, n_goals, period=1)
    plans = np.array(list(itertools.product(range(game.n_actions), repeat=n_goals)))
    hg.solve(game)  # loads the kernels
    pair, seconds = timed(hg.solve, game)
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.npz"), Path(folder, "found.npz")
        np.savez(given, **simultaneous(game, plans, pair))
        script = Path(__file__).with_name("sgamesolver_side.py")
        subprocess.run([python, script, given, found, limit], check=True)
        peer = dict(np.load(found))
    strategies = peer["strategies"]
    worker = np.einsum("sp,pga->sga", strategies[:, 1], np.eye(game.n_actions)[plans])
    theirs = hg.Pair(manager_policy=strategies[:, 0, :n_goals], worker_policy=worker[:, :, None])
    report = hg.check(game, theirs, budget=0)
    difference = np.abs(peer["values"][0] - [report.value.manager, report.value.worker]).max()
    gain = max(report.nash.start.manager_gain, report.nash.start.worker_gain)
    ours = peer["gains_against_ours"][hg.Checker(game).reachable("manager")].max()
    times = f"{seconds:.3f}", f"{peer['seconds']:.1f}", f"{peer['seconds'] / seconds:.0f}"
    return bool(peer["finished"]), *times, *(f"{x:.0e}" for x in (difference, gain, ours))


def main(python, n_states="100", n_goals="4", limit="30"):
    warm_up()
    header = ["it finished", "solve s", "sgamesolver s", "ratio", "values differ by"]
    header += ["its pair's gain, by our check", "our pair's gain, by its check"]
    rows = [compare(python, int(n_states), int(n_goals), limit)]
    table(f"{n_states} states x {n_goals} goals, period 1", header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
