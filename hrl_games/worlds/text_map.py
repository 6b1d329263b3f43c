"""Worlds from maps drawn as text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hrl_games.core.arrays import Bools, Floats, Ints, real_number
from hrl_games.core.errors import InputError
from hrl_games.core.limits import require_memory
from hrl_games.core.options import one_of
from hrl_games.worlds.graph import visited_states
from hrl_games.worlds.layout import (
    FLOOR,
    HEADINGS,
    LAVA,
    STEPS,
    TARGET,
    TURNING_ACTIONS,
    WALL,
    Layout,
    check_tile,
    letters,
)
from hrl_games.worlds.map_reading.legend import MARK, NAMES, START
from hrl_games.worlds.map_reading.read import read_map
from hrl_games.worlds.map_reading.rows import Row
from hrl_games.worlds.mdp import Made

ACTIONS = {"compass": HEADINGS, "turning": TURNING_ACTIONS}

_BYTES_AN_OUTCOME = 200


def map_world(
    make: type[Made],
    text: str,
    *,
    legend: Mapping[str, str] | None = None,
    start: Sequence[int] | None = None,
    target: Sequence[int] | None = None,
    moves: str = "compass",
    heading: str = "east",
    slip: float = 0.0,
    target_ends: bool = True,
    step_reward: float = 0.0,
    lava_reward: float = 0.0,
) -> Made:
    """The world of a map. Entering a target from another tile pays 1, and lava ends the episode.

    `legend` gives characters a meaning, as in `{" ": "floor", "w": "wall"}`. The tiles `start` and
    `target`, each (x, y), take the place of any that are drawn.

    With "compass" `moves`, the states are the tiles in reading order. With "turning" they are
    `4 * tile + heading`, and play starts facing `heading`. With probability `slip`, another
    action happens, uniformly. Every step adds `step_reward`, and one into lava `lava_reward`.
    """
    actions = ACTIONS[one_of("moves", moves, ACTIONS)]
    facing = HEADINGS.index(one_of("heading", heading, HEADINGS))
    chances = _chances(len(actions), slip)
    chosen = {letter: at for letter, at in ((START, start), (TARGET, target)) if at is not None}
    rows = read_map(text, legend, set(chosen))
    drawn = letters([row.text for row in rows])
    cells = _with_tiles(drawn, chosen)
    outcomes = cells.size * int(np.count_nonzero(chances)) * (4 if moves == "turning" else 1)
    require_memory(_BYTES_AN_OUTCOME * outcomes, f"A map of {cells.size:,} tiles", "Shrink it.")

    y, x = np.nonzero(cells != WALL)
    tiles, kinds, headings = np.column_stack([x, y]), cells[y, x], None
    successors, starts = _neighbours(cells, tiles), kinds == START
    if moves == "turning":
        tile, headings = np.divmod(np.arange(4 * len(tiles)), 4)
        turns = [4 * tile + (headings + turn) % 4 for turn in (-1, 1)]
        successors = np.column_stack([*turns, 4 * successors[tile, headings] + headings])
        tiles, kinds, starts = tiles[tile], kinds[tile], starts[tile] & (headings == facing)
    ends = (kinds == LAVA) | ((kinds == TARGET) & bool(target_ends))
    successors[ends] = np.flatnonzero(ends)[:, None]

    intended, happened = np.nonzero(chances)
    state = np.repeat(np.arange(len(tiles)), len(intended))
    next_state = successors[:, happened].ravel()
    bonus = (kinds == TARGET) + real_number("lava_reward", lava_reward) * (kinds == LAVA)
    moved = (tiles[state] != tiles[next_state]).any(axis=1)
    plain = np.where(np.isin(cells, [START, MARK]), FLOOR, cells)
    marks = tuple((x, y) for y, x in np.argwhere(drawn == MARK).tolist())
    world = make(
        state=state,
        action=np.tile(intended, len(tiles)),
        probability=np.tile(chances[intended, happened], len(tiles)),
        next_state=next_state,
        reward=moved * bonus[next_state] + real_number("step_reward", step_reward) * ~ends[state],
        terminated=ends[next_state],
        start=starts / starts.sum(),
        n_actions=len(actions),
        action_names=actions,
        layout=Layout(tuple(map("".join, plain.tolist())), tiles, headings, marks=marks),
    )
    _require_reached(cells, tiles[visited_states(world)], rows)
    return world


def _with_tiles(drawn: NDArray[np.str_], chosen: dict[str, Any]) -> NDArray[np.str_]:
    """[height, width] The map with its start and target moved to the `chosen` tiles, if any."""
    cells = np.where(np.isin(drawn, list(chosen)), FLOOR, drawn) if chosen else drawn
    for letter, tile in chosen.items():
        x, y = check_tile(tuple(map("".join, cells.tolist())), tile, NAMES[letter])
        if cells[y, x] not in (FLOOR, MARK):
            raise InputError(f"{NAMES[letter]} {(x, y)} is on the {NAMES[cells[y, x]]}")
        cells[y, x] = letter
    return cells


def _chances(n_actions: int, slip: float) -> Floats:
    """[A, A] The probability of what happens, given what was intended."""
    if real_number("slip", slip, 0) > 1:
        raise InputError(f"slip is a probability from 0 to 1, got {slip!r}")
    return np.where(np.eye(n_actions, dtype=bool), 1.0 - slip, slip / (n_actions - 1))


def _neighbours(cells: NDArray[np.str_], tiles: Ints) -> Ints:
    """[tiles, 4] Where a step in each heading leads. Walls and the map's edge stop it."""
    own = np.arange(len(tiles))
    number = np.full(np.add(cells.shape, 2), -1)
    number[tiles[:, 1] + 1, tiles[:, 0] + 1] = own
    ahead = tiles[:, None] + STEPS + 1
    found = number[ahead[..., 1], ahead[..., 0]]
    return np.where(found < 0, own[:, None], found)


def _require_reached(cells: NDArray[np.str_], visited: Ints, rows: list[Row]) -> None:
    reached: Bools = np.zeros(cells.shape, bool)
    reached[visited[:, 1], visited[:, 0]] = True
    for letter, name in ((TARGET, "target"), (MARK, "marked goal")):
        for y, x in np.argwhere((cells == letter) & ~reached).tolist():
            raise InputError(
                f"line {rows[y].line}, column {rows[y].column + x}: the {name} {letter!r} is "
                f"unreachable from the start. It is the tile {(x, y)}"
            )
