"""Goal rules: ways to turn a list of goals into the worker's reward."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from hrl_games.core.arrays import Bools, Floats, Ints, discount_factor, real_number
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of, true_or_false
from hrl_games.game.goal_forms import Named, listed_goals, states_of
from hrl_games.game.planning import steps_lost
from hrl_games.game.stakes import best_outcomes, stakes
from hrl_games.game.terms import Terms
from hrl_games.worlds.graph import steps_to
from hrl_games.worlds.world import World


class GoalRule(ABC):
    """Pays the worker `pay` for its goal, plus `world_weight` times the world's own reward.

    With `ends_on_arrival`, a step into the goal ends the epoch: see `arrival_terms`.
    """

    names: tuple[str, ...] | None = None
    ends_on_arrival = False

    def __init__(
        self, goals: Iterable[Any], *, world_weight: float = 0.0, ends_on_arrival: bool = False
    ) -> None:
        if isinstance(goals, str) or not isinstance(goals, Iterable):
            raise InputError(f"goals must be a list of tiles or of sets of states, got {goals!r}")
        listed = listed_goals(goals)
        if not listed:
            raise InputError("goals is empty; a game needs at least one goal")
        self.goals = [each.goal if isinstance(each, Named) else each for each in listed]
        if any(names := tuple(each.name if isinstance(each, Named) else "" for each in listed)):
            self.names = names
        self._like_a_tile = isinstance(goals, tuple) and list(map(type, goals)) == [int, int]
        self.world_weight = real_number("world_weight", world_weight)
        true_or_false("ends_on_arrival", ends_on_arrival)
        self.ends_on_arrival = bool(ends_on_arrival)

    @abstractmethod
    def pay(self, world: World, goal: Ints) -> Floats:
        """[N] What each of the world's outcomes pays under the goal with these states."""

    def resolve(self, world: World) -> tuple[Ints, ...]:
        """Each goal's states in `world`."""
        if world.layout and self._like_a_tile:
            tile = tuple(self.goals)
            raise InputError(
                f"goals {tile} could be a tile or two states; write [{tile}] or {self.goals}"
            )
        goals = tuple(states_of(world, goal) for goal in self.goals)
        for number, states in enumerate(goals):
            if not states.size:
                name = f" ({self.names[number]})" if self.names and self.names[number] else ""
                raise InputError(f"goal {number}{name} holds no state")
        return goals

    def table(self, world: World, goals: tuple[Ints, ...]) -> Floats:
        """[G, N] The worker's reward for each goal and outcome."""
        table, shared = np.empty((len(goals), world.n_outcomes)), self.shared(world)
        for number, goal in enumerate(goals):
            table[number] = self.pay(world, goal) + shared
        return table

    def shared(self, world: World) -> Floats:
        """[N] What each outcome pays under every goal."""
        return self.world_weight * world.reward

    def forfeit(self, pay: Floats) -> Floats:
        """The pay of steps that end the epoch or the episode without arriving, from their `pay`."""
        return pay

    def terms(self, world: World, goals: tuple[Ints, ...]) -> Terms:
        """Which of the `goals` are allowed where, and what each outcome does to them."""
        arrival = arrival_terms(world, goals) if self.ends_on_arrival else Terms()
        return replace(arrival, names=self.names)


class OnGoal(GoalRule):
    """Pays 1 for each step that ends in the goal."""

    def pay(self, world: World, goal: Ints) -> Floats:
        return _indicator(world, goal)[world.next_state]


class EnterGoal(GoalRule):
    """Pays 1 for each step that starts outside the goal and ends in it."""

    def pay(self, world: World, goal: Ints) -> Floats:
        inside = _indicator(world, goal)
        return inside[world.next_state] * (1 - inside[world.state])


class CarefulGoal(EnterGoal):
    """Pays 1 for entering the goal, and from -1 to 1 for what the step wins or loses on the way.

    So the worker minds lava and cliffs, but gets none of the world's best reward: see `stakes`.
    """

    def shared(self, world: World) -> Floats:
        return super().shared(world) + stakes(world)


