"""Summaries over seeds. Runs lie along the first axis."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import Floats, finite_array, whole_number
from hrl_games.core.errors import InputError

CONFIDENCE = 0.95
_BATCH_ENTRIES = 2**22
"""The most numbers that a bootstrap resamples at once."""


class Estimate(NamedTuple):
    """A statistic and its 95% confidence interval."""

    value: float
    low: float
    high: float


def interquartile_mean(values: ArrayLike, axis: int = 0) -> Any:
    """The mean without the lowest and the highest quarter, each rounded down to whole runs."""
    from scipy import stats

    return stats.trim_mean(np.asarray(values, float), 0.25, axis=axis)


def bootstrap(
    *samples: ArrayLike,
    statistic: Callable[..., Any] = interquartile_mean,
    paired: bool = False,
    resamples: int = 2000,
) -> Estimate:
    """`statistic(*samples, axis=-1)` with a percentile bootstrap interval, the same every time.

    A single run gives no interval: its ends are NaN.
    """
    from scipy import stats

    arrays = [finite_array("the sample", sample) for sample in samples]
    if not all(array.ndim == 1 and array.size for array in arrays):
        raise InputError("each sample must be a list of one or more numbers")
    value = float(statistic(*arrays, axis=-1))
    if min(map(len, arrays)) == 1:
        return Estimate(value, np.nan, np.nan)
    if all((array == array[0]).all() for array in arrays):
        return Estimate(value, value, value)
    result = stats.bootstrap(
        arrays,
        statistic,
        n_resamples=resamples,
        batch=max(1, _BATCH_ENTRIES // max(map(len, arrays))),
        paired=paired,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return Estimate(value, *map(float, result.confidence_interval))


def median(values: ArrayLike) -> Estimate:
    """The median, with an interval between two of the `values` that holds for any distribution.

    It uses only their order, so a wait that never ended may be infinite. Fewer than six values
    give no interval: its ends are NaN.
    """
    from scipy import stats

    ordered = np.sort(np.asarray(values, float))
    count = len(ordered)
    rank = int((stats.binom.cdf(np.arange(count), count, 0.5) <= (1 - CONFIDENCE) / 2).sum())
    low, high = (ordered[rank - 1], ordered[-rank]) if rank else (np.nan, np.nan)
    return Estimate(float(np.median(ordered)), float(low), float(high))


def share(successes: ArrayLike) -> Estimate:
    """The share of true values, with Wilson's interval, which stays honest at 0 and at 1."""
    from scipy import stats

    flags = np.asarray(successes, bool)
    test = stats.binomtest(int(flags.sum()), flags.size)
    low, high = test.proportion_ci(CONFIDENCE, "wilson")
    return Estimate(float(flags.mean()), float(low), float(high))


def moving_average(values: ArrayLike, window: int) -> Floats:
    """[..., N] The mean of the last `window` values, or of all so far while there are fewer."""
    sums = np.cumsum(values, axis=-1, dtype=float)
    window = whole_number("window", window, 1)
    sums[..., window:] = sums[..., window:] - sums[..., :-window]
    return np.asarray(sums / np.minimum(np.arange(1, sums.shape[-1] + 1), window))


def mean_band(curves: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The mean of two or more `curves` [runs, N], and its pointwise 95% Student interval."""
    from scipy.special import stdtrit

    curves = np.asarray(curves, float)
    mean, runs = curves.mean(axis=0), len(curves)
    half = stdtrit(runs - 1, (1 + CONFIDENCE) / 2) * curves.std(axis=0, ddof=1) / np.sqrt(runs)
    return mean, mean - half, mean + half
