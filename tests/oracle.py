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
        self.allowed = game.allowed

        # By state, goal and action: where a step leads if the epoch ends, and if it goes on.
        def by_outcome(table, default):
            return np.broadcast_to(default if table is None else table, (n_goals, len(world.row)))

        ends = by_outcome(game.terms.ends, False)
        next_goal = by_outcome(game.terms.next_goal, np.arange(n_goals)[:, None])
        extra = by_outcome(game.terms.manager_reward, 0.0)
        self.ending = np.zeros((n_states, n_goals, n_actions, n_states))
        self.going = np.zeros((*self.ending.shape, n_goals))
        self.manager_rewards = np.repeat(self.rewards[:, None], n_goals, axis=1)
        for goal, outcome in np.ndindex(ends.shape):
            state, action = divmod(world.row[outcome], n_actions)
            chance, arrival = world.probability[outcome], world.next_state[outcome]
            self.manager_rewards[state, goal, action] += chance * extra[goal, outcome]
            if world.terminated[outcome]:
                continue
            if ends[goal, outcome]:
                self.ending[state, goal, action, arrival] += chance
            else:
                self.going[state, goal, action, arrival, next_goal[goal, outcome]] += chance
        self.world_pay = np.repeat(self.manager_rewards, period, axis=1).reshape(self.pay.shape)

    @cached_property
    def reachable(self):
        """[S, G, T]"""
        return self.path(self.allowed * 1.0, np.ones(self.shape))

    @property
    def live(self):
        """[S] The states that are reachable at clock 0."""
        return self.reachable[:, :, 0].any(axis=1)

    def worker_moves(self, manager):
        """[X, A, X] Eq. 5. With a `manager` of zeros, nothing follows an epoch's end."""
        n_states, n_goals, period, n_actions = self.shape
        moves = np.zeros((*self.shape, n_states, n_goals, period))
        for clock in range(period - 1):
            moves[:, :, clock, :, :, :, clock + 1] = self.going
            moves[:, :, clock, :, :, :, 0] = self.ending[..., None] * manager
        moves[:, :, -1, :, :, :, 0] = self.moves[:, None, :, :, None] * manager
        return moves.reshape(len(self.pay), n_actions, len(self.pay))

    def worker_mdp(self, manager):
        """The moves [X, A, X], the rewards [X, A] and the discount, up to the worker's horizon."""
        seen = manager * (self.game.worker_horizon == "game")
        return self.worker_moves(seen), self.pay, self.game.worker_discount

    def manager_mdp(self, worker):
        """Eqs. 2 and 3: the discounted moves [S, G, S], the rewards [S, G], and 1."""
        n_states, n_goals, period, _ = self.shape
        moves, rewards = np.zeros((n_states, n_goals, n_states)), np.zeros((n_states, n_goals))
        reach = np.eye(n_states * n_goals).reshape(n_states, n_goals, n_states, n_goals)
        for clock in range(period):
            acting = reach[..., None] * worker[:, :, clock]
            rewards += np.einsum("ijsga,sga->ij", acting, self.manager_rewards)
            acting *= self.game.manager_discount
            moves += np.einsum("ijsga,sgaz->ijz", acting, self.ending)
            reach = np.einsum("ijsga,sgazh->ijzh", acting, self.going)
        return moves + reach.sum(axis=3), rewards, 1.0

    def path(self, manager, worker):
        """[S, G, T] The decision points of positive probability."""
        start = np.zeros(self.shape[:3], bool)
        start[:, :, 0] = self.game.world.start[:, None] * manager > 0
        edges = np.einsum("xa,xay->xy", worker.reshape(self.pay.shape), self.worker_moves(manager))
        return closure(edges > 0, start.ravel()).reshape(start.shape)

    def best_q(self, player, manager=None, worker=None):
        if player == "manager":
            return optimise(*self.manager_mdp(worker), self.allowed)
        q = optimise(*self.worker_mdp(manager))
        return q.reshape(self.shape)

    def values(self, player, manager, worker):
        """[S] or [S, G, T] The pair's values at each of a player's decision points."""
        if player == "manager":
            return (manager * evaluate(*self.manager_mdp(worker), manager)).sum(axis=1)
        policy = worker.reshape(self.pay.shape)
        q = evaluate(*self.worker_mdp(manager), policy)
        return (policy * q).sum(axis=1).reshape(self.shape[:3])

    def gains(self, player, manager, worker):
        best = self.best_q(player, manager, worker).max(axis=-1)
        reachable = self.live if player == "manager" else self.reachable
        return (best - self.values(player, manager, worker)) * reachable

    def from_start(self, values, manager, worker=None):
        """A worker that sees one epoch averages over those that `manager` and `worker` start."""
        weights = self.game.world.start
        if values.ndim == 3:
            values = (manager * values[:, :, 0]).sum(axis=1)
            if self.game.worker_horizon == "epoch":
                moves = np.einsum("sg,sgz->sz", manager, self.manager_mdp(worker)[0])
                weights = np.linalg.solve(np.eye(len(moves)) - moves.T, weights)
                weights /= weights.sum()
        return weights @ values

    def optimal_actions(self, manager):
        q = self.best_q("worker", manager)
        return q >= q.max(axis=-1, keepdims=True) - TIE

    def commitment_values(self, manager, sign=1):
        """[S] The manager's values when the worker's ties favour it, or with sign -1 do not."""
        allowed = self.optimal_actions(manager).reshape(self.pay.shape)
        mdp = self.worker_moves(manager), sign * self.world_pay, self.game.manager_discount
        values = optimise(*mdp, allowed).max(axis=1).reshape(self.shape[:3])
        return sign * (manager * values[:, :, 0]).sum(axis=1)

    def team_values(self):
        """[S] The most that the manager could earn if it made the worker's moves too."""
        values = np.zeros(self.shape[0])
        while True:
            q = np.zeros(self.shape[:2]) + values[:, None]
            for _ in range(self.shape[2]):
                onward = self.ending @ values + np.einsum("sgazh,zh->sga", self.going, q)
                q = (self.manager_rewards + self.game.manager_discount * onward).max(axis=2)
            values, before = np.where(self.allowed, q, -np.inf).max(axis=1), values
            if np.abs(values - before).max() <= 1e-14 * np.abs(values).max():
                return values

    def commitments(self):
        """Each pure manager policy [S, G], with the first allowed goal in unreachable states."""
        n_goals = self.shape[1]
        options = [
            np.flatnonzero(allowed)[: None if live else 1]
            for allowed, live in zip(self.allowed, self.live, strict=True)
        ]
        for goals in itertools.product(*options):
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
            best = np.where(self.allowed, q, -np.inf).max(axis=1)
            if (best - (manager * q).sum(axis=1))[self.live].max() <= TIE:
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


def random_policy(rng, shape, mixed, allowed=True):
    """A pure policy, or a mixed one in which some choices have probability 0."""
    policy = np.eye(shape[-1])[rng.integers(shape[-1], size=shape[:-1])]
    if mixed:
        policy += rng.random(shape) * (rng.random(shape) < 0.5)
    policy = policy * allowed
    policy += np.eye(shape[-1])[np.argmax(np.broadcast_to(allowed, shape), axis=-1)] * ~policy.any(
        axis=-1, keepdims=True
    )
    return policy / policy.sum(axis=-1, keepdims=True)


def random_pair(game, seed, mixed=True):
    rng = np.random.default_rng(seed)
    return hg.Pair(
        manager_policy=random_policy(rng, game.shape("manager"), mixed, game.allowed),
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
