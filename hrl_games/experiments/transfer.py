"""Carry a saved table into another game, if its states, actions and goals mean the same there."""

from pathlib import Path

import numpy as np

from hrl_games.core.arrays import Bools, Floats, Ints, instance, rescaling
from hrl_games.core.errors import InputError
from hrl_games.experiments.matching import NEW, difference, goal_origins, state_origins
from hrl_games.game.game import FeudalGame, Player, check_player
from hrl_games.game.pair import Pair
from hrl_games.storage.arrays import load_game, load_pair
from hrl_games.storage.settings.file import game_beside


def carry_over(
    pair: Pair, old: FeudalGame, new: FeudalGame, player: Player, *, any_game: bool = False
) -> Pair:
    """`player`'s half of a `pair` that was learned in `old`, for a start in `new`.

    It is refused if the two games' states, actions or goals mean other things, unless `any_game` is
    set and the shapes fit.
    """
    instance("pair", pair, Pair)
    instance("old", old, FeudalGame)
    instance("new", new, FeudalGame)
    check_player(player)
    return _carried(pair, old, new, player, any_game, "the table", "pass any_game=True")


def carried_pair(pair_file: Path, game: FeudalGame, player: Player, any_game: bool) -> Pair:
    """The same from a file. One with no game beside it cannot be judged, and is taken as it is."""
    pair = load_pair(pair_file)
    if not (game_file := game_beside(pair_file)):
        return pair
    advice = f"add --{player}-from-any-game (the setting {player}.from_any_game)"
    old, name = load_game(game_file), f"the table in {pair_file}"
    return _carried(pair, old, game, player, any_game, name, advice)


def _carried(
    pair: Pair,
    old: FeudalGame,
    game: FeudalGame,
    player: Player,
    any_game: bool,
    name: str,
    advice: str,
) -> Pair:
    origins, goals = state_origins(old.world, game.world), goal_origins(old, game)
    same_rows = origins is not None or old.n_states == game.n_states
    fits = same_rows and goals is not None and old.shape(player)[2:] == game.shape(player)[2:]
    if (fault := difference(old, game, player)) and not (any_game and fits):
        raise InputError(
            f"{name} was learned in another game: {fault}"
            + f". To use it all the same, {advice}" * fits
        )
    origins = np.arange(game.n_states) if origins is None else origins
    assert goals is not None
    arrays = {}
    if (q := pair.q(old, player)) is not None:
        arrays[f"{player}_q"] = table = _carried_table(q, old, origins, player)[:, goals]
        if player == "worker":
            table[_aimed_anew(old, game, origins, goals)] = q.max()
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


def _aimed_anew(old: FeudalGame, new: FeudalGame, origins: Ints, goals: Ints) -> Bools:
    """[S, G] Where a goal of `new` points to a state that it did not point to in `old`.

    The worker's old values there are for the old target, or are 0 if the goal pointed nowhere. With
    those it would not search for the new target, and its manager would learn to avoid the goal.
    """
    if old.terms.aims is None or new.terms.aims is None:
        return np.zeros(new.shape("manager"), bool)
    before, after = old.terms.aims[np.ix_(origins, goals)], new.terms.aims
    return np.asarray((after >= 0) & (origins[after] != before))


def _carried_policy(policy: Floats, game: FeudalGame, origins: Ints, player: Player) -> Floats:
    """Where the policy says nothing that `game` allows, every allowed choice is equally likely."""
    allowed = game.allowed if player == "manager" else np.ones(game.shape(player), bool)
    carried = policy[origins]
    carried[origins == NEW] = 0
    carried *= allowed
    carried += allowed & ~carried.any(axis=-1, keepdims=True)
    return np.asarray(carried / rescaling(carried.sum(axis=-1, keepdims=True)))
