import math
import multiprocessing
import operator
import time

import pytest
from threadpoolctl import threadpool_info

import hrl_games as hg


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
