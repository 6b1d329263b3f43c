import numpy as np
import pytest

import hrl_games as hg
from tests.training.test_distances import oracle_distances


def run(steps, values, settling_from=None):
    return hg.Distances(np.array(steps), np.array(values), 10 * np.array(values), settling_from)


def test_the_lines_are_the_oracles_medians_on_logarithmic_axes():
    game, seeds = hg.gallery_game("nash_and_stackelberg"), range(3)
    figure = hg.plot_distances([hg.table_distances(game, 30, 10, seed) for seed in seeds])
    ends = [oracle_distances(game, hg.train(game, 30, 10, seed).pair) for seed in seeds]
    for axes, median in zip(figure.axes, np.median(ends, axis=0), strict=True):
        assert axes.lines[0].get_xydata()[-1] == pytest.approx([300, median])
        assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")


def test_a_run_that_has_ended_keeps_its_last_distance_and_zero_is_shown():
    runs = [run([1, 2], [4, 0], 1), run([1, 2, 3], [8, 4, 0], 1), run([1, 2, 3], [12, 8, 4], 1)]
    manager, worker = hg.plot_distances({"_a": runs}).axes
    assert manager.lines[0].get_xydata().tolist() == [[1, 8], [2, 4], [3, 0]]
    assert worker.lines[0].get_ydata().tolist() == [80, 40, 0]
    band = {tuple(corner) for corner in manager.collections[0].get_paths()[0].vertices.tolist()}
    assert band == {(1, 6), (1, 10), (2, 2), (2, 6), (3, 0), (3, 2)}
    assert manager.get_ylim()[0] < 0
    assert [text.get_text() for text in manager.get_legend().texts] == ["_a", "settling begins"]


@pytest.mark.parametrize(
    ("distances", "axes", "message"),
    [
        ({}, None, "no runs"),
        ([], None, "no runs"),
        (np.ones(3), None, "must be a Distances"),
        (run([1], [1]), [None], "axes must be two"),
    ],
)
def test_bad_input_is_named(distances, axes, message):
    with pytest.raises(hg.InputError, match=message):
        hg.plot_distances(distances, axes=axes)
