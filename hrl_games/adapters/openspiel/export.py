"""A game as an OpenSpiel game, and a pair as an OpenSpiel policy.

Player 0 is the manager and player 1 the worker. OpenSpiel knows no discounts, so the game ends
after `max_steps` steps and step k's rewards are multiplied by each player's own `discount**k`.

Where the worker's horizon is the epoch, its discount starts again in each epoch, and an epoch that
begins at step t is weighted by `manager_discount**t`. OpenSpiel's best response then looks past the
epoch's end, unless each epoch has a player of its own.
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


def register_game(
    game: FeudalGame,
    name: str = "hrl_game",
    max_steps: int = 300,
    *,
    worker_per_epoch: bool = False,
) -> Any:
    """Register `game` with OpenSpiel, in place of any that we gave this `name`, and load it.

    `pyspiel.load_game(name, {"max_steps": 6})` then gives it with another horizon. With
    `worker_per_epoch`, players 1, 2, ... are the workers of the first epoch, the second, and so on.
    """
    max_steps = rules.make_rules(game, max_steps).max_steps
    _require_horizon(game, worker_per_epoch)
    if not (isinstance(name, str) and re.fullmatch(r"\w+", name, re.ASCII)):
        raise InputError(f"name must be letters, digits and underscores, got {name!r}")
    if name in pyspiel.registered_names() and name not in _registered:
        raise InputError(f"OpenSpiel already has a game called {name!r}")
    _register(game, name, max_steps, bool(worker_per_epoch))
    return pyspiel.load_game(name)


def horizon_error(game: FeudalGame, player: Player, max_steps: int) -> float:
    """How far a player's gain in the exported game can be from its gain in `nash.start`.

    Whatever is played, the steps from `max_steps` on add between `low` and `high` to a value. So
    the same holds for the best value, and a gain, which is a difference, moves by `high - low`.

    It is infinite for a worker whose horizon is the epoch: there the two gains differ in kind.
    """
    low, high, discount = _rewards(instance("game", game, FeudalGame), check_player(player))
    max_steps = whole_number("max_steps", max_steps, 1)
    if player == "worker" and game.worker_horizon == "epoch":
        return math.inf
    return float(discount**max_steps * (high - low) / (1 - discount))


class PairPolicy(Policy):  # type: ignore[misc]
    """Both players' policies in `pair`, for a game that `register_game` exported."""

    def __init__(self, spiel_game: Any, pair: Pair) -> None:
        if not isinstance(spiel_game, _Game):
            raise InputError(f"spiel_game must come from register_game, got {spiel_game!r}")
        super().__init__(spiel_game, list(range(spiel_game.num_players())))
        self._policies = [require_pair(pair).policy(spiel_game.game, each) for each in PLAYERS]

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if (mover := state.current_player()) < 0 or player_id not in (None, mover):
            return {}
        if mover == MANAGER:
            row = self._policies[MANAGER][state.position.state]
        else:
            row = self._policies[WORKER][state.position[:3]]
        return {action: float(row[action]) for action in state.legal_actions()}


def _rewards(game: FeudalGame, player: Player) -> tuple[float, float, float]:
    """A player's least and largest reward, with the 0 after the end, and its step's discount.

    Step k's reward is multiplied by at most that `discount**k`.
    """
    rewards, discount = game.manager_pay, game.manager_discount
    if player == "worker":
        across_epochs = discount if game.worker_horizon == "epoch" else 0.0
        rewards, discount = game.pay, max(game.worker_discount, across_epochs)
    return float(rewards.min(initial=0)), float(rewards.max(initial=0)), discount


def _require_horizon(game: FeudalGame, worker_per_epoch: bool) -> None:
    if worker_per_epoch and game.worker_horizon != "epoch":
        raise InputError(
            'worker_per_epoch needs worker_horizon="epoch"; this worker looks past each epoch'
        )


def _digest(game: FeudalGame) -> str:
    """Starts with a letter, or OpenSpiel might read it as a number."""
    numbers = tuple(rules.make_rules(game, 1))
    return "g" + fingerprint(numbers, game.world.action_names, game.goals, game.terms.names)


def _register(game: FeudalGame, name: str, max_steps: int, worker_per_epoch: bool) -> None:
    digest = _digest(game)
    defaults = {"max_steps": max_steps, "digest": digest, "worker_per_epoch": worker_per_epoch}

    # A class, since OpenSpiel releases it after Python has ended, which a function cannot survive.
    class Loader:
        def __new__(cls, params: dict[str, Any]) -> Any:
            wanted = params.get("digest", digest)
            if (found := game if wanted == digest else _in_use.get(wanted)) is None:
                raise InputError(
                    f"{name!r} is now the name of another game; call register_game on the one "
                    f"whose digest is {wanted}"
                )
            return _Game(found, name, defaults | params)

    _registered[name] = Loader
    most_players = 1 + rules.MOST_STEPS if worker_per_epoch else 2
    pyspiel.register_game(_game_type(name, defaults, most_players), Loader)


def _restore(game: FeudalGame, name: str, params: dict[str, Any]) -> "_Game":
    """A copy takes the name only where it is free, as in a new process."""
    if name not in pyspiel.registered_names():
        _register(game, name, params["max_steps"], params["worker_per_epoch"])
    return _Game(game, name, params)


def _game_type(name: str, params: dict[str, Any], most_players: int) -> Any:
    kinds = pyspiel.GameType
    return kinds(
        short_name=name,
        long_name=f"A manager and a worker ({name})",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.PERFECT_INFORMATION,
        utility=kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.REWARDS,
        max_num_players=most_players,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=params,
    )


class _Game(pyspiel.Game):  # type: ignore[misc]
    """OpenSpiel compares and serializes games by name and parameters, so `digest` is one."""

    def __init__(self, game: FeudalGame, name: str, params: dict[str, Any]) -> None:
        played = rules.interpreted(rules.make_rules(game, params["max_steps"]))
        most_epochs = math.ceil(played.max_steps / game.shortest_epoch)
        worker_per_epoch = params["worker_per_epoch"]
        _require_horizon(game, worker_per_epoch)
        ranges = [_rewards(game, player) for player in PLAYERS]
        info = pyspiel.GameInfo(
            num_distinct_actions=max(game.n_goals, game.n_actions),
            max_chance_outcomes=max(len(played.starts), int(np.diff(game.world.offsets).max())),
            num_players=1 + most_epochs if worker_per_epoch else 2,
            min_utility=min(low / (1 - discount) for low, _, discount in ranges),
            max_utility=max(high / (1 - discount) for _, high, discount in ranges),
            utility_sum=None,
            max_game_length=played.max_steps + most_epochs,
        )
        super().__init__(_game_type(name, params, info.num_players), info, params)
        self.game, self.rules, self.worker_per_epoch = game, played, worker_per_epoch
        self._arguments = game, name, params
        _in_use.setdefault(params["digest"], game)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, self._arguments

    def new_initial_state(self) -> State:
        return State(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        return Observer(self, bool(getattr(iig_obs_type, "perfect_recall", False)))
