"""How long to train, and when to look at the pair."""

import itertools
from dataclasses import dataclass

from hrl_games.analysis.checks.report import split_check
from hrl_games.core.arrays import whole_number
from hrl_games.core.errors import InputError
from hrl_games.training.settling.stopping import Settling

MOST_EPISODES, MOST_STEPS_IN_ALL = 10**9, 10**15
DEFAULT_MAX_EPISODES = 100_000
_MOST_IN_A_TENFOLD = 1000
_LEAST_TEST_SPACING = 100


@dataclass(frozen=True)
class Plan:
    """Train for `episodes`; then, given `until`, go on until that check holds; then `settle`.

    Given `steps`, those of the world take the place of `episodes`, in `check_every` too. A *count*
    is in that unit. Every answer depends on it alone, so a resumed run looks at the same moments.
    """

    episodes: int = 5000
    until: str | None = None
    max_episodes: int | None = None
    """Where to give up on `until`. By default 100,000, or `episodes` if that is more."""
    check_every: int | None = None
    """How often to record a `Measurement`."""
    settle: Settling | None = None
    steps: int | None = None
    curve: int | None = None
    """For a learning curve: this many brief measurements in each tenfold, from `check_every` on."""

    def __post_init__(self) -> None:
        whole_number("episodes", self.episodes, 0, MOST_EPISODES)
        if self.steps is not None:
            whole_number("steps", self.steps, 0, MOST_STEPS_IN_ALL)
        if self.until is not None:
            split_check(self.until)
        if self.max_episodes is not None:
            least = self.episodes if self.steps is None else 0
            whole_number("max_episodes", self.max_episodes, least, MOST_EPISODES)
            if self.until is None:
                raise InputError("max_episodes limits until, which is not set; use episodes")
        if self.check_every is not None:
            whole_number("check_every", self.check_every, 1)
        if self.curve is not None:
            whole_number("curve", self.curve, 1, _MOST_IN_A_TENFOLD)
            if self.check_every is None:
                raise InputError("a curve begins at check_every, which is not set")

    @property
    def budget(self) -> int:
        """The most episodes that the run can take, unless its `steps` are not done by then."""
        if self.until is None:
            return self.episodes if self.steps is None else MOST_EPISODES
        return (
            max(self.episodes, DEFAULT_MAX_EPISODES)
            if self.max_episodes is None
            else self.max_episodes
        )

    @property
    def length(self) -> int:
        """The count before which the run does not end."""
        return self.episodes if self.steps is None else self.steps

    def next_test(self, done: int) -> int:
        """The first count from `done` on at which the run may end.

        Tests grow 5% apart, so that a long run spends its time on training.
        """
        test = self.length
        while test < done:
            test += max(_LEAST_TEST_SPACING, test // 20)
        return test if self.steps is not None else max(done, min(test, self.budget))

    def records(self, done: int) -> bool:
        return self.check_every is not None and self._next_record(done) == done

    def next_pause(self, done: int) -> int:
        """The first count after `done` with a test or a measurement."""
        test = self.next_test(done + 1)
        return test if self.check_every is None else min(test, self._next_record(done + 1))

    def _next_record(self, done: int) -> int:
        """The first count from `done` on with a measurement."""
        assert self.check_every is not None
        if self.curve is None or done == 0:
            return done + -done % self.check_every
        counts = (round(self.check_every * 10 ** (k / self.curve)) for k in itertools.count())
        return next(count for count in counts if count >= done)
