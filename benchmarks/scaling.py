"""How time grows with the states. Run: python -m benchmarks.scaling [PART ...]"""

import sys
from functools import partial
from itertools import count

import numpy as np
from scipy import sparse

import hrl_games as hg
from benchmarks.timing import cpu_seconds, table
from tests.maps import maze_map

PLAYERS = ("manager", "worker")
MAZES = {
    "plain": {},
    "slip 0.1": {"slip": 0.1},
    "slip 0.1, steps cost 0.01": {"slip": 0.1, "step_reward": -0.01},
}


def growth(name, make, sizes):
    """A row with the seconds that the job `make(size)` takes at two sizes, and their ratio.

    Each is the median of three runs, which leaves out the one that loads the kernels.
    """
    seconds = [cpu_seconds(make(size), 3) for size in sizes]
    return name, *(f"{each:.3g}" for each in seconds), f"{seconds[1] / seconds[0]:.0f}"


def check(n_states, **options):
    game, rng = hg.random_game(n_states), np.random.default_rng(0)
    pair = hg.Pair(**{f"{player}_q": rng.random(game.shape(player)) for player in PLAYERS})
    return partial(hg.check, game, pair, **options)


def products(n_states):
    """What the memory alone does to work that is exactly in proportion to the states."""
    columns = np.random.default_rng(0).integers(n_states, size=4 * n_states, dtype=np.int32)
    starts = 4 * np.arange(n_states + 1, dtype=np.int32)
    matrix = sparse.csr_array((np.ones(len(columns)), columns, starts), (n_states, n_states))
    vector = np.ones(n_states)
    return lambda: [(matrix @ vector)[0] for _ in range(100)]


def checks():
    jobs = {
        "check": check,
        "check, budget=0": partial(check, budget=0),
        "100 of SciPy's sparse products": products,
    }
    rows = [growth(name, make, (10**5, 10**6)) for name, make in jobs.items()]
    table("Random states, CPU s", ["job", "1e5 states", "1e6 states", "ratio"], rows)


def mazes(design, world):
    """The first small maze whose game has as many goals as the large one's, and the large one."""

    def maze(cells, seed):
        return hg.default_game(hg.World.from_map(maze_map(cells, seed), **world), design=design)

    large, smalls = maze(60, 0), (maze(19, seed) for seed in count())
    return next(small for small in smalls if small.n_goals == large.n_goals), large


def solving(game):
    return partial(hg.solve, game)


def managing(game):
    """The manager's best response to a skilled worker."""
    anything = hg.Pair(manager_policy=game.allowed / game.allowed.sum(axis=1, keepdims=True))
    pair = hg.Pair(worker_q=hg.best_response(game, anything, "worker"))
    return partial(hg.best_response, game, pair, "manager")


def in_mazes(title, job):
    rows = [
        growth(f"{design}, {name}", job, mazes(design, world))
        for design in ("paper", "options", "relative")
        for name, world in MAZES.items()
    ]
    table(f"{title}, CPU s", ["maze", "721 states", "7,199 states", "ratio"], rows)


def returns():
    rows = []
    for name, options in {
        "260 goals, T = 10, ends on arrival": {"goals": "all", "ends_on_arrival": True},
        "relative, 60 goals, T = 10": {"design": "relative", "reach": 5},
    }.items():
        game = hg.four_rooms(period=10, **options)
        pair = hg.Pair(**{f"{player}_q": np.zeros(game.shape(player)) for player in PLAYERS})
        hg.greedy_return(game, pair, 1)
        rows.append((name, f"{cpu_seconds(partial(hg.greedy_return, game, pair, 300), 1):.2f}"))
    table("greedy_return of uniform policies in Four Rooms, 300 steps", ["game", "CPU s"], rows)


PARTS = {
    "checks": checks,
    "solve": partial(in_mazes, "solve", solving),
    "manager": partial(in_mazes, "The manager's best response", managing),
    "returns": returns,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
