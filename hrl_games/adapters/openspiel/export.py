"""A game as an OpenSpiel game, and a pair as an OpenSpiel policy.

Player 0 is the manager and player 1 the worker. OpenSpiel knows no discounts, so the game ends
after `max_steps` steps and step k's rewards are multiplied by each player's own `discount**k`.
"""

import math
import re
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy

from hrl_games.adapters.openspiel.state import MANAGER, WORKER, Observer, State
from hrl_games.analysis.values.model import require_pair
from hrl_games.compiled.fingerprint import fingerprint
from hrl_games.core.arrays import instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.game import rules
from hrl_games.game.game import PLAYERS, FeudalGame, Player, check_player
from hrl_games.game.pair import Pair

_registered: dict[str, type] = {}
_in_use: WeakValueDictionary[str, FeudalGame] = WeakValueDictionary()
"""Exported games by their digests."""


def register_game(game: FeudalGame, name: str = "hrl_game", max_steps: int = 300) -> Any:
    """Register `game` with OpenSpiel, in place of any that we gave this `name`, and load it.

    `pyspiel.load_game(name, {"max_steps": 6})` then gives it with another horizon.
    """
    max_steps = rules.make_rules(game, max_steps).max_steps
    if not (isinstance(name, str) and re.fullmatch(r"\w+", name, re.ASCII)):
        raise InputError(f"name must be letters, digits and underscores, got {name!r}")
    if name in pyspiel.registered_names() and name not in _registered:
        raise InputError(f"OpenSpiel already has a game called {name!r}")
    _register(game, name, max_steps)
    return pyspiel.load_game(name)


def horizon_error(game: FeudalGame, player: Player, max_steps: int) -> float:
    """How far a player's gain in the exported game can be from its gain in `nash.start`.

    Whatever is played, the steps from `max_steps` on add between `low` and `high` to a value. So
    the same holds for the best value, and a gain, which is a difference, moves by `high - low`.
    """
    low, high, discount = _rewards(instance("game", game, FeudalGame), check_player(player))
    return float(
        discount ** whole_number("max_steps", max_steps, 1) * (high - low) / (1 - discount)
    )


class PairPolicy(Policy):  # type: ignore[misc]
    """Both players' policies in `pair`, for a game that `register_game` exported."""

    def __init__(self, spiel_game: Any, pair: Pair) -> None:
        if not isinstance(spiel_game, _Game):
            raise InputError(f"spiel_game must come from register_game, got {spiel_game!r}")
        super().__init__(spiel_game, [MANAGER, WORKER])
        self._policies = [require_pair(pair).policy(spiel_game.game, each) for each in PLAYERS]

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if (mover := state.current_player()) < 0 or player_id not in (None, mover):
            return {}
        where = state.position[:3] if mover == WORKER else state.position.state
        return dict(enumerate(self._policies[mover][where].tolist()))


def _rewards(game: FeudalGame, player: Player) -> tuple[float, float, float]:
    """A player's least and largest reward, with the 0 after the end, and its step's discount."""
    if player == "manager":
        rewards, discount = game.world.reward, game.manager_discount
    else:
        rewards, discount = game.pay, game.worker_discount
    return float(rewards.min(initial=0)), float(rewards.max(initial=0)), discount


def _digest(game: FeudalGame) -> str:
    """Starts with a letter, or OpenSpiel might read it as a number."""
    numbers = tuple(rules.make_rules(game, 1))
    return "g" + fingerprint(numbers, game.world.action_names, game.goals)


def _register(game: FeudalGame, name: str, max_steps: int) -> None:
    digest = _digest(game)

    # A class, since OpenSpiel releases it after Python has ended, which a function cannot survive.
    class Loader:
        def __new__(cls, params: dict[str, Any]) -> Any:
            wanted = params.get("digest", digest)
            if (found := game if wanted == digest else _in_use.get(wanted)) is None:
                raise InputError(
                    f"{name!r} is now the name of another game; call register_game on the one "
                    f"whose digest is {wanted}"
                )
            return _Game(found, name, params.get("max_steps", max_steps), wanted)

    _registered[name] = Loader
    pyspiel.register_game(_game_type(name, {"max_steps": max_steps, "digest": digest}), Loader)


def _restore(game: FeudalGame, name: str, max_steps: int, digest: str) -> "_Game":
    """A copy takes the name only where it is free, as in a new process."""
    if name not in pyspiel.registered_names():
        _register(game, name, max_steps)
    return _Game(game, name, max_steps, digest)


def _game_type(name: str, params: dict[str, Any]) -> Any:
    kinds = pyspiel.GameType
    return kinds(
        short_name=name,
        long_name=f"A manager and a worker ({name})",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.PERFECT_INFORMATION,
        utility=kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.REWARDS,
        max_num_players=2,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=params,
    )


class _Game(pyspiel.Game):  # type: ignore[misc]
    """OpenSpiel compares and serializes games by name and parameters, so `digest` is one."""

    def __init__(self, game: FeudalGame, name: str, steps: int, digest: str) -> None:
        played = rules.interpreted(rules.make_rules(game, steps))
        ranges = [_rewards(game, player) for player in PLAYERS]
        info = pyspiel.GameInfo(
            num_distinct_actions=max(game.n_goals, game.n_actions),
            max_chance_outcomes=max(len(played.starts), int(np.diff(game.world.offsets).max())),
            num_players=2,
            min_utility=min(low / (1 - discount) for low, _, discount in ranges),
            max_utility=max(high / (1 - discount) for _, high, discount in ranges),
            utility_sum=None,
            max_game_length=steps + math.ceil(steps / game.period),
        )
        params = {"max_steps": steps, "digest": digest}
        super().__init__(_game_type(name, params), info, params)
        self.game, self.rules, self._arguments = game, played, (game, name, steps, digest)
        _in_use.setdefault(digest, game)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, self._arguments

    def new_initial_state(self) -> State:
        return State(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        return Observer(self, bool(getattr(iig_obs_type, "perfect_recall", False)))
