"""Draw the README's picture: `python -m benchmarks.picture` writes docs/images/overview.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

import hrl_games as hg
from benchmarks.results import DISCOUNT, MAX_STEPS, flat, options

ROOMS, SEEDS = 4, range(20)
MEASURE = {"steps": 10**6, "check_every": 3000, "curve": 20, "max_steps": MAX_STEPS}


def curves(make, **learners):
    """The steps at each measurement, and each seed's share of the optimum there."""
    shares = []
    for seed in SEEDS:
        world = hg.rooms_world(ROOMS, seed=seed)
        history = hg.train(make(world), seed=seed, **MEASURE, **learners).history[1:]
        values = np.array([row.manager_value for row in history])
        shares.append(values / hg.flat_optimum(world, DISCOUNT))
    return [row.steps for row in history], shares


def main():
    figure = Figure(figsize=(9.6, 3.9), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[1, 1.05])

    game = options(hg.rooms_world(ROOMS))
    pair = hg.train(game, max_steps=MAX_STEPS, settle=True).pair
    report = hg.check(game, pair)
    assert report.holds("nash.everywhere")
    assert report.holds("stackelberg.start")
    hg.plot_policy(game, pair, axes=left)
    left.set_title("A learned hierarchy,\nproved Nash and Stackelberg")

    lines = {
        "manager and worker": curves(options),
        "flat Q-learning": curves(flat, worker=hg.flat_learner()),
    }
    for (label, (steps, shares)), colour in zip(lines.items(), ("C0", "0.45"), strict=True):
        low, median, high = np.quantile(shares, [0.25, 0.5, 0.75], axis=0)
        right.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
        right.plot(steps, median, color=colour, linewidth=2, label=label)
    right.set(xscale="log", xlabel="steps of the world", ylabel="exact value, of the optimum")
    right.set_title(f"Learning in {len(SEEDS)} such mazes\n(median and middle half)")
    right.xaxis.set_major_formatter(EngFormatter(sep=""))
    right.yaxis.set_major_formatter(PercentFormatter(1))
    right.margins(x=0)
    right.legend(loc="lower center", bbox_to_anchor=(0.5, -0.32), ncols=2, frameon=False)
    hg.save_figure(figure, Path(__file__).parents[1] / "docs/images/overview.png")


if __name__ == "__main__":
    main()
