"""Keep a pool supplied with tasks, and collect what they give."""

import queue
from collections import deque
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

Task = TypeVar("Task")
Value = TypeVar("Value")


def feed(
    submit: Callable[[Task], Any], tasks: deque[Task], running: dict[Any, Task], most: int
) -> Iterator[tuple[Task, Any]]:
    """Each task with its value or its error, with at most `most` futures in `running`.

    If the pool breaks, raise, with the tasks that it held left in `running`.
    """
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    while tasks or running:
        while tasks and len(running) < most:
            future = submit(tasks[0])
            running[future] = tasks.popleft()
            future.add_done_callback(ended.put)
        outcome = _outcome(future := ended.get())
        if isinstance(outcome, futures.BrokenExecutor):
            raise outcome
        yield running.pop(future), outcome


def _outcome(future: Any) -> Any:
    if future.cancelled():
        return futures.CancelledError("cancelled")
    try:
        return future.result() if (error := future.exception()) is None else error
    except Exception as late:  # Dask fetches a value only now, and its worker may have died
        return late


def with_one_thread(function: Callable[[Task], Value], task: Task) -> Value:
    with one_thread():
        return function(task)


def one_thread() -> AbstractContextManager[Any]:
    """More BLAS threads would crowd the cores, and their number would change the last bits."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1)
    return limit


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  # only a library that is loaded can be limited
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    return ThreadpoolController()
