"""A sweep folder. Its files are named by number, never by a name that a user chose."""

import json
from functools import cached_property
from pathlib import Path

from hrl_games.core.arrays import Floats
from hrl_games.core.errors import InputError
from hrl_games.core.npz import read_npz, write_npz
from hrl_games.experiments.folder import curves_from_arrays
from hrl_games.experiments.manifest import read_json, read_manifest
from hrl_games.experiments.migrations import with_gaps
from hrl_games.experiments.settings import Settings
from hrl_games.experiments.settings_file import read_settings, write_files
from hrl_games.experiments.storage import Arrays
from hrl_games.experiments.sweeps.grid import Point, points_of, seeds_of
from hrl_games.experiments.sweeps.job import Finished
from hrl_games.experiments.sweeps.tables import COLUMNS, MEASURES, Row, csv_text, summarise
from hrl_games.training.history import Measurement

RUNS_CSV, SUMMARY_CSV = "runs.csv", "summary.csv"


class SavedSweep:
    """A sweep folder, each part read on first use. Nothing that its files name is imported."""

    def __init__(self, folder: str | Path) -> None:
        self.manifest = read_manifest(folder, "sweep")
        self.folder = Path(folder)

    @cached_property
    def settings(self) -> Settings:
        """With paths that are relative to the folder."""
        return read_settings(self.folder)

    @cached_property
    def points(self) -> list[Point]:
        return points_of(self.settings)

    @cached_property
    def rows(self) -> list[Row]:
        """One for each run that has ended, by point and then by seed: `runs.csv`."""
        return [
            {"point": point.number, **point.labels, "seed": seed, **row}
            for point in self.points
            for seed in seeds_of(self.settings)
            if (row := self.row(point.number, seed))
        ]

    @cached_property
    def summary(self) -> list[Row]:
        """One row for each point and metric, with a 95% interval: `summary.csv`."""
        groups: dict[int, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(row["point"], []).append(row)
        return [
            {"point": number, **self.points[number].labels, **line}
            for number, rows in groups.items()
            for line in summarise(rows)
        ]

    def curves(self, point: int, seed: int) -> tuple[Floats, tuple[Measurement, ...]]:
        """A finished run's reward in each episode, and its measurements."""
        return curves_from_arrays(read_npz(path := self._path(point, seed, ".npz")), path)

    def identity(self, point: int, seed: int) -> str:
        """What a run's files carry, so that they fit no other run."""
        return f"{self.manifest.get('settings')} {point} {seed}"

    def row(self, point: int, seed: int) -> Row | None:
        """The results of a run, or `None` if it has not ended."""
        if not (path := self._path(point, seed, ".json")).exists():
            return None
        record = read_json(path)
        if record.get("identity") != self.identity(point, seed):
            raise InputError(f"{path} belongs to another sweep or run; delete it to run it again")
        if not all(isinstance(record.get(name), int | float | None) for name in MEASURES):
            raise InputError(f"{path} is damaged; delete it to run it again")
        record = with_gaps(record)
        return {name: record.get(name) for name in COLUMNS}

    def checkpoint(self, point: int, seed: int) -> Arrays | None:
        path = self._path(point, seed, ".checkpoint.npz")
        return read_npz(path) if path.exists() else None

    def save(self, point: int, seed: int, outcome: Finished | Arrays) -> None:
        """Save a run's end or its checkpoint. The row comes last, as it marks the end."""
        checkpoint = self._path(point, seed, ".checkpoint.npz")
        if not isinstance(outcome, Finished):
            write_npz(checkpoint, outcome)
            return
        write_files(self._path(point, seed, ""), outcome.files)
        if outcome.curves:
            write_npz(self._path(point, seed, ".npz"), outcome.curves)
        path = self._path(point, seed, ".json")
        record = {"identity": self.identity(point, seed), **outcome.row}
        write_files(path.parent, {path.name: json.dumps(record)})
        if outcome.row["status"] == "done":
            checkpoint.unlink(missing_ok=True)

    def save_tables(self) -> None:
        write_files(
            self.folder, {RUNS_CSV: csv_text(self.rows), SUMMARY_CSV: csv_text(self.summary)}
        )

    def _path(self, point: int, seed: int, suffix: str) -> Path:
        return self.folder / "runs" / f"{point:04}-{seed:04}{suffix}"


def open_sweep(folder: str | Path) -> SavedSweep:
    """Open a sweep folder. This never imports or runs anything that the folder names."""
    return SavedSweep(folder)
