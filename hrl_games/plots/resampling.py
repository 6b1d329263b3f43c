"""Put runs that were measured at different counts on one axis, with few enough points to draw."""

from collections.abc import Sequence

import numpy as np

from hrl_games.core.arrays import Floats, Ints


def spread_indices(length: int, most: int) -> Ints:
    """At `most` that many indices below `length`, evenly spread from the first to the last."""
    return np.linspace(0, length - 1, min(length, most), dtype=int)


def on_one_grid(
    runs: Sequence[tuple[Floats, Floats]], most: int, least: float = -np.inf
) -> tuple[Floats, Floats]:
    """Counts [N] that all `runs` cover, and each run's latest value there [runs, N].

    A run is its rising counts and its values. N is at `most` that, and no count is below `least`.
    """
    counts = np.unique(np.concatenate([at for at, _ in runs]))
    first, last = max(at[0] for at, _ in runs), min(at[-1] for at, _ in runs)
    counts = counts[(counts >= max(first, least)) & (counts <= last)]
    counts = counts[spread_indices(len(counts), most)]
    return counts, np.array([y[np.searchsorted(at, counts, "right") - 1] for at, y in runs])
