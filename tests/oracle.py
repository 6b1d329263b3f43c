"""A plain dense solver and brute force, sharing no code with `hrl_games.analysis`.

It builds the full matrices of Eqs. 2, 3 and 5, and solves them with `numpy.linalg.solve`. The
worker's decision points are flattened in the order (state, goal, clock).
"""

import itertools
from functools import cached_property

import numpy as np
from hypothesis import strategies as st

import hrl_games as hg
from hrl_games.game.gallery import random_game

TIE = 1e-9


def evaluate(moves, rewards, discount, policy):
    """[X, A] The Q-values of `policy` [X, A] in the MDP with `moves` [X, A, X]."""
    matrix = np.eye(len(moves)) - discount * np.einsum("xa,xay->xy", policy, moves)
    return rewards + discount * moves @ np.linalg.solve(matrix, (policy * rewards).sum(axis=1))


def optimise(moves, rewards, discount, allowed=True):
    """[X, A] The optimal Q-values over the `allowed` actions, by Howard's policy iteration."""
    allowed = np.broadcast_to(allowed, rewards.shape)
    rows, choice = np.arange(len(moves)), allowed.argmax(axis=1)
    while True:
        q = evaluate(moves, rewards, discount, np.eye(rewards.shape[1])[choice])
        q = np.where(allowed, q, -np.inf)
        better = q.max(axis=1) > q[rows, choice] + 1e-12 * np.abs(q[allowed]).max()
        if not better.any():
            return q
        choice = np.where(better, q.argmax(axis=1), choice)


def closure(edges, start):
    """[X] The nodes that `edges` [X, X] lead to from `start` [X]."""
    while ((grown := start | edges[start].any(axis=0)) != start).any():
        start = grown
    return start


class Oracle:
    def __init__(self, game):
        self.game, world = game, game.world
        self.shape = n_states, n_goals, period, n_actions = game.shape("worker")
        moves = np.zeros((n_states * n_actions, n_states))
        np.add.at(moves, (world.row, world.next_state), world.probability * ~world.terminated)
        self.moves = moves.reshape(n_states, n_actions, n_states)
        self.rewards = world.expected_reward
        self.pay = game.worker_reward.reshape(-1, n_actions)
        self.world_pay = np.repeat(self.rewards, n_goals * period, axis=0)

    @cached_property
    def reachable(self):
        """[S, G, T]"""
        return self.path(np.ones(self.shape[:2]), np.ones(self.shape))

    @property
    def live(self):
        """[S] The states that are reachable at clock 0."""
        return self.reachable[:, 0, 0]

    def worker_moves(self, manager):
        """[X, A, X] Eq. 5."""
        n_states, n_goals, period, n_actions = self.shape
        moves = np.zeros((*self.shape, n_states, n_goals, period))
        for goal in range(n_goals):
            for clock in range(period - 1):
                moves[:, goal, clock, :, :, goal, clock + 1] = self.moves
            moves[:, goal, -1, :, :, :, 0] = self.moves[..., None] * manager
        return moves.reshape(len(self.pay), n_actions, len(self.pay))

    def manager_mdp(self, worker):
        """Eqs. 2 and 3: the moves [S, G, S], the rewards [S, G] and the discount."""
        n_states, n_goals, period, _ = self.shape
        moves, rewards = np.empty((n_states, n_goals, n_states)), np.zeros((n_states, n_goals))
        for goal in range(n_goals):
            reach = np.eye(n_states)
            for clock in range(period):
                policy = worker[:, goal, clock]
                mean = (policy * self.rewards).sum(axis=1)
                rewards[:, goal] += self.game.manager_discount**clock * reach @ mean
                reach = reach @ np.einsum("sa,saz->sz", policy, self.moves)
            moves[:, goal] = reach
        return moves, rewards, self.game.manager_discount**period

    def path(self, manager, worker):
        """[S, G, T] The decision points of positive probability."""
        start = np.zeros(self.shape[:3], bool)
        start[:, :, 0] = self.game.world.start[:, None] * manager > 0
        edges = np.einsum("xa,xay->xy", worker.reshape(self.pay.shape), self.worker_moves(manager))
        return closure(edges > 0, start.ravel()).reshape(start.shape)

    def best_q(self, player, manager=None, worker=None):
        if player == "manager":
            return optimise(*self.manager_mdp(worker))
        q = optimise(self.worker_moves(manager), self.pay, self.game.worker_discount)
        return q.reshape(self.shape)

    def values(self, player, manager, worker):
        """[S] or [S, G, T] The pair's values at each of a player's decision points."""
        if player == "manager":
            return (manager * evaluate(*self.manager_mdp(worker), manager)).sum(axis=1)
        policy = worker.reshape(self.pay.shape)
        q = evaluate(self.worker_moves(manager), self.pay, self.game.worker_discount, policy)
        return (policy * q).sum(axis=1).reshape(self.shape[:3])

    def gains(self, player, manager, worker):
        best = self.best_q(player, manager, worker).max(axis=-1)
        reachable = self.live if player == "manager" else self.reachable
        return (best - self.values(player, manager, worker)) * reachable

    def from_start(self, values, manager):
        if values.ndim == 3:
            values = (manager * values[:, :, 0]).sum(axis=1)
        return self.game.world.start @ values

    def optimal_actions(self, manager):
        q = self.best_q("worker", manager)
        return q >= q.max(axis=-1, keepdims=True) - TIE

    def commitment_values(self, manager, sign=1):
        """[S] The manager's values when the worker's ties favour it, or with sign -1 do not."""
        allowed = self.optimal_actions(manager).reshape(self.pay.shape)
        mdp = self.worker_moves(manager), sign * self.world_pay, self.game.manager_discount
        values = optimise(*mdp, allowed).max(axis=1).reshape(self.shape[:3])
        return sign * (manager * values[:, :, 0]).sum(axis=1)

    def commitments(self):
        """Each pure manager policy [S, G], with goal 0 in unreachable states."""
        n_goals = self.shape[1]
        for goals in itertools.product(*(range(n_goals if live else 1) for live in self.live)):
            yield np.eye(n_goals)[list(goals)]

    def replies(self, manager):
        """Each pure worker policy [S, G, T, A] that is optimal at every reachable point."""
        optimal = self.optimal_actions(manager).reshape(self.pay.shape)
        options = [
            np.flatnonzero(row)[: None if reachable else 1]
            for row, reachable in zip(optimal, self.reachable.ravel(), strict=True)
        ]
        for actions in itertools.product(*options):
            yield np.eye(self.shape[3])[list(actions)].reshape(self.shape)

    def is_equilibrium_policy(self, manager):
        """Whether some pure worker meets Definition 1 with `manager`."""
        for worker in self.replies(manager):
            q = evaluate(*self.manager_mdp(worker), manager)
            if (q.max(axis=1) - (manager * q).sum(axis=1))[self.live].max() <= TIE:
                return True
        return False

    def stackelberg(self, manager, worker, best_by_state, best_from_start):
        """Whether a pair is Stackelberg from the start, and everywhere."""
        gains = self.gains("worker", manager, worker)
        values = self.values("manager", manager, worker)
        return (
            gains[self.path(manager, worker)].max() <= TIE
            and best_from_start <= self.game.world.start @ values + TIE,
            gains.max() <= TIE and (best_by_state - values)[self.live].max() <= TIE,
        )


