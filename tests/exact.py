"""Games solved in exact fractions, sharing no code with `hrl_games.analysis`.

A node is a state at an epoch's start, `(state,)`, or one of the worker's decision points,
`(state, goal, clock)`. Each has options, and a problem is solved by Howard's policy iteration.
"""

from collections import defaultdict
from fractions import Fraction
from itertools import compress
from typing import NamedTuple

import numpy as np

import hrl_games as hg

ZERO, ONE = Fraction(0), Fraction(1)


class Option(NamedTuple):
    reward: Fraction
    magnitude: Fraction
    """The mean absolute reward."""
    edges: dict
    """Each next node's probability times the discount."""

    def worth(self, values):
        return self.reward + sum(weight * values[node] for node, weight in self.edges.items())

    def size(self, sizes):
        return self.magnitude + sum(weight * sizes[node] for node, weight in self.edges.items())


class Solution(NamedTuple):
    values: dict
    sizes: dict
    """The discounted sums of the absolute rewards that are met."""
    options: dict


def mixture(shares, options):
    played = [(Fraction(p), option) for p, option in zip(shares, options, strict=True) if p]
    total, edges = sum(p for p, _ in played), defaultdict(Fraction)
    for p, option in played:
        for node, weight in option.edges.items():
            edges[node] += p / total * weight
    return Option(*(sum(p * option[i] for p, option in played) / total for i in (0, 1)), edges)


def evaluate(policy):
    """The values and the sizes under one option for each node, by Gaussian elimination."""
    order = sorted(policy, key=lambda node: (-len(node), node[2:], node))
    rows = {node: Option(o.reward, o.magnitude, dict(o.edges)) for node, o in policy.items()}
    users = defaultdict(set)
    for node, row in rows.items():
        for other in row.edges:
            users[other].add(node)
    done = set()
    for node in order:
        reward, magnitude, edges = rows[node]
        if node in edges:
            stay = 1 - edges.pop(node)
            edges = {other: weight / stay for other, weight in edges.items()}
            rows[node] = reward, magnitude, edges = Option(reward / stay, magnitude / stay, edges)
        done.add(node)
        for user in users[node] - done:
            row = rows[user]
            share = row.edges.pop(node)
            for other, weight in edges.items():
                row.edges[other] = row.edges.get(other, ZERO) + share * weight
                users[other].add(user)
            rows[user] = Option(row[0] + share * reward, row[1] + share * magnitude, row.edges)
    values, sizes = {}, {}
    for node in reversed(order):
        values[node], sizes[node] = rows[node].worth(values), rows[node].size(sizes)
    return values, sizes


def optimise(options):
    """The best values. Improving in place, in both directions, keeps long corridors quick."""
    policy = {node: choices[0] for node, choices in options.items()}
    order = sorted(options, key=lambda node: (node[0], -len(node), [-i for i in node[2:]]))
    while True:
        values, sizes = evaluate(policy)
        changed = False
        for node in order + order[::-1] if max(map(len, options.values())) > 1 else ():
            worth, _, best = max((o.worth(values), -i, o) for i, o in enumerate(options[node]))
            if worth > values[node]:
                values[node], policy[node], changed = worth, best, True
        if not changed:
            return Solution(values, sizes, options)


