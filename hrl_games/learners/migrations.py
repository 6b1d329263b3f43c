"""Agents' arrays as earlier checkpoints hold them. A checkpoint names each by its field."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def with_named_fields(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """A checkpoint's `arrays`, and each explorer's `level` under the names of its parts."""
    named = {}
    for key, level in arrays.items():
        if key.endswith(".explorer.level"):
            fields = ("temperature",) if np.size(level) == 1 else ("epsilon", "credit")
            for place, field in enumerate(fields):
                named[key.removesuffix("level") + field] = np.ravel(level)[place : place + 1]
    return named | dict(arrays)
