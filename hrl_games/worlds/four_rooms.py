"""Minigrid's Four Rooms as a world, with the paper's reward."""

import numpy as np
from minigrid.envs import FourRoomsEnv

from hrl_games.core.arrays import whole_number
from hrl_games.core.options import one_of, true_or_false
from hrl_games.worlds.layout import (
    FLOOR,
    HEADINGS,
    TARGET,
    TURNING_ACTIONS,
    WALL,
    Layout,
    Tile,
    check_tile,
)
from hrl_games.worlds.world import World


def four_rooms_world(
    *,
    layout_seed: int = 1,
    start: Tile | None = (4, 4),
    heading: str = "east",
    green: Tile = (8, 8),
    first_room: bool = False,
) -> World:
    """Four Rooms, where entering the `green` tile from another pays 1 and play goes on.

    The walls are Minigrid's at `layout_seed`, and each move comes from its own `step`. States are
    `4 * tile + heading`, with tiles in reading order. With `start=None` an episode starts in any
    state, uniformly. `first_room` walls off all but the top-left room.
    """
    one_of("heading", heading, HEADINGS)
    true_or_false("first_room", first_room)
    env = FourRoomsEnv()
    env.reset(seed=whole_number("layout_seed", layout_seed, 0))
    env.gen_obs = lambda: None  # most of a step's time, and never read
    if first_room:
        env.grid.wall_rect(0, 0, env.width // 2 + 1, env.height // 2 + 1)
    size = env.width // 2 + 1 if first_room else env.width
    cells = [
        [WALL if getattr(env.grid.get(x, y), "type", "") == "wall" else FLOOR for x in range(size)]
        for y in range(size)
    ]
    green = check_tile(tuple(map("".join, cells)), green, "the green tile")
    cells[green[1]][green[0]] = TARGET
    poses = [
        (x, y, direction)
        for y, row in enumerate(cells)
        for x, cell in enumerate(row)
        for direction in range(len(HEADINGS))
        if cell != WALL
    ]
    table = np.array(poses)
    layout = Layout(tuple(map("".join, cells)), table[:, :2].copy(), table[:, 2].copy())

    number = {pose: state for state, pose in enumerate(poses)}
    next_state = []
    for x, y, direction in poses:
        for name in TURNING_ACTIONS:
            env.agent_pos, env.agent_dir = (x, y), direction
            env.step(env.actions[name])
            next_state.append(number[*env.agent_pos, env.agent_dir])

    state, action = np.divmod(np.arange(len(next_state)), len(TURNING_ACTIONS))
    on_green = (layout.tiles == green).all(axis=1)
    starts = np.ones(len(poses))
    if start is not None:
        first = layout.states_at(start, "the start")[HEADINGS.index(heading)]
        starts = np.where(np.arange(len(poses)) == first, 1.0, 0.0)
    return World(
        state=state,
        action=action,
        probability=np.ones(len(state)),
        next_state=next_state,
        reward=on_green[next_state] & ~on_green[state],
        terminated=np.zeros(len(state), bool),
        start=starts / starts.sum(),
        n_actions=len(TURNING_ACTIONS),
        action_names=TURNING_ACTIONS,
        layout=layout,
    )