class Exact:
    def __init__(self, game):
        self.game, world = game, game.world
        self.start = {(s,): Fraction(world.start[s]) for s in np.flatnonzero(world.start).tolist()}
        self._actions = {"manager": {}, "worker": {}}
        self.nodes = self._closure(lambda node: self._open("manager", node))
        """The reachable nodes."""
        self.states = [node for node in self.nodes if len(node) == 1]
        self.points = [node for node in self.nodes if len(node) == 3]

    def solve(self, player, manager=None, worker=None, allowed=None, sign=1):
        """`player`'s values. A policy left out maximises, among the worker's `allowed` actions."""
        options = {}
        for node in self.nodes:
            policy = manager if len(node) == 1 else worker
            choices = (self._open if policy is None else self._choices)(player, node)
            choices = [o._replace(reward=sign * o.reward) for o in choices]
            if policy is not None:
                choices = [mixture(policy[node], choices)]
            elif allowed and len(node) == 3:
                choices = [choices[action] for action in allowed[node]]
            options[node] = choices
        return optimise(options)

    def from_start(self, values):
        return sum(p * values[node] for node, p in self.start.items())

    def over_epochs(self, manager, worker):
        """What gives the mean of values over the epochs that start, by the manager's discount."""

        def total(values):
            policy = {}
            for node in self.nodes:
                played = (manager if len(node) == 1 else worker)[node]
                paid = values[node] if len(node) == 1 else ZERO
                policy[node] = mixture(played, self._choices("manager", node))._replace(reward=paid)
            return self.from_start(evaluate(policy)[0])

        weight = total(dict.fromkeys(self.states, ONE))
        return lambda values: total(values) / weight

    def ties(self, best, share=0):
        """The actions of the worker's `best` that fall short by at most `share` of the sizes."""
        return {
            node: [
                action
                for action, option in enumerate(best.options[node])
                if best.values[node] - option.worth(best.values)
                <= (share and share * max(best.sizes[node], option.size(best.sizes)))
            ]
            for node in self.points
        }

    def path(self, manager, worker):
        """The worker's decision points that have positive probability."""

        def played(node):
            policy = manager if len(node) == 1 else worker
            return [mixture(policy[node], self._choices("manager", node))]

        return [node for node in self._closure(played) if len(node) == 3]

    def _closure(self, choices):
        seen, pending = dict.fromkeys(self.start), list(self.start)
        while pending:
            for option in choices(pending.pop()):
                pending += [node for node in option.edges if node not in seen]
                seen |= dict.fromkeys(option.edges)
        return list(seen)

    def _open(self, player, node):
        choices = self._choices(player, node)
        return choices if len(node) == 3 else list(compress(choices, self.game.allowed[node]))

    def _choices(self, player, node):
        if len(node) == 1:
            goals = range(self.game.n_goals)
            return [Option(ZERO, ZERO, {(*node, goal, 0): ONE}) for goal in goals]
        if node not in self._actions[player]:
            actions = range(self.game.n_actions)
            self._actions[player][node] = [self._step(player, *node, a) for a in actions]
        return self._actions[player][node]

    def _step(self, player, state, goal, clock, action):
        game, world, row = self.game, self.game.world, state * self.game.n_actions + action
        discount = Fraction(getattr(game, f"{player}_discount"))
        reward, magnitude, edges = ZERO, ZERO, defaultdict(Fraction)
        for outcome in range(world.offsets[row], world.offsets[row + 1]):
            p, after = Fraction(world.probability[outcome]), int(world.next_state[outcome])

            def said(table, default, outcome=outcome):
                return default if table is None else table[min(goal, len(table) - 1), outcome]

            if player == "manager":
                paid = world.reward[outcome] + said(game.terms.manager_reward, 0.0)
            else:
                pay = game.pay[goal, min(clock, game.pay.shape[1] - 1)]
                paid = pay[row if game.goals is None else outcome]
            reward, magnitude = reward + p * Fraction(paid), magnitude + p * abs(Fraction(paid))
            last = clock == game.period - 1 or said(game.terms.ends, False)
            blind = last and player == "worker" and game.worker_horizon == "epoch"
            if not (world.terminated[outcome] or blind):
                onward = int(said(game.terms.next_goal, goal))
                edges[(after,) if last else (after, onward, clock + 1)] += p * discount
        return Option(reward, magnitude, edges)


DISCOUNTS = (0.25, 0.5, 0.75, 0.875, 0.9375)
"""Short in binary, which keeps the fractions short."""


def wild_rewards(rng, shape, density):
    """Rewards from 1e-12 to 3e12, each there with chance `density`: of one sign, or of both."""
    signs = [[1], [-1], [1, -1], [1, 1, 1, -1]][rng.integers(4)]
    exponents = rng.integers(-12, 13, shape)
    if rng.random() < 0.5:  # one usual scale, with pits and jackpots
        usual = rng.integers(-12, 13)
        exponents = np.where(rng.random(shape) < 0.8, usual, exponents)
    sizes = rng.integers(1, 4, shape) * 10.0**exponents
    return rng.choice(signs, shape) * sizes * (rng.random(shape) < density)


