"""Small games whose Q-values can be derived by hand."""

import numpy as np

import hrl_games as hg

MANAGER_DISCOUNT, WORKER_DISCOUNT, PERIOD = 0.9, 0.5, 3
GOAL_PAY = (1.0, 3.0)


def ring(rewards, terminates=False):
    """State i pays `rewards[i]` and leads on to i + 1, whichever of two actions is played.

    The last state leads back to the first, so ignoring its `terminates` flag changes the values.
    The worker earns `GOAL_PAY[goal]` at each step.
    """
    n = len(rewards)
    state = np.repeat(np.arange(n), 2)
    world = hg.World(
        state=state,
        action=np.tile([0, 1], n),
        probability=np.ones(2 * n),
        next_state=(state + 1) % n,
        reward=np.repeat(rewards, 2),
        terminated=(state == n - 1) & terminates,
        start=np.eye(n)[0],
        n_actions=2,
    )
    return hg.FeudalGame(
        world,
        np.broadcast_to(np.array(GOAL_PAY)[None, :, None], (n, 2, 2)),
        period=PERIOD,
        manager_discount=MANAGER_DISCOUNT,
        worker_discount=WORKER_DISCOUNT,
    )


def parity_goals(game):
    """[S, G] The manager that gives goal 0 in even states and goal 1 in odd ones."""
    return np.eye(2)[np.arange(game.n_states) % 2]


def discounted(rewards, discount):
    return sum(reward * discount**k for k, reward in enumerate(rewards))


def known_cases():
    """(game, max_steps, the manager's Q at the start, the worker's Q there under `parity_goals`).

    With period 3 the goals alternate, so the worker's rewards run 1, 1, 1, 3, 3, 3, ... The
    limits fall on an epoch's end (6) and off it (7, 8); termination does both too (6 and 4 steps).
    """
    pay = [GOAL_PAY[0]] * PERIOD + [GOAL_PAY[1]] * PERIOD
    manager = discounted([1, 2], MANAGER_DISCOUNT) / (1 - MANAGER_DISCOUNT**2)
    worker = discounted(pay, WORKER_DISCOUNT) / (1 - WORKER_DISCOUNT**6)
    cases = {f"truncated at {n}": (ring([1, 2]), n, manager, worker) for n in (6, 7, 8)}
    for rewards in ([1, 2, 4, 8], [1, 2, 4, 8, 3, 5]):
        values = (
            discounted(rewards, MANAGER_DISCOUNT),
            discounted(pay[: len(rewards)], WORKER_DISCOUNT),
        )
        cases[f"terminated at {len(rewards)}"] = (ring(rewards, terminates=True), 50, *values)
    return cases


def noisy_game(seed=0, by_outcome=False):
    """Five states and two actions, with random moves, rewards, endings and starts."""
    rng = np.random.default_rng(seed)
    state, action, next_state = np.indices((5, 2, 5)).reshape(3, -1)
    world = hg.World(
        state=state,
        action=action,
        probability=rng.dirichlet(np.ones(5), 10).ravel(),
        next_state=next_state,
        reward=rng.normal(size=50),
        terminated=rng.random(50) < 0.1,
        start=rng.dirichlet(np.ones(5)),
        n_actions=2,
    )
    reward = (
        hg.EnterGoal([0, {1, 2}, 4], world_weight=0.3) if by_outcome else rng.random((5, 3, 3, 2))
    )
    return hg.FeudalGame(world, reward, period=3, manager_discount=0.9, worker_discount=0.7)


def one_state(rewards, pay, period=1, manager_discount=0.9, worker_discount=0.9):
    """A world of one state with `rewards` [A], where the worker earns `pay` [G, A] or [G, T, A]."""
    world = hg.World.from_arrays(np.ones((1, len(rewards), 1)), [rewards], [1])
    discounts = {"manager_discount": manager_discount, "worker_discount": worker_discount}
    return hg.FeudalGame(world, [pay], period=period, **discounts)


def playing(game, actions, goal=0):
    """The pair that always takes `goal`, and `actions`, which broadcast to [S, G, T]."""
    worker = np.eye(game.n_actions)[np.broadcast_to(actions, game.shape("worker")[:3])]
    return hg.Pair(
        manager_policy=np.eye(game.n_goals)[[goal] * game.n_states], worker_policy=worker
    )


def with_tables(game, pair):
    tables = {f"{p}_q": hg.best_response(game, pair, p) for p in ("manager", "worker")}
    return hg.Pair(**pair.arrays(), **tables)


def answered(game, manager):
    pair = hg.Pair(manager_policy=manager)
    return hg.Pair(manager_policy=manager, worker_q=hg.best_response(game, pair, "worker"))
