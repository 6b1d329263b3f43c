"""Each part of a report in words: its verdict or figure, and the explanation."""

import math
from decimal import ROUND_CEILING, Context, Decimal

from hrl_games.analysis.checks.results import (
    BadEntry,
    Bellman,
    BetterCommitment,
    Deviation,
    Nash,
    NashScopes,
    Scope,
    Stackelberg,
    StackelbergFromStart,
)
from hrl_games.analysis.values.precision import UNDERFLOW

_UNDECIDED = "undecided", f"No fault shows, but {UNDERFLOW}."


def percent(share: float) -> str:
    """`share` as a percentage of two digits. It is rounded up, so that "within" stays true."""
    rounded = float(Context(2, ROUND_CEILING).create_decimal(100 * Decimal(f"{share:.9g}")))
    return f"{rounded:,g}%"


def gap(scopes: NashScopes, tolerance: float) -> tuple[str, str]:
    start, everywhere = scopes.start, scopes.everywhere
    if not start.decided:
        return "unknown", "Values from the start underflow, so float64 cannot tell the gap."
    figure = percent(start.relative_gap)
    if start.relative_gap == 0:
        text = "From the start, the pair is an equilibrium, to round-off."
    elif start.relative_gap <= 0.99:  # more would be rounded up to 100%
        text = (
            f"From the start, the pair is within {figure} of an equilibrium: neither player can "
            "gain more than that share of its best response's value."
        )
    elif start.relative_gap <= 1:
        text = (
            "From the start, the pair is far from an equilibrium: a player earns next to none of "
            "its best response's value, or has a loss that it could avoid altogether."
        )
    else:
        text = (
            f"From the start, the pair is far from an equilibrium: a player can gain {figure} of "
            "the size of its best response's value."
        )
    if everywhere.decided:
        text += f" The largest gap at any point is {percent(everywhere.relative_gap)}."
    return figure, f"{text} The tolerance is {100 * tolerance:.6g}%."


def nash(result: Nash, scope: Scope) -> tuple[str, str]:
    if not result.decided:
        return _UNDECIDED
    where = "from the start" if scope == "start" else "at any point that play could reach"
    gains = {
        player: gain
        for player, gain, share in (
            ("manager", result.manager_gain, result.manager_gap),
            ("worker", result.worker_gain, result.worker_gap),
        )
        if share > 0
    }
    if (witness := result.witness) is None:
        if not gains:
            return "holds", f"Neither player can gain {where} by changing only its own policy."
        listed = " and ".join(f"the {who} can gain {gain:.4g}" for who, gain in gains.items())
        return "holds", f"No gain {where} exceeds the tolerance: {listed}."
    text = _deviation(witness, scope)
    if witness.player == "worker" and result.manager_gain > result.manager_threshold:
        text += f" The manager can gain too: its gap is {percent(result.manager_gap)}."
    return "fails", text


def stackelberg(result: Stackelberg) -> tuple[str, str]:
    text, witness = f"{result.reason[0].upper()}{result.reason[1:]}.", result.witness
    if isinstance(witness, Deviation):
        text += f" {_deviation(witness, 'everywhere')}"
    elif witness is not None:
        text += f" {_commitment(witness, result.rests_on_ties)}"
        if result.pure_verdict == "proved":
            text += " No pure commitment gains more than the tolerance."
    elif result.rests_on_ties:
        text += " That rests on the worker breaking its ties in the manager's favour."
    return result.verdict, text


def from_start(result: StackelbergFromStart, value: float) -> tuple[str, str]:
    verdict, text = stackelberg(result)
    if f"{result.adverse_value:.6g}" != f"{value:.6g}":
        text += (
            " Against an optimal worker that breaks ties against it, the pair's manager earns "
            f"{result.adverse_value:.6g}."
        )
    pure = _between(result.lower, result.upper)
    mixed = _between(result.mixed_lower, result.mixed_upper)
    if pure == mixed:
        return verdict, f"{text} The best commitment, pure or mixed, earns {pure}."
    return verdict, f"{text} The best pure commitment earns {pure}; with mixtures, {mixed}."


def bellman(result: Bellman | None) -> tuple[str, str]:
    if result is None:
        return "not checked", "The pair does not have both Q-tables."
    if not result.decided:
        return _UNDECIDED
    if result.witness is None:
        return (
            "hold",
            "Each Q-table is optimal against the other player, to within the tolerance (the "
            "paper's Definition 1).",
        )
    if result.only_float32:
        return "fail", (
            "A table has only the precision of float32, and that alone explains its errors. Learn "
            "and keep it in float64, or use a larger tolerance. "
            + _bad_entry(result.witness, "is not exact")
        )
    return "fail", _bad_entry(result.witness, "has not settled")


def _between(lower: float, upper: float) -> str:
    low, high = f"{lower:.6g}", f"{upper:.6g}"
    return low if low == high else f"between {low} and {high}"


def _deviation(witness: Deviation, scope: Scope) -> str:
    who, choice = f"The {witness.player} can gain {witness.gain:.4g}", witness.instead_text
    if scope == "start":
        return (
            f'{who} by changing its policy: at {witness.where.text}, it should choose "{choice}".'
        )
    return f'{who} at {witness.where.text}, with a best response that starts with "{choice}".'


def _commitment(witness: BetterCommitment, rests_on_ties: bool) -> str:
    origin = witness.where.text if witness.where else "the start"
    text = f"From {origin} it would earn {witness.value:.6g}, a gain of {witness.gain:.4g}"
    if rests_on_ties:
        return (
            f"{text}. That gain rests on the worker's ties: if it breaks them against the manager, "
            f"the commitment earns {witness.adverse_value:.6g}."
        )
    if f"{witness.adverse_value:.6g}" == f"{witness.value:.6g}":
        return f"{text}, however the worker breaks its ties."
    return f"{text}, and at least {witness.adverse_value:.6g} however the worker breaks its ties."


def _bad_entry(witness: BadEntry, unsettled: str) -> str:
    who, change = f"The {witness.player}'s", witness.expected - witness.found
    entry = f'at {witness.where.text}, the entry for "{witness.choice_text}" is {witness.found:.6g}'
    if witness.fault == "residual":
        move = f"by {change:+.4g}" if math.isfinite(change) else f"to {witness.expected:.6g}"
        return f"{who} Q-table {unsettled}: {entry}, and an exact update would move it {move}."
    if witness.fault == "not greedy":
        return (
            f"{who} policy is not greedy in its Q-table: {entry} and is played, though another is "
            f"higher{f' by {change:.4g}' if math.isfinite(change) else ''}."
        )
    return (
        f"{who} residuals are small, but its policy is not a best response: {entry} and is played, "
        f"and its exact value is {witness.expected:.6g}."
    )
