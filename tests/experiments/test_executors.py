import math
import multiprocessing
import operator
import os
import sys
import time
from collections import deque
from concurrent import futures
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info

import hrl_games as hg
from hrl_games.experiments import executors, local_pool


def test_values_come_in_order():
    assert hg.parallel_map(math.factorial, range(6), workers=2) == [1, 1, 2, 6, 24, 120]


def test_an_error_ends_the_workers_without_waiting_for_them():
    before = multiprocessing.active_children()
    with pytest.raises(ValueError, match="non-negative"):
        hg.parallel_map(time.sleep, [3600, -1], workers=2)
    assert set(multiprocessing.active_children()) <= set(before)


def test_a_worker_has_one_blas_thread():
    (pools,) = hg.parallel_map(operator.call, [threadpool_info])
    assert {pool["num_threads"] for pool in pools} == {1}


@pytest.mark.parametrize(
    "options", [{"workers": 0}, {"executor": 3}, {"executor": 3, "workers": 1}]
)
def test_a_faulty_backend_is_refused(options):
    with pytest.raises(hg.InputError):
        hg.parallel_map(abs, [1], **options)


NUMBERS = [-1, 2, 3, -4, 5, 6, 7]


def outcomes(executor):
    """Each number's square, or its error's name. A negative number kills its process."""

    def square(number):  # local, so that Dask sends its code
        return os._exit(3) if number < 0 else number**2

    function = square_or_die if isinstance(executor, futures.Executor) else square
    finished = executors.as_finished(function, deque(NUMBERS), executor=executor)
    return sorted((n, v if isinstance(v, int) else type(v).__name__) for n, v in finished)


def square_or_die(number):
    return os._exit(3) if number < 0 else number ** int(os.environ["POWER"])


def set_power(power):
    os.environ["POWER"] = power


@pytest.mark.parametrize(("workers", "threads"), [(1, 1), (2, 2)])
def test_on_dask_only_the_tasks_that_kill_their_workers_fail(workers, threads, tmp_path):
    import dask
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),  # spares restarts
        LocalCluster(
            n_workers=workers, threads_per_worker=threads, local_directory=tmp_path, **options
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        assert outcomes(client) == [(n, "KilledWorker" if n < 0 else n**2) for n in sorted(NUMBERS)]


def test_a_users_broken_pool_gives_way_to_one_like_it():
    with futures.ProcessPoolExecutor(2, initializer=set_power, initargs=("2",)) as pool:
        found = outcomes(pool)
    assert found == [(n, "BrokenProcessPool" if n < 0 else n**2) for n in sorted(NUMBERS)]


@pytest.mark.parametrize("kind", [futures.ProcessPoolExecutor, futures.ThreadPoolExecutor])
def test_no_task_is_blamed_for_workers_that_cannot_start(kind):
    with kind(1, initializer=math.sqrt, initargs=(-1,)) as pool:
        finished = executors.as_finished(abs, deque([1, 2]), executor=pool)
        with pytest.raises(futures.BrokenExecutor):
            next(finished)


@pytest.mark.parametrize("workers", [None, 100])
def test_windows_gets_as_many_workers_as_it_allows(workers, monkeypatch):
    real, context, sizes = futures.ProcessPoolExecutor, multiprocessing.get_context(), []

    def small_pool(size, _, *arguments):
        sizes.append(size)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            real(size, context).shutdown()  # raises if Windows would
        return real(1, multiprocessing.get_context("spawn"), *arguments)

    monkeypatch.setattr(futures, "ProcessPoolExecutor", small_pool)
    monkeypatch.setattr(local_pool, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(executors, "cores", lambda: 128)
    assert hg.parallel_map(abs, range(-100, 0), workers=workers) == list(range(100, 0, -1))
    assert sizes == [61]
