"""Each player's slacks as linear functions of its values, around a pure pair."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from hrl_games.analysis.values.epoch import CALL_WORK, BestOf, Epoch, Meter
from hrl_games.analysis.values.flows import epoch_matrix
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.play import Play
from hrl_games.analysis.values.sweeps import NO_TABLE
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.backup import with_matrix
from hrl_games.game.game import Player

ROUND_OFF = 2e-14
"""A difference of two values that is below this share of their size is 0."""


class Turns:
    """A game's nodes and choices. Flat arrays have the manager's [G, S], then [G, T, A, S]."""

    def __init__(self, model: Model) -> None:
        self.model, game = model, model.game
        self.shape = game.n_goals, game.period, game.n_actions, game.n_states
        self.dynamics = with_matrix(model.dynamics, game.n_states)
        per_step = self.dynamics.matrix.size // 12 or len(self.dynamics.target)
        per_step += game.n_actions * game.n_states
        self.sweep_work = game.n_goals * game.period * per_step + CALL_WORK

    @cached_property
    def node(self) -> Ints:
        """Of each choice. The manager's S nodes come first."""
        n_goals, period, _, n_states = self.shape
        points = n_states + np.arange(n_goals * period * n_states)
        workers = np.broadcast_to(points.reshape(n_goals, period, 1, n_states), self.shape)
        return np.append(np.tile(np.arange(n_states), n_goals), workers)

    @cached_property
    def possible(self) -> Bools:
        """The choices that are allowed, at nodes that can be reached."""
        model = self.model
        workers = np.broadcast_to(model.reachable[:, :, None], self.shape)
        return np.append(model.allowed & model.live, workers)

    def split(self, flat: Floats) -> tuple[Floats, Floats]:
        """Views [G, S] and [G, T, A, S] of an array over all choices."""
        cut = self.model.allowed.size
        return flat[:cut].reshape(self.model.allowed.shape), flat[cut:].reshape(self.shape)

    def epoch(self, player: Player, manager: Floats | BestOf, worker: Floats = NO_TABLE) -> Epoch:
        """As `Model.problem`, but quicker in a dense world. The caller counts its `sweep_work`."""
        problem = self.model.problem(player, manager, worker)
        return replace(problem, dynamics=self.dynamics, meter=Meter())


class Prior:
    """A pure `play`, and numbers for the choices around it.

    The first numbers are the *rows*: the possible choices that it does not make, the manager's
    first. Its own choice at node `n` has the number `n_rows + n`.
    """

    def __init__(self, turns: Turns, play: Play) -> None:
        self.turns, self.play = turns, play
        made = np.append(play.manager, play.worker) > 0
        rows, own = np.flatnonzero(turns.possible & ~made), np.flatnonzero(made)
        self.n_rows, self.n_nodes = len(rows), len(own)
        self.place: Ints = np.append(rows, own[np.argsort(turns.node[own])])
        """Where each numbered choice is in a flat array."""
        self.node: Ints = turns.node[self.place]
        cut = int(np.searchsorted(rows, play.manager.size))
        self.rows = {"manager": slice(0, cut), "worker": slice(cut, len(rows))}
        self._rivals = self.place[self.n_rows + self.node[: self.n_rows]]
        self._chains: dict[float, Floats] = {}
        turns.model.meter.work += 20 * len(made) + 5 * CALL_WORK

    def beside(self, q: Floats) -> tuple[Floats, Floats]:
        """[rows] each: the flat `q` of the prior's choice at each row's node, and of the row."""
        return q[self._rivals], q[self.place[: self.n_rows]]

    def chain(self, epoch: Epoch) -> Floats:
        """[L, L] The discounted chances of going between the L live states in one `epoch`."""
        from scipy.sparse import csr_array

        live, (discount, period, _, looks_ahead) = self.turns.model.live, epoch.horizon
        size, n_states = int(live.sum()), len(live)
        if not looks_ahead:
            return np.zeros((size, size))
        if discount not in self._chains:
            starts, room = np.empty(n_states + 1, np.uint32), size**2
            columns, entries = np.empty(room, np.uint32), np.empty(room)
            policies = self.play.manager, self.play.worker, epoch.choice
            by_clock = discount ** np.arange(1.0, period + 1), np.zeros(period, np.int64)
            self.turns.model.meter.work += epoch_matrix(
                epoch.dynamics, *policies, *by_clock, live, 2**62, starts, columns, entries
            )
            matrix = csr_array(
                (entries[: starts[-1]], columns[: starts[-1]], starts), 2 * live.shape
            )
            self._chains[discount] = matrix[live][:, live].toarray()
        return self._chains[discount]


