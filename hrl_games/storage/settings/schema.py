"""What the settings models are made of, and how their faults are put into words."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from hrl_games.core.errors import InputError
from hrl_games.core.options import suggestion


class Section(BaseModel):
    """One table of an experiment file. What is left as `None` takes its default."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    def given(self, *without: str) -> dict[str, Any]:
        """The values that are set, as plain data."""
        return self.model_dump(exclude_none=True, exclude=set(without))


def _whole(value: Any) -> Any:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    return int(value) if whole and not isinstance(value, bool) else value


FROM_PATH = BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)
Whole: TypeAlias = Annotated[int, BeforeValidator(_whole), Field(ge=0, lt=2**63)]
Positive: TypeAlias = Annotated[int, BeforeValidator(_whole), Field(ge=1, lt=2**63)]
Discount: TypeAlias = Annotated[float, Field(gt=0, lt=1)]


def require_choice(value: Any, choices: Iterable[str], others: str = "") -> Any:
    """`value`, if it is one of `choices`. The error also mentions the `others` that would do."""
    if value not in (choices := list(choices)):
        hint = suggestion(str(value), choices)
        raise InputError(f"{value!r} is not valid.{hint} Use {', '.join(choices)}{others}")
    return value


def choice(*choices: str) -> BeforeValidator:
    return BeforeValidator(lambda value: require_choice(value, choices))


def dotted(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and not key.endswith("legend"):  # "." may be a legend's key
            flat |= dotted(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def explain(error: ValidationError, model: type[Section]) -> InputError:
    """The first fault in one line. A mistyped key comes first, as it may cause the others."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    # A name in angle brackets tags the member of a union, and is no part of the key.
    key = ".".join(part for part in map(str, fault["loc"]) if not part.startswith("<"))
    if fault["type"] == "extra_forbidden":
        if "." in str(fault["loc"][-1]):
            return InputError(f"the key {key!r} holds a dot; here, write it as nested tables")
        return InputError(_unknown(key, model))
    if fault["type"] == "value_error":
        return InputError(f"{key}{': ' if key else ''}{fault['ctx']['error']}")
    if fault["type"] == "model_type":
        return InputError(f"{key or 'the settings'} should be a table, got {fault['input']!r}")
    rule = fault["msg"].removeprefix("Input ").removeprefix("String ")
    return InputError(f"{key} {rule}, got {fault['input']!r}")


def _unknown(key: str, model: type[Section]) -> str:
    table, _, name = key.rpartition(".")
    keys = [known for known in dict.fromkeys(_keys(model)) if known != key]
    siblings = {k.rpartition(".")[2]: k for k in keys if k.rpartition(".")[0] == table}
    elsewhere = {k.rpartition(".")[2]: k for k in reversed(keys)}
    names = elsewhere | siblings
    for among in ([name] if name in names else [], siblings, names):
        for guess in difflib.get_close_matches(name.strip().lower(), among, n=1):
            return f"{key} is not a setting. Did you mean {names[guess]}?"
    return f"{key} is not a setting; {table or 'the top level'} has {', '.join(siblings)}"


def _keys(kind: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(kind, type) and issubclass(kind, Section):
        for name, field in kind.model_fields.items():
            yield prefix + name
            yield from _keys(field.annotation, f"{prefix}{name}.")
    for part in get_args(kind):
        yield from _keys(part, prefix)
