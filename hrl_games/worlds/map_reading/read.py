"""Read a map's text, in our format or MovingAI's."""

import re
from typing import Any

from hrl_games.core.errors import InputError
from hrl_games.worlds.layout import TARGET
from hrl_games.worlds.map_reading import movingai
from hrl_games.worlds.map_reading.legend import NAMES, OWN, START, checked_legend, in_words
from hrl_games.worlds.map_reading.outline import require_straight_outline
from hrl_games.worlds.map_reading.rows import (
    Row,
    require_even_indentation,
    require_no_joined_maps,
    require_one_map,
    stripped_rows,
)
from hrl_games.worlds.map_reading.spaces import is_walled_in, spaced_rows

_LINE_END = re.compile(r"\r{0,2}\n|[\r\v\f\x85\u2028\u2029]")


def read_map(text: Any, legend: Any, chosen: set[str]) -> list[Row]:
    """A rectangle in our own characters. `chosen` has those whose tile an option gives."""
    if not isinstance(text, str):
        raise InputError(f"a map must be text, got {type(text).__name__}; load_world reads files")
    given = checked_legend(legend)
    legend, lines = OWN | given, _LINE_END.split(text.removeprefix("\ufeff"))
    if not (rows := stripped_rows(lines)):
        raise InputError(f"the map is empty. Draw it with {in_words(legend)}")
    if movingai.has_header(rows):
        legend, rows = movingai.LEGEND | given, movingai.rows_below_header(rows)
        require_even_indentation(rows, lines)
    elif " " in legend and not is_walled_in(rows, lines, legend):
        rows = spaced_rows(rows, lines, legend)
        require_straight_outline(rows, lines, legend)
    else:
        require_one_map(rows, legend, chosen)
        way = "say which in legend, as in {' ': 'floor'}"
        way = f"draw them as {legend[' ']!r}" if " " in legend else way
        require_even_indentation(rows, lines, f"; if those spaces are tiles, {way}")

    for row in rows:
        if unknown := set(row.text) - legend.keys():
            first = min(map(row.text.index, unknown))
            raise InputError(
                f"line {row.line}, column {row.column + first}: unknown character "
                f"{row.text[first]!r}. This map holds only {in_words(legend)}. The option legend "
                "gives others a meaning, as in {' ': 'floor', 'w': 'wall'}"
            )
        if len(row.text) != len(rows[0].text):
            raise InputError(
                f"line {row.line} has {len(row.text)} tiles and line {rows[0].line} has "
                f"{len(rows[0].text)}; fill the map out to a rectangle with '#'"
            )
    table = str.maketrans(legend)
    rows = [row._replace(text=row.text.translate(table)) for row in rows]
    require_no_joined_maps(rows, chosen)
    for tile in (START, TARGET):
        if tile not in chosen and not any(tile in row.text for row in rows):
            ways = [f"mark a tile with {each!r}" for each in legend if legend[each] == tile][:1]
            ways.append(f"give the option {NAMES[tile]} as a tile (x, y)")
            raise InputError(f"the map has no {NAMES[tile]}; {', or '.join(ways)}")
    return rows
