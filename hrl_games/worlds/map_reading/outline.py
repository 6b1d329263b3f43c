"""Tell a slip of the hand from an outline that is no rectangle, in a map whose spaces are tiles.

A stray space at the start of a row, or a tile too few or too many, moves the row's last wall out of
the wall that runs down the right side. A real outline turns with its corners filled in, or in step
with the left side, or slopes over several rows.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from hrl_games.core.errors import InputError
from hrl_games.worlds.layout import WALL
from hrl_games.worlds.map_reading.rows import Row


class _Span(NamedTuple):
    """A row that ends in a wall, with the x of its first and of its last character."""

    row: Row
    left: int
    right: int
    walls: set[int]


def require_straight_outline(rows: list[Row], lines: list[str], legend: Mapping[str, str]) -> None:
    """Refuse a row that breaks out of a straight wall on the right. The `rows` are filled out."""
    ends = [row.text.strip()[:1] + row.text.strip()[-1:] for row in (rows[0], rows[-1])]
    if {legend.get(character) for character in "".join(ends)} != {WALL}:
        return  # no wall goes round this map
    spans = [span for row in rows if (span := _span(row, lines[row.line - 1], legend))]
    counts = Counter(span.right for span in spans)
    runs = [list(run) for _, run in groupby(spans, lambda span: span.right)]
    for number, run in enumerate(runs):
        steps = [(run[0], runs[number - 1][-1])] if number else []
        steps += [(run[-1], below[0]) for below in runs[number + 1 : number + 2]]
        if len({beside.right for _, beside in steps}) != 1:
            continue
        for span, beside in steps:
            in_line = counts[beside.right]
            straight = in_line > max(counts[span.right], 2) or in_line == len(spans) - 1 > 1
            if straight and _is_slip(span, beside):
                row, first = span.row, span.row.column
                raise InputError(
                    f"line {row.line} ends at column {first + span.right}, and the wall beside it "
                    f"at column {first + beside.right}. Look for a stray space or a missing tile; "
                    f"if the outline is meant, fill all rows out to one length with {legend[' ']!r}"
                )


def _span(row: Row, line: str, legend: Mapping[str, str]) -> _Span | None:
    """`None` unless the row ends in a wall, with no spaces typed from there to the map's edge."""
    text = row.text.rstrip()
    typed_out = len(text) < len(row.text) <= len(line) - (row.column - 1)
    if legend.get(text[-1:]) != WALL or typed_out:
        return None
    walls = {x for x, character in enumerate(text) if legend.get(character) == WALL}
    return _Span(row, len(text) - len(text.lstrip()), len(text) - 1, walls)


def _is_slip(span: _Span, beside: _Span) -> bool:
    left, right = span.left - beside.left, span.right - beside.right
    short, long = sorted([span, beside], key=lambda each: each.right)
    corner = long.walls.issuperset(range(short.right, long.right))
    return left == right or (left * right >= 0 and not corner)
