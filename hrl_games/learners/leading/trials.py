"""When to try a commitment, for how long, and whether it has won.

Time is counted in stints: a few episodes, which give one estimate of what the held commitment
earns. A trial is judged at lengths that double, each time by its later half alone, so that the
worker has the earlier half to adapt. It can lose at any of them, and win only at the last.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.jit import inlined
from hrl_games.core.arrays import Floats
from hrl_games.learners.leading.commitments import Contenders
from hrl_games.learners.tables import Table

# Lengths, in stints.
_CYCLE = 100
_REST = 10  # the end of each cycle has no trial, so a run that stops there holds its best goals
_TRIAL = 16
_FIRST_HOLD = 11  # the first commitment is measured before any other is tried
_ADAPTING = 4  # the best commitment's estimates count once it has been held for this long
_COLLAPSE = 4  # the search starts again after this long far below the first commitment
_BEST_MEMORY = 20  # older estimates fade, since the worker's exploration does
_NOISE_MEMORY = 50

# Margins, in standard errors.
_LOSING_MARGIN = 1.5
_WINNING_MARGIN = 0.5
_COLLAPSE_MARGIN = 3.0

_MEAN = np.dtype([("value", "f8"), ("count", "i8")])
_BEST, _HELD, _FORMER, _FIRST, _VARIANCE = range(5)
_PROGRESS = np.dtype(
    [
        ("age", "i8"),  # how long the held commitment has been held
        ("last_estimate", "f8"),
        ("judged_at", "i8"),  # the age of the trial's next judgement, or 0 with no trial
        ("length", "i8"),  # the age of its last
        ("losses", "i8"),  # the trials lost since one was won
        ("pause", "i8"),  # how long until the next trial
        ("slump", "i8"),  # how long the best commitment has paid far less than the first did
    ]
)


@inlined
def stint_length(first_length: int, episode: int) -> int:
    """The episodes in a stint. They grow, because a worker's step sizes shrink.

    With a first length of 10, cycles end at each 1,000 episodes up to 10,000, then at each 5,000
    up to 100,000, at each 50,000 up to a million, and so on.
    """
    length, scale = first_length, first_length
    while episode >= 10 * _CYCLE * scale:
        length, scale = 5 * scale, 10 * scale
    return length


class Trials(NamedTuple):
    commitments: Contenders
    means: Any
    """[5] A `_MEAN` of the estimates of the best commitment, the held one, the former best and the
    first, and of one estimate's variance."""
    progress: Any
    """[1] A `_PROGRESS`."""

    @classmethod
    def create(cls, commitments: Contenders) -> "Trials":
        return cls(commitments, np.zeros(5, _MEAN), np.zeros(1, _PROGRESS))

    def begin(self, table: Table, rng: Generator) -> None:
        """Start afresh, from goals that are greedy in `table`."""
        self.commitments.begin(table, rng)
        for which in range(len(self.means)):
            self.forget(which)
        progress = self.progress[0]
        progress["age"], progress["losses"], progress["slump"] = 0, 0, 0
        progress["pause"] = _FIRST_HOLD

    def record(self, estimate: float) -> None:
        """Take in what the last stint earned."""
        progress = self.progress[0]
        progress["age"] += 1
        if progress["age"] > 2:  # a change of commitment is no noise
            jump = estimate - progress["last_estimate"]
            self.average(_VARIANCE, jump * jump / 2, _NOISE_MEMORY)
        progress["last_estimate"] = estimate
        if not progress["judged_at"]:
            self.record_best(estimate)
        elif 2 * progress["age"] > progress["judged_at"]:
            self.average(_HELD, estimate, _CYCLE)
            if progress["age"] == progress["judged_at"]:
                self.judge()

    def record_best(self, estimate: float) -> None:
        progress, first = self.progress[0], self.means[_FIRST]
        floor = first["value"] - _COLLAPSE_MARGIN * math.sqrt(self.means[_VARIANCE]["value"])
        progress["slump"] = progress["slump"] + 1 if first["count"] and estimate < floor else 0
        if progress["age"] <= _ADAPTING:
            return
        self.average(_BEST, estimate, _BEST_MEMORY)
        has_former = self.means[_FORMER]["count"] > 0
        if has_former and self.lead(_FORMER) > _WINNING_MARGIN * self.error(_FORMER):
            # The best won its trial only because the worker had not yet adapted.
            self.commitments.hold_former()
            self.copy(_FORMER, _HELD)
            self.adopt()
            progress["age"] = 0

    def judge(self) -> None:
        progress, lead, error = self.progress[0], self.lead(_HELD), self.error(_HELD)
        over = progress["age"] == progress["length"]
        if over and lead > _WINNING_MARGIN * error:
            self.adopt()
            progress["judged_at"], progress["losses"] = 0, 0
        elif over or lead <= -_LOSING_MARGIN * error:
            self.commitments.withdraw()
            progress["judged_at"], progress["age"] = 0, 0
            progress["losses"] += 1
            progress["pause"] = 1 + int(self.tries_per_change() * self.tries_per_change())
        else:
            progress["judged_at"] *= 2
        self.forget(_HELD)

    def adopt(self) -> None:
        self.commitments.adopt()
        self.copy(_BEST, _FORMER)
        self.copy(_HELD, _BEST)
        self.forget(_HELD)

    def collapsed(self) -> bool:
        """Whether the worker has learned habits in a trial that the best commitment cannot undo."""
        return bool(self.progress[0]["slump"] >= _COLLAPSE)

    def start_one(self, stint: int, table: Table, occupancy: Floats, rng: Generator) -> None:
        """Start a trial with stint number `stint`, if one is due and can end before the rest."""
        progress = self.progress[0]
        progress["pause"] = max(progress["pause"] - 1, -1)
        busy = progress["judged_at"] > 0 or progress["pause"] >= 0 or progress["slump"] > 0
        # Once the quick trials are used up, there is time for a slower worker.
        length = _TRIAL if self.tries_per_change() < 1 else 2 * _TRIAL
        if busy or stint % _CYCLE + length > _CYCLE - _REST:
            return
        if not self.means[_FIRST]["count"]:
            self.copy(_BEST, _FIRST)
        if self.commitments.propose(table, occupancy, rng):
            doublings = int(rng.random() * min(1 + self.tries_per_change(), 4.0))
            progress["age"], progress["judged_at"], progress["length"] = 0, 2 << doublings, length

    def tries_per_change(self) -> float:
        """How many trials have lost to the best commitment, per possible change of one state."""
        losses: int = self.progress[0]["losses"]
        return losses / max(self.commitments.n_changes, 1)

    def lead(self, which: int) -> float:
        """How much more than the best commitment another seems to earn."""
        return float(self.means[which]["value"] - self.means[_BEST]["value"])

    def error(self, which: int) -> float:
        """The standard error of `lead`."""
        weight = 1 / self.means[which]["count"] + 1 / self.means[_BEST]["count"]
        return math.sqrt(self.means[_VARIANCE]["value"] * weight)

    def average(self, which: int, sample: float, memory: int) -> None:
        mean = self.means[which]
        mean["count"] = min(mean["count"] + 1, memory)
        mean["value"] += (sample - mean["value"]) / mean["count"]

    def copy(self, source: int, target: int) -> None:
        old, new = self.means[source], self.means[target]
        new["value"], new["count"] = old["value"], old["count"]

    def forget(self, which: int) -> None:
        self.means[which]["value"], self.means[which]["count"] = 0.0, 0
