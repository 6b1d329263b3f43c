"""A trainer's whole state as plain arrays, so that a resumed run repeats to the bit."""

from collections.abc import Iterator
from numbers import Number
from typing import Any

import numpy as np
from numpy.random import Generator

from hrl_games.core.errors import InputError
from hrl_games.game.paths import path_fits
from hrl_games.game.relabelling import Aims
from hrl_games.game.rules import Rules
from hrl_games.learners.protocol import Seat
from hrl_games.learners.schedules import StepSizes
from hrl_games.learners.sharing import SharedRows, SharedSeat
from hrl_games.learners.tables import Table, make_table
from hrl_games.storage.arrays import VERSION, Arrays
from hrl_games.storage.curves import history_arrays, history_from_arrays
from hrl_games.storage.migrations import with_named_fields
from hrl_games.storage.settling import restore_settling, settling_arrays
from hrl_games.storage.user_code import Digests
from hrl_games.training.trainer import Trainer

FORMAT = "hrl-games checkpoint"


def unsaved_state(trainer: Trainer) -> str | None:
    """Why a checkpoint would miss part of an agent's state, or `None` if it would not."""
    for player, agent in trainer.agents.items():
        for _, part in _parts(agent, player):
            if not (_offers_state(part) or _is_plain_array(part)):
                return (
                    f"the {player}'s agent holds state in a {type(part).__name__}, "
                    "which lacks the methods state() and restore(state)"
                )
    return None


def snapshot(trainer: Trainer, identity: str, code: Digests) -> Arrays:
    """The state of `trainer`, not copied. It fits only that game and settings, and that `code`."""
    arrays: dict[str, Any] = {"format": FORMAT, "version": VERSION, "identity": identity}
    arrays |= {f"code.{name}": digest for name, digest in code.items()}
    arrays |= {"returns": trainer.returns, **history_arrays(trainer.history)}
    arrays |= {
        "paused": trainer.paused,
        "lengths": [] if trainer.steps is None else trainer.lengths,
    }
    arrays |= _parts(trainer.notes, "path")
    for name, rng in _streams(trainer).items():
        state: Any = rng.bit_generator.state
        spare = np.array([state["has_uint32"], state["uinteger"]], np.uint64)
        arrays[f"rng.{name}"] = np.concatenate([state["state"]["state"], spare])
    if trainer.turns is not None:
        arrays |= settling_arrays(trainer.turns)
    for player, agent in trainer.agents.items():
        for key, part in _parts(agent, player):
            if _offers_state(part):
                arrays |= {f"{key}.{name}": value for name, value in part.state().items()}
            else:
                arrays[key] = part
    return {name: np.asarray(value) for name, value in arrays.items()}


def saved_code(arrays: Arrays) -> Digests:
    """The digests of the user's code in a `snapshot`."""
    return {name: str(digest) for name, digest in _under("code", arrays).items()}


def restore(trainer: Trainer, identity: str, arrays: Arrays, origin: object) -> None:
    """Put a new `trainer` in the state of a `snapshot`. Errors call the snapshot `origin`."""
    if str(arrays.get("format")) != FORMAT:
        raise InputError(f"{origin} is not an hrl-games checkpoint")
    if str(found := arrays.get("version")) != str(VERSION):
        raise InputError(f"{origin} has format version {found}; this release reads {VERSION}")
    if str(arrays.get("identity")) != identity:
        raise InputError(f"{origin} belongs to a run with another game or other settings")
    arrays = with_named_fields(arrays)
    try:
        trainer.go_on_from(
            arrays["returns"].astype(float).ravel(),
            np.ravel(arrays.get("lengths", [])).astype(np.int64),
            arrays.get("paused", trainer.paused).astype(float),
        )
        trainer.history[:] = history_from_arrays(arrays)
        for player, agent in trainer.agents.items():
            for key, part in _parts(agent, player):
                _restore_part(key, part, arrays)
            _require_sound(agent, trainer.seats[player])
        for key, part in _parts(trainer.notes, "path"):
            _restore_part(key, part, arrays)
        if trainer.notes and not path_fits(trainer.game, trainer.notes):
            raise ValueError("the epoch that is under way does not fit the game")
        if "rng.settling" in arrays:
            restore_settling(trainer.begin_settling(), arrays)
        for name, rng in _streams(trainer).items():
            *words, has_spare, spare = arrays[f"rng.{name}"].tolist()
            state = {"state": {"state": words}, "has_uint32": has_spare, "uinteger": spare}
            rng.bit_generator.state = {**rng.bit_generator.state, **state}
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{origin} does not fit this run's learners: {error!r}") from None


def _streams(trainer: Trainer) -> dict[str, Generator]:
    return {**trainer.rngs, **({"settling": trainer.turns.rng} if trainer.turns else {})}


def _under(key: str, arrays: Arrays) -> Arrays:
    """The arrays that are called `key.NAME`, by NAME."""
    prefix = f"{key}."
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def _restore_part(key: str, part: Any, arrays: Arrays) -> None:
    if _offers_state(part):
        part.restore(_under(key, arrays))
    elif (arrays[key].shape, arrays[key].dtype) != (part.shape, part.dtype):
        raise ValueError(f"{key} is {arrays[key].dtype} {arrays[key].shape}")
    elif part.flags.writeable:
        part[...] = arrays[key]


def _require_sound(thing: Any, seat: Seat) -> None:
    """Refuse restored numbers that compiled code would use as indices with no bounds check."""
    if isinstance(thing, StepSizes) and min(thing.visits.min(), thing.clock.min()) < 0:
        raise ValueError("a count of updates is negative")
    if isinstance(thing, Table) and not np.array_equal(thing[1], make_table(seat, thing.values)[1]):
        raise ValueError("a table's best actions do not match its values")
    if isinstance(rows := getattr(thing, "rows", None), SharedRows):
        seat = SharedSeat(seat.game, seat.player, rows)
    for part in thing if isinstance(thing, tuple) else ():
        _require_sound(part, seat)


def _parts(thing: Any, key: str) -> Iterator[tuple[str, Any]]:
    """Each part of an agent that could change."""
    if isinstance(thing, Rules | SharedRows | Aims):  # fixed indices, which no file may overwrite
        return
    if isinstance(thing, tuple) and not _offers_state(thing):
        for name, part in zip(getattr(thing, "_fields", range(len(thing))), thing, strict=True):
            yield from _parts(part, f"{key}.{name}")
    elif not isinstance(thing, Number | np.generic | str | None):
        yield key, thing


def _offers_state(thing: object) -> bool:
    return all(callable(getattr(thing, name, None)) for name in ("state", "restore"))


def _is_plain_array(thing: object) -> bool:
    return isinstance(thing, np.ndarray) and not thing.dtype.hasobject
