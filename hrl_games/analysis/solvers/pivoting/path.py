"""One path from a pure pair to an equilibrium.

The worker starts with a best response. Every goal but the prior's is fined in proportion to a
`level`, and at a high level the prior is the only equilibrium. The path follows the equilibria of
the fined game until the level is 0. It is piecewise linear, and on each piece only one player's
values move. The level may rise again on the way.
"""

import math

import numpy as np

from hrl_games.analysis.solvers.pivoting.basis import NOTHING
from hrl_games.analysis.solvers.pivoting.slacks import Prior, Slacks
from hrl_games.analysis.solvers.pivoting.tableau import Tableau
from hrl_games.analysis.values.play import Play
from hrl_games.core.arrays import Floats
from hrl_games.game.game import PLAYERS

_MANAGER = 0
_TIE_BREAK, _LEAST_TIE_BREAK = 1e-9, 1e-13
"""Tiny random fines part exact ties. They are this share of a step's worth of value."""
_MOST_BYTES = 2**29


class Path:
    """The path from `prior`, on which each goal's fine is in proportion to `weights` [G, S]."""

    def __init__(self, prior: Prior, weights: Floats, rng: np.random.Generator) -> None:
        self.prior, self.pivots = prior, 0
        self._sides = [self._tableau(side, weights, rng) for side in range(2)]
        self._node = prior.node.tolist()
        self._n_states = prior.turns.shape[-1]
        self._made = list(range(prior.n_rows, len(prior.node)))
        """A choice in the support of each node."""
        self._second: dict[int, int] = {}
        """The other one, where there are two."""
        self.lowest, self.lowest_at, self._made_at_lowest = math.inf, 0, self._made.copy()
        """The lowest level so far, and the number of pivots that led to it."""

        manager, rows = self._sides[_MANAGER], prior.rows["manager"]
        needed = -manager.slack[rows] / manager.cover[rows]
        self._mover, self._hit = _MANAGER, manager.extra
        if needed.max(initial=0) > 0:
            self._hit = manager.pivot(manager.extra, 1, until=int(needed.argmax()))

    @property
    def ended(self) -> bool:
        """Whether the level has reached 0."""
        return self._hit == self._sides[_MANAGER].extra

    def advance(self) -> bool:
        """Make one pivot. False if the path has ended, is lost to round-off, or fills memory."""
        manager, worker = self._sides
        if self._hit in (NOTHING, manager.extra) or manager.bytes + worker.bytes > _MOST_BYTES:
            return False
        if (level := manager.slack[manager.extra]) < self.lowest:
            self.lowest, self.lowest_at = level, self.pivots
            self._made_at_lowest = self._made.copy()
        choice, side = self._change_support(self._hit)
        self._hit = self._sides[self._mover].pivot(choice, side)
        self.pivots += 1
        return True

    def _change_support(self, hit: int) -> tuple[int, int]:
        """Answer the mover's slack of `hit` reaching 0. Returns the slack to move next, and how."""
        node = self._node[hit]
        owner = int(node >= self._n_states)
        other, made = self._sides[1 - owner], self._made[node]
        if owner != self._mover:  # the probability of `hit` has reached 1, so the rest is dropped
            second = self._second.pop(node)
            dropped = second if hit == made else made
            self._made[node], other.sign[dropped], self._mover = hit, 0, owner
            return dropped, 1
        side = other.watch(hit)
        if node not in self._second:  # the owner starts to mix, which moves the other's values
            self._second[node], self._mover = hit, 1 - owner
            return made, -side
        # Of three tied choices, keep two whose slacks for the other player have opposite signs.
        dropped = self._second[node]
        if other.sign[made] == side:
            self._made[node], dropped = dropped, made
        self._second[node], other.sign[dropped] = hit, 0
        return dropped, 1

    def play(self) -> Play:
        """The pair at the path's end; before that, a pure pair near its lowest level."""
        prior = self.prior
        policy = np.zeros(len(prior.turns.node))
        policy[prior.place[self._made if self.ended else self._made_at_lowest]] = 1
        if self.ended and self._second:
            slacks = [np.abs(side.exact()) for side in self._sides]
            for node, second in self._second.items():
                support = [self._made[node], second]
                weights = slacks[node < self._n_states][support[::-1]]
                if weights.any():
                    policy[prior.place[support]] = weights / weights.sum()
        return Play(prior.turns.model, *prior.turns.split(policy))

    def _tableau(self, side: int, weights: Floats, rng: np.random.Generator) -> Tableau:
        prior, player = self.prior, PLAYERS[side]
        slacks, own = Slacks(prior, player), prior.rows[player]
        share = max(_TIE_BREAK * (1 - prior.turns.model.game.discount(player)), _LEAST_TIE_BREAK)
        fines = share * slacks.sizes * rng.uniform(0.1, 1, prior.n_rows)
        cover = np.zeros(prior.n_rows)
        if side == _MANAGER:
            cover[own] = weights.ravel()[prior.place[own]] * slacks.sizes[own]
        else:  # its best response is exact only to round-off
            fines[own] -= np.minimum(slacks.initial[own], 0)
        return Tableau(slacks, own, fines, cover)
