"""Draw the pictures of a run folder or a sweep folder."""

from collections.abc import Iterable
from pathlib import Path

from hrl_games.analysis.returns import optimal_return
from hrl_games.core.errors import InputError
from hrl_games.experiments.experiment import Result
from hrl_games.experiments.folder import PICTURES, SavedRun
from hrl_games.experiments.manifest import read_manifest
from hrl_games.experiments.plots.canvas import save_figure
from hrl_games.experiments.plots.curves import plot_gaps, plot_learning
from hrl_games.experiments.plots.episode import save_episode_gif
from hrl_games.experiments.plots.maps import plot_gains, plot_policy
from hrl_games.experiments.schema import require_choice

_LONGEST_PATH = 1000
_USUAL_METRICS = ("relative_gap", "nash_start", "greedy_return")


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


def draw_folder(
    folder: Path,
    out: Path | None = None,
    kinds: Iterable[str] = (),
    metrics: Iterable[str] = (),
    across: str | None = None,
) -> list[Path]:
    """Save the `kinds` of picture that a run or a sweep has, by default all, in `out` or `folder`.

    A sweep's are "learning" and "heat", a heat map for each of `metrics`.
    """
    is_run = read_manifest(folder, "run", "sweep")["format"] == "hrl-games run"
    kinds = [require_choice(kind, PICTURES if is_run else ("learning", "heat")) for kind in kinds]
    (out := out or folder).mkdir(parents=True, exist_ok=True)
    if not is_run:
        return _draw_sweep(folder, out, kinds, list(metrics) or _USUAL_METRICS, across)
    if metrics or across:
        raise InputError(f"{folder} is a run, and only a sweep has heat maps")
    run = SavedRun(folder)
    return draw_run(run, out, kinds or [k for k in PICTURES if k != "gaps" or run.history])


def _draw_sweep(
    folder: Path, out: Path, kinds: list[str], metrics: Iterable[str], across: str | None
) -> list[Path]:
    from hrl_games.experiments.plots.sweeps import MOST_CURVES, plot_heat_map, plot_sweep_learning
    from hrl_games.experiments.sweeps.folder import SavedSweep

    sweep, figures = SavedSweep(folder), {}
    if "heat" in kinds or not kinds:
        figures = {
            f"heat-{name}.png": plot_heat_map(sweep, name, across=across) for name in metrics
        }
    if "learning" in kinds or (not kinds and len(sweep.points) <= MOST_CURVES):
        figures[PICTURES["learning"]] = plot_sweep_learning(sweep)
    for name, figure in figures.items():
        save_figure(figure, out / name)
    return [out / name for name in figures]
