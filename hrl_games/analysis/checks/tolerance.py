"""When a gain counts and when two choices tie. Each point is judged on its own scale.

See `values.precision` for a value's *size*, of which round-off is a share.
"""

from typing import Any, NamedTuple

import numpy as np

from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.precision import EPSILON, TINY, value_error
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.compiled.jit import kernel
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.game import Player

DEFAULT_TOLERANCE = 1e-6

_HUGE = 1e307


def round_off(model: Model, player: Player) -> float:
    """The share of their size that round-off alone may put between two values, with room."""
    return 4 * value_error(model.horizon(player).discount, model.game.n_states)


def tie_share(model: Model, player: Player) -> float:
    """The share of their size within which two choices tie.

    It is below `round_off` only for a very patient player, as a mistake of that size at every step
    could then add up to a real loss.
    """
    harmless = DEFAULT_TOLERANCE * (1 - model.horizon(player).discount) / 2
    return min(round_off(model, player), max(harmless, 16 * EPSILON))


class NoisyValues(NamedTuple):
    """Values at some points, and how far each can be trusted."""

    values: Floats
    sizes: Floats
    """Its magnitudes are the values' sizes."""
    share: float
    """Of those sizes, that is round-off."""
    lost: Bools
    """Where a value underflows."""

    @property
    def noise(self) -> Floats:
        return self.share * np.abs(self.sizes)

    @property
    def negligible(self) -> Floats:
        """A difference from each value that is too small to mention, whatever the tolerance."""
        return DEFAULT_TOLERANCE * np.abs(self.values) + self.noise


class Gains:
    """What a `best` response gains over the values that a pair has `earned`, at each point.

    The points that are not `judged`, a mask of the last axes, gain nothing.
    """

    def __init__(
        self, best: NoisyValues, earned: NoisyValues, judged: Bools, tolerance: float
    ) -> None:
        shape = best.values.shape
        self.gains, self.relative = np.zeros(shape), np.zeros(shape)
        """Each gain, and its share of the best value: 0 if it is round-off, 1 if `unknown`."""
        self.failing, self.unknown = np.zeros(shape, bool), np.zeros(shape, bool)
        """Where the gain is too large, and where float64 cannot tell."""
        given = best.values, best.sizes, earned.values, earned.sizes, best.lost | earned.lost
        found = self.gains, self.relative, self.failing, self.unknown
        rows: list[Any] = [array.reshape(-1, judged.size) for array in (*given, *found)]
        self.threshold = _compare(judged.ravel(), tolerance, best.share, *rows)
        """At the point with the largest gain; among those that fail, if any do."""
        self.passes = not (self.failing.any() or self.unknown.any())


@kernel
def _compare(
    judged: Bools,
    tolerance: float,
    share: float,
    best: Floats,
    best_sizes: Floats,
    earned: Floats,
    earned_sizes: Floats,
    lost: Bools,
    gains: Floats,
    relative: Floats,
    failing: Bools,
    unknown: Bools,
) -> float:
    """Fill the last four arrays [X, N] at the `judged` [N] points. Returns `Gains.threshold`."""
    worst, shown = (False, -1.0), 0.0
    for row in range(len(best)):
        for column in range(len(judged)):
            if not judged[column]:
                continue
            at = row, column
            gain = gains[at] = max(best[at] - earned[at], 0.0)
            noise = share * max(abs(best_sizes[at]), abs(earned_sizes[at])) + TINY * lost[at]
            # Beside a best value of 0, the pair's own loss is the only scale that there is.
            scale = abs(best[at]) if abs(best[at]) > share * abs(best_sizes[at]) else gain
            threshold = min(tolerance * scale + noise, _HUGE)
            failing[at] = gain > threshold
            unknown[at] = lost[at] and not failing[at]
            if unknown[at] or gain > noise:
                relative[at] = 1.0 if unknown[at] else min(gain / scale, _HUGE)
            if (failing[at], gain) > worst:
                worst, shown = (failing[at], gain), threshold
    return shown


def target(earned: NoisyValues, tolerance: float) -> Floats:
    """The value up to which every gain over `earned` passes, by the rule of `Gains`."""
    level = earned.values + earned.noise + TINY * earned.lost
    with np.errstate(over="ignore"):
        above = level / (1 - tolerance) if tolerance < 1 else _HUGE
    return np.where(level < 0, level / (1 + tolerance), np.minimum(above, _HUGE))


class Ties(NamedTuple):
    optimal: Bools
    """[G, T, A, S] The worker's optimal actions."""
    plausible: Bools
    """Those, and any that round-off leaves in doubt. It is the same array if there are none."""
    unknown: Bools
    """[G, T, S] The reachable points where values underflow, so that `optimal` is a guess."""


def worker_ties(model: Model, best: Valuation) -> Ties:
    """The ties in the worker's `best` response."""
    q, top = best.table, best.points
    narrow, wide = tie_share(model, "worker"), round_off(model, "worker")
    optimal = plausible = _within(q, top, narrow)
    if model.worker_magnitude is None:
        if wide > narrow:
            plausible = _within(q, top, wide)
    else:
        # Rewards may cancel, so that a size exceeds its value. Only a close action needs the sizes.
        largest = model.worker_magnitude.max() / (1 - model.game.worker_discount)
        close = q >= (top - 2 * wide * largest)[:, :, None]
        if np.count_nonzero(close) > np.count_nonzero(optimal):
            # An action's own large rewards may leave it in doubt, but never make it optimal.
            sizes = best.absolute.table
            optimal = q >= (q - narrow * sizes).max(axis=2, keepdims=True)
            plausible = q + wide / 4 * sizes >= (q - wide * sizes).max(axis=2, keepdims=True)
    if (unknown := best.lost_points & model.reachable).any():
        plausible = plausible | (unknown[:, :, None] & (q >= top[:, :, None] - 2 * TINY))
    doubts = plausible is not optimal and not np.array_equal(plausible, optimal)
    model.meter.work += q.size
    return Ties(optimal, plausible if doubts else optimal, unknown)


def _within(q: Floats, top: Floats, share: float) -> Bools:
    """[G, T, A, S] The Q-values that fall short of `top` [G, T, S] by at most `share` of it."""
    least = np.abs(top)
    least *= -share
    least += top
    return np.asarray(q >= least[:, :, None])


def better_goals(model: Model, offered: Valuation, held: Valuation, sign: float = 1.0) -> Bools:
    """[G, S] The allowed goals whose values in `offered`, times `sign`, beat those `held`."""
    size = np.maximum(np.abs(offered.absolute.goal_values), held.sizes)
    beats = sign * offered.goal_values > held.values + tie_share(model, "manager") * size + TINY
    return np.asarray(beats & model.live & model.allowed)
