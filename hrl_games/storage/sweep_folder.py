"""A sweep folder. Its files are named by number, never by a name that a user chose."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hrl_games.core.arrays import Floats, Ints
from hrl_games.core.errors import InputError
from hrl_games.core.files import Content, write_files
from hrl_games.core.npz import npz, read_npz
from hrl_games.storage.arrays import Arrays
from hrl_games.storage.curves import curves_from_arrays
from hrl_games.storage.manifest import read_json, read_manifest
from hrl_games.storage.migrations import with_gaps
from hrl_games.storage.settings.file import read_settings
from hrl_games.storage.settings.grid import Point, points_of
from hrl_games.storage.settings.model import Settings
from hrl_games.storage.tables import (
    COLUMNS,
    MEASURES,
    Row,
    csv_text,
    failed_row,
    history_row,
    summarise,
)
from hrl_games.storage.user_code import Digests
from hrl_games.training.history import Measurement

RUNS_CSV, SUMMARY_CSV, HISTORY_CSV = "runs.csv", "summary.csv", "history.csv"


class Finished(NamedTuple):
    row: Row
    curves: Arrays
    files: dict[str, bytes]
    """The run's folder, if it is to be kept."""
    settings: dict[str, Any]
    """As they were resolved."""

    @classmethod
    def failure(cls, error: BaseException) -> "Finished":
        return cls(failed_row(error), {}, {}, {})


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
    def ended(self) -> list[tuple[int, int]]:
        """The point and the seed of each run that has a row, in order."""
        names = (
            re.fullmatch(r"(\d+)-(\d+)", path.stem) for path in self.folder.glob("runs/*.json")
        )
        runs = {(int(name[1]), int(name[2])) for name in names if name}
        return sorted(run for run in runs if run[0] < len(self.points))

    @cached_property
    def rows(self) -> list[Row]:
        """One for each run that has ended, by point and then by seed: `runs.csv`."""
        return [
            {"point": point, **self.points[point].labels, "seed": seed, **row}
            for point, seed in self.ended
            if (row := self.row(point, seed))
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

    @cached_property
    def history(self) -> list[Row]:
        """One row for each measurement of each finished run: `history.csv`."""
        return [
            history_row(point, self.points[point].labels, row["seed"], measurement)
            for row in self.rows
            if row["status"] == "done" and self._measures(point := row["point"])
            for measurement in self.curves(point, row["seed"])[1]
        ]

    @property
    def failed(self) -> list[Row]:
        """The `rows` of the runs that failed."""
        return [row for row in self.rows if row["status"] == "failed"]

    def curves(self, point: int, seed: int) -> tuple[Floats, tuple[Measurement, ...]]:
        """A finished run's reward in each episode, and its measurements."""
        return curves_from_arrays(read_npz(path := self._path(point, seed, ".npz")), path)

    def lengths(self, point: int, seed: int) -> Ints | None:
        """The steps in each of those episodes; `None` if they were not counted."""
        return read_npz(self._path(point, seed, ".npz")).get("lengths")

    def run_folder(self, point: int, seed: int) -> Path:
        """Where a run's files are, if it keeps them or hands its tables on to the next task."""
        return self._path(point, seed, "")

    def identity(self, point: int, seed: int) -> str:
        """What a run's files carry, so that they fit no other run."""
        return f"{self.manifest.get('settings')} {point} {seed}"

    def row(self, point: int, seed: int) -> Row | None:
        """The results of a run, or `None` if it has not ended."""
        if (record := self._record(point, seed)) is None:
            return None
        record = with_gaps(record)
        return {name: record.get(name) for name in COLUMNS}

    def code(self, point: int, seed: int) -> dict[str, Any]:
        """The digests of the user's code that gave a finished run."""
        code = (self._record(point, seed) or {}).get("code")
        return code if isinstance(code, dict) else {}

    def checkpoint(self, point: int, seed: int) -> Arrays | None:
        path = self._path(point, seed, ".checkpoint.npz")
        return read_npz(path) if path.exists() else None

    def save(self, point: int, seed: int, outcome: Finished | Arrays, code: Digests) -> None:
        """Save a run's end or its checkpoint. The row comes last, as it marks the end."""
        checkpoint, stem = self._path(point, seed, ".checkpoint.npz"), self._path(point, seed, "")
        if not isinstance(outcome, Finished):
            write_files(stem.parent, {checkpoint.name: npz(outcome)})
            return
        record = {"identity": self.identity(point, seed), **outcome.row}
        files: dict[str, Content] = {f"{stem.name}/{name}": c for name, c in outcome.files.items()}
        if done := outcome.row["status"] == "done":
            files[f"{stem.name}.npz"] = npz(outcome.curves)
            record |= {"code": code, "settings": outcome.settings}
        write_files(stem.parent, {**files, f"{stem.name}.json": json.dumps(record)})
        if done:
            checkpoint.unlink(missing_ok=True)

    def save_tables(self) -> None:
        tables = {RUNS_CSV: self.rows, SUMMARY_CSV: self.summary}
        tables |= {HISTORY_CSV: self.history} if self.history else {}
        write_files(self.folder, {name: csv_text(rows) for name, rows in tables.items()})

    def _measures(self, point: int) -> bool:
        return self.points[point].settings.training.check_every is not None

    def _record(self, point: int, seed: int) -> dict[str, Any] | None:
        if not (path := self._path(point, seed, ".json")).exists():
            return None
        record = read_json(path)
        if record.get("identity") != self.identity(point, seed):
            raise InputError(f"{path} belongs to another sweep or run; delete it to run it again")
        if not all(isinstance(record.get(name), int | float | None) for name in MEASURES):
            raise InputError(f"{path} is damaged; delete it to run it again")
        return record

    def _path(self, point: int, seed: int, suffix: str) -> Path:
        return self.folder / "runs" / f"{point:04}-{seed:04}{suffix}"


def open_sweep(folder: str | Path) -> SavedSweep:
    """Open a sweep folder. This never imports or runs anything that the folder names."""
    return SavedSweep(folder)
