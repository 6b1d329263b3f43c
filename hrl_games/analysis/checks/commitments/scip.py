"""Bound a small mixed-integer program with products, by SCIP. Only this file knows the solver.

SCIP works in floating point, so its answer is no proof by itself. The program is posed so that its
tolerances can only raise the bound:

- Every unknown runs over at most -1 to 1, and every row's largest coefficient is 1. SCIP's
  tolerances are absolute, and then mean the same everywhere.
- Every row with rounded coefficients is widened by `SLACK`, ten times the violation that SCIP
  overlooks. A true solution is thus well inside each row, and no rounding can cut it off.
- A coefficient that SCIP might take for 0 is removed here, and its row is widened by as much.
- A linear program's bound can be short by the tolerance on reduced costs times each unknown's
  range. Twice the sum of those is added to the bound.
- Presolving and general cutting planes, which combine rows and so magnify errors, are off. SCIP
  still bounds each product by its factors' ranges, and learns from branches that had no solution.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hrl_games.analysis.values.precision import TINY
from hrl_games.core.arrays import Floats

_FEASIBILITY = _REDUCED_COST = 1e-7
_ROW_UNIT = 10
"""SCIP gets each row times this. A lower tolerance would do the same, but it prints warnings."""
SLACK = 10 * _FEASIBILITY / _ROW_UNIT
_SMALLEST = 1e-7
_LARGEST_COST = 1e3
"""The objective's largest coefficient. It makes the tolerance on reduced costs small beside it."""

_PARAMETERS = {
    "numerics/feastol": _FEASIBILITY,
    "numerics/dualfeastol": _REDUCED_COST,
    "numerics/epsilon": 1e-10,
    "numerics/sumepsilon": 1e-8,
    "misc/catchctrlc": False,  # Python sees Ctrl-C between two calls, which are short
    "misc/usesymmetry": 0,
    "constraints/nonlinear/tightenlpfeastol": False,
    "constraints/nonlinear/sepafreq": 1,  # bound each product anew at each node
    "constraints/nonlinear/branching/mixfractional": 0,  # split a range before all switches are set
    "nlp/disable": True,
    "lp/iterlim": 20_000,  # so that no node can take long
}
_NODES_A_CALL = 10


class Row(NamedTuple):
    """`low <= coefficients @ unknowns + products <= high`."""

    coefficients: Floats
    low: float
    high: float
    products: Sequence[tuple[float, int, int]] = ()
    """A coefficient and two unknowns each."""


class Program:
    """Unknowns and rows. A *form* is an array: a coefficient for each unknown, then a constant."""

    def __init__(self, most_unknowns: int) -> None:
        self.one = np.zeros(most_unknowns + 1)
        """The form of the number 1."""
        self.one[-1] = 1
        self.ranges: list[tuple[float, float]] = []
        self.switches: set[int] = set()
        """The unknowns that are 0 or 1."""
        self.rows: list[Row] = []

    def unknown(self, low: float, high: float) -> Floats:
        """The form of a new number from `low` to `high`."""
        centre = 0.0 if low <= 0 <= high else (low + high) / 2
        form, unit = centre * self.one, max(high - centre, centre - low)
        if unit > 0:
            form[len(self.ranges)] = unit
            self.ranges.append(((low - centre) / unit, (high - centre) / unit))
        return form

    def one_of(self, count: int) -> list[Floats]:
        """The forms of `count` switches, of which one is 1 and the rest are 0."""
        switches = []
        for _ in range(count - (count <= 2)):
            self.switches.add(len(self.ranges))
            switches.append(self.unknown(0, 1))
        if count <= 2:
            return [*switches, self.one - sum(switches)]
        self.rows.append(Row(np.sum(switches, axis=0)[:-1], 1, 1))
        return switches

    def switch_off(self, amount: Floats, switch: Floats) -> None:
        """Make `amount`, an unknown that starts at 0, be 0 if `switch` is. This row is exact."""
        if amount.any():
            form = amount / amount.max() - switch
            self.rows.append(Row(form[:-1], -np.inf, -form[-1]))

    def require(
        self, form: Floats, low: float, high: float, products: Sequence[tuple[Floats, Floats]] = ()
    ) -> None:
        """Keep `form` plus the `products`, of forms of one unknown each, within two bounds."""
        for a, b in products:  # the factors' constants give linear terms
            form = form + a[-1] * b + b[-1] * (a - a[-1] * self.one)
        factors = [
            (int(np.abs(a[:-1]).argmax()), int(np.abs(b[:-1]).argmax())) for a, b in products
        ]
        terms = np.append(form[:-1], [a[:-1].sum() * b[:-1].sum() for a, b in products])
        if not (unit := np.abs(terms).max()):
            return
        terms /= unit
        small = np.abs(terms) < _SMALLEST
        slack = SLACK + np.abs(terms[small]).sum()
        terms[small] = 0
        linear, weights = np.split(terms, [len(form) - 1])
        kept = [(weight, *pair) for weight, pair in zip(weights, factors, strict=True) if weight]
        # A side beyond all that the terms can add up to says nothing, and might overflow.
        reach = 2 * unit * np.abs(terms).sum()
        low = -np.inf if low - form[-1] < -reach else (low - form[-1]) / unit - slack
        high = np.inf if high - form[-1] > reach else (high - form[-1]) / unit + slack
        if np.isfinite([low, high]).any():
            self.rows.append(Row(linear, low, high, kept))

    @property
    def size(self) -> int:
        """About how many rows the solver's linear programs have."""
        return sum(1 + 4 * len(row.products) for row in self.rows)

    def allowance(self, objective: Floats) -> float:
        """What is added to a bound on `objective`, for the tolerance on reduced costs."""
        widths = sum(high - low for low, high in self.ranges)
        return float(2 * _REDUCED_COST * widths * np.abs(objective[:-1]).max() / _LARGEST_COST)


