"""Keep a pool supplied with items, and collect what they give."""

import queue
from collections import deque
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def feed(
    submit: Callable[[Item], Any], items: deque[Item], running: dict[Any, Item], most: int
) -> Iterator[tuple[Item, Any]]:
    """Each item with its value or its error, with at most `most` futures in `running`.

    If the pool breaks, raise, with the items that it held left in `running`.
    """
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    while items or running:
        while items and len(running) < most:
            future = submit(items[0])
            running[future] = items.popleft()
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


def with_one_thread(function: Callable[[Item], Value], item: Item) -> Value:
    with one_thread():
        return function(item)


def one_thread() -> AbstractContextManager[Any]:
    """More BLAS threads would crowd the cores, and their number would change the last bits."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1)
    return limit


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  # only a library that is loaded can be limited
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    return ThreadpoolController()
