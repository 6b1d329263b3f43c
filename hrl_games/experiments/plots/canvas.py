"""What the pictures share."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hrl_games.core.arrays import instance
from hrl_games.core.npz import replacing


def canvas(axes: Axes | None, size: tuple[float, float] = (7, 4.2)) -> tuple[Figure, Axes]:
    """The caller's `axes` with their figure, or a new figure."""
    if axes is None:
        axes = Figure(figsize=size, layout="compressed").subplots()
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure, axes


def literal(text: object) -> str:
    """A user's name as a label that Matplotlib shows as it is, not as mathematics."""
    return str(text).replace("$", r"\$")


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write `figure` whole or not at all, in the format of the path's suffix."""
    instance("figure", figure, Figure)
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:] or "png", dpi=110)
