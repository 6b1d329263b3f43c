"""What the designs "options" and "relative" can earn, what is learned, and how quickly they build.

    python -m benchmarks.designs

It prints Markdown tables.
"""

from functools import partial

import numpy as np

import hrl_games as hg
from benchmarks.worlds import header, row, timed

DESIGNS, SEEDS = ("options", "relative"), range(5)
WORLDS = {
    "Minigrid FourRooms": ("MiniGrid-FourRooms-v0", {}),
    "LavaCrossingS9N2": ("MiniGrid-LavaCrossingS9N2-v0", {}),
    "MazeS15": ("MiniGrid-MazeS15-v0", {}),
    "MultiRoom-N4-S5": ("MiniGrid-MultiRoom-N4-S5-v1", {}),
    "KeyCorridorS3R2": ("MiniGrid-KeyCorridorS3R2-v0", {}),
    "DoorKey-8x8": ("MiniGrid-DoorKey-8x8-v0", {}),
    "FrozenLake8x8": ("FrozenLake8x8-v1", {}),
    "Taxi, rainy": ("Taxi", {"is_rainy": True}),
}


def learning(game: hg.FeudalGame) -> list[str]:
    """The best commitment's value, and the median after 5,000 episodes."""
    checker, pairs = hg.Checker(game), (hg.train(game, seed=seed).pair for seed in SEEDS)
    trained = np.median([checker.examine(pair).value.manager for pair in pairs])
    return [f"{value:.3g}" for value in (hg.best_commitment(game, budget=10**9).value, trained)]


def open_field(size: int, **options: float) -> hg.World:
    rows = ["." * size] * size
    return hg.World.from_map("\n".join(rows), start=(0, 0), target=(size - 1, size - 1), **options)


def main() -> None:
    header("world", "flat optimum", *(f"{design}: best, trained" for design in DESIGNS))
    for name, (world_id, options) in WORLDS.items():
        world = hg.load_world(world_id, **options)
        games = [hg.default_game(world, design=design) for design in DESIGNS]
        flat = hg.flat_optimum(world, games[0].manager_discount)
        row(name, f"{flat:.3g}", *(", ".join(learning(game)) for game in games))

    header("world", "states", *(f"{design}: seconds to build" for design in DESIGNS))
    for name, world in {"open": open_field(317), "slip 0.1": open_field(317, slip=0.1)}.items():
        seconds = [timed(partial(hg.default_game, world, design=design))[1] for design in DESIGNS]
        row(name, f"{world.n_states:,}", *(f"{each:.1f}" for each in seconds))


if __name__ == "__main__":
    main()