def wild_game(seed):
    """A small game whose rewards span 24 orders of magnitude, with some very rare outcomes."""
    rng = np.random.default_rng(seed)
    n_states, n_goals, period = [(2, 2, 2), (3, 2, 1), (3, 2, 2), (4, 2, 1), (2, 3, 2)][seed % 5]
    n_actions, branching = int(rng.integers(2, 4)), int(rng.integers(1, 3))
    state, action = np.divmod(np.repeat(np.arange(n_states * n_actions), branching), n_actions)
    first = rng.choice([0.5, 0.25, 2.0**-40], n_states * n_actions, p=[0.5, 0.35, 0.15])
    world = hg.World(
        state=state,
        action=action,
        probability=np.stack([first, 1 - first], 1).ravel() if branching == 2 else 1 + 0 * first,
        next_state=rng.integers(n_states, size=len(state)),
        reward=wild_rewards(rng, len(state), rng.choice([0.4, 1])),
        terminated=rng.random(len(state)) < rng.choice([0, 0.3]),
        start=np.arange(n_states) == 0,
        n_actions=n_actions,
    )
    pay = wild_rewards(rng, (n_states, n_goals, n_actions), rng.choice([0.4, 1]))
    manager, worker = rng.choice(DISCOUNTS, 2)
    return hg.FeudalGame(
        world, pay, period=period, manager_discount=manager, worker_discount=worker
    )


def corridor_game(seed, length):
    """A corridor with a few pits and jackpots for each player. It may be slippery, and may end."""
    rng = np.random.default_rng(seed)
    slip, n_goals = rng.choice([0, 0, 0.125]), int(rng.integers(1, 3))
    state, action, moves = np.indices((length, 2, 2)).reshape(3, -1)
    after = np.clip(state + moves * (2 * action - 1), 0, length - 1)
    tiles = wild_rewards(rng, (1 + n_goals, length), 1)
    tiles *= rng.random(tiles.shape) < np.where(np.arange(length) % (length - 1), 1 / length, 0.7)
    world = hg.World(
        state=state,
        action=action,
        probability=np.where(moves, 1 - slip, slip),
        next_state=after,
        reward=tiles[0, after] * (after != state),
        terminated=(after == length - 1) & (rng.random() < 0.5),
        start=np.arange(length) == rng.choice([0, rng.integers(length - 1)]),
        n_actions=2,
    )
    pay = tiles[1:, after[moves == 1]].reshape(n_goals, length, 2).transpose(1, 0, 2)
    manager, worker = rng.choice(DISCOUNTS, 2)
    return hg.FeudalGame(
        world, pay, period=int(rng.integers(1, 3)), manager_discount=manager, worker_discount=worker
    )


def with_penalty(game, penalty, pit):
    """`game` with one more action, which costs both players `penalty`: at once, or in a `pit`."""
    world, (n_states, n_goals, period, n_actions) = game.world, game.shape("worker")
    states, actions = np.arange(n_states), np.arange(n_actions + 1)
    columns = {
        "state": [world.row // n_actions, states, n_states + 0 * actions],
        "action": [world.row % n_actions, n_actions + 0 * states, actions],
        "probability": [world.probability, 1 + 0 * states, 1 + 0 * actions],
        "next_state": [world.next_state, 0 * states + n_states if pit else states, 0 * actions],
        "reward": [world.reward, np.full(n_states, 0 if pit else -penalty), 0 * actions - penalty],
        "terminated": [world.terminated, 0 * states, 0 * actions],
    }
    columns = {name: np.concatenate(parts) for name, parts in columns.items()}
    world = hg.World(**columns, start=np.append(world.start, 0), n_actions=n_actions + 1)
    pay = np.full((n_states + 1, n_goals, period, n_actions + 1), -penalty)
    pay[:-1, ..., :-1], pay[:-1, ..., -1] = game.worker_reward, 0 if pit else -penalty
    discounts = {"manager_discount": game.manager_discount, "worker_discount": game.worker_discount}
    return hg.FeudalGame(world, pay, period=period, **discounts)


def avoiding(game, pair):
    """`pair` of `game`, as a pair that never takes the action which `with_penalty` adds."""
    manager, worker = (pair.policy(game, player) for player in ("manager", "worker"))
    worker = np.pad(worker, [(0, 0)] * 3 + [(0, 1)])
    return hg.Pair(
        manager_policy=np.concatenate([manager, manager[:1]]),
        worker_policy=np.concatenate([worker, worker[:1]]),
    )
