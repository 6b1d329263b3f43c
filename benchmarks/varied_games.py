"""Kinds of game that differ in noise, in the sign and spread of rewards, and in design.

Each kind makes a game from a seed.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

import hrl_games as hg
from hrl_games.worlds.graph import live_outcomes


def array_world(seed: int, rewards: str, branching: int = 3, ending: float = 0.0) -> hg.World:
    """3 to 30 states, where a share `ending` of the outcomes end the episode."""
    rng = np.random.default_rng(seed)
    n_states, n_actions = rng.integers(3, 31), rng.integers(2, 5)
    shape = n_states, n_actions
    reward = {
        "positive": rng.random(shape),
        "signed": rng.normal(size=shape),
        "costs": -10 * rng.random(shape),
        "lopsided": np.where(rng.random(shape) < 0.15, -100, rng.normal(1, 3, shape)),
    }[rewards]
    state, action = np.divmod(np.repeat(np.arange(reward.size), branching), n_actions)
    return hg.World(
        state=state,
        action=action,
        probability=rng.dirichlet(np.ones(branching), reward.size).ravel(),
        next_state=rng.integers(n_states, size=len(state)),
        reward=reward[state, action],
        terminated=rng.random(len(state)) < ending,
        start=np.arange(n_states) == 0,
        n_actions=n_actions,
    )


def guided(world: hg.World, design: str = "paper") -> hg.FeudalGame:
    """A game whose worker is told at each step whether it heads for its goal."""
    return hg.default_game(world, design=design, rule="toward")


def shared(world: hg.World) -> hg.FeudalGame:
    """A game whose worker shares the world's reward, which is worth ten lifetimes of goals."""
    live = live_outcomes(world)
    rewards, discount = world.reward[live], 0.99 if world.terminated[live].any() else 0.95
    size = min(size for size in (abs(rewards.max()), np.ptp(rewards)) if size > 0)
    goals = {"goals": "target+start", "world_weight": 10 / (1 - discount) / size}
    return hg.default_game(world, period=2, worker_discount=discount, **goals)


def array_game(seed: int, **options: object) -> hg.FeudalGame:
    return shared(array_world(seed, **options))


def random_game(seed: int, termination: float = 0.0) -> hg.FeudalGame:
    n_states, period = np.random.default_rng(seed).integers((4, 2), (21, 5))
    return hg.random_game(n_states, 3, 3, seed=seed, period=period, termination=termination)


def lake(seed: int, costs: bool, design: str = "paper") -> hg.FeudalGame:
    rng = np.random.default_rng(seed)
    rows = _rows(rng, int(rng.integers(4, 8)), "FH", (0.85, 0.15))
    world = hg.load_world(
        "FrozenLake-v1",
        desc=rows,
        success_rate=float(rng.choice([1 / 3, 0.6, 0.8])),
        reward_schedule=(1, -0.2, -0.01) if costs else (1, 0, 0),
    )
    return guided(world, design)


def maze(
    seed: int, slips: bool, costs: bool, ends: bool = True, design: str | None = None
) -> hg.FeudalGame:
    rng = np.random.default_rng(seed)
    rows = _rows(rng, int(rng.integers(6, 12)), ".#L", (0.8, 0.15, 0.05))
    world = hg.World.from_map(
        "\n".join(rows),
        slip=float(rng.choice([0.1, 0.2, 0.3])) * slips,
        step_reward=-float(rng.choice([0.002, 0.01, 0.02])) * costs,
        lava_reward=-float(rng.choice([1, 10])) * costs,
        target_ends=ends,
    )
    return guided(world, design) if design else shared(world)


def room(seed: int, slips: bool, costs: bool) -> hg.FeudalGame:
    """The paper's game in a small room: only the goals, which are its corners, pay the worker."""
    rng = np.random.default_rng(seed)
    last = int(rng.integers(4, 10))
    world = hg.World.from_map(
        "\n".join(_rows(rng, last + 1, ".", (1.0,))),
        slip=float(rng.choice([0.02, 0.1, 0.2])) * slips,
        step_reward=-0.01 * costs,
        moves=str(rng.choice(["compass", "turning"])),
        target_ends=False,
    )
    return hg.FeudalGame(world, hg.EnterGoal([(0, 0), (0, last), (last, 0), (last, last)]))


def _rows(rng: np.random.Generator, size: int, tiles: str, chances: tuple[float, ...]) -> list[str]:
    """A square map with a way of `tiles[0]` from the top left corner to the bottom right."""
    grid = rng.choice(list(tiles), (size, size), p=chances)
    south = rng.permutation(np.arange(2 * size - 2) % 2)
    grid[south.cumsum(), (1 - south).cumsum()] = tiles[0]
    grid[0, 0], grid[-1, -1] = "S", "G"
    return ["".join(row) for row in grid]


KINDS: dict[str, Callable[[int], hg.FeudalGame]] = {
    "`random_game`": random_game,
    "`random_game`, ending": partial(random_game, termination=0.05),
    "arrays, positive": partial(array_game, rewards="positive"),
    "arrays, signed, ending": partial(array_game, rewards="signed", ending=0.05),
    "arrays, costs": partial(array_game, rewards="costs"),
    "arrays, lopsided": partial(array_game, rewards="lopsided"),
    "lakes": partial(lake, costs=False),
    "lakes, costs": partial(lake, costs=True),
    "lakes, options": partial(lake, costs=False, design="options"),
    "slippery maps, costs": partial(maze, slips=True, costs=True, design="paper"),
    "slippery maps, endless": partial(maze, slips=True, costs=False, ends=False),
    'slippery maps, `"enter"`': partial(maze, slips=True, costs=False),
    "slippery maps, options": partial(maze, slips=True, costs=True, design="options"),
    "slippery maps, relative": partial(maze, slips=True, costs=False, design="relative"),
    "slippery rooms, the paper's game": partial(room, slips=True, costs=False),
    "deterministic rooms, costs": partial(room, slips=False, costs=True),
    "deterministic arrays, lopsided": partial(array_game, rewards="lopsided", branching=1),
    "deterministic arrays, costs": partial(array_game, rewards="costs", branching=1),
    "deterministic maps, costs": partial(maze, slips=False, costs=True),
    "deterministic maps, relative": partial(maze, slips=False, costs=True, design="relative"),
}
