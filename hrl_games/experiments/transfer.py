"""Carry a saved table into another game, if its states, actions and goals mean the same there."""

from pathlib import Path

import numpy as np

from hrl_games.core.arrays import Floats, Ints, rescaling
from hrl_games.core.errors import InputError
from hrl_games.experiments.matching import NEW, difference, goal_origins, state_origins
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.storage.arrays import load_game, load_pair
from hrl_games.storage.settings.file import game_beside


def carried_pair(pair_file: Path, game: FeudalGame, player: Player, any_game: bool) -> Pair:
    """The saved pair, with `player`'s arrays in the order of `game`'s states and goals.

    One from a game that differs is refused, unless `any_game` is set and the shapes fit. A pair's
    file with no game beside it cannot be judged, and is taken as it is.
    """
    pair = load_pair(pair_file)
    if not (game_file := game_beside(pair_file)):
        return pair
    old = load_game(game_file)
    origins, goals = state_origins(old.world, game.world), goal_origins(old, game)
    same_rows = origins is not None or old.n_states == game.n_states
    fits = same_rows and goals is not None and old.shape(player)[2:] == game.shape(player)[2:]
    if (fault := difference(old, game, player)) and not (any_game and fits):
        advice = f"add --{player}-from-any-game (the setting {player}.from_any_game)"
        raise InputError(
            f"the table in {pair_file} was learned in another game: {fault}"
            + f". To use it all the same, {advice}" * fits
        )
    origins = np.arange(game.n_states) if origins is None else origins
    assert goals is not None
    arrays = {}
    if (q := pair.q(old, player)) is not None:
        arrays[f"{player}_q"] = _carried_table(q, old, origins, player)[:, goals]
    if getattr(pair, f"{player}_policy") is not None:
        policy = pair.policy(old, player)[:, goals]
        arrays[f"{player}_policy"] = _carried_policy(policy, game, origins, player)
    return Pair(**arrays) if arrays else pair


def _carried_table(q: Floats, old: FeudalGame, origins: Ints, player: Player) -> Floats:
    """What the `old` game had no entry for gets the table's highest value, so that it is tried."""
    if player == "manager":
        q = np.where(old.allowed, q, q[old.allowed].max())
    carried = q[origins]
    carried[origins == NEW] = q.max()
    return carried


def _carried_policy(policy: Floats, game: FeudalGame, origins: Ints, player: Player) -> Floats:
    """Where the policy says nothing that `game` allows, every allowed choice is equally likely."""
    allowed = game.allowed if player == "manager" else np.ones(game.shape(player), bool)
    carried = policy[origins]
    carried[origins == NEW] = 0
    carried *= allowed
    carried += allowed & ~carried.any(axis=-1, keepdims=True)
    return np.asarray(carried / rescaling(carried.sum(axis=-1, keepdims=True)))
