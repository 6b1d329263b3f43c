"""One seed of the study: every condition, trained and judged."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from hrl_games.analysis.checks.check import Checker, Examination
from hrl_games.analysis.values.returns import optimal_return
from hrl_games.core.arrays import Bools, Floats
from hrl_games.core.files import write_files
from hrl_games.experiments.paper.conditions import CONDITIONS, Condition
from hrl_games.experiments.paper.watcher import action_losses, watch
from hrl_games.experiments.scratch import scratch_folder
from hrl_games.experiments.seats import build_learner
from hrl_games.experiments.sweeps.tasks import handed_on, starting_from
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.learners.protocol import Agent, Learner, Seat
from hrl_games.storage.settings.file import anchored
from hrl_games.training.plan import Plan
from hrl_games.training.run import follow
from hrl_games.training.settling.stopping import Settling
from hrl_games.training.trainer import Trainer

MAX_STEPS = 300
PAPER_RETURN = 49
SETTLING = Settling(budget=3 * 10**8)
"""Less than the usual budget, so that a seed that fails costs seconds."""
_ROUND_OFF = 1e-9
_WIDENING = 16
"""The first `Watcher.widest`, and the factor by which it grows if a trial must be repeated."""


class AfterSettling(NamedTuple):
    """The pair that settling makes of a trial's."""

    definition_1: bool
    value: float
    optimal_value: bool
    stackelberg_start: bool
    steps: int
    """All from exploring starts."""


@dataclass(frozen=True)
class Trial:
    """One condition on one seed."""

    condition: str
    seed: int
    converged_at: int | None
    """The first episode count from which the greedy return stayed optimal, if there is one."""
    reached_49_at: int | None
    """The same for a greedy return of at least the paper's 49, under the "on" reading."""
    greedy_return: float
    optimal_return: float
    value: float
    optimal_value: bool
    nash_start: bool
    stackelberg_start: bool
    """Proved, by the flat optimum. There is no search here, so others may be provable too."""
    returns: Floats = field(repr=False)
    settled: AfterSettling | None = None

    def row(self) -> dict[str, object]:
        """Its cells in `runs.csv`."""
        cells = {k: cell for k, cell in vars(self).items() if k not in ("returns", "settled")}
        names = AfterSettling._fields
        return cells | {f"settled_{name}": getattr(self.settled, name, None) for name in names}


class _Yardsticks(NamedTuple):
    """What all the trials on one game share."""

    checker: Checker
    optimum: float
    losses: Floats
    manager: Seat
    worker: Seat


class _Bound(NamedTuple):
    """A learner whose agent exists already."""

    agent: Agent

    def bind(self, seat: Seat) -> Agent:
        return self.agent


def run_seed(seed: int, episodes: int) -> list[Trial]:
    pairs: dict[Condition | None, Pair] = {}
    trials = []
    for condition in CONDITIONS:
        if seed % condition.seed_step == 0:
            earlier = pairs.get(condition.after)
            trial, pairs[condition] = run_trial(condition, seed, episodes, earlier)
            trials.append(trial)
    return trials


def run_trial(
    condition: Condition,
    seed: int,
    episodes: int,
    earlier: Pair | None = None,
    widest: int = _WIDENING,
) -> tuple[Trial, Pair]:
    """The trial, and the pair that its episodes left, which is what a retraining starts from."""
    game = condition.game
    shared = _yardsticks(game)
    manager, worker = _learners(condition, earlier, shared)
    # Following returns down to 49 takes longer, and only the "on" reading levels off there.
    slack = _ROUND_OFF + (shared.optimum - PAPER_RETURN if condition.rule == "on" else 0)
    manager_agent = manager.bind(shared.manager)
    watcher = watch(
        game, manager_agent, worker.bind(shared.worker), shared.losses, episodes, slack, widest
    )
    trainer = Trainer(
        game, manager=_Bound(manager_agent), worker=_Bound(watcher), max_steps=MAX_STEPS, seed=seed
    )
    trainer.play(episodes)
    pair = trainer.pair()
    examination = shared.checker.examine(pair)
    greedy = examination.greedy_return(MAX_STEPS)
    watcher.shortfalls[episodes] = shared.optimum - greedy
    # Untrained tables tie everywhere, which is slow to follow, and a later failure makes it moot.
    last_failure = np.flatnonzero(watcher.shortfalls > slack).max(initial=0)
    if np.isnan(watcher.shortfalls[last_failure:]).any():
        return run_trial(condition, seed, episodes, earlier, _WIDENING * widest)
    trainer.agents["worker"], trainer.checker = watcher.worker, shared.checker
    trial = Trial(
        condition=condition.name,
        seed=seed,
        converged_at=stays_from(watcher.shortfalls <= _ROUND_OFF),
        reached_49_at=stays_from(watcher.shortfalls <= slack) if condition.rule == "on" else None,
        greedy_return=greedy,
        optimal_return=shared.optimum,
        value=examination.value.manager,
        optimal_value=_is_optimal(examination),
        nash_start=examination.holds("nash.start"),
        stackelberg_start=examination.holds("stackelberg.start"),
        returns=trainer.returns,
        settled=_settle(trainer) if condition.settles else None,
    )
    return trial, pair


def _learners(condition: Condition, earlier: Pair | None, shared: _Yardsticks) -> list[Learner]:
    """Those that a sweep would build for this task, after one that ended with `earlier`."""
    point, handed = condition.point, {}
    if condition.after and earlier:
        handed = handed_on(condition.after.game, earlier, point.carries)
    settings, files = starting_from(point, handed)
    with scratch_folder() as scratch:
        write_files(scratch, files)
        settings = anchored(settings, scratch)
        seats = shared.manager, shared.worker
        return [build_learner(settings.seat(seat.player), seat) for seat in seats]


def _settle(trainer: Trainer) -> AfterSettling:
    run = follow(trainer, Plan(trainer.episodes, settle=SETTLING))
    assert run.settled is not None
    examination = trainer.checker.examine(run.pair)
    return AfterSettling(
        definition_1=examination.holds("bellman"),
        value=examination.value.manager,
        optimal_value=_is_optimal(examination),
        stackelberg_start=examination.holds("stackelberg.start"),
        steps=run.settled.steps,
    )


def _is_optimal(examination: Examination) -> bool:
    return examination.value.manager >= examination.checker.flat_optimum - _ROUND_OFF


def stays_from(good: Bools) -> int | None:
    """The first index from which `good` stays true, or `None` if it ends false."""
    return int(np.flatnonzero(~good).max(initial=-1)) + 1 if good[-1] else None


@cache
def _yardsticks(game: FeudalGame) -> _Yardsticks:
    return _Yardsticks(
        Checker(game, budget=0),
        optimal_return(game.world, MAX_STEPS),
        action_losses(game, MAX_STEPS),
        Seat(game, "manager"),
        Seat(game, "worker"),
    )
