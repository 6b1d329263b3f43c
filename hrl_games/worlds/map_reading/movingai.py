"""MovingAI's pathfinding maps, as https://movingai.com/benchmarks/formats.html defines them."""

from hrl_games.core.errors import InputError
from hrl_games.worlds.layout import FLOOR, WALL
from hrl_games.worlds.map_reading.rows import Row

LEGEND = dict.fromkeys(".GS", FLOOR) | dict.fromkeys("@OTW", WALL)
"""Ground and swamp are floor. Water cannot be entered from either, so it is a wall."""


def has_header(rows: list[Row]) -> bool:
    return rows[0].text.lower().split()[0] == "type"


def rows_below_header(rows: list[Row]) -> list[Row]:
    """The rows of the grid, which must have the size that the header states."""
    match sorted(row.text.lower().split() for row in rows[:4]):
        case [["height", h], ["map"], ["type", "octile"], ["width", w]] if (h + w).isdecimal():
            height, width, grid = int(h), int(w), rows[4:]
        case _:
            raise InputError(
                "a MovingAI map begins with the four lines 'type octile', 'height N', 'width N' "
                f"and 'map', got {[row.text[:20] for row in rows[:4]]}"
            )
    if len(grid) != height or not grid:
        raise InputError(f"the header says height {height}, but {len(grid)} rows follow it")
    for row in grid:
        if len(row.text) != width:
            raise InputError(
                f"line {row.line} has {len(row.text)} tiles, but the header says width {width}"
            )
    return grid