class Slacks:
    """One player's slacks: `initial`, plus each node's `column` times the prior's slack there.

    The prior's slack at a node acts on all other values as a bonus for the prior's choice would.
    """

    def __init__(self, prior: Prior, player: Player) -> None:
        from scipy.linalg.lapack import dgetrf

        self.prior, self.turns, self._model = prior, prior.turns, prior.turns.model
        paid = self.turns.epoch(player, prior.play.manager, prior.play.worker)
        chain = prior.chain(paid)
        # Transposed, so that no rows are swapped and small values keep their digits.
        self._factors = dgetrf((np.eye(len(chain)) - chain).T, overwrite_a=True)[:2]
        self._model.meter.work += len(chain) ** 3 // 50 + 5 * chain.size + 20 * CALL_WORK
        self._bonus = np.zeros(len(self.turns.node))
        self._unpaid = replace(paid, reward=self.turns.split(self._bonus)[1])

        q = self._q_values(paid, self._one_epoch(paid))
        sizes = np.abs(q)
        if paid.magnitude is not None:
            absolute = replace(paid, reward=paid.magnitude)
            sizes = self._q_values(absolute, self._one_epoch(absolute))
        self.initial: Floats = np.subtract(*prior.beside(q))
        """[rows] The slacks under the prior."""
        sizes = np.add(*prior.beside(sizes))
        self.sizes: Floats = np.where(sizes > 0, sizes, sizes[sizes > 0].min(initial=1.0))
        """[rows] The size of the two values that each lies between; never 0."""

    def column(self, node: int) -> Floats:
        """[rows] How the slacks change with the slack of the prior's choice at `node`."""
        _, period, _, n_states = self.turns.shape
        place, group = self.prior.place[self.prior.n_rows + node], self._model.dynamics.group
        self._bonus[place] = 1
        if node < n_states:
            first = (np.arange(n_states) == node).astype(np.float64)
        else:
            leader = (node - n_states) // (period * n_states * group) * group
            first = self._one_epoch(self._unpaid, np.arange(leader, leader + group))
        q = self._q_values(self._unpaid, first)
        q[place] += node < n_states  # a sweep pays only for actions
        self._bonus[place] = 0
        own, other = self.prior.beside(q)
        return np.where(np.abs(own - other) > ROUND_OFF * own, own - other, 0.0)

    def _one_epoch(self, epoch: Epoch, goals: Ints | None = None) -> Floats:
        """[S] What one `epoch` pays, counting only the `goals`."""
        self._model.meter.work += self.turns.sweep_work // (1 if goals is None else 4)
        return epoch.values(epoch.goal_values(np.zeros(len(self._model.live)), goals))

    def _q_values(self, epoch: Epoch, first: Floats) -> Floats:
        """The flat Q-values when `epoch`, which pays `first` [S], repeats for ever."""
        from scipy.linalg.lapack import dgetrs

        live, q = self._model.live, np.empty(len(self._bonus))
        values = np.zeros(len(live))
        if first.any():
            values[live] = dgetrs(*self._factors, first[live], trans=1)[0]
            self._model.meter.work += self._factors[0].size // 4
        goal_values, table = self.turns.split(q)
        goal_values[:] = epoch.goal_values(values, q=table)
        self._model.meter.work += self.turns.sweep_work + 4 * len(q)
        return q