def random_policy(rng, shape, mixed):
    """A pure policy, or a mixed one in which some choices have probability 0."""
    policy = np.eye(shape[-1])[rng.integers(shape[-1], size=shape[:-1])]
    if mixed:
        policy += rng.random(shape) * (rng.random(shape) < 0.5)
    return policy / policy.sum(axis=-1, keepdims=True)


def random_pair(game, seed, mixed=True):
    rng = np.random.default_rng(seed)
    return hg.Pair(
        manager_policy=random_policy(rng, game.shape("manager"), mixed),
        worker_policy=random_policy(rng, game.shape("worker"), mixed),
    )


def small_game(seed):
    """A game that brute force can solve. Most have ties, termination or unreachable states."""
    rng = np.random.default_rng(seed)
    n_states, n_goals, period = [(2, 2, 2), (3, 2, 2), (3, 2, 1), (2, 3, 2), (4, 2, 1), (2, 2, 3)][
        seed % 6
    ]
    return random_game(
        n_states,
        n_goals,
        seed=seed,
        period=period,
        branching=int(rng.integers(1, 4)),
        termination=rng.choice([0, 0, 0.2]),
        levels=[None, 2, 3][rng.integers(3)],
        manager_discount=rng.choice([0.5, 0.9]),
        worker_discount=rng.choice([0.5, 0.9]),
    )


@st.composite
def games(draw, discounts=(0.1, 0.5, 0.9, 0.99)):
    """Games with signed rewards, clock-dependent pay, termination and several start states."""
    n_states, n_goals = draw(st.integers(1, 6)), draw(st.integers(1, 3))
    n_actions, period = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    branching, ending = draw(st.integers(1, 3)), draw(st.sampled_from([0, 0.2, 1]))
    rng, rounded = np.random.default_rng(draw(st.integers(0, 2**16))), draw(st.booleans())

    def rewards(*shape):
        return rng.integers(-1, 2, shape) if rounded else rng.normal(size=shape)

    state, action = np.divmod(np.repeat(np.arange(n_states * n_actions), branching), n_actions)
    world = hg.World(
        state=state,
        action=action,
        probability=rng.dirichlet(np.ones(branching), n_states * n_actions).ravel(),
        next_state=rng.integers(n_states, size=len(state)),
        reward=rewards(len(state)),
        terminated=rng.random(len(state)) < ending,
        start=random_policy(rng, (n_states,), draw(st.booleans())),
        n_actions=n_actions,
    )
    return hg.FeudalGame(
        world,
        rewards(n_states, n_goals, period, n_actions),
        period=period,
        manager_discount=draw(st.sampled_from(discounts)),
        worker_discount=draw(st.sampled_from(discounts)),
    )
