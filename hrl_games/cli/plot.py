"""`hrl-games plot`."""

from pathlib import Path
from typing import Annotated

import typer

from hrl_games.cli.output import clean_stdout


def plot(
    folder: Annotated[Path, typer.Argument(help="A run folder or a sweep folder.")],
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND",
            help="For a run: learning, policy, gaps, gains or episode. For a sweep: learning, "
            "heat, value or gap. May be repeated.",
        ),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="What a heat map shows. May be repeated."),
    ] = None,
    across: Annotated[
        str | None, typer.Option(metavar="AXIS", help="A heat map's columns; the last by default.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to draw; the folder by default.")
    ] = None,
) -> None:
    """Draw the pictures of a run or a sweep, and print their paths."""
    with clean_stdout():
        from hrl_games.plots.folders import draw_folder

        paths = draw_folder(folder, out, only or (), metric or (), across)
    print(*paths, sep="\n")
