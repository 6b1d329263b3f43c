"""Judge Assumption 6, infinite exploration, over the reachable entries."""

import math

import numpy as np

from hrl_games.analysis.theory.findings import UNREAD, Judgement, Settings
from hrl_games.core.arrays import Bools, Floats
from hrl_games.game.game import FeudalGame, Player


class Coverage:
    """Which decision points a run's episodes can get to, and how soon."""

    def __init__(self, game: FeudalGame, max_steps: int, exploring_starts: bool) -> None:
        self._game, self._max_steps = game, max_steps
        self._steps = _fewest_steps(game, game.world.start > 0)
        if exploring_starts:
            self._steps = _fewest_steps(game, np.isfinite(self._steps[0]))

    def reachable(self, player: Player) -> Bools:
        """[S, G] or [S, G, T, A] A player's reachable entries."""
        points = np.isfinite(self._steps)
        points = points[0, :, None] if player == "manager" else points.T[:, None, :, None]
        return np.broadcast_to(points, self._game.shape(player))

    def judge(self, player: Player, manager: Settings | None, worker: Settings | None) -> Judgement:
        """Whether each of `player`'s reachable entries is updated infinitely often.

        The farthest entry takes a known number of choices to get to. If their chances multiply to
        at least a constant over the episode's number, the Borel-Cantelli lemma brings it back.
        """
        period = self._game.period
        steps = self._steps[0] if player == "manager" else self._steps
        farthest = int(steps[np.isfinite(steps)].max())
        needed = farthest + (period if player == "manager" else 1)
        if needed > self._max_steps:
            may_end_early = farthest < self._max_steps and self._game.world.terminated.any()
            return (
                "not established" if may_end_early else "broken",
                f"some entries need an episode of {needed:,} steps, and max_steps is "
                f"{self._max_steps:,}",
            )
        if manager is None or worker is None:
            return UNREAD
        goals, actions = farthest // period + 1, farthest + (player == "worker")
        decay = goals * _decay(manager) + (actions * _decay(worker) if actions else 0)
        if decay <= 1:
            return "met", "exploration lasts, so each reachable entry keeps coming back"
        if decay == math.inf:
            return "not established", (
                "with no exploration, or a temperature that falls as a power, a choice that stays "
                "worse than another is tried only finitely often"
            )
        return "not established", (
            f"the farthest entry may need {goals + actions:,} exploring choices in one episode, "
            f"whose chance falls as episode ** -{decay:g}"
        )


def _decay(player: Settings) -> float:
    """The power of the episode's number at which the chance of the least likely choice falls."""
    if player.n_choices == 1:
        return 0.0
    # At a constant temperature the chance has a floor, because the table is bounded.
    if player.level.start == 0 or (player.boltzmann and player.level.power > 0):
        return math.inf
    return player.level.power


def _fewest_steps(game: FeudalGame, starts: Bools) -> Floats:
    """[T, S] The fewest steps from `starts` [S] to each clock and state, or infinity."""
    from scipy.sparse import csgraph, csr_array

    world, clocks = game.world, np.arange(game.period)[:, None]
    goes_on, size = ~world.terminated, game.period * game.n_states
    source = clocks * game.n_states + world.row[goes_on] // game.n_actions
    target = np.roll(clocks, -1) * game.n_states + world.next_state[goes_on]
    edges = source.ravel().astype(np.int32), target.ravel().astype(np.int32)
    graph = csr_array((np.ones(source.size), edges), (size, size))
    steps = csgraph.dijkstra(graph, indices=np.flatnonzero(starts), unweighted=True, min_only=True)
    return steps.reshape(game.period, game.n_states)
