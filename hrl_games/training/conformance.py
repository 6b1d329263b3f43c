"""A test that authors can run on their own learners."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.errors import LearnerError
from hrl_games.game.game import PLAYERS, FeudalGame, Player, check_player
from hrl_games.game.pair import Pair
from hrl_games.learners.frozen import Frozen
from hrl_games.learners.protocol import Learner
from hrl_games.training.run import Run, train
from hrl_games.training.trainer import Engine
from hrl_games.worlds.world import World

_DISCOUNT, _PERIOD = 0.6, 3


def learner_test(
    learner: Learner,
    *,
    players: Iterable[Player] = PLAYERS,
    learns: bool = True,
    episodes: int = 3000,
    tolerance: float = 0.05,
) -> None:
    """Raise `LearnerError` unless `learner` keeps the protocol in the seats of `players`.

    Its actions must be legal, a seed must repeat its run, and compiled it must act as in Python.
    If it `learns`, then within `episodes` it must find the better of two choices; and a table must
    come within the relative `tolerance` of values known in closed form, under termination and under
    truncation on and off an epoch's end.
    """
    for player in map(check_player, players):
        _test_repeats(learner, player)
        if learns:
            for terminates, max_steps in ((False, 6), (False, 7), (True, 9)):
                _test_values(learner, player, terminates, max_steps, episodes, tolerance)
            _test_choice(learner, player, episodes)


def _test_repeats(learner: Learner, player: Player) -> None:
    game = _ring([[0, 1], [2, 0]], [[0, 1], [1, 0]])
    first = _run(learner, player, game, 20, 7)
    if not _alike(first, _run(learner, player, game, 20, 7)):
        raise LearnerError(
            f"as the {player}, one seed gave two results. Draw random numbers only from rng, "
            "and start afresh in bind"
        )
    if not _alike(first, _run(learner, player, game, 20, 7, "python")):
        raise LearnerError(f"as the {player}, the learner acts differently compiled and in Python")


def _test_values(
    learner: Learner, player: Player, terminates: bool, steps: int, episodes: int, tolerance: float
) -> None:
    """Every step pays 1, so the value is a geometric series of three terms or of all."""
    game = _ring(np.ones((3, 2)), np.ones((2, 2)), terminates)
    q = _run(learner, player, game, episodes, steps).pair.q(game, player)
    expected = (1 - terminates * _DISCOUNT**3) / (1 - _DISCOUNT)
    if q is not None and abs((found := q.reshape(-1, 2)[0].max()) / expected - 1) > tolerance:
        ending = "terminate" if terminates else f"are cut off after {steps} steps"
        raise LearnerError(
            f"as the {player}, in episodes that {ending}, it learned {found:.4g} for a value of "
            f"{expected:.4g}. Bootstrap with transition.discount, or allow more episodes"
        )


def _test_choice(learner: Learner, player: Player, episodes: int) -> None:
    """The world pays for action 1, and the worker is paid for the action that its goal names."""
    game = _ring([[0, 1]], np.eye(2))
    policy = _run(learner, player, game, episodes, 6).pair.policy(game, player)
    best = policy[0, 1] if player == "manager" else policy[0, 0, :, 0].min()
    if best < 0.9:
        raise LearnerError(
            f"as the {player}, after {episodes:,} episodes it gives the better of two choices "
            f"probability {best:.2g}"
        )


def _run(
    learner: Learner,
    player: Player,
    game: FeudalGame,
    episodes: int,
    max_steps: int,
    engine: Engine = "auto",
) -> Run:
    """Train beside a manager that always gives goal 0, or a worker that plays its goal."""
    other = Frozen(
        Pair(
            manager_policy=np.broadcast_to([1, 0], game.shape("manager")),
            worker_policy=np.broadcast_to(np.eye(2)[:, None], game.shape("worker")),
        )
    )
    manager, worker = (learner, other) if player == "manager" else (other, learner)
    return train(game, episodes, max_steps, manager=manager, worker=worker, engine=engine)


def _alike(first: Run, second: Run) -> bool:
    pairs = zip(first.pair.arrays().values(), second.pair.arrays().values(), strict=True)
    return np.array_equal(first.returns, second.returns) and all(np.allclose(*two) for two in pairs)


def _ring(rewards: ArrayLike, pay: ArrayLike, terminates: bool = False) -> FeudalGame:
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
    )
