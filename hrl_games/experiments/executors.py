"""Run many tasks on this machine's cores, on Dask, or on any `concurrent.futures.Executor`."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import cache
from multiprocessing import connection
from typing import Any, TypeAlias, TypeVar

from hrl_games.core.arrays import whole_number
from hrl_games.core.errors import InputError

Task = TypeVar("Task")
Value = TypeVar("Value")
Backend: TypeAlias = Any
"""An `Executor`, a Dask `Client`, a Dask scheduler's address, or `None` for local processes."""
Progress: TypeAlias = Callable[[int, int], object]
"""Hears how many tasks are done, and of how many."""

MOST_WORKERS = 1024
_MOST_SUBMITTED = 4096  # to an executor whose size is unknown

_between_tasks = threading.Lock()


def parallel_map(
    function: Callable[[Task], Value],
    items: Iterable[Task],
    *,
    workers: int | None = None,
    executor: Backend = None,
    progress: Progress | None = None,
) -> list[Value]:
    """`[function(item) for item in items]`, in parallel. The first error ends it, and is raised.

    `function` must be importable. Workers last for the whole call, so it may cache.
    """
    tasks = deque((function, index, item) for index, item in enumerate(items))
    total, values = len(tasks), {}
    with closing(as_finished(_apply, tasks, workers=workers, executor=executor)) as finished:
        for (_, index, _), value in finished:
            if isinstance(value, BaseException):
                raise value
            values[index] = value
            if progress:
                progress(len(values), total)
    return [values[index] for index in range(total)]


def as_finished(
    function: Callable[[Task], Value],
    tasks: deque[Task],
    *,
    workers: int | None = None,
    executor: Backend = None,
) -> Generator[tuple[Task, Value | BaseException], None, None]:
    """Each task with its value or its error, as it ends. The caller may add `tasks` meanwhile.

    Closing the generator kills local workers at once, and cancels an executor's waiting tasks.
    """
    if executor is not None and workers is not None:
        raise InputError("give workers or an executor, not both")
    workers = cores() if workers is None else whole_number("workers", workers, 1, MOST_WORKERS)
    if not tasks:
        return
    with _one_thread():
        if executor is None:
            yield from _locally(function, tasks, min(workers, len(tasks)))
            return
        with _connected(executor) as pool, ExitStack() as stack:
            running: dict[futures.Future[Value], Task] = {}
            stack.callback(lambda: [future.cancel() for future in running])
            yield from _feed(pool, _limited, function, tasks, running, _MOST_SUBMITTED)


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _feed(
    pool: futures.Executor,
    wrapper: Callable[..., Any],
    function: Callable[[Task], Value],
    tasks: deque[Task],
    running: dict[futures.Future[Value], Task],
    most: int,
) -> Iterator[tuple[Task, Value | BaseException]]:
    """If the pool breaks, raise, with the tasks that it held left in `running`."""
    ended: queue.SimpleQueue[futures.Future[Value]] = queue.SimpleQueue()
    while tasks or running:
        while tasks and len(running) < most:
            future = pool.submit(wrapper, function, tasks[0])
            running[future] = tasks.popleft()
            future.add_done_callback(ended.put)
        future = ended.get()
        error = futures.CancelledError("cancelled") if future.cancelled() else future.exception()
        if isinstance(error, futures.BrokenExecutor):
            raise error
        yield running.pop(future), future.result() if error is None else error


def _locally(
    function: Callable[[Task], Value], tasks: deque[Task], workers: int
) -> Iterator[tuple[Task, Value | BaseException]]:
    while tasks:
        running: dict[futures.Future[Value], Task] = {}
        try:
            with _process_pool(workers) as pool:
                yield from _feed(pool, _in_worker, function, tasks, running, 2 * workers)
        except futures.BrokenExecutor as error:
            # A process that dies takes the pool with it. Each suspect runs alone, to find which.
            if len(running) == 1 and workers == 1:
                yield running.popitem()[1], error
            for task in running.values():
                yield from _locally(function, deque([task]), 1)


@contextmanager
def _process_pool(workers: int) -> Iterator[futures.Executor]:
    # A fork inherits the imports, the compiled code and a notebook's classes. It is safe on Linux.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    listener, stopper = context.Pipe(duplex=False)
    pool = futures.ProcessPoolExecutor(workers, context, _start_worker, (listener,))
    with listener, stopper, pool:
        try:
            yield pool
        except BaseException:
            stopper.send_bytes(b"stop")
            raise


def _start_worker(listener: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and stops its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.stdout = sys.stderr
    _between_tasks.acquire(blocking=False)

    def end_with_the_parent() -> None:
        parent: Any = multiprocessing.parent_process()
        connection.wait([listener, parent.sentinel])
        _between_tasks.acquire(timeout=0.5)  # half of a result would hang the parent's pool
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()


def _in_worker(function: Callable[[Task], Value], task: Task) -> Value:
    _between_tasks.release()
    try:
        return _limited(function, task)
    finally:
        _between_tasks.acquire()


def _limited(function: Callable[[Task], Value], task: Task) -> Value:
    with _one_thread():
        return function(task)


def _apply(task: tuple[Callable[[Task], Value], int, Task]) -> Value:
    return task[0](task[2])


def _one_thread() -> AbstractContextManager[Any]:
    """More BLAS threads would crowd the cores, and their number would change the last bits."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1)
    return limit


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  # only a library that is loaded can be limited
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    return ThreadpoolController()


@contextmanager
def _connected(backend: Backend) -> Iterator[futures.Executor]:
    with ExitStack() as stack:
        if isinstance(backend, str):
            backend = stack.enter_context(_dask_client(backend))
        if hasattr(backend, "get_executor"):
            backend = backend.get_executor(pure=False)
        if not isinstance(backend, futures.Executor):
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
        return Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
