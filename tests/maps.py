"""Worlds on which the designs are tried, and the most that a design's manager can earn."""

import numpy as np

import hrl_games as hg
from hrl_games.worlds.graph import steps_from


def maze(cells, seed=0):
    return hg.World.from_map(maze_map(cells, seed))


def maze_map(cells, seed=0):
    """A maze of `cells` by `cells` with one way between any two tiles."""
    rng, size = np.random.default_rng(seed), 2 * cells + 1
    rows, path = np.full((size, size), "#"), [(1, 1)]
    rows[1, 1] = "S"
    while path:
        y, x = path[-1]
        around = [(y, x + 2), (y + 2, x), (y, x - 2), (y - 2, x)]
        if new := [to for to in around if 0 < min(to) <= max(to) < size and rows[to] == "#"]:
            path.append(to := new[rng.integers(len(new))])
            rows[to] = rows[(y + to[0]) // 2, (x + to[1]) // 2] = "."
        else:
            path.pop()
    rows[-2, -2] = "G"
    return "\n".join(map("".join, rows))


def without_map(world):
    state, action = np.divmod(world.row, world.n_actions)
    kept = ("probability", "next_state", "reward", "terminated", "start", "n_actions")
    return hg.World(state=state, action=action, **{name: getattr(world, name) for name in kept})


def one_way_world(n_states, seed):
    """Two actions lead to random states, and the state farthest from the start pays."""
    moves = np.eye(n_states)[np.random.default_rng(seed).integers(n_states, size=(n_states, 2))]
    start = np.eye(n_states)[0]
    steps = steps_from(hg.World.from_arrays(moves, np.zeros((n_states, 2)), start), [0])
    last = np.arange(n_states) == np.where(np.isfinite(steps), steps, -1).argmax()
    return hg.World.from_arrays(moves, last[None, None], start, last)


def best_value(game):
    """What the manager's best response earns against a worker that does its best."""
    anything = game.allowed / game.allowed.sum(axis=1, keepdims=True)
    worker = hg.best_response(game, hg.Pair(manager_policy=anything), "worker")
    manager = hg.best_response(game, hg.Pair(worker_q=worker), "manager")
    return hg.Checker(game).examine(hg.Pair(manager_q=manager, worker_q=worker)).value.manager
