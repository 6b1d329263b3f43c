"""Read and write `.npz` files: never a pickle, never half a file, never more than fits."""

import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from hrl_games.core.errors import InputError
from hrl_games.core.files import Content, write_file
from hrl_games.core.limits import require_memory


def read_npz(path: str | Path) -> dict[str, NDArray[Any]]:
    """Every array in the file. Their claimed sizes are checked before any is read."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
            size = sum(_checked_size(archive, member) for member in members)
            # Each array may be held three times over, as float64, while it is validated.
            require_memory(3 * size, f"The arrays in {path}", "Use a smaller game.")
            return {
                member.filename.removesuffix(".npy"): npy.read_array(archive.open(member))
                for member in members
            }
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a whole .npz file of plain arrays: {error}") from None


def write_npz(path: str | Path, arrays: Mapping[str, ArrayLike]) -> None:
    """Write `arrays`. If this is cut short, the file at `path` stays as it was."""
    write_file(path, npz(arrays))


def npz(arrays: Mapping[str, ArrayLike]) -> Content:
    """`arrays` as the content of an `.npz` file."""
    return lambda file: np.savez(file, allow_pickle=False, **arrays)


def _checked_size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    with archive.open(member) as file:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError(f"{member.filename} holds Python objects, which are never loaded")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > member.file_size:
        raise ValueError(f"{member.filename} claims shape {shape} in {member.file_size:,} bytes")
    return math.prod(shape) * max(dtype.itemsize, 8)
