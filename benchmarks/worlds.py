"""How quickly worlds load, and how well the default game is learned on them.

    python -m benchmarks.worlds [loading] [exact] [chance]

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
Worlds = dict[str, tuple[str, dict[str, Any]]]
EXACT: Worlds = {
    "CliffWalking": ("CliffWalking-v1", {}),
    "Empty-8x8": ("MiniGrid-Empty-8x8-v0", {}),
    "GoToDoor-6x6": ("MiniGrid-GoToDoor-6x6-v0", {}),
    "LavaCrossingS9N2": ("MiniGrid-LavaCrossingS9N2-v0", {}),
    "Taxi": ("Taxi", {}),
    "DoorKey-5x5": ("MiniGrid-DoorKey-5x5-v0", {}),
    "DoorKey-8x8": ("MiniGrid-DoorKey-8x8-v0", {}),
    "Minigrid FourRooms": ("MiniGrid-FourRooms-v0", {}),
    "MazeS11": ("MiniGrid-MazeS11-v0", {}),
    "KeyCorridorS3R2": ("MiniGrid-KeyCorridorS3R2-v0", {}),
    "MultiRoom-N4-S5": ("MiniGrid-MultiRoom-N4-S5-v1", {}),
    "UnlockPickup": ("MiniGrid-UnlockPickup-v0", {}),
    "PutNear-6x6-N2": ("MiniGrid-PutNear-6x6-N2-v1", {}),
    "RedBlueDoors-6x6": ("MiniGrid-RedBlueDoors-6x6-v0", {}),
    "MazeS15": ("MiniGrid-MazeS15-v0", {}),
    "Unlock": ("MiniGrid-Unlock-v0", {}),
    "a maze of 4 x 4 rooms": ("rooms", {}),
}
"""The last three played no part in choosing the defaults."""
CHANCE: Worlds = {
    "FrozenLake": ("FrozenLake-v1", {}),
    "FrozenLake8x8": ("FrozenLake8x8-v1", {}),
    "CliffWalking, slippery": ("CliffWalkingSlippery-v1", {}),
    "Taxi, rainy": ("Taxi", {"is_rainy": True}),
    "classic four rooms, turning, slip 0.1, step reward -0.01": (
        "classic-four-rooms",
        {"moves": "turning", "slip": 0.1, "step_reward": -0.01},
    ),
    "classic four rooms, with a target that does not end": (
        "classic-four-rooms",
        {"target_ends": False},
    ),
}
SEEDS = range(5)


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


def share(value: float, best: float) -> str:
    """100%, less the loss as a share of the size of `best`, which may be negative."""
    return f"{1 - (best - value) / abs(best):.0%}"


def led_by(checker: hg.Checker, weights: Any) -> float:
    """The value of a manager that picks goals by `weights`, when its worker best responds.

    So a loss is the goals' doing, and not a lack of training.
    """
    weights = np.broadcast_to(weights, checker.game.shape("manager"))
    policy = weights / weights.sum(axis=1, keepdims=True)
    reply = hg.best_response(checker.game, hg.Pair(manager_policy=policy), "worker")
    return checker.examine(hg.Pair(manager_policy=policy, worker_q=reply)).value.manager


def learning(name: str, world: hg.World) -> None:
    game = hg.default_game(world)
    checker = hg.Checker(game)
    plain = [checker.examine(hg.train(game, seed=seed).pair).value.manager for seed in SEEDS]
    run, seconds = timed(partial(hg.train, game, settle=True))
    within_reach = (
        1.0 if game.terms.aims is None else hg.default_game(world, design="options").allowed
    )
    values = (
        checker.examine(run.pair).value.manager,
        np.median(plain),
        led_by(checker, 1.0),
        led_by(checker, within_reach),
        max(led_by(checker, goal) for goal in np.eye(game.n_goals)),
    )
    best = checker.flat_optimum
    ending = f"{seconds:.1f}" + ", gave up" * (not run.settled.reached)
    row(name, f"{best:.4g}", *(share(value, best) for value in values), ending)


def results(worlds: Worlds) -> None:
    managers = "random manager", "random within reach", "best constant"
    header("world", "flat optimum", "default run", "`hg.train`", *managers, "seconds")
    for name, (world, options) in worlds.items():
        learning(name, hg.load_world(world, **options))


def chance() -> None:
    results(CHANCE)
    learning("random arrays, 50 states", hg.World.from_arrays(*random_arrays(50)))


PARTS = {"loading": loading, "exact": partial(results, EXACT), "chance": chance}


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"unknown part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    main()
