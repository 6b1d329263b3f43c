"""The course of both tables over time."""

from dataclasses import dataclass

from hrl_games.core.arrays import Floats
from hrl_games.core.limits import require_memory
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Both tables at K times."""

    times: Floats
    """[K] The manager's time: t in Eq. 11, or the sum of its step sizes so far in Eq. 10."""
    manager_q: Floats
    """[K, S, G]"""
    worker_q: Floats
    """[K, S, G, T, A]"""

    def pair(self, index: int = -1) -> Pair:
        """The tables at one of the times, by default the last."""
        return Pair(manager_q=self.manager_q[index], worker_q=self.worker_q[index])

    def __repr__(self) -> str:
        return f"<Trajectory: {len(self.times):,} times, up to {self.times[-1]:g}>"


def require_trajectory_room(game: FeudalGame, n_times: int) -> None:
    entries = game.n_states * game.n_goals * (1 + game.period * game.n_actions)
    what = f"A trajectory of {n_times:,} times x {entries:,} entries"
    require_memory(16 * n_times * entries, what, "Record fewer times, or use a smaller game.")
