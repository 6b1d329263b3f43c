"""What the characters of a map mean."""

from collections.abc import Mapping
from typing import Any

from hrl_games.core.errors import InputError
from hrl_games.core.options import suggestion
from hrl_games.worlds.layout import FLOOR, LAVA, TARGET, WALL

START, MARK = "S", "*"
NAMES = {WALL: "wall", FLOOR: "floor", START: "start", TARGET: "target", LAVA: "lava", MARK: "mark"}
OWN = {each: letter for letter in NAMES for each in (letter, letter.lower())}
"""The tile of each character, in a map with no legend."""

_WORDS = {word: letter for letter, word in NAMES.items()}


def checked_legend(legend: Any) -> dict[str, str]:
    """The user's `legend`, with each meaning as one of our own characters."""
    if legend is None:
        return {}
    if not isinstance(legend, Mapping):
        raise InputError(
            f'legend must map characters to meanings, as in {{"w": "wall"}}, got {legend!r}'
        )
    meanings = OWN | _WORDS
    for character, meaning in legend.items():
        single = isinstance(character, str) and len(character) == 1
        if not single or (character.isspace() and character != " "):
            raise InputError(
                f"each key of legend must be one visible character or a space, got {character!r}"
            )
        if not isinstance(meaning, str) or meaning not in meanings:
            raise InputError(
                f"legend gives {character!r} the unknown meaning {meaning!r}."
                f"{suggestion(str(meaning), _WORDS)} A meaning is one of {', '.join(_WORDS)}, or "
                f"of {' '.join(NAMES)}"
            )
    return {character: meanings[meaning] for character, meaning in legend.items()}


def in_words(legend: Mapping[str, str]) -> str:
    """Such as "'#' wall, '.' floor". A small letter that only repeats its capital is left out."""
    return ", ".join(
        f"{character!r} {NAMES[tile]}"
        for character, tile in legend.items()
        if not (character.islower() and legend.get(character.upper()) == tile)
    )
