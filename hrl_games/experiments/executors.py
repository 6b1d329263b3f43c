"""Call a function on many items: on this machine's cores, on Dask, or on any `Executor`."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, TypeAlias

from hrl_games.core.arrays import whole_number
from hrl_games.core.errors import InputError
from hrl_games.experiments.feeding import Item, Value, feed, one_thread, with_one_thread
from hrl_games.experiments.local_pool import Launch, run_locally, take_over

Backend: TypeAlias = Any
"""An `Executor`, a Dask `Client`, a Dask scheduler's address, or `None` for local processes."""
Progress: TypeAlias = Callable[[int, int], object]
"""Hears how many items are done, and of how many."""

MOST_WORKERS = 1024
_MOST_SUBMITTED = 4096  # to an executor whose size is unknown
_SECONDS_TO_CONNECT = 10


def parallel_map(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    executor: Backend = None,
    progress: Progress | None = None,
) -> list[Value]:
    """`[function(item) for item in items]`, in parallel. The first error ends it, and is raised.

    `function` must be importable. Workers last for the whole call, so it may cache.
    """
    calls = deque((function, index, item) for index, item in enumerate(items))
    total, values = len(calls), {}
    with closing(as_finished(_apply, calls, workers=workers, executor=executor)) as finished:
        for (_, index, _), value in finished:
            if isinstance(value, BaseException):
                raise value
            values[index] = value
            if progress:
                progress(len(values), total)
    return [values[index] for index in range(total)]


def as_finished(
    function: Callable[[Item], Value],
    items: deque[Item],
    *,
    workers: int | None = None,
    executor: Backend = None,
) -> Generator[tuple[Item, Value | BaseException], None, None]:
    """Each item with its value or its error, as it ends. The caller may add `items` meanwhile.

    Closing the generator kills local workers at once, and cancels an executor's waiting items.
    """
    if executor is not None and workers is not None:
        raise InputError("give workers or an executor, not both")
    workers = cores() if workers is None else whole_number("workers", workers, 1, MOST_WORKERS)
    if not items:
        return
    with one_thread():
        if executor is None:
            yield from run_locally(function, items, workers, Launch())
        else:
            with _connected(executor) as pool:
                yield from _run_on(pool, function, items)


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _run_on(
    pool: Any, function: Callable[[Item], Value], items: deque[Item]
) -> Iterator[tuple[Item, Value | BaseException]]:
    # A Dask client is used directly: its executor hangs if a lost value fails when made again.
    options = {} if isinstance(pool, futures.Executor) else {"pure": False}
    submit = partial(pool.submit, with_one_thread, function, **options)
    running: dict[Any, Item] = {}
    suspects: deque[Item] = deque()
    try:
        while items:
            for item, outcome in feed(submit, items, running, _MOST_SUBMITTED):
                if _blamed_by_dask(outcome):
                    suspects.append(item)
                else:
                    yield item, outcome
            # Dask blames every item that a dead worker held. Each runs alone, to find which it was.
            yield from feed(submit, suspects, running, 1)
    except futures.BrokenExecutor:
        items.extendleft(reversed(running.values()))
        running.clear()  # a cancel would upset a pool that is failing its futures
        if not isinstance(pool, futures.ProcessPoolExecutor):
            raise
        yield from take_over(pool, function, items)
    finally:
        for future in running:
            future.cancel()


def _blamed_by_dask(outcome: object) -> bool:
    dask = sys.modules.get("distributed")
    return dask is not None and isinstance(outcome, dask.KilledWorker)


def _apply(call: tuple[Callable[[Item], Value], int, Item]) -> Value:
    function, _, item = call
    return function(item)


@contextmanager
def _connected(backend: Backend) -> Iterator[Any]:
    """An `Executor` or a Dask `Client`."""
    with ExitStack() as stack:
        if isinstance(backend, str):
            backend = stack.enter_context(_dask_client(backend))
        if not (isinstance(backend, futures.Executor) or hasattr(backend, "get_executor")):
            raise InputError(
                f"executor must be an Executor, a Dask Client or an address, got {backend!r}"
            )
        yield backend


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: install hrl-games[dask]") from None
    try:
        return Client(  # type: ignore[no-untyped-call]
            address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
