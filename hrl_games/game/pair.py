"""What two players have learned or chosen: Q-tables, policies, or both."""

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.compiled.jit import kernel
from hrl_games.core.arrays import (
    NOT_CHOICES,
    Bools,
    Floats,
    distributions,
    float_array,
    require_finite,
    require_shape,
)
from hrl_games.core.errors import InputError
from hrl_games.game.game import FeudalGame, Player, check_player

_AXES = {"manager": "[S, G]", "worker": "[S, G, T, A]"}


class Pair:
    """A manager's arrays [S, G] and a worker's [S, G, T, A]. Each is copied, or `None`.

    A player without an explicit policy is greedy in its table, uniformly over exact ties. The
    manager's entries for goals that the game does not allow are ignored, and may be `-inf`. The
    visits count each entry's updates; they only help a report explain a failed check.
    """

    FIELDS = (
        "manager_q",
        "worker_q",
        "manager_policy",
        "worker_policy",
        "manager_visits",
        "worker_visits",
    )

    def __init__(
        self,
        *,
        manager_q: ArrayLike | None = None,
        worker_q: ArrayLike | None = None,
        manager_policy: ArrayLike | None = None,
        worker_policy: ArrayLike | None = None,
        manager_visits: ArrayLike | None = None,
        worker_visits: ArrayLike | None = None,
    ) -> None:
        self.manager_q = _clean("manager_q", manager_q)
        self.worker_q = _clean("worker_q", worker_q)
        self.manager_policy = _clean("manager_policy", manager_policy)
        self.worker_policy = _clean("worker_policy", worker_policy)
        self.manager_visits = _clean("manager_visits", manager_visits)
        self.worker_visits = _clean("worker_visits", worker_visits)
        if not self.arrays():
            raise InputError("a Pair needs at least one table or policy")

    def arrays(self) -> dict[str, Floats]:
        """The arrays that the pair holds, by name. `Pair(**pair.arrays())` is a copy."""
        arrays = {name: getattr(self, name) for name in self.FIELDS}
        return {name: array for name, array in arrays.items() if array is not None}

    def q(self, game: FeudalGame, player: Player) -> Floats | None:
        """A player's table, checked against `game`. Ignored entries are finite."""
        return self._fitted(game, player, "q")

    def visits(self, game: FeudalGame, player: Player) -> Floats | None:
        """How often each of a player's entries was updated, checked against `game`."""
        return self._fitted(game, player, "visits")

    def policy(self, game: FeudalGame, player: Player) -> Floats:
        """A new array of the probabilities with which a player acts, checked against `game`."""
        if (policy := self._fitted(game, player, "policy")) is not None:
            return checked_policy(game, player, f"{player}_policy", policy)
        if (q := self.q(game, player)) is not None:
            return greedy_policy(q, game.terms.allowed if player == "manager" else None)
        raise InputError(f"the pair has neither {player}_q nor {player}_policy")

    def __repr__(self) -> str:
        held = ", ".join(f"{name} {list(array.shape)}" for name, array in self.arrays().items())
        return f"<Pair: {held}>"

    def _fitted(self, game: FeudalGame, player: Player, kind: str) -> Floats | None:
        # Checked again on each use, because users may edit or replace a pair's arrays.
        name = f"{check_player(player)}_{kind}"
        if getattr(self, name) is None:
            return None
        array = np.require(getattr(self, name), np.float64, ["C", "W"])
        require_shape(name, array.shape, game.shape(player), _AXES[player])
        if name == "manager_q" and game.terms.allowed is not None:
            array = np.where(np.isneginf(array) & ~game.allowed, 0.0, array)
        require_finite(name, array)
        return array


def checked_policy(game: FeudalGame, player: Player, name: str, policy: ArrayLike) -> Floats:
    """A copy of a `policy` of the right shape, which may give no goal that `game` forbids."""
    policy = distributions(name, policy)
    if player == "manager" and (wrong := (policy > 0) & ~game.allowed).any():
        state, goal = np.argwhere(wrong)[0].tolist()
        raise InputError(
            f"{name}[{state}, {goal}] is {policy[state, goal]:g}, but {game.forbidden(state, goal)}"
        )
    return policy


def greedy_policy(q: Floats, allowed: Bools | None = None) -> Floats:
    """Probabilities that are uniform over the exact, `allowed` maxima on the last axis of `q`."""
    q = q if allowed is None else np.where(allowed, q, -np.inf)
    rows = np.require(q, np.float64, ["C", "W"]).reshape(-1, q.shape[-1])
    policy = np.empty_like(rows)
    _share_among_maxima(rows, policy)
    return policy.reshape(q.shape)


def forbidden_last(q: Floats, allowed: Bools) -> Floats:
    """`q` [S, G] with forbidden entries below the rest of their row, yet finite, unlike `-inf`."""
    lowest = np.where(allowed, q, np.inf).min(axis=1, keepdims=True)
    lowest = np.where(np.isfinite(lowest), lowest, 0.0)  # an error must name the entry at fault
    return np.where(allowed, q, lowest - np.abs(lowest) / 2 - 1)


@kernel
def _share_among_maxima(q: Floats, policy: Floats) -> None:
    for row in range(q.shape[0]):
        best, ties = q[row, 0], 0
        for column in range(1, q.shape[1]):
            best = max(best, q[row, column])
        for column in range(q.shape[1]):
            ties += q[row, column] == best
        for column in range(q.shape[1]):
            policy[row, column] = (q[row, column] == best) / ties


def _clean(name: str, values: ArrayLike | None) -> Floats | None:
    if values is None:
        return None
    array, axes = float_array(name, values), _AXES[name.partition("_")[0]]
    # Only a game can tell whether the goals at -inf are those that it does not allow.
    masked = name == "manager_q" and array.ndim == 2 and np.isfinite(array).any(axis=1).all()
    try:
        require_finite(name, np.where(np.isneginf(array), 0.0, array) if masked else array)
    except InputError as error:
        hint = ", or -inf for a goal that is not allowed" if masked else ""
        raise InputError(f"{error}{hint}") from None
    is_policy = name.endswith("policy")
    if array.ndim != axes.count(",") + 1:
        hint = f" of probabilities. {NOT_CHOICES}" * is_policy
        raise InputError(f"{name} has shape {array.shape}; expected {axes}{hint}")
    return distributions(name, array) if is_policy else array
