"""Sequences of tasks: a run may start from the tables of the task before it, for the same seed."""

import io

from hrl_games.core.npz import npz
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.storage.arrays import game_arrays
from hrl_games.storage.settings.file import GAME, INPUTS, PAIR
from hrl_games.storage.settings.grid import Point
from hrl_games.storage.settings.model import Settings
from hrl_games.storage.sweep_folder import SavedSweep

RunKey = tuple[int, int]
"""A point and a seed."""
_CARRIED = f"{INPUTS}/carried"


def heirs(saved: SavedSweep, point: int) -> tuple[Player, ...]:
    """The players whose tables the next task takes from this one."""
    return saved.points[point + 1].carries if point + 1 < len(saved.points) else ()


def handed_on(game: FeudalGame, pair: Pair, players: tuple[Player, ...]) -> dict[str, bytes]:
    """The files from which the next task starts."""
    arrays = pair.arrays()
    names = [f"{player}_{kind}" for player in players for kind in ("q", "policy")]
    files = {}
    for name, held in (
        (GAME, game_arrays(game)),
        (PAIR, {name: arrays[name] for name in names if name in arrays}),
    ):
        write = npz(held)
        assert callable(write)
        write(buffer := io.BytesIO())
        files[name] = buffer.getvalue()
    return files


def starting_from(point: Point, handed: dict[str, bytes]) -> tuple[Settings, dict[str, bytes]]:
    """The settings of a task that starts from what was `handed_on`, and their files."""
    changes = {f"{player}.initial_from": f"{_CARRIED}/{PAIR}" for player in point.carries}
    return point.settings.changed(changes), {f"{_CARRIED}/{name}": handed[name] for name in handed}


def starting_from_earlier(saved: SavedSweep, run: RunKey) -> tuple[Settings, dict[str, bytes]]:
    """The same for a `run` of a sweep, whose earlier task has left its files in a folder."""
    folder = saved.run_folder(run[0] - 1, run[1])
    handed = {name: (folder / name).read_bytes() for name in (GAME, PAIR)}
    return starting_from(saved.points[run[0]], handed)


def with_lost_tables(saved: SavedSweep, runs: set[RunKey]) -> set[RunKey]:
    """`runs`, and the earlier tasks that must be run again because their tables are gone."""
    needed = set(runs)
    for point, seed in runs:
        while saved.points[point].carries and not _has_tables(saved, (point := point - 1), seed):
            needed.add((point, seed))
    return needed


def drop_earlier_tables(saved: SavedSweep, run: RunKey) -> None:
    """Once `run` is done, nothing needs what it started from."""
    folder = saved.run_folder(run[0] - 1, run[1])
    for name in (GAME, PAIR):
        (folder / name).unlink(missing_ok=True)
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()


def _has_tables(saved: SavedSweep, point: int, seed: int) -> bool:
    return all((saved.run_folder(point, seed) / name).is_file() for name in (GAME, PAIR))
