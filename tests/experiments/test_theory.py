import io

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.analysis.theory import MeanField, audit, track
from hrl_games.experiments.theory import preset
from hrl_games.experiments.theory_plot import plot_tracking


def test_the_preset_meets_assumptions_1_to_5():
    result = audit(hg.four_rooms(), **preset())
    assert {result.status(name) for name in ("rule", 1, 2, 3, 4, 5)} == {"met"}
    assert result.status(6) == "not established"


def test_the_preset_learns_an_equilibrium_that_is_not_stackelberg():
    game = hg.gallery_game("nash_not_stackelberg")
    report = hg.check(game, hg.train(game, **preset()).pair)
    assert report.value.manager == pytest.approx(20.1)
    assert report.holds("nash.everywhere")
    assert report.stackelberg.start.verdict == "refuted"


def test_the_plot_draws_both_paths():
    tracking = track(MeanField(hg.gallery_game("two_equilibria")), 100)
    figure = plot_tracking(tracking)
    drawn = np.array([line.get_ydata() for line in figure.axes[0].lines])
    order = np.argsort(tracking.ode.manager_q[-1], axis=None)
    for lines, path in zip(np.split(drawn, 2), (tracking.sampled, tracking.ode), strict=True):
        np.testing.assert_array_equal(lines.T, path.manager_q.reshape(-1, 4)[:, order])
    figure.savefig(io.BytesIO(), format="png")
