"""The result of a check, as data and in words."""

import html
import textwrap
from dataclasses import dataclass
from typing import Any

from hrl_games.analysis.checks import sentences
from hrl_games.analysis.checks.results import (
    Bellman,
    NashScopes,
    NeverUpdated,
    Scope,
    StackelbergScopes,
    Values,
    plain,
)
from hrl_games.analysis.values.precision import TINY
from hrl_games.core.options import one_of

CHECKS = ("bellman", "nash.start", "nash.everywhere", "stackelberg.start", "stackelberg.everywhere")


def split_check(name: str) -> tuple[str, Scope]:
    """The kind and the scope of the check called `name`."""
    one_of("the check", name, CHECKS)
    return name.partition(".")[0], "start" if name.endswith(".start") else "everywhere"


@dataclass(frozen=True)
class Report:
    """Every verdict on a pair. `str(report)` gives them in words."""

    value: Values
    bellman: Bellman | None
    """`None` for a pair without both tables."""
    nash: NashScopes
    stackelberg: StackelbergScopes
    flat_optimum: float
    hierarchy_cost: float
    """The flat optimum less the manager's value."""
    underflows: bool
    """Whether the flat optimum or the manager's value is too small for float64."""
    never_updated: NeverUpdated
    tolerance: float
    budget: int

    def holds(self, name: str) -> bool:
        """Whether the check `name`, one of `CHECKS`, holds or is proved."""
        kind, scope = split_check(name)
        if kind == "bellman":
            return self.bellman is not None and self.bellman.holds
        if kind == "nash":
            return bool(getattr(self.nash, scope).holds)
        return bool(getattr(self.stackelberg, scope).verdict == "proved")

    def to_dict(self) -> dict[str, Any]:
        """The report in plain JSON types, without the witnesses' pairs."""
        return dict(plain(self))

    def rows(self) -> list[tuple[str, str, str]]:
        """Each line of the report: its title, its verdict or figure, and the explanation."""
        nash, value = self.nash, self.value.manager
        return [
            ("Relative gap", *sentences.gap(nash, self.tolerance)),
            ("Nash from the start", *sentences.nash(nash.start, "start")),
            ("Value", f"{value:.6g}", self._value()),
            ("Stackelberg from the start", *sentences.from_start(self.stackelberg.start, value)),
            ("Nash everywhere", *sentences.nash(nash.everywhere, "everywhere")),
            ("Stackelberg everywhere", *sentences.stackelberg(self.stackelberg.everywhere)),
            ("Bellman equations", *sentences.bellman(self.bellman)),
            *self._coverage(),
        ]

    def __str__(self) -> str:
        lines = []
        for title, verdict, text in self.rows():
            lines.append(f"{title}: {verdict}")
            lines += textwrap.wrap(text, 80, initial_indent="  ", subsequent_indent="  ")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        row = "<tr><th {0}>{1}</th><td {0}><b>{2}</b></td><td {0}>{3}</td></tr>"
        rows = (row.format('style="text-align:left"', *map(html.escape, r)) for r in self.rows())
        return f"<table>{''.join(rows)}</table>"

    def _value(self) -> str:
        text = (
            "That is the manager's discounted reward from the start; the worker's is "
            f"{self.value.worker:.6g}. One agent choosing every action could earn "
            f"{self.flat_optimum:.6g} (the flat optimum)"
        )
        if self.underflows and self.hierarchy_cost < TINY:
            return f"{text}, but values underflow, so float64 cannot tell what the hierarchy costs."
        negligible = self.hierarchy_cost <= 1e-11 * abs(self.flat_optimum)
        cost = "nothing" if negligible else f"{self.hierarchy_cost:.4g}"
        return f"{text}, so this hierarchy costs {cost}."

    def _coverage(self) -> list[tuple[str, str, str]]:
        shares = [
            f"{_percent(share)} of the {player}'s"
            for player, share in vars(self.never_updated).items()
            if share
        ]
        if not shares or (self.holds("bellman") and self.holds("nash.everywhere")):
            return []
        text = (
            f"Training never updated {' and '.join(shares)} reachable entries, so they still hold "
            "their initial values. The Bellman equations and the checks made everywhere judge "
            "those entries too, and so can fail even when play from the start is optimal."
        )
        return [("Coverage", "incomplete", text)]


def _percent(share: float) -> str:
    if 0.999 < share < 1:
        return "over 99.9%"
    return "under 0.1%" if share < 0.001 else f"{share:.1%}"
