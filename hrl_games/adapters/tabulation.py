"""Turn batched callables, such as networks, into a `Pair` for the checker."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.adapters.encoding import Encoding
from hrl_games.adapters.parallel_env import clock_weights
from hrl_games.adapters.seat import SeatView
from hrl_games.core.arrays import Bools, Floats, float_array, require_finite, whole_number
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of
from hrl_games.game.env import FeudalEnv
from hrl_games.game.game import PLAYERS, FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.learners.protocol import Seat

Output: TypeAlias = Literal["actions", "probabilities", "logits", "q"]
Batched: TypeAlias = Callable[..., ArrayLike]

_MOST_FEATURES = 2**24


def tabulate(
    env: Any,
    *,
    manager: Batched | Pair | None = None,
    worker: Batched | Pair | None = None,
    output: Output = "actions",
    batch_size: int = 4096,
    with_masks: bool = False,
) -> Pair:
    """Call each player's function on all its observations, encoded as `env` encodes them.

    `env` is the environment that they were trained in, or a game for plain indices. A function
    takes a batch of B observations and gives the `output`: [B] actions, or [B, actions]
    probabilities, logits or Q-values. A seat may instead be filled from a `Pair`. The other seat of
    a `SeatEnv` or a `VectorSeatEnv` is filled from the agent that sits there.

    `with_masks` gives each function a second argument, [B, actions], true for what may be played.
    Logits and Q-values for anything else are ignored.
    """
    one_of("output", output, get_args(Output))
    batch_size = whole_number("batch_size", batch_size, 1)
    base = getattr(env, "unwrapped", env)
    base = getattr(base, "vector_env", base)  # inside Stable-Baselines3's view
    encoding = _encoding_of(env, base)
    arrays: dict[str, Any] = {}
    for player, source in zip(PLAYERS, (manager, worker), strict=True):
        if source is None and isinstance(base, SeatView) and base.player != player:
            source = base.other_pair()
        if isinstance(source, Pair):
            source.policy(encoding.game, player)  # refuses a pair that lacks this half
            arrays |= {key: each for key, each in source.arrays().items() if key.startswith(player)}
        elif callable(source):
            table = _table(encoding, player, source, output, batch_size, with_masks)
            arrays[f"{player}_{'q' if output == 'q' else 'policy'}"] = table
        elif source is not None:
            raise InputError(f"{player} must be a function or a Pair, got {type(source).__name__}")
    return Pair(**arrays)


def _encoding_of(env: Any, base: Any) -> Encoding:
    if isinstance(env, FeudalGame):
        return Encoding(env)
    encoding = getattr(env, "encoding", None) or getattr(base, "encoding", None)
    if encoding is None and isinstance(base, FeudalEnv):
        encoding = Encoding(base.game)
    if not isinstance(encoding, Encoding):
        raise InputError(f"env must be a game or one of its environments, got {type(env).__name__}")
    if isinstance(base, SeatView):
        space = getattr(env, "single_observation_space", env.observation_space)
        same = space == encoding.observation_space(base.player)
    else:
        agents = zip(getattr(env, "possible_agents", ()), PLAYERS, strict=False)
        same = all(env.observation_space(a) == encoding.observation_space(p) for a, p in agents)
    if not same:
        raise InputError(
            "a wrapper changes env's observations, and tabulate cannot repeat that. Pass the "
            "environment inside it, and make the same change in your function"
        )
    return encoding


def _table(
    encoding: Encoding,
    player: Player,
    function: Batched,
    output: Output,
    batch_size: int,
    with_masks: bool,
) -> Floats:
    """[S, G] or [S, G, T, A] A player's policy, or its Q-values."""
    game = encoding.game
    table = np.empty(Seat(game, player).shape)
    if encoding.factored:
        batch_size = max(1, min(batch_size, _MOST_FEATURES // encoding.width(player)))
    for first in range(0, len(table), batch_size):
        indices = np.arange(first, min(first + batch_size, len(table)))
        name = f"the {player}'s {output}"
        arguments = [encoding.encode(player, indices)]
        if with_masks:
            arguments.append(encoding.mask(player, indices).view(np.bool_))
        given = float_array(name, function(*arguments))
        expected = (len(indices), encoding.n_actions(player))[: 1 if output == "actions" else 2]
        if given.shape != expected:
            raise InputError(
                f"{name} have shape {given.shape} for {len(indices):,} observations; expected "
                f"{expected}. Set output to what it gives: {', '.join(get_args(Output))}"
            )
        allowed = game.allowed[indices] if player == "manager" else True
        table[indices] = _rows(name, given, output, table.shape[1], allowed)
    if player == "manager" and output != "q":
        _require_allowed(game, table, output)
    table = table.reshape(game.shape(player))
    if output == "q" and player == "worker" and encoding.idle_turns:
        table /= clock_weights(game, game.worker_discount)[:, None]
    return table


def _rows(
    name: str, given: Floats, output: Output, n_actions: int, allowed: Bools | bool
) -> Floats:
    """[B, n_actions] A batch of output as rows of a table, without the other player's columns."""
    if output == "actions":
        chosen = given[:, None] == np.arange(n_actions)
        if (illegal := given[~chosen.any(axis=1)]).size:
            raise InputError(
                f"{name} include {illegal[0]:g}; they must be integers from 0 to {n_actions - 1}"
            )
        return np.asarray(chosen, np.float64)
    rows = given[:, :n_actions]
    if output == "probabilities":
        return rows
    if output == "q":
        return np.where(allowed | np.isfinite(rows), rows, -np.inf)
    rows = np.where(allowed, rows, -np.inf)
    best = rows.max(axis=1, keepdims=True)  # minus infinity may rule out an action, but not all
    require_finite(f"the largest of {name}", best)
    weights = np.exp(rows - best)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _require_allowed(game: FeudalGame, policy: Floats, output: Output) -> None:
    """Moving a forbidden choice elsewhere would check a policy that the function does not play."""
    if (wrong := (policy > 0) & ~game.allowed).any():
        state, goal = np.argwhere(wrong)[0].tolist()
        raise InputError(
            f"the manager's {output} give a forbidden goal: {game.forbidden(state, goal)}. Pass "
            "with_masks=True to hand your function the masks, or let it give logits or Q-values"
        )
