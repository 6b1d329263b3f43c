"""Checks and slices of batches, for both vector views."""

from typing import Any

import numpy as np

from hrl_games.adapters.encoding import Encoding
from hrl_games.core.arrays import Ints, whole_number
from hrl_games.core.errors import InputError
from hrl_games.core.limits import require_memory
from hrl_games.game.game import Player

_BYTES_A_WORLD = 256
_BYTES_A_FEATURE = 24  # a few batches, and the bounds of Gymnasium's space


def count_worlds(num_envs: int, encoding: Encoding, player: Player) -> int:
    """`num_envs`, if that many worlds fit in memory with `player`'s observations."""
    count = whole_number("num_envs", num_envs, 1)
    features = encoding.width(player) if encoding.factored else 0
    each = _BYTES_A_WORLD + _BYTES_A_FEATURE * features + 4 * encoding.n_actions(player)
    require_memory(count * each, f"{count:,} worlds", "Lower num_envs.")
    return count


def refuse(encoding: Encoding, player: Player, move: int, state: int, world: int) -> None:
    """Raise the error for a `move` that is illegal in `state`."""
    try:
        encoding.decode(player, int(move), int(state))
    except InputError as error:
        raise InputError(f"in world {world}, {error}") from None


def integer_batch(name: str, values: Any, size: int) -> Ints:
    """`values` as an array, if they are `size` integers."""
    try:
        array = np.asarray(values)
    except ValueError:  # ragged
        array = np.empty(len(values), object)
    if array.shape != (size,) or array.dtype.kind not in "iu":
        raise InputError(
            f"{name} must be integers of shape ({size},), got {array.dtype} of shape {array.shape}"
        )
    return array


def rows(batch: Any, which: Any) -> Any:
    """`batch[which]`, also for a dictionary of arrays."""
    if isinstance(batch, dict):
        return {key: rows(part, which) for key, part in batch.items()}
    return batch[which]


def merged(first: Any, second: Any, is_second: Any) -> Any:
    """One batch from two, with the rows of `second` where `is_second`."""
    if isinstance(first, dict):
        return {key: merged(first[key], second[key], is_second) for key in first}
    both = np.empty((len(is_second), *first.shape[1:]), first.dtype)
    both[~is_second], both[is_second] = first, second
    return both
