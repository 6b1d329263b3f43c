"""Draw the pictures of a run folder or a sweep folder."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from matplotlib.figure import Figure

from hrl_games.analysis.values.returns import optimal_return
from hrl_games.core.arrays import Floats, Ints
from hrl_games.core.errors import InputError
from hrl_games.core.files import write_files
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.plots.canvas import figure_bytes
from hrl_games.plots.curves import plot_gaps, plot_learning
from hrl_games.plots.episode import GIF_STEPS, episode_gif
from hrl_games.plots.maps import plot_gains, plot_policy
from hrl_games.plots.stamps import is_stamped, stamped
from hrl_games.storage.manifest import read_manifest
from hrl_games.storage.run_folder import PICTURES, SavedRun
from hrl_games.storage.settings.model import Settings
from hrl_games.storage.settings.schema import require_choice
from hrl_games.training.history import Measurement
from hrl_games.training.settling.stopping import Settled

_LONGEST_PATH = 1000
_USUAL_METRICS = ("relative_gap", "nash_start", "greedy_return")
_PROGRESS = {"value": "manager_value", "gap": "relative_gap"}
_OF_SWEEPS = ("learning", "heat", *_PROGRESS)


class Trained(Protocol):
    """A run that has just ended, or one in a folder."""

    @property
    def settings(self) -> Settings: ...
    @property
    def game(self) -> FeudalGame: ...
    @property
    def pair(self) -> Pair: ...
    @property
    def returns(self) -> Floats: ...
    @property
    def lengths(self) -> Ints | None: ...
    @property
    def history(self) -> tuple[Measurement, ...]: ...
    @property
    def settled(self) -> Settled | None: ...


def run_pictures(run: Trained, kinds: Iterable[str]) -> dict[str, bytes]:
    """The `kinds` of `PICTURES`, by the names of their files."""
    return {PICTURES[kind]: _run_picture(run, kind) for kind in kinds}


def _run_picture(run: Trained, kind: str) -> bytes:
    max_steps = run.settings.training.max_steps or 300
    by_steps = run.settings.training.steps is not None
    if kind == "episode":
        return episode_gif(run.game, run.pair, min(max_steps, GIF_STEPS))
    if kind == "gaps":
        figure = plot_gaps(run.history, settled=run.settled, by_steps=by_steps)
        training = run.settings.training
        if training.curve and not run.settled:  # the mark after settling needs a linear axis
            figure.axes[0].set_xscale("symlog", linthresh=training.check_every, linscale=0.3)
            figure.axes[0].set_xlim(left=0)
        return figure_bytes(figure)
    if kind == "learning":
        # With exploring starts, episodes do not begin where the optimum does.
        elsewhere = run.settings.training.exploring_starts
        optimum = None if elsewhere else optimal_return(run.game.world, max_steps)
        figure = plot_learning(
            run.returns, optimum=optimum, lengths=run.lengths if by_steps else None
        )
    elif kind == "policy":
        figure = plot_policy(run.game, run.pair, steps=min(max_steps, _LONGEST_PATH))
    else:
        figure = plot_gains(run.game, run.pair)
    if run.settled and run.settled.kept:
        _name_the_phase(figure, "before" if kind == "learning" else "after")
    return figure_bytes(figure)


def _name_the_phase(figure: Figure, when: str) -> None:
    """A settled run's curves are of its episodes, while its maps are of the settled pair."""
    for axes in [axes for axes in figure.axes if axes.get_title()] or figure.axes:
        axes.title.set_text(f"{axes.get_title() or 'The episodes'}, {when} settling")


def draw_folder(
    folder: Path,
    out: Path | None = None,
    kinds: Iterable[str] = (),
    metrics: Iterable[str] = (),
    across: str | None = None,
) -> list[Path]:
    """Save the `kinds` of picture that a run or a sweep has, by default all, in `out` or `folder`.

    A sweep's are "learning", "value", "gap" and "heat", a heat map for each of `metrics`. Outside
    `folder`, no file is replaced but an earlier picture of the same folder.
    """
    is_run = read_manifest(folder, "run", "sweep")["format"] == "hrl-games run"
    kinds = [require_choice(kind, PICTURES if is_run else _OF_SWEEPS) for kind in kinds]
    if not is_run:
        pictures = _sweep_pictures(folder, kinds, list(metrics) or _USUAL_METRICS, across)
    elif metrics or across:
        raise InputError(f"{folder} is a run, and only a sweep has heat maps")
    else:
        run = SavedRun(folder)
        pictures = run_pictures(run, kinds or [k for k in PICTURES if k != "gaps" or run.history])
    if (out := out or folder).resolve() != folder.resolve():
        for path in (out / name for name in pictures):
            if os.path.lexists(path) and not is_stamped(path, folder):
                raise InputError(
                    f"{path} is not a picture of {folder} as it was drawn, and is never "
                    "overwritten; move it, or choose another folder"
                )
        pictures = {name: stamped(picture, folder) for name, picture in pictures.items()}
    write_files(out, pictures)
    return [out / name for name in pictures]


def _sweep_pictures(
    folder: Path, kinds: list[str], metrics: Iterable[str], across: str | None
) -> dict[str, bytes]:
    from hrl_games.plots.progress import fits, plot_sweep_progress
    from hrl_games.plots.sweeps import MOST_CURVES, plot_heat_map, plot_sweep_learning
    from hrl_games.storage.sweep_folder import SavedSweep

    sweep, figures = SavedSweep(folder), {}
    if "heat" in kinds or not kinds:
        figures = {
            f"heat-{name}.png": plot_heat_map(sweep, name, across=across) for name in metrics
        }
    if "learning" in kinds or (not kinds and len(sweep.points) <= MOST_CURVES):
        figures[PICTURES["learning"]] = plot_sweep_learning(sweep)
    for kind, metric in _PROGRESS.items():
        if kind in kinds or (not kinds and sweep.history and fits(sweep)):
            figures[f"{kind}.png"] = plot_sweep_progress(sweep, metric)
    return {name: figure_bytes(figure) for name, figure in figures.items()}
