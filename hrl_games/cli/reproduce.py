"""`hrl-games reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from hrl_games.cli.options import Json
from hrl_games.cli.output import clean_stdout, print_json, progress_bar
from hrl_games.cli.sweeping import Workers


def reproduce(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder; runs/paper-N if unset."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="How many seeds, from 0.")] = 100,
    episodes: Annotated[int, typer.Option(min=1, metavar="N", help="For each training.")] = 5000,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Run the paper's experiments over many seeds, and set the results beside its own."""
    with clean_stdout(), progress_bar("seeds") as show:
        from hrl_games.experiments.paper import study, text
        from hrl_games.storage.claims import fresh_folder

        out = out or fresh_folder("runs", "paper")
        summary = study.reproduce(
            out, seeds=seeds, episodes=episodes, workers=workers, progress=show
        )
    if json:
        print_json({**summary, "folder": str(out)})
    else:
        print(f"{text.markdown(summary)}\nSaved in {out}")
