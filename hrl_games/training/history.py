"""Exact measurements of a pair during training. They draw no random numbers."""

from dataclasses import dataclass

from hrl_games.analysis.checks.check import Examination


@dataclass(frozen=True)
class Measurement:
    """The pair after `episode` episodes. Values and plain gains are from the start."""

    episode: int
    greedy_return: float | None
    manager_value: float
    worker_value: float
    manager_gain: float
    worker_gain: float
    manager_gain_everywhere: float | None
    worker_gain_everywhere: float | None
    manager_residual: float | None
    worker_residual: float | None
    relative_gap: float
    relative_gap_everywhere: float | None
    """`None` in a brief measurement, and in a stored history that lacks it."""
    steps: int | None = None
    """The world's steps so far. `None` in a stored history that lacks them."""


def measure(
    examination: Examination, episode: int, steps: int | None, max_steps: int, brief: bool = False
) -> Measurement:
    """A `brief` one has only the values, the gains and the gap from the start."""
    bellman = None if brief else examination.bellman
    return Measurement(
        episode=episode,
        steps=steps,
        greedy_return=None if brief else examination.greedy_return(max_steps),
        manager_value=examination.value.manager,
        worker_value=examination.value.worker,
        manager_gain=examination.gain("manager"),
        worker_gain=examination.gain("worker"),
        manager_gain_everywhere=None if brief else examination.gain("manager", "everywhere"),
        worker_gain_everywhere=None if brief else examination.gain("worker", "everywhere"),
        manager_residual=None if bellman is None else bellman.manager_residual,
        worker_residual=None if bellman is None else bellman.worker_residual,
        relative_gap=examination.relative_gap(),
        relative_gap_everywhere=None if brief else examination.relative_gap("everywhere"),
    )
