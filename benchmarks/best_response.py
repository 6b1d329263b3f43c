"""The worker's best response beside Storm and QuantEcon. Run: python -m benchmarks.best_response

Four Rooms with 260 goals and period 10 has 2.7M worker states. The manager gives each state a goal
at random. Each solver runs in a process of its own, after a warm-up on a small game. The peers'
times leave out building their model; ours covers the whole call, and writing the full Q-table.
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import hrl_games as hg

DISCOUNTS = (0.95, 0.99)
ERROR = 1e-6


def task(discount, small=False):
    """The game, and the manager's goal [S]."""
    if small:
        game = hg.four_rooms(first_room=True, worker_discount=discount)
    else:
        game = hg.four_rooms(goals="all", period=10, worker_discount=discount)
    return game, np.random.default_rng(0).integers(game.n_goals, size=game.n_states)


def unrolled(game, goals):
    """The worker's MDP (Eq. 5), state by state: rewards [X * A] and next states [X * A]."""
    n_states, n_goals, period, n_actions = game.shape("worker")
    moved = game.world.next_state.reshape(n_states, 1, 1, n_actions).astype(np.int32)
    goal = np.arange(n_goals, dtype=np.int32)[:, None, None]
    clock = np.arange(period, dtype=np.int32)[:, None]
    goal = np.where(clock == period - 1, goals.astype(np.int32)[moved], goal)
    following = (moved * n_goals + goal) * period + (clock + 1) % period
    return game.worker_reward.ravel(), following.ravel()


def ours(game, goals):
    """Each solver gives the function to time, and one that turns its result into values [X]."""
    pair = hg.Pair(manager_policy=np.eye(game.n_goals)[goals])
    return lambda: hg.best_response(game, pair, "worker"), lambda q: q.max(axis=3).ravel()


def quantecon(game, goals, method):
    from quantecon.markov import DiscreteDP
    from scipy.sparse import csr_matrix

    rewards, following = unrolled(game, goals)
    rows = np.arange(len(rewards) + 1, dtype=np.int32)
    shape = len(rewards), len(rewards) // game.n_actions
    moves = csr_matrix((np.ones(len(rewards)), following, rows), shape)
    problem = DiscreteDP(
        rewards, moves, game.worker_discount, *np.divmod(rows[:-1], game.n_actions)
    )
    return lambda: problem.solve(method, epsilon=ERROR, max_iter=10**5), lambda result: result.v


def storm(game, goals, method):
    """Storm has no discount here: each step jumps to a sink with chance 1 - discount."""
    import stormpy

    rewards, following = unrolled(game, goals)
    n_actions, discount = game.n_actions, game.worker_discount
    sink = len(rewards) // n_actions
    builder = stormpy.datastructures.SparseMatrixBuilder[float](
        len(rewards) + 1, sink + 1, 2 * len(rewards) + 1, True, True, sink + 1
    )
    for row, target in enumerate(following):
        if row % n_actions == 0:
            builder.new_row_group(row)
        builder.add_next_value(row, target, discount)
        builder.add_next_value(row, sink, 1 - discount)
    builder.new_row_group(len(rewards))
    builder.add_next_value(len(rewards), sink, 1.0)
    labels = stormpy.models.StateLabeling(sink + 1)
    for label, state in (("init", 0), ("sink", sink)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    paid = stormpy.models.SparseRewardModel[float](
        optional_state_action_reward_vector=np.append(rewards, 0)
    )
    model = stormpy.models.SparseMdp[float](
        stormpy.models.SparseModelComponents[float](builder.build(), labels, {"pay": paid})
    )
    formula = stormpy.parse_properties('Rmax=? [F "sink"]')[0]
    environment = stormpy.Environment()
    solver = environment.solver().min_max()
    solver.method = getattr(stormpy.environments.MinMaxMethod, method)
    solver.precision = stormpy.Rational(ERROR)
    return (
        lambda: stormpy.model_checking(model, formula, environment=environment),
        lambda result: np.array(result.get_value_vector())[:-1],
    )


SOLVERS = {
    "hrl_games": (ours,),
    "Storm, value iteration": (storm, "VALUE_ITERATION"),
    "Storm, topological": (storm, "TOPOLOGICAL"),
    "QuantEcon, modified policy iteration": (quantecon, "modified_policy_iteration"),
}


def peak_bytes():
    """This process's peak resident memory. `getrusage` would count its parent's too."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def measure(name, discount, path):
    """CPU seconds and peak bytes for one solver. Its values go to `path`."""
    prepare, *options = SOLVERS[name]
    prepare(*task(discount, small=True), *options)[0]()
    solve, values = prepare(*task(discount), *options)
    start = time.process_time()
    result = solve()
    seconds, peak = time.process_time() - start, peak_bytes()
    np.save(path, values(result))
    return seconds, peak


def compare(discount):
    """Each solver's seconds, peak bytes and largest difference from our values."""
    rows, context = {}, multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder:
        for number, name in enumerate(SOLVERS):
            path = Path(folder, f"{number}.npy")
            with ProcessPoolExecutor(1, context) as pool:
                seconds, peak = pool.submit(measure, name, discount, path).result()
            difference = np.abs(np.load(path) - np.load(path.with_stem("0"))).max()
            # Storm stops on a relative change of ERROR, which allows this error in the values.
            if difference > ERROR / (1 - discount) * np.load(path).max():
                raise AssertionError(f"{name} differs from hrl_games by {difference:.3g}")
            rows[name] = seconds, peak, difference
    return rows


def main():
    for discount in DISCOUNTS:
        rows = compare(discount)
        print(f"\nThe worker's best response, 2.7M states, discount {discount}")
        print(f"{'solver':38}{'CPU s':>8}{'peak MB':>9}{'difference':>12}")
        for name, (seconds, peak, difference) in rows.items():
            print(f"{name:38}{seconds:8.3f}{peak / 1e6:9.0f}{difference:12.1e}")
        seconds, peak, _ = rows.pop("hrl_games")
        fastest = min(rows, key=rows.get)
        print(
            f"{rows[fastest][0] / seconds:.1f}x as fast as the fastest peer (target 10x), in "
            f"{peak / rows[fastest][1]:.0%} of its memory (target 25%)",
            flush=True,
        )


if __name__ == "__main__":
    main()
