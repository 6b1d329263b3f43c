"""The study's figures over seeds, beside the paper's."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from hrl_games.experiments.paper.conditions import CONDITIONS, Condition
from hrl_games.experiments.paper.trial import MAX_STEPS, PAPER_RETURN, Trial
from hrl_games.experiments.seats import build_learner
from hrl_games.game.game import PLAYERS
from hrl_games.learners.protocol import Seat
from hrl_games.learners.q_learning import QLearning
from hrl_games.storage.statistics import bootstrap


@dataclass(frozen=True)
class ConditionRow:
    """One condition. A median counts the seeds that never converge; `None` if half never do."""

    condition: str
    seeds: int
    greedy_return: float
    optimal_return: float
    median_episodes: float | None
    never_converged: int
    median_episodes_to_49: float | None
    optimal_value: int
    nash_start: int
    stackelberg_start: int


@dataclass(frozen=True)
class SettledRow:
    """One condition after settling."""

    condition: str
    seeds: int
    definition_1: int
    optimal_value: int
    stackelberg_start: int
    least_value: float
    median_steps: float
    most_steps: int


@dataclass(frozen=True)
class Saving:
    """1 minus the ratio of two conditions' median episodes, with a 95% bootstrap interval."""

    retrained: str
    against: str
    target: str
    value: float | None
    low: float | None
    high: float | None


def summarise(trials: Sequence[Trial], episodes: int) -> dict[str, Any]:
    """Plain data: each condition before and after settling, the savings, and every setting."""
    groups = {c.name: [trial for trial in trials if trial.condition == c.name] for c in CONDITIONS}
    savings = [
        _saving(groups, condition, against, episodes)
        for condition in CONDITIONS
        if condition.after
        for against in (f"{condition.rule}: second task from scratch", condition.after.name)
    ]
    return {
        "seeds": len(groups[CONDITIONS[0].name]),
        "episodes": episodes,
        "conditions": [asdict(_row(name, group)) for name, group in groups.items()],
        "settled": [asdict(_settled_row(c.name, groups[c.name])) for c in CONDITIONS if c.settles],
        "savings": [asdict(saving) for saving in savings],
        "settings": {condition.name: _settings(condition) for condition in CONDITIONS},
    }


def _episodes(group: Sequence[Trial], target: str, never: float = math.inf) -> list[float]:
    return [never if (count := getattr(trial, target)) is None else count for trial in group]


def _median(group: Sequence[Trial], target: str) -> float | None:
    median = float(np.median(_episodes(group, target)))
    return median if math.isfinite(median) else None


def _row(name: str, group: Sequence[Trial]) -> ConditionRow:
    return ConditionRow(
        condition=name,
        seeds=len(group),
        greedy_return=float(np.median([trial.greedy_return for trial in group])),
        optimal_return=group[0].optimal_return,
        median_episodes=_median(group, "converged_at"),
        never_converged=sum(trial.converged_at is None for trial in group),
        median_episodes_to_49=_median(group, "reached_49_at"),
        optimal_value=sum(trial.optimal_value for trial in group),
        nash_start=sum(trial.nash_start for trial in group),
        stackelberg_start=sum(trial.stackelberg_start for trial in group),
    )


def _settled_row(name: str, group: Sequence[Trial]) -> SettledRow:
    ends = [trial.settled for trial in group if trial.settled]
    return SettledRow(
        condition=name,
        seeds=len(ends),
        definition_1=sum(end.definition_1 for end in ends),
        optimal_value=sum(end.optimal_value for end in ends),
        stackelberg_start=sum(end.stackelberg_start for end in ends),
        least_value=min(end.value for end in ends),
        median_steps=float(np.median([end.steps for end in ends])),
        most_steps=max(end.steps for end in ends),
    )


def _saving(
    groups: dict[str, list[Trial]], condition: Condition, against: str, episodes: int
) -> Saving:
    def saved(new: Any, old: Any, axis: int) -> Any:
        return 1 - np.median(new, axis=axis) / np.maximum(np.median(old, axis=axis), 1)

    retrained = condition.name
    target = "reached_49_at" if condition.rule == "on" else "converged_at"
    numbers: list[float | None] = [None] * 3
    if all(_median(groups[name], target) is not None for name in (retrained, against)):
        # In the interval, a seed that never converges ranks after all that do.
        samples = (_episodes(groups[name], target, episodes + 1) for name in (retrained, against))
        estimate = bootstrap(*samples, statistic=saved, paired=True)
        numbers = [None if math.isnan(number) else number for number in estimate]
    label = "optimal" if target == "converged_at" else str(PAPER_RETURN)
    return Saving(retrained, against, label, *numbers)


def _settings(condition: Condition) -> dict[str, Any]:
    game = condition.game
    settings: dict[str, Any] = {
        "start": game.world.describe(int(game.world.start.argmax())),
        "green": condition.task["world.green"],
        "max_steps": MAX_STEPS,
        "rule": condition.rule,
        "goals": condition.task.get("game.goals"),
        "period": game.period,
        "tables_from": condition.after and condition.after.name,
    }
    for player in PLAYERS if condition.rule else PLAYERS[1:]:
        seat = Seat(game, player)
        learner = build_learner(condition.point.settings.seat(player), seat)
        assert isinstance(learner, QLearning)
        exploration = learner.exploration_in(seat)
        kept = player in condition.point.carries
        settings[player] = {
            "learner": type(learner).__name__,
            "discount": getattr(game, f"{player}_discount"),
            "step_size": learner.step_schedule(seat)._asdict(),
            "count": learner.count,
            "epsilon": exploration.bind(seat).schedule._asdict(),
            "initial": "kept" if kept else float(learner.initial_values(seat)[0, 0]),
        }
    return settings
