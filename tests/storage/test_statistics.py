import numpy as np
import pytest

from hrl_games.storage import statistics


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert statistics.interquartile_mean([1000, 1, 2, 3, 6, -50, 0, 7]) == (1 + 2 + 3 + 6) / 4


def test_the_bootstrap_of_a_mean_is_near_the_normal_interval():
    sample = np.random.default_rng(0).normal(size=400)
    estimate = statistics.bootstrap(sample, statistic=np.mean)
    half = 1.96 * sample.std() / 20
    assert estimate == pytest.approx(sample.mean() + np.array([0, -half, half]), abs=0.1 * half)
    assert estimate == statistics.bootstrap(sample, statistic=np.mean)


def test_a_paired_bootstrap_keeps_pairs_together():
    def ratio(first, second, axis):
        return first.mean(axis) / second.mean(axis)

    sample = np.arange(1.0, 20)
    assert statistics.bootstrap(2 * sample, sample, statistic=ratio, paired=True) == (2, 2, 2)


def test_one_run_has_no_interval():
    np.testing.assert_equal(tuple(statistics.bootstrap([3])), (3, np.nan, np.nan))


def test_a_share_of_one_still_has_an_interval():
    # At n successes of n, Wilson's lower end is n / (n + z^2).
    assert statistics.share([True] * 10) == pytest.approx((1, 10 / (10 + 1.959964**2), 1))


def test_the_moving_average_looks_only_back():
    np.testing.assert_allclose(statistics.moving_average([[3, 5, 1, 9]], 3), [[3, 4, 3, 5]])
    np.testing.assert_allclose(statistics.moving_average([3, 5], 50), [3, 4])


def test_the_band_is_students():
    # With one degree of freedom, Student's distribution is Cauchy's.
    half = np.tan(0.475 * np.pi)
    np.testing.assert_allclose(statistics.mean_band([[1], [3]]), [[2], [2 - half], [2 + half]])


@pytest.mark.parametrize(("count", "ranks"), [(6, (1, 6)), (10, (2, 9)), (20, (6, 15))])
def test_a_medians_interval_has_the_ranks_of_the_sign_test(count, ranks):
    # With 10 values, for one: 2 * (1 + 10) / 1024 is below 5%, and 2 * (1 + 10 + 45) / 1024 is not.
    assert statistics.median(np.arange(count, 0, -1)) == ((count + 1) / 2, *ranks)


def test_a_median_keeps_waits_that_never_ended():
    assert statistics.median([1, 2, 3, 4, np.inf, np.inf]) == (3.5, 1, np.inf)
    assert statistics.median([1, 2, 3, np.inf, np.inf, np.inf]).value == np.inf
    assert np.isnan(statistics.median([1, 2, 3, 4, 5]).low)
