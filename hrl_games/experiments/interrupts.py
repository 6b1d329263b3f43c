"""Let Ctrl-C stop training at once, but never in the middle of an episode."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from hrl_games.training.plan import MOST_STEPS_IN_ALL
from hrl_games.training.trainer import Trainer


@contextmanager
def on_stop_signals(handler: Callable[..., Any]) -> Iterator[None]:
    """Call `handler` on Ctrl-C, and on the SIGTERM with which a batch system ends a job."""
    numbers = (signal.SIGINT, signal.SIGTERM)
    in_main = threading.current_thread() is threading.main_thread()  # only it may set handlers
    before = {number: signal.signal(number, handler) for number in numbers if in_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


class InterruptibleTrainer(Trainer):
    """With `interrupt` as the signal handler, it can be saved after a `KeyboardInterrupt`."""

    whole = True
    """Whether the agents stand between two chunks. If not, they must not be saved."""
    interrupted = False
    _under_way = False

    def interrupt(self, *_: object) -> None:
        # The first chunk may compile for seconds and has nothing to lose, so it is not awaited.
        wait = self._under_way and not self.whole and not self.interrupted
        self.interrupted = True
        if not wait:
            raise KeyboardInterrupt

    def play_chunk(self, most: int, most_steps: int = MOST_STEPS_IN_ALL) -> None:
        self._whole_chunk(partial(super().play_chunk, most, most_steps))

    def settle_chunk(self) -> None:
        self._whole_chunk(super().settle_chunk)

    def _whole_chunk(self, play: Callable[[], None]) -> None:
        self.whole = False
        play()
        self.whole = self._under_way = True
        if self.interrupted:
            raise KeyboardInterrupt