class Scip:
    """Looks for solutions of `program` whose `objective`, a form, is above `cutoff`."""

    def __init__(self, program: Program, objective: Floats, cutoff: float) -> None:
        self._program, self._constant = program, objective[-1] + program.allowance(objective)
        self._unit = (np.abs(objective[:-1]).max() or TINY) / _LARGEST_COST
        self._scip, self._unknowns = _posed(program, objective[:-1] / self._unit)
        self._scip.setObjlimit((cutoff - self._constant) / self._unit)
        self._cutoff, self._solutions = cutoff, 0
        self.upper, self.finished = np.inf, False
        """No solution's objective is above `upper`, which is never below the cutoff."""
        self.nodes = self.iterations = 0

    def advance(self) -> Floats | None:
        """Search a few more nodes. Returns a new best solution, as the unknowns and then 1."""
        scip = self._scip
        scip.setParam("limits/totalnodes", self.nodes + _NODES_A_CALL)
        try:
            scip.optimize()
        except Exception:  # PySCIPOpt has no class of its own for a failure of the LP solver
            self.upper, self.finished = np.inf, True
            return None
        status = scip.getStatus()
        self.nodes, self.iterations = scip.getNTotalNodes(), scip.getNLPIterations()
        self.finished = status != "totalnodelimit"
        if status == "infeasible":
            self.upper = self._cutoff
        elif status in ("optimal", "totalnodelimit") and not scip.isInfinity(scip.getDualbound()):
            self.upper = max(self._cutoff, scip.getDualbound() * self._unit + self._constant)
        if scip.getNBestSolsFound() == self._solutions:
            return None
        self._solutions, best = scip.getNBestSolsFound(), scip.getBestSol()
        solution = self._program.one.copy()
        solution[: len(self._unknowns)] = [best[unknown] for unknown in self._unknowns]
        return solution


def _posed(program: Program, costs: Floats) -> tuple[Any, list[Any]]:
    """SCIP's model of `program`, and its unknowns."""
    import pyscipopt  # only small games need it

    scip, total = pyscipopt.Model(), pyscipopt.quicksum
    scip.hideOutput()
    scip.setPresolve(pyscipopt.SCIP_PARAMSETTING.OFF)
    scip.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)
    scip.setSeparating(pyscipopt.SCIP_PARAMSETTING.OFF)
    scip.setParams(_PARAMETERS)
    scip.setMaximize()
    unknowns = []
    for index, (low, high) in enumerate(program.ranges):
        kind = "B" if index in program.switches else "C"
        unknowns.append(scip.addVar(vtype=kind, lb=low, ub=high, obj=costs[index]))
    for coefficients, low, high, products in program.rows:
        terms = [coefficients[index] * unknowns[index] for index in np.flatnonzero(coefficients)]
        terms += [weight * unknowns[one] * unknowns[other] for weight, one, other in products]
        sides = (_ROW_UNIT * side if np.isfinite(side) else None for side in (low, high))
        scip.addCons(pyscipopt.ExprCons(_ROW_UNIT * total(terms), *sides))
    return scip, unknowns
