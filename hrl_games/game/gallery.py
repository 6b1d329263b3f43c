"""Small games whose equilibria are known, and random games."""

import numpy as np

from hrl_games.core.arrays import real_number, whole_number
from hrl_games.core.errors import InputError
from hrl_games.core.limits import require_memory
from hrl_games.game.game import FeudalGame
from hrl_games.game.goals import OnGoal
from hrl_games.game.terms import ByOutcome
from hrl_games.worlds.world import World

GALLERY: dict[str, str] = {
    "nash_and_stackelberg": "One pure equilibrium, which is also the best pure commitment.",
    "two_equilibria": "Two strict equilibria; one is worse for the manager in every entry.",
    "nash_not_stackelberg": "One pure equilibrium, and a commitment that earns more.",
    "no_pure_equilibrium": "No pure pair meets Definition 1.",
    "contract": "A principal picks a bonus, and the cheapest that buys effort rests on a tie.",
    "costly_goals": "Each goal has a cost, so the manager gives the better one only at need.",
}
"""Each game's name, and what it shows."""

# By state and action: the chance of moving to state 1, and the world's reward.
_TABLES = {
    "nash_and_stackelberg": ([[0.75, 0.25], [0, 1]], [[3, 0], [3, 0]]),
    "two_equilibria": ([[0.75, 0.5], [1, 0.25]], [[0, 3], [1, 1]]),
    "nash_not_stackelberg": ([[1, 0.5], [1, 0]], [[0, 3], [2, 0]]),
    "no_pure_equilibrium": ([[0, 0.25], [1, 0.25]], [[0, 3], [2, 0]]),
}


def gallery_game(name: str) -> FeudalGame:
    """A game of `GALLERY`. Each has one or two states, and two actions."""
    if name not in GALLERY:
        raise InputError(f"the gallery has {', '.join(GALLERY)}; got {name!r}")
    if name == "contract":
        return _contract()
    if name == "costly_goals":
        return _costly_goals()
    to_second, rewards = map(np.array, _TABLES[name])
    world = World.from_arrays(np.stack([1 - to_second, to_second], axis=-1), rewards, [1, 0])
    return FeudalGame(world, OnGoal([0, 1]), period=2, manager_discount=0.9, worker_discount=0.9)


def _contract() -> FeudalGame:
    """Moral hazard. A goal is the bonus paid for a success, and the actions are shirk and work."""
    bonus, effort, chance = np.array([0, 2, 3]), np.array([0, 1]), np.array([0.25, 0.75])
    world = World(
        state=[0, 0, 0, 0],
        action=[0, 0, 1, 1],
        probability=np.stack([1 - chance, chance], axis=1).ravel(),
        next_state=[0, 0, 0, 0],
        reward=[0, 8, 0, 8],
        terminated=[False] * 4,
        start=[1],
        n_actions=2,
    )
    return FeudalGame(
        world,
        (np.outer(bonus, chance) - effort)[None],
        period=1,
        manager_discount=0.9,
        worker_discount=0.9,
        manager_reward=ByOutcome(-np.outer(bonus, world.reward > 0)),
    )


def _costly_goals() -> FeudalGame:
    """A machine runs or is broken. The worker is paid to do as it is told: leave or service it."""
    transitions = [[[0.75, 0.25], [1, 0]], [[0, 1], [1, 0]]]
    return FeudalGame(
        World.from_arrays(transitions, rewards=[[4, 4], [0, 0]], start=[1, 0]),
        [np.eye(2)] * 2,
        period=1,
        manager_discount=0.9,
        worker_discount=0.9,
        manager_reward=[[[0], [-2]]],
    )


def random_game(
    n_states: int = 6,
    n_goals: int = 3,
    n_actions: int = 2,
    *,
    seed: int = 0,
    period: int = 2,
    branching: int = 2,
    termination: float = 0.0,
    levels: int | None = None,
    manager_discount: float = 0.9,
    worker_discount: float = 0.9,
) -> FeudalGame:
    """A game that starts in state 0, with both players' rewards drawn independently from [0, 1].

    Each state and action has `branching` outcomes, whose next states are drawn uniformly. Each
    outcome ends the episode with chance `termination`. With `levels`, rewards take only that many
    values and outcomes are equally likely, which makes ties common.
    """
    n_states, n_goals = whole_number("n_states", n_states, 1), whole_number("n_goals", n_goals, 1)
    n_actions = whole_number("n_actions", n_actions, 1)
    branching = whole_number("branching", branching, 1)
    if real_number("termination", termination, 0) > 1:
        raise InputError(f"termination must be at most 1, got {termination!r}")
    n_rows = n_states * n_actions
    size = 8 * n_rows * (16 * branching + 3 * n_goals)
    require_memory(size, f"A random game of {n_states:,} states", "Use fewer states or goals.")
    rng = np.random.default_rng(whole_number("seed", seed, 0))

    if levels is None:
        probability = rng.dirichlet(np.ones(branching), n_rows)
        rewards = rng.random((n_states, n_goals + 1, n_actions))
    else:
        probability = np.full((n_rows, branching), 1 / branching)
        steps = whole_number("levels", levels, 2) - 1
        rewards = rng.integers(steps + 1, size=(n_states, n_goals + 1, n_actions)) / steps
    state, action = np.divmod(np.repeat(np.arange(n_rows), branching), n_actions)
    world = World(
        state=state,
        action=action,
        probability=probability.ravel(),
        next_state=rng.integers(n_states, size=len(state)),
        reward=rewards[state, 0, action],
        terminated=rng.random(len(state)) < termination,
        start=np.arange(n_states) == 0,
        n_actions=n_actions,
    )
    return FeudalGame(
        world,
        rewards[:, 1:],
        period=period,
        manager_discount=manager_discount,
        worker_discount=worker_discount,
    )
