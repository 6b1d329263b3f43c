"""The checks and solvers. Run: python -m benchmarks.solvers [PART ...]"""

import multiprocessing
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import hrl_games as hg
from benchmarks.best_response import peak_bytes
from benchmarks.timing import cpu_seconds, table
from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.solvers.equilibrium import SolveError, solve
from hrl_games.game.gallery import gallery_game, random_game

PATIENT = {"manager_discount": 0.9999, "worker_discount": 0.9999}


def goal_reaching(n_states, n_goals, seed):
    """Like the gallery's games: any state may follow, and the worker is paid on the goal state."""
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.full(n_states, 0.3), (n_states, 2))
    world = hg.World.from_arrays(transitions, rng.random((n_states, 2)), np.arange(n_states) == 0)
    rule = hg.OnGoal(range(n_goals))
    return hg.FeudalGame(world, rule, period=2, manager_discount=0.9, worker_discount=0.9)


FAMILIES = {"random_game": random_game, "goal_reaching": goal_reaching}


def timed(work, *arguments, **options):
    began = time.process_time()
    result = work(*arguments, **options)
    return result, time.process_time() - began


def random_tables(game):
    rng = np.random.default_rng(0)
    return hg.Pair(**{f"{p}_q": rng.random(game.shape(p)) for p in ("manager", "worker")})


def warm_up():
    """Load every kernel and library, so that no figure includes them."""
    game = random_game(3000, 2, period=20, **PATIENT)
    hg.check(game, random_tables(game), budget=0)
    solve(gallery_game("no_pure_equilibrium"))
    solve(random_game(20))


def trained(episodes):
    return lambda game: hg.train(game, episodes=episodes, seed=0).pair


def slippery_room(side):
    """Its values span dozens of orders of magnitude."""
    floor = "." * (side - 1)
    rows = ["S" + floor, *[floor + "."] * (side - 2), floor + "G"]
    world = hg.World.from_map("\n".join(rows), slip=0.1)
    rule = hg.EnterGoal([(side - 1, side - 1), (0, 0)])
    return hg.FeudalGame(world, rule, manager_discount=0.99)


CHECKS = {
    "default game, trained": (hg.four_rooms, {}, trained(5000)),
    "260 goals, T = 10, solved": (hg.four_rooms, {"goals": "all", "period": 10}, solve),
    "260 goals, T = 10, random tables": (
        hg.four_rooms,
        {"goals": "all", "period": 10},
        random_tables,
    ),
    "260 goals, T = 10, trained": (hg.four_rooms, {"goals": "all", "period": 10}, trained(5000)),
    "T = 100, discounts 0.9999": (hg.four_rooms, {"period": 100, **PATIENT}, random_tables),
    "a slippery room of 100 x 100 tiles": (slippery_room, {"side": 100}, trained(300)),
    "100,000 random states, discounts 0.9999": (
        random_game,
        {"n_states": 100_000, **PATIENT},
        random_tables,
    ),
}


def one_check(name, arrays):
    make, options, _ = CHECKS[name]
    warm_up()
    game, pair = make(**options), hg.Pair(**arrays)
    arrays.clear()
    return timed(hg.check, game, pair)[1], peak_bytes()


def checks():
    rows = []
    for name, (make, options, pair_for) in CHECKS.items():
        arrays = pair_for(make(**options)).arrays()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, peak = pool.submit(one_check, name, arrays).result()
        rows.append((name, f"{seconds:.2f}", f"{peak / 1e6:.0f}"))
    table("A full check", ["game and pair", "CPU s", "process peak MB"], rows)

    game = hg.four_rooms()
    checker, pair = Checker(game), trained(5000)(game)

    def during_training():
        result = checker.examine(pair)
        return result.value, result.holds("nash.start"), result.greedy_return(300)

    print(f"Value, nash.start and greedy return: {1e3 * cpu_seconds(during_training, 101):.1f} ms")


def try_solve(game):
    try:
        return solve(game)
    except SolveError:
        return None


def solving():
    game = hg.four_rooms()
    pair, seconds = timed(solve, game)
    report = hg.check(game, pair)
    print(
        f"Default game: {report.value.manager:.6f} of {report.flat_optimum:.6f} in {seconds:.2f} s"
    )
    game = random_game(20, seed=1)
    best, worst = (value(game, solve(game, prefer=prefer)) for prefer in ("best", "worst"))
    print(f"random_game(20, seed=1): from {worst:.3f} to {best:.3f}")
    random_games(200, 20)


def value(game, pair):
    return Checker(game).examine(pair).value.manager


def random_games(n_states, n_games):
    rows = []
    for name, make in FAMILIES.items():
        seconds, solved, mixed = [], 0, 0
        for seed in range(n_games):
            game = make(n_states, 4, seed=seed)
            pair, taken = timed(try_solve, game)
            holds = pair is not None and Checker(game).examine(pair).holds("bellman")
            print(f"{name}, seed {seed}: {'solved' if holds else 'not solved'}, {taken:.2f} s")
            seconds.append(taken)
            solved += holds
            mixed += holds and pair.manager_policy.max(axis=1).min() < 1
        figures = f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}"
        rows.append((name, f"{solved} of {n_games}", mixed, *figures))
    title = f"solve, {n_states} states x 4 goals"
    table(title, ["family", "solved", "mixed", "median s", "longest s"], rows)


def against_enumeration():
    rows = []
    for n_states, n_goals, levels, n_games in ((6, 3, None, 40), (4, 3, 3, 20), (8, 4, None, 3)):
        games = [random_game(n_states, n_goals, seed=s, levels=levels) for s in range(n_games)]
        runs = [timed(solve, game) for game in games]
        leads = [
            value(game, pair) / value(game, listed[0]) - 1
            for game, (pair, _) in zip(games, runs, strict=True)
            if (listed := hg.pure_equilibria(game))
        ]
        worse, better = sum(lead < -1e-6 for lead in leads), sum(lead > 1e-6 for lead in leads)
        median = statistics.median(seconds for _, seconds in runs)
        rows.append((f"{n_states} x {n_goals}", levels, len(leads), worse, better, f"{median:.3f}"))
    header = ["states x goals", "levels", "with a pure one", "worse", "better", "median s"]
    table("solve, beside the best pure equilibrium", header, rows)


PARTS = {
    "checks": checks,
    "solve": solving,
    "large": lambda: random_games(400, 10),
    "pure": against_enumeration,
}


def main(parts=PARTS):
    warm_up()
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
