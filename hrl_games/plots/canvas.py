"""What the pictures share."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hrl_games.core.arrays import instance
from hrl_games.core.files import write_file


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


def count_label(by_steps: bool) -> str:
    """The label of an axis along which a run goes on."""
    return "steps of the world" if by_steps else "episode"


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write `figure` whole or not at all, in the format of the path's suffix."""
    write_file(
        path, figure_bytes(instance("figure", figure, Figure), Path(path).suffix[1:] or "png")
    )


def figure_bytes(figure: Figure, kind: str = "png") -> bytes:
    figure.savefig(file := io.BytesIO(), format=kind, dpi=110)
    return file.getvalue()
