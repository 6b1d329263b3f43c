"""Draw the pictures of a run folder or a sweep folder."""

from collections.abc import Iterable
from pathlib import Path

from hrl_games.analysis.returns import optimal_return
from hrl_games.experiments.experiment import Result
from hrl_games.experiments.folder import PICTURES, SavedRun
from hrl_games.experiments.plots.canvas import save_figure
from hrl_games.experiments.plots.curves import plot_gaps, plot_learning
from hrl_games.experiments.plots.episode import save_episode_gif
from hrl_games.experiments.plots.maps import plot_gains, plot_policy

_LONGEST_PATH = 1000


def draw_run(run: Result | SavedRun, folder: Path, kinds: Iterable[str]) -> list[Path]:
    """Save the `kinds` of `PICTURES` in `folder`."""
    max_steps, paths = run.settings.training.max_steps or 300, []
    for kind in kinds:
        paths.append(path := folder / PICTURES[kind])
        if kind == "learning":
            optimum = optimal_return(run.game.world, max_steps)
            # With exploring starts, episodes do not begin where the optimum does.
            elsewhere = run.settings.training.exploring_starts
            save_figure(plot_learning(run.returns, optimum=None if elsewhere else optimum), path)
        elif kind == "policy":
            save_figure(plot_policy(run.game, run.pair, steps=min(max_steps, _LONGEST_PATH)), path)
        elif kind == "gaps":
            save_figure(plot_gaps(run.history), path)
        elif kind == "gains":
            save_figure(plot_gains(run.game, run.pair), path)
        else:
            save_episode_gif(run.game, run.pair, path, steps=min(max_steps, 60))
    return paths
