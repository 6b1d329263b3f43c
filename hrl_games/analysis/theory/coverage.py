"""Judge Assumption 6, infinite exploration, over the reachable entries."""

import math
from typing import NamedTuple

import numpy as np

from hrl_games.analysis.theory.findings import UNREAD, Judgement, Schedules
from hrl_games.compiled.jit import inlined, kernel
from hrl_games.core.arrays import Bools, Ints
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.observations import worker_observation, worker_point
from hrl_games.game.rules import Rules, after_step, epoch_fits, is_allowed, make_rules

_NEVER = -1


class _Search(NamedTuple):
    """A breadth-first search over the worker's observations."""

    queue: Ints
    steps: Ints
    """The fewest steps to each, or `_NEVER`."""
    epochs: Ints
    """How many goals are given on one such way."""


class Coverage:
    """Which decision points a run's episodes can get to, and how soon."""

    def __init__(self, game: FeudalGame, max_steps: int, exploring_starts: bool) -> None:
        self._game, self._rules = game, make_rules(game, max_steps)
        self._search(game.world.start > 0)
        if exploring_starts:
            self._search(np.asarray(self.reachable("manager").any(axis=1)))

    def reachable(self, player: Player) -> Bools:
        """[S, G] or [S, G, T, A] A player's reachable entries."""
        points = _own(player, self._steps) != _NEVER
        return np.broadcast_to(
            points if player == "manager" else points[..., None], self._game.shape(player)
        )

    def judge(
        self, player: Player, manager: Schedules | None, worker: Schedules | None
    ) -> Judgement:
        """Whether each of `player`'s reachable entries is updated infinitely often.

        The farthest entry takes a known number of choices to get to. If their chances multiply to
        at least a constant over the episode's number, the Borel-Cantelli lemma brings it back.
        """
        farthest, max_steps = int(_own(player, self._steps).max()), self._rules.max_steps
        if player == "manager" and not epoch_fits(self._rules, farthest):
            return _too_short(farthest + self._game.period, max_steps)
        if farthest >= max_steps:
            return _too_short(farthest + 1, max_steps)
        if manager is None or worker is None:
            return UNREAD
        goals, actions = int(_own(player, self._epochs).max()), farthest + (player == "worker")
        decay = goals * _decay(manager) + (actions * _decay(worker) if actions else 0)
        if decay <= 1:
            return "met", "exploration lasts, so each reachable entry keeps coming back"
        if decay == math.inf:
            return "not established", (
                "with no exploration, or a temperature that falls as a power, a choice that stays "
                "worse than another is tried only finitely often"
            )
        return "not established", (
            f"the farthest entry may need {goals + actions:,} exploring choices in one episode, "
            f"whose chance falls as episode ** -{decay:g}"
        )

    def _search(self, starts: Bools) -> None:
        shape = self._game.shape("worker")[:3]
        search = _Search(*np.full((3, math.prod(shape)), _NEVER, np.int64))
        _breadth_first(self._rules, np.flatnonzero(starts), search)
        self._steps, self._epochs = search.steps.reshape(shape), search.epochs.reshape(shape)


def _own(player: Player, points: Ints) -> Ints:
    """[S, G] or [S, G, T] A player's part of an array over the worker's decision points."""
    return points[:, :, 0] if player == "manager" else points


def _too_short(needed: int, max_steps: int) -> Judgement:
    return (
        "broken",
        f"some entries need an episode of {needed:,} steps, and max_steps is {max_steps:,}",
    )


def _decay(schedules: Schedules) -> float:
    """The power of the episode's number at which the chance of the least likely choice falls."""
    if schedules.n_choices == 1:
        return 0.0
    # At a constant temperature the chance has a floor, because the table is bounded.
    if schedules.level.start == 0 or (schedules.boltzmann and schedules.level.power > 0):
        return math.inf
    return schedules.level.power


@inlined
def _meet(search: _Search, size: int, point: int, step: int, epoch: int) -> int:
    """Put `point` in the queue if it is new, and give the queue's new `size`."""
    if search.steps[point] != _NEVER:
        return size
    search.queue[size], search.steps[point], search.epochs[point] = point, step, epoch
    return size + 1


@inlined
def _open_epoch(rules: Rules, search: _Search, size: int, state: int, step: int, epoch: int) -> int:
    """`_meet` each allowed goal in `state`."""
    for goal in range(rules.n_goals):
        if is_allowed(rules, state, goal):
            point = worker_observation(rules, state, goal, 0)
            if search.steps[point] != _NEVER:  # a state's goals are all met at once
                break
            size = _meet(search, size, point, step, epoch)
    return size


@kernel
def _breadth_first(rules: Rules, starts: Ints, search: _Search) -> None:
    done = size = 0
    for state in starts:
        size = _open_epoch(rules, search, size, state, 0, 1)
    while done < size:
        point, done = search.queue[done], done + 1
        state, goal, clock = worker_point(rules, point)
        step, epoch = search.steps[point] + 1, search.epochs[point]
        rows = state * rules.n_actions, (state + 1) * rules.n_actions
        for outcome in range(rules.offsets[rows[0]], rules.offsets[rows[1]]):
            if rules.terminated[outcome]:
                continue
            arrival = rules.next_state[outcome] + 0  # compiled, this widens to the type of `state`
            next_goal, next_clock = after_step(rules, goal, clock, outcome)
            if next_clock == 0:
                size = _open_epoch(rules, search, size, arrival, step, epoch + 1)
            else:
                onward = worker_observation(rules, arrival, next_goal, next_clock)
                size = _meet(search, size, onward, step, epoch)
