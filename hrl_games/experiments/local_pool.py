"""Work through items in processes on this machine, and go on when one of them dies.

loky would not spare us this: a dead worker fails every item in its pool too, its workers outlive a
killed parent, and each of them must import and load what a fork inherits.
"""

import multiprocessing
import os
import shutil
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from multiprocessing import connection
from pathlib import Path
from typing import Any, NamedTuple

from hrl_games.experiments.feeding import Item, Value, feed, with_one_thread
from hrl_games.experiments.scratch import keep_scratch_in, scratch_folder

_MOST_ON_WINDOWS = 61  # `ProcessPoolExecutor` refuses more
_SECONDS_TO_SEND = 0.5

_between_items = threading.Lock()


class Launch(NamedTuple):
    """How to start a worker, in the words of `ProcessPoolExecutor`."""

    mp_context: Any = None
    initializer: Callable[..., object] | None = None
    initargs: tuple[Any, ...] = ()


def run_locally(
    function: Callable[[Item], Value], items: deque[Item], workers: int, launch: Launch
) -> Iterator[tuple[Item, Value | BaseException]]:
    """Each item with its value or its error. Closing the generator kills the workers."""
    workers = min(workers, len(items), _MOST_ON_WINDOWS if sys.platform == "win32" else workers)
    while items:
        running: dict[Any, Item] = {}
        try:
            with _process_pool(workers, launch) as pool:
                submit = partial(pool.submit, partial(_in_worker, function))
                yield from feed(submit, items, running, 2 * workers)
        except futures.BrokenExecutor as error:
            # A process that dies takes the pool with it. Each suspect runs alone, to find which.
            if len(running) == 1 and workers == 1:
                yield running.popitem()[1], error
            for item in running.values():
                yield from run_locally(function, deque([item]), 1, launch)


def take_over(
    broken: Any, function: Callable[[Item], Value], items: deque[Item]
) -> Iterator[tuple[Item, Value | BaseException]]:
    """Go on in workers like those of a `broken` `ProcessPoolExecutor`, which cannot restart.

    It has no public way to tell how it was made.
    """
    launch = Launch(broken._mp_context, broken._initializer, broken._initargs)
    with _process_pool(1, launch) as pool:
        pool.submit(int).result()  # raises if workers cannot start, for which no item is to blame
    yield from run_locally(function, items, broken._max_workers, launch)


@contextmanager
def _process_pool(workers: int, launch: Launch) -> Iterator[futures.Executor]:
    # A fork inherits the imports, the compiled code and a notebook's classes. It is safe on Linux.
    method = "fork" if sys.platform == "linux" else "spawn"
    context = launch.mp_context or multiprocessing.get_context(method)
    listener, stopper = context.Pipe(duplex=False)
    with scratch_folder() as scratch, listener, stopper:
        arguments = listener, scratch, launch.initializer, launch.initargs
        with futures.ProcessPoolExecutor(workers, context, _start_worker, arguments) as pool:
            try:
                yield pool
            except BaseException:
                stopper.send_bytes(b"stop")
                raise


def _start_worker(
    listener: Any, scratch: Path, initializer: Any, initargs: tuple[Any, ...]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and stops its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stdout = sys.stderr
    keep_scratch_in(scratch)
    _between_items.acquire(blocking=False)

    def end_with_the_parent() -> None:
        parent: Any = multiprocessing.parent_process()
        connection.wait([listener, parent.sentinel])
        # Half of a result would hang the parent's pool.
        _between_items.acquire(timeout=_SECONDS_TO_SEND)
        if not parent.is_alive():
            shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    if initializer:
        initializer(*initargs)


def _in_worker(function: Callable[[Item], Value], item: Item) -> Value:
    _between_items.release()
    try:
        return with_one_thread(function, item)
    finally:
        _between_items.acquire()
