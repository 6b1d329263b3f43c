"""How soon each point of a sweep comes near the flat optimum, and where it ends."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from hrl_games.experiments.markdown import markdown_table
from hrl_games.storage.statistics import Estimate, bootstrap, median
from hrl_games.storage.sweep_folder import SavedSweep
from hrl_games.storage.tables import Row, flat_optimum_of
from hrl_games.training.history import Measurement

SHORTFALL = 0.1
_ESTIMATES = {"steps_to_90": "steps to 90%", "final_value": "final value", "relative_gap": "gap"}
_ENDS = ("", "_low", "_high")


class Standings:
    """The table of a comparison. `rows` has one for each game and learners: `compare.csv`."""

    def __init__(self, sweep: SavedSweep) -> None:
        self.sweep = sweep
        runs: dict[int, list[Row]] = {}
        for run in sweep.rows:
            runs.setdefault(run["point"], []).append(run)
        self.rows = [_standing(sweep, point, runs[point]) for point in runs]

    def __str__(self) -> str:
        header = ["game", "flat optimum", "learners", "reached", *_ESTIMATES.values()]
        return markdown_table(header, map(_cells, self.rows))


def steps_to_near(history: Iterable[Measurement], optimum: float) -> float:
    """The steps at the first measurement that lacks at most a tenth of the `optimum`'s size.

    That is 90% of a positive optimum, and 110% of a negative one. If there is none, infinity.
    """
    enough = optimum - SHORTFALL * abs(optimum)
    near = (each.steps for each in history if each.manager_value >= enough)
    return next((steps for steps in near if steps is not None), math.inf)


def _standing(sweep: SavedSweep, point: int, runs: Sequence[Row]) -> Row:
    """A run that never came near counts as slower than all that did. A failed one is left out."""
    done = [run for run in runs if run["status"] == "done"]
    steps = [steps_to_near(sweep.curves(point, r["seed"])[1], flat_optimum_of(r)) for r in done]
    estimates = [Estimate(math.nan, math.nan, math.nan)] * 3
    if done:
        finals = ([run[name] for run in done] for name in ("manager_value", "relative_gap"))
        estimates = [median(steps), *map(bootstrap, finals)]
    return {
        **sweep.points[point].labels,
        "flat_optimum": flat_optimum_of(done[0]) if done else None,
        "steps": sweep.points[point].settings.training.steps,
        "first_check": sweep.points[point].settings.training.check_every,
        "runs": len(done),
        "failed": len(runs) - len(done),
        "reached": sum(map(math.isfinite, steps)),
        **{
            name + end: None if math.isnan(number) else number
            for name, estimate in zip(_ESTIMATES, estimates, strict=True)
            for end, number in zip(_ENDS, estimate, strict=True)
        },
    }


def _cells(row: Row) -> list[str]:
    def steps(count: float) -> str:
        if math.isinf(count):
            return f"> {_short(row['steps'])}"
        return f"<= {_short(count)}" if count == row["first_check"] else _short(count)

    def cell(name: str, show: Any) -> str:
        if row[name] is None:
            return "failed"
        value, *ends = (show(row[name + end]) for end in _ENDS if row[name + end] is not None)
        return value if set(ends) <= {value} else f"{value} [{', '.join(ends)}]"

    failed = f", {row['failed']} failed" if row["failed"] else ""
    return [
        row["game"],
        "" if row["flat_optimum"] is None else f"{row['flat_optimum']:.3g}",
        row["learners"],
        f"{row['reached']} of {row['runs']}{failed}",
        cell("steps_to_90", steps),
        cell("final_value", lambda value: f"{float(f'{value:.3g}'):g}"),
        cell("relative_gap", lambda gap: f"{float(f'{100 * gap:.2g}'):g}%"),
    ]


def _short(count: float) -> str:
    """As in 630, 25k or 1.26M."""
    count = float(f"{count:.3g}")
    unit, letter = (10**6, "M") if count >= 10**6 else (1000, "k") if count >= 1000 else (1, "")
    return f"{count / unit:g}{letter}"
