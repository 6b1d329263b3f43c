"""Read the text of a flag as a setting's value. Text that fits no form is left to the settings."""

import re
import tomllib
from typing import Any

from hrl_games.core.errors import InputError


def value_of(text: str) -> Any:
    """A TOML value, or else the text itself, which spares names their quotes."""
    if text.lower() in ("true", "false"):  # Python's `False` must not become a true string
        return text.lower() == "true"
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        try:
            return float(text)  # such as .5, which TOML lacks
        except ValueError:
            return text


def tile_of(text: str) -> Any:
    found = re.fullmatch(r"[\s(\[]*(-?\d+)\s*,\s*(-?\d+)[\s)\]]*", text)
    return [int(number) for number in found.groups()] if found else text


def goals_of(text: str) -> Any:
    spaced = re.sub(r"\s*,\s*", ",", text).replace("),(", ") (").replace(";", " ")
    parts = [tile_of(part) for part in spaced.split()]
    if not all(isinstance(part, list) or part.isdecimal() for part in parts):
        return value_of(text)
    if any(parts.count(part) > 1 for part in parts):
        raise InputError(f"--goals {text!r} repeats a goal; a tile is written X,Y")
    return [part if isinstance(part, list) else int(part) for part in parts]


def costs_of(text: str) -> Any:
    parts = [value_of(part.strip()) for part in text.strip("[]").split(",")]
    return parts if "," in text else parts[0]


def schedule_of(text: str) -> Any:
    if text.count(",") != 2 or "=" in text:
        return value_of(text)
    return tuple(value_of(part.strip()) for part in text.split(","))


def assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"expected KEY=VALUE, such as game.period=3; got {text!r}")
    return key.strip(), value_of(value.strip())
