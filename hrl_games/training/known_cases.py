"""Tiny games whose values are known in closed form, for `learner_test`.

Each has two goals and two actions. In a `Case`, no choice changes what the player earns, so its
value holds for any policy and any exploration. The other player is `partner(game)`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.learners.frozen import Frozen
from hrl_games.worlds.world import World

_DISCOUNT, _PERIOD = 0.6, 3
_FOR_EVER = 1 / (1 - _DISCOUNT)
_THREE_STEPS = 1 + _DISCOUNT + _DISCOUNT**2
_USE_DISCOUNT = "Bootstrap with transition.discount"


class Case(NamedTuple):
    game: FeudalGame
    max_steps: int
    value: float
    """The player's value at its first observation."""
    setting: str
    """What is special here, in words that follow "as the manager, "."""
    advice: str = _USE_DISCOUNT


def ring(
    rewards: ArrayLike, pay: ArrayLike, terminates: bool = False, **options: Any
) -> FeudalGame:
    """States in a ring, with `rewards` [S, 2] for the manager and `pay` [2, 2] for the worker."""
    n_states = len(np.asarray(rewards))
    state, action = np.divmod(np.arange(2 * n_states), 2)
    world = World(
        state=state,
        action=action,
        probability=np.ones(2 * n_states),
        next_state=(state + 1) % n_states,
        reward=np.ravel(rewards),
        terminated=(state == n_states - 1) & terminates,
        start=np.eye(n_states)[0],
        n_actions=2,
    )
    return FeudalGame(
        world,
        np.broadcast_to(pay, (n_states, 2, 2)),
        period=_PERIOD,
        manager_discount=_DISCOUNT,
        worker_discount=_DISCOUNT,
        **options,
    )


def partner(game: FeudalGame) -> Frozen:
    """A manager that always gives goal 0, or a worker that plays the action that its goal names."""
    manager = np.broadcast_to([1, 0], game.shape("manager"))
    worker = np.broadcast_to(np.eye(2)[:, None], game.shape("worker"))
    return Frozen(Pair(manager_policy=manager, worker_policy=worker))


def paper_cases() -> list[Case]:
    """Truncation on and off an epoch's end, and termination."""
    return [
        *(
            Case(_steady(), n, _FOR_EVER, f"in episodes that are cut off after {n} steps")
            for n in (6, 7)
        ),
        Case(_steady(terminates=True), 9, _THREE_STEPS, "in episodes that terminate"),
    ]


def option_cases(player: Player) -> dict[str, Case]:
    """For each option that changes what `player` must learn, a game with that option alone."""
    ends = np.reshape([True, False, True], (3, 1, 1))  # epochs of one step and of two, in turn
    cases = {"ends": Case(_steady(ends=ends), 7, _FOR_EVER, "where epochs end early")}
    if player == "manager":
        # Steps cost, so an entry that is never updated looks better than any that is.
        cases["allowed"] = Case(
            _steady(reward=-1, allowed=[[False, True]]),
            6,
            -_FOR_EVER,
            "where some goals are forbidden",
            "Maximise only over seat.allowed",
        )
        cases["manager_reward"] = Case(
            _steady(manager_reward=[[[1]]]),
            6,
            2 * _FOR_EVER,
            "where it has a reward of its own",
            "Learn from transition.reward",
        )
        return cases
    # Goal 0 pays 1 and goal 1 pays 3. They swap at each step, so an epoch pays 1, 3, 1.
    swapping = ring(np.ones((3, 2)), [[1], [3]], next_goal=[[[1], [0]]])
    cases["next_goal"] = Case(
        swapping,
        6,
        (_THREE_STEPS + 2 * _DISCOUNT) / (1 - _DISCOUNT**_PERIOD),
        "where goals move",
        "Bootstrap from transition.next_observation",
    )
    cases["worker_horizon"] = Case(
        _steady(worker_horizon="epoch"), 6, _THREE_STEPS, "where its horizon is the epoch"
    )
    return cases


def _steady(reward: float = 1, terminates: bool = False, **options: Any) -> FeudalGame:
    """Three states in a ring. Each step pays the manager `reward`, and the worker 1."""
    return ring(np.full((3, 2), reward), np.ones((2, 2)), terminates, **options)
