"""How quickly worlds load, and how well the default game is learned on them.

    python -m benchmarks.worlds [loading] [learning] [others] [shared]

Each part prints a Markdown table. Times are CPU seconds, with everything imported and compiled.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import hrl_games as hg
from hrl_games.worlds.graph import live_states

LIVE_STATES = {"MiniGrid-DoorKey-8x8-v0": 9_152, "MiniGrid-DoorKey-16x16-v0": 357_680}
STANDARD = (
    "FrozenLake-v1",
    "CliffWalking-v1",
    "Taxi",
    "MiniGrid-Empty-8x8-v0",
    "MiniGrid-DoorKey-5x5-v0",
)
OTHERS: tuple[tuple[str, dict[str, Any]], ...] = (
    ("FrozenLake8x8-v1", {}),
    ("Taxi", {"is_rainy": True}),
    ("MiniGrid-FourRooms-v0", {}),
    ("MiniGrid-LavaCrossingS9N2-v0", {}),
    ("MiniGrid-MazeS11-v0", {}),
    ("MiniGrid-DoorKey-8x8-v0", {}),
    ("MiniGrid-KeyCorridorS3R2-v0", {}),
    ("MiniGrid-MultiRoom-N4-S5-v1", {}),
    ("MiniGrid-GoToDoor-6x6-v0", {}),
    ("MiniGrid-UnlockPickup-v0", {}),
    ("MiniGrid-PutNear-6x6-N2-v1", {}),
    ("classic-four-rooms", {"moves": "turning", "slip": 0.1, "step_reward": -0.01}),
    ("CliffWalkingSlippery-v1", {}),
    ("classic-four-rooms", {"target_ends": False}),
)
"""Only the last two, and the random arrays, played a part in choosing the defaults."""
SEEDS = range(100, 120)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.process_time()
    return work(), time.process_time() - began


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def random_arrays(n_states: int, n_actions: int = 4, width: int = 3) -> tuple[Any, Any, Any]:
    """The arguments of `World.from_arrays`, with `width` outcomes for each state and action."""
    rng, n_rows = np.random.default_rng(0), n_states * n_actions
    entries = np.full(n_rows * width, 1 / width), rng.integers(n_states, size=n_rows * width)
    transitions = sparse.csr_array((*entries, np.arange(n_rows + 1) * width), (n_rows, n_states))
    return transitions, rng.random((n_states, n_actions)), np.arange(n_states) == 0


def loading() -> None:
    hg.load_world("MiniGrid-Empty-5x5-v0")
    header("world", "live states", "seconds")
    for name, expected in LIVE_STATES.items():
        world, seconds = timed(partial(hg.load_world, name))
        if (count := live_states(world).sum()) != expected:
            raise SystemExit(f"{name} has {count:,} live states, not {expected:,}")
        row(name, f"{count:,}", f"{seconds:.1f}")
    header("sparse states", "outcomes", "seconds", "peak bytes an outcome")
    for n_states in (10**5, 5 * 10**5, 10**6):
        arrays = random_arrays(n_states)
        world, seconds = timed(partial(hg.World.from_arrays, *arrays))
        tracemalloc.start()
        hg.World.from_arrays(*arrays)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(f"{n_states:,}", f"{world.n_outcomes:,}", f"{seconds:.2f}", peak // world.n_outcomes)


def compare(games: dict[str, hg.FeudalGame], seeds: range) -> None:
    """Count the seeds whose value is within 5% of the flat optimum."""
    columns = ("median value", "within 5%", "with `until`", "slowest run, s", "random manager")
    header("world", "goals", "flat optimum", *columns)
    for name, game in games.items():
        checker = hg.Checker(game)
        best, values, slowest = checker.flat_optimum, {}, 0.0
        hg.train(game, episodes=1)
        for until in (None, "nash.start"):
            runs = [timed(partial(hg.train, game, seed=seed, until=until)) for seed in seeds]
            values[until] = np.array([checker.examine(run.pair).value.manager for run, _ in runs])
            slowest = max(slowest, *(seconds for _, seconds in runs))
        passed = [f"{(v >= best - 0.05 * abs(best)).sum()}/{len(v)}" for v in values.values()]
        # The worker best responds, so that the loss is the goals' doing and not a lack of training.
        uniform = np.full(game.shape("manager"), 1 / game.n_goals)
        reply = hg.best_response(game, hg.Pair(manager_policy=uniform), "worker")
        control = checker.examine(hg.Pair(manager_policy=uniform, worker_q=reply)).value.manager
        figures = f"{best:.4g}", f"{np.median(values[None]):.4g}"
        row(name, game.n_goals, *figures, *passed, f"{slowest:.1f}", f"{control:.4g}")


def learning() -> None:
    compare({name: hg.default_game(hg.load_world(name)) for name in STANDARD}, SEEDS)


def others() -> None:
    worlds = {f"{name} {given or ''}": hg.load_world(name, **given) for name, given in OTHERS}
    worlds["random arrays, 50 states"] = hg.World.from_arrays(*random_arrays(50))
    compare({name: hg.default_game(world) for name, world in worlds.items()}, SEEDS[:10])


def shared() -> None:
    """The standard worlds with a worker whose reward takes no planning to compute."""
    games = {name: hg.default_game(hg.load_world(name), rule="enter") for name in STANDARD}
    compare(games, SEEDS[:10])


PARTS = {"loading": loading, "learning": learning, "others": others, "shared": shared}


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"unknown part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    main()
