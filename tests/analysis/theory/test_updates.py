import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.theory import MeanField, synchronous_updates, table_bound, track
from tests.designs import OPTIONS, designed
from tests.games import noisy_game


@pytest.mark.parametrize(
    "game",
    [
        noisy_game(),
        noisy_game(by_outcome=True),
        designed(noisy_game()),
        designed(noisy_game(), OPTIONS[:4], 1),
    ],
    ids=["by action", "by outcome", "epoch", "game"],
)
def test_the_noise_has_mean_zero(game):
    """Lemma 5: with step sizes of 1, one update is the mean field plus noise."""
    field, rng = MeanField(game, 0.5), np.random.default_rng(0)
    x, y = (rng.normal(size=field.game.shape(player)) for player in ("worker", "manager"))
    settings = {"manager_step": 1, "worker_step": 1, "initial": hg.Pair(manager_q=y, worker_q=x)}
    ends = [synchronous_updates(field, 1, seed=seed, **settings) for seed in range(1500)]
    for name, expected in (("worker_q", x + field.h(x, y)), ("manager_q", y + field.g(x, y))):
        samples = np.array([getattr(end, name)[-1] for end in ends])
        error = samples.std(axis=0) / np.sqrt(len(samples))
        assert np.all(np.abs(samples.mean(axis=0) - expected) <= 4.5 * error + 1e-12)


def test_smaller_steps_track_the_ode_more_closely():
    """The noise grows as the root of the step size, so 1/25 of it should leave about 1/5."""
    field = MeanField(hg.gallery_game("nash_and_stackelberg"), 0.3)

    def distance(scale):
        steps = {"manager_step": 0.05 / scale, "worker_step": 0.25 / scale}
        paths = track(field, 200 * scale, **steps)
        np.testing.assert_array_equal(paths.sampled.times, paths.ode.times)
        assert paths.ode.times[-1] == pytest.approx(10)
        return np.array(
            [
                np.std(paths.sampled.manager_q - paths.ode.manager_q),
                np.std(paths.sampled.worker_q - paths.ode.worker_q),
            ]
        )

    assert np.all(distance(25) < distance(1) / 2.5)


def test_updates_repeat_and_stay_bounded():
    field = MeanField(noisy_game(), 0)
    settings = {"iterations": 50, "manager_step": 1, "worker_step": 1}
    path = synchronous_updates(field, **settings)
    np.testing.assert_array_equal(path.times, np.arange(51))
    assert np.abs(path.manager_q).max() <= table_bound(field.game, "manager")
    assert np.abs(path.worker_q).max() <= table_bound(field.game, "worker")
    sparse = synchronous_updates(field, records=2, **settings)
    np.testing.assert_array_equal(sparse.worker_q, path.worker_q[::25])
    assert not np.array_equal(
        synchronous_updates(field, seed=1, **settings).worker_q, path.worker_q
    )


@pytest.mark.parametrize(
    "arguments",
    [{"iterations": 0}, {"iterations": 10**9}, {"manager_step": 0}, {"worker_step": 2}],
    ids=str,
)
def test_bad_input(arguments):
    with pytest.raises(hg.InputError, match=next(iter(arguments))):
        synchronous_updates(MeanField(noisy_game()), **arguments)
