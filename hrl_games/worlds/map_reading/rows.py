"""Find a map's rows among the lines of a text, where the space around them is not tiles."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from hrl_games.core.errors import InputError
from hrl_games.worlds.layout import FLOOR, TARGET, WALL
from hrl_games.worlds.map_reading.legend import START

CODE_INDENT = 4
"""Indentation of this many spaces may come from the Python code around a string."""


class Row(NamedTuple):
    text: str
    line: int
    column: int
    """Where `text` begins. Lines and columns count from 1."""


def stripped_rows(lines: list[str]) -> list[Row]:
    """The lines that are not blank, without the space around them."""
    return [
        Row(text, number, line.index(text) + 1)
        for number, line in enumerate(lines, 1)
        if (text := line.strip())
    ]


def require_even_indentation(rows: list[Row], lines: list[str], otherwise: str = "") -> None:
    """`otherwise` ends the error with another way out."""
    indents = {row.line: lines[row.line - 1][: row.column - 1] for row in rows}
    # In a triple-quoted string, a row right after the quotes lacks the indentation of the others.
    if indents.get(1) == "" and len(indents[rows[-1].line].expandtabs()) >= CODE_INDENT:
        del indents[1]
    usual = Counter(indents.values()).most_common(1)[0][0]
    model = next(line for line, indent in indents.items() if indent == usual)
    for line, indent in indents.items():
        if indent != usual:
            raise InputError(
                f"line {line} is indented by {indent!r} and line {model} by {usual!r}. Indent all "
                f"rows alike{otherwise}"
            )


def require_one_map(rows: list[Row], legend: Mapping[str, str], chosen: set[str]) -> None:
    """Refuse blank lines that may part two maps. Options have `chosen` the start or the target.

    They may if one part is a whole map, and another has a start or a target of its own. In a text
    that is double-spaced throughout, they may only if every row is a whole map.
    """
    gaps = [below.line - above.line for above, below in pairwise(rows)]
    if max(gaps, default=1) == 1:
        return
    even, ends = min(gaps) == max(gaps), {START, TARGET}
    spacing = 1 if even else min(gaps)
    parts: dict[int, set[str | None]] = {}
    for row, gap in zip(rows, [spacing + 1, *gaps], strict=True):
        if gap > spacing:
            tiles = parts[row.line] = set()
        tiles.update(map(legend.get, set(row.text)))
    if even:
        several = all(ends <= tiles for tiles in parts.values())
    else:
        parts = {line: tiles | chosen for line, tiles in parts.items() if tiles != {WALL}}
        parts = {line: tiles for line, tiles in parts.items() if tiles & ends}
        several = len(parts) > 1 and any(ends <= tiles for tiles in parts.values())
    if several:
        raise InputError(
            f"line {list(parts)[1]} seems to be in a second map. Keep one map in a file; if this "
            "is one map, remove the blank lines inside it"
        )


def require_no_joined_maps(rows: list[Row], chosen: set[str]) -> None:
    """Refuse whole maps that meet wall to wall. The `rows` are in our own characters.

    A thick wall right across one map has no start and target on both of its sides.
    """
    ends, solid = {START, TARGET}, [set(row.text) == {WALL} for row in rows]
    # The rim of the narrower map may have been filled out with floor.
    rims = [set(row.text.strip(FLOOR)) == {WALL} for row in rows]
    cuts = [
        y for y in range(1, len(rows)) if all(rims[y - 1 : y + 1]) and any(solid[y - 1 : y + 1])
    ]
    whole = [
        rows[top].line
        for top, bottom in pairwise([0, *cuts, len(rows)])
        if ends - chosen and ends - chosen <= set("".join(row.text for row in rows[top:bottom]))
    ]
    if len(whole) > 1:
        raise InputError(
            f"line {whole[1]} seems to begin a second map. Keep one map in a file; if this is one "
            "map, make the wall across it one row thick"
        )
