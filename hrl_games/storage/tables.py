"""A sweep's results as tidy tables."""

import csv
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeAlias

from hrl_games.storage.statistics import bootstrap, share
from hrl_games.training.history import Measurement

Row: TypeAlias = dict[str, Any]

MEASURES = {
    "episodes": "episodes",
    "steps": "steps",
    "settling_steps": "settled.steps",
    "greedy_return": "greedy_return",
    "optimal_return": "optimal_return",
    "manager_value": "report.value.manager",
    "worker_value": "report.value.worker",
    "hierarchy_cost": "report.hierarchy_cost",
    "relative_gap": "report.nash.start.relative_gap",
    "relative_gap_everywhere": "report.nash.everywhere.relative_gap",
    "nash_conv": "report.nash.start.nash_conv",
    "manager_gain": "report.nash.start.manager_gain",
    "worker_gain": "report.nash.start.worker_gain",
    "nash_conv_everywhere": "report.nash.everywhere.nash_conv",
    "manager_residual": "report.bellman.manager_residual",
    "worker_residual": "report.bellman.worker_residual",
}
"""Each numeric column, and where `Result.to_dict` has it."""
VERDICTS = {
    "nash_start": "report.nash.start.holds",
    "nash_everywhere": "report.nash.everywhere.holds",
    "stackelberg_start": "report.stackelberg.start.verdict",
    "stackelberg_everywhere": "report.stackelberg.everywhere.verdict",
    "pure_stackelberg_start": "report.stackelberg.start.pure_verdict",
    "pure_stackelberg_everywhere": "report.stackelberg.everywhere.pure_verdict",
    "bellman": "report.bellman.holds",
}
_RESULTS = {"ending": "ending", **VERDICTS, **MEASURES}
COLUMNS = ("status", *_RESULTS, "error")
_SUMMARY = ("metric", "statistic", "value", "low", "high", "mean", "runs", "failed")
RESERVED = {"point", "seed", *COLUMNS, *_SUMMARY}
ONCE_FREE = {
    *("steps", "settling_steps", "relative_gap", "relative_gap_everywhere"),
    *("pure_stackelberg_start", "pure_stackelberg_everywhere"),
}
"""Columns whose names a stored sweep may have given to an axis."""
_COUNTS = ("steps", "episode")
HISTORY_MEASURES = [field.name for field in fields(Measurement) if field.name not in _COUNTS]


def finished_row(result: Mapping[str, Any]) -> Row:
    """The columns of a run, from its `Result.to_dict`."""
    return {
        "status": "done",
        **{name: _entry(result, key) for name, key in _RESULTS.items()},
        "error": None,
    }


def _entry(table: Any, key: str) -> Any:
    """The value under a dotted `key`, or `None`."""
    for name in key.split("."):
        table = (table or {}).get(name)
    return table


def failed_row(error: BaseException) -> Row:
    return dict.fromkeys(COLUMNS) | {
        "status": "failed",
        "error": f"{type(error).__name__}: {error}",
    }


def flat_optimum_of(row: Row) -> float:
    """That of a finished run's game, from columns that every release has stored."""
    return float(row["manager_value"] + row["hierarchy_cost"])


def history_row(point: int, labels: Mapping[str, Any], seed: int, measured: Measurement) -> Row:
    """An axis with the name of a measurement's column is called `axis.NAME` here."""
    own = {name: getattr(measured, name) for name in (*_COUNTS, *HISTORY_MEASURES)}
    axes = {f"axis.{name}" if name in own else name: label for name, label in labels.items()}
    return {"point": point, **axes, "seed": seed, **own}


def summarise(rows: Sequence[Row]) -> Iterator[Row]:
    """For one point's runs: each verdict's share, and each measure's interquartile mean."""
    failed = sum(row["status"] == "failed" for row in rows)
    for metric in (*VERDICTS, *MEASURES):
        values = [row[metric] for row in rows if row[metric] is not None]
        numbers: tuple[float, ...] = (math.nan,) * 4
        if values:
            if metric in VERDICTS:
                values = [value in (True, "proved") for value in values]
            estimate = share(values) if metric in VERDICTS else bootstrap(values)
            numbers = (*estimate, math.fsum(values) / len(values))
        known = [None if math.isnan(number) else number for number in numbers]
        statistic = "share" if metric in VERDICTS else "iqm"
        yield dict(zip(_SUMMARY, (metric, statistic, *known, len(values), failed), strict=True))


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """`rows` under a header. Text is quoted, and never reads as a spreadsheet's formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for cells in [*rows[:1], *(row.values() for row in rows)]:
        writer.writerow(map(_inert, cells))
    return text.getvalue()


def _inert(cell: Any) -> Any:
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