class ChargedGoal(EnterGoal):
    """Pays 1 for entering the goal, and the world's other rewards as a share of its best one.

    So the worker bears the true costs of the way, but gets none of the world's best reward.
    """

    def shared(self, world: World) -> Floats:
        best = best_outcomes(world)
        unit = abs(world.reward[best].max()) or 1.0
        return super().shared(world) + np.where(best, 0.0, world.reward / unit)


class DistanceToGoal(GoalRule):
    """Pays minus the fewest steps that could lead from where a step ends to the goal.

    A state with no path to the goal counts as one step farther than the farthest that has one.
    """

    def pay(self, world: World, goal: Ints) -> Floats:
        steps = steps_to(world, goal)
        steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 1
        return 0.0 - steps[world.next_state]

    def forfeit(self, pay: Floats) -> Floats:
        """At d steps from the goal, -(1 + ... + d). If it cost less, the worker would give up."""
        return pay * (1 - pay) / 2


class TowardGoal(GoalRule):
    """Pays 0 for a best action toward the goal, and for any other minus the steps lost, at most 1.

    The worker can always earn 0 and never more, so it gains nothing by ending an episode or by
    dragging it out. `discount` weighs risk against delay in a stochastic world: see `steps_lost`.
    """

    def __init__(
        self,
        goals: Iterable[Any],
        *,
        world_weight: float = 0.0,
        ends_on_arrival: bool = False,
        discount: float = 0.99,
    ) -> None:
        super().__init__(goals, world_weight=world_weight, ends_on_arrival=ends_on_arrival)
        self.discount = discount_factor("discount", discount)

    def pay(self, world: World, goal: Ints) -> Floats:
        return 0.0 - np.minimum(steps_lost(world, goal, self.discount), 1).ravel()[world.row]


class TabledRule(GoalRule):
    """Goals whose states, reward `table` [G, N] and terms are already worked out."""

    def __init__(self, goals: tuple[Ints, ...], table: Floats, terms: Terms) -> None:
        super().__init__(goals)
        self._table, self._terms = table, terms

    def pay(self, world: World, goal: Ints) -> Floats:
        raise NotImplementedError("two such goals may share their states, so only `table` works")

    def resolve(self, world: World) -> tuple[Ints, ...]:
        return tuple(self.goals)

    def table(self, world: World, goals: tuple[Ints, ...]) -> Floats:
        return self._table

    def terms(self, world: World, goals: tuple[Ints, ...]) -> Terms:
        return self._terms


RULES: dict[str, type[GoalRule]] = {
    "enter": EnterGoal,
    "careful": CarefulGoal,
    "charged": ChargedGoal,
    "on": OnGoal,
    "distance": DistanceToGoal,
    "toward": TowardGoal,
}


def goal_rule(
    name: str, goals: Iterable[Any], world_weight: float = 0.0, discount: float = 0.99
) -> GoalRule:
    """The rule that `RULES` calls `name`. Only "toward" has a `discount`."""
    if one_of("the goal rule", name, RULES) == "toward":
        return TowardGoal(goals, world_weight=world_weight, discount=discount)
    return RULES[name](goals, world_weight=world_weight)


def arrival_terms(world: World, goals: tuple[Ints, ...]) -> Terms:
    """A step that ends in the goal ends the epoch, and a goal that already holds is not allowed.

    Such a goal would ask for nothing, or pay the worker to undo it and do it again. Where every
    goal holds, all are allowed.
    """
    holds: Bools = np.array([_indicator(world, goal) > 0 for goal in goals])
    return Terms(allowed=(~holds | holds.all(axis=0)).T, ends=holds[:, world.next_state])


def _indicator(world: World, goal: Ints) -> Floats:
    inside = np.zeros(world.n_states)
    inside[goal] = 1
    return inside
