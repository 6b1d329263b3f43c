"""Find a map's rows where a space is a tile, and so may be either a tile or indentation."""

import os
from collections.abc import Mapping

from hrl_games.core.errors import InputError
from hrl_games.core.limits import require_memory
from hrl_games.worlds.layout import WALL
from hrl_games.worlds.map_reading.rows import CODE_INDENT, Row

_BYTES_A_TILE = 20


def is_walled_in(rows: list[Row], lines: list[str], legend: Mapping[str, str]) -> bool:
    """Whether the stripped `rows` are a rectangle of walls, outside which space cannot count."""
    first, last = rows[0], rows[-1]
    rim = first.text + last.text + "".join(row.text[0] + row.text[-1] for row in rows)
    inside = lines[first.line : last.line]
    return (
        all(len(row.text) == len(first.text) for row in rows)
        and all(legend.get(character) == WALL for character in set(rim))
        and not any(line.isspace() and len(line) == len(inside[-1]) for line in inside)
    )


def spaced_rows(stripped: list[Row], lines: list[str], legend: Mapping[str, str]) -> list[Row]:
    """The rows with the spaces that are tiles, filled out with spaces to one width.

    `stripped` has the lines that are not blank. The last of `lines` has no line end.
    """
    drawn = [lines[row.line - 1] for row in stripped]
    margin = _margin(stripped, lines, legend)
    width = max(map(len, drawn)) - margin
    ends = {(len(line.rstrip()), legend.get(line.rstrip()[-1])) for line in drawn}
    if len(ends) == 1 and (end := ends.pop())[1] == WALL:
        width = end[0] - margin  # a wall runs down the right side

    # Outside the drawn rows, only a line of exactly the map's width is a row of spaces.
    full = [n for n, line in enumerate(lines, 1) if line.strip() or line[margin:] == " " * width]
    if lines[0] == "" and lines[-1].isspace() and full[-1] == len(lines):
        full.pop()  # the indentation of the closing quotes
    rows = [Row(lines[n - 1][margin:][:width], n, margin + 1) for n in range(full[0], full[-1] + 1)]
    for row in rows:
        if not row.text:
            raise InputError(
                f"line {row.line} is blank, and may be a row of spaces or a gap. Remove it, or "
                f"draw one of its tiles as {legend[' ']!r}"
            )
    tiles = width * len(rows)
    require_memory(_BYTES_A_TILE * tiles, f"A map of {tiles:,} tiles", "Shrink it.")
    return [row._replace(text=row.text.ljust(width)) for row in rows]


def _margin(stripped: list[Row], lines: list[str], legend: Mapping[str, str]) -> int:
    """How many characters at the start of each line are indentation."""
    drawn = [lines[row.line - 1] for row in stripped]
    indents = [line[: row.column - 1] for row, line in zip(stripped, drawn, strict=True)]
    shared = os.path.commonprefix(indents)  # noqa: RUF071 (these are not paths)
    tabs = len(shared.rstrip(" "))
    closing = lines[-1] if lines[-1].isspace() else None
    if len(shared) == tabs:
        after_quotes = stripped[0].line == 1 and not indents[0] and len(set(map(len, drawn))) > 1
        if not (after_quotes and min(map(len, indents[1:])) >= CODE_INDENT):
            return tabs
        raise InputError(
            f"the spaces that begin line {stripped[1].line} and the lines below may be tiles or "
            "indentation. Begin the map on the line after the opening quotes, or draw one of "
            f"those tiles in the first column as {legend[' ']!r}"
        )
    way_round = " " * max(map(len, drawn)) in lines
    left_wall = not way_round and all(legend.get(line[len(shared)]) == WALL for line in drawn)
    if left_wall or legend[" "] == WALL or (closing == shared and lines[0] == ""):
        return len(shared)
    rectangle = closing is None or len(closing) == len(drawn[0])
    if lines[0] and rectangle and len(shared) < CODE_INDENT:
        return tabs
    raise InputError(
        f"the spaces that begin line {stripped[0].line} and every other row may be tiles or "
        "indentation. Remove the indentation, or line the closing quotes up with the map's left "
        f"edge. If the first column is all spaces, draw one of its tiles as {legend[' ']!r}"
    )
