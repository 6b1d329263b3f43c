"""The result of a check, as data and in words."""

import html
import textwrap
from dataclasses import dataclass
from typing import Any

from hrl_games.analysis.results import (
    BadEntry,
    Bellman,
    BetterCommitment,
    Deviation,
    Nash,
    NashScopes,
    NeverUpdated,
    Scope,
    Stackelberg,
    StackelbergScopes,
    Values,
    plain,
)
from hrl_games.core.errors import InputError

CHECKS = ("bellman", "nash.start", "nash.everywhere", "stackelberg.start", "stackelberg.everywhere")


def split_check(name: str) -> tuple[str, Scope]:
    """The kind and the scope of the check called `name`."""
    if name not in CHECKS:
        raise InputError(f"the check must be one of {', '.join(CHECKS)}, got {name!r}")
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
        start = self.stackelberg.start
        bounds = f"between {start.lower:.6g} and {start.upper:.6g}"
        if f"{start.lower:.6g}" == f"{start.upper:.6g}":
            bounds = f"{start.lower:.6g}"
        bounds = f" The best pure commitment earns {bounds}."
        if f"{start.adverse_value:.6g}" != f"{self.value.manager:.6g}":
            bounds += (
                " Against an optimal worker that breaks ties against it, this manager earns "
                f"{start.adverse_value:.6g}."
            )
        verdict, text = _stackelberg(start)
        return [
            ("Value", f"{self.value.manager:.6g}", self._value()),
            ("Nash from the start", *_nash(self.nash.start, "from the start")),
            ("Stackelberg from the start", verdict, text + bounds),
            ("Nash everywhere", *_nash(self.nash.everywhere, "at any point that play could reach")),
            ("Stackelberg everywhere", *_stackelberg(self.stackelberg.everywhere)),
            ("Bellman equations", *_bellman(self.bellman)),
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
        cost = "nothing"
        if self.hierarchy_cost > self.nash.start.manager_threshold:
            cost = f"{self.hierarchy_cost:.4g}"
        return (
            "That is the manager's discounted reward from the start; the worker's is "
            f"{self.value.worker:.6g}. One agent choosing every action could earn "
            f"{self.flat_optimum:.6g} (the flat optimum), so this hierarchy costs {cost}."
        )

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
    return "under 0.1%" if share < 0.001 else f"{share:.1%}"


def _nash(result: Nash, scope: str) -> tuple[str, str]:
    if result.witness is None:
        text = f"Neither player can gain {scope} by changing only its own policy"
        gains = [
            f"the {player} can gain {gain:.4g}"
            for player, gain, threshold in (
                ("manager", result.manager_gain, result.manager_threshold),
                ("worker", result.worker_gain, result.worker_threshold),
            )
            if gain > threshold / 10_000
        ]
        return "holds", text + (f", beyond the tolerance: {' and '.join(gains)}." if gains else ".")
    text = _witness(result.witness)
    if result.witness.player == "worker" and result.manager_gain > result.manager_threshold:
        text += f" The manager can gain too, by {result.manager_gain:.4g}."
    return "fails", text


def _stackelberg(result: Stackelberg) -> tuple[str, str]:
    text = f"{result.reason[0].upper()}{result.reason[1:]}."
    return result.verdict, f"{text} {_witness(result.witness)}" if result.witness else text


def _bellman(result: Bellman | None) -> tuple[str, str]:
    if result is None:
        return "not checked", "The pair does not have both Q-tables."
    if result.witness is None:
        return (
            "hold",
            "Each Q-table is optimal against the other player (the paper's Definition 1).",
        )
    return "fail", _witness(result.witness)


def _witness(witness: Deviation | BetterCommitment | BadEntry) -> str:
    if isinstance(witness, BetterCommitment):
        origin = witness.where.text if witness.where else "the start"
        return f"From {origin} it would earn {witness.value:.6g}, a gain of {witness.gain:.4g}."
    who, where = f"The {witness.player}", witness.where.text
    if isinstance(witness, Deviation):
        return (
            f"{who} can gain {witness.gain:.4g} by changing its policy: at {where}, "
            f'it should choose "{witness.instead_text}".'
        )
    entry = f'at {where}, the entry for "{witness.choice_text}" is {witness.found:.6g}'
    if witness.fault == "residual":
        return (
            f"{who}'s Q-table has not settled: {entry}, and an exact update would move it by "
            f"{witness.expected - witness.found:+.4g}."
        )
    return (
        f"{who}'s policy is not greedy in its Q-table: {entry} and is played, though another is "
        f"higher by {witness.expected - witness.found:.4g}."
    )
