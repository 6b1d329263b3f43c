"""A game as an OpenSpiel game, and a pair as an OpenSpiel policy.

Player 0 is the manager and player 1 the worker. OpenSpiel knows no discounts, so the game ends
after `max_steps` steps and step k's rewards are multiplied by each player's own `discount**k`.
"""

import math
import re
from typing import Any, NamedTuple

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy

from hrl_games.adapters.encoding import Encoding
from hrl_games.analysis.engine.model import require_pair
from hrl_games.core.arrays import instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.game import rules
from hrl_games.game.game import PLAYERS, FeudalGame, Player, check_player
from hrl_games.game.pair import Pair

_MANAGER, _WORKER = range(2)
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)

_registered: dict[str, type] = {}


def register_game(game: FeudalGame, name: str = "hrl_game", max_steps: int = 300) -> Any:
    """Register `game` with OpenSpiel, in place of any that we gave this `name`, and load it.

    `pyspiel.load_game(name, {"max_steps": 6})` then gives it with another horizon.
    """
    max_steps = rules.make_rules(game, max_steps).max_steps
    if not (isinstance(name, str) and re.fullmatch(r"\w+", name, re.ASCII)):
        raise InputError(f"name must be letters, digits and underscores, got {name!r}")
    if name in pyspiel.registered_names() and name not in _registered:
        raise InputError(f"OpenSpiel already has a game called {name!r}")
    kinds = pyspiel.GameType
    kind = kinds(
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
        parameter_specification={"max_steps": max_steps},
    )
    members = {"game": game, "kind": kind, "max_steps": max_steps}
    _registered[name] = type(name, (_Game,), members)
    pyspiel.register_game(kind, _registered[name])
    return pyspiel.load_game(name, {"max_steps": max_steps})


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
        super().__init__(spiel_game, [_MANAGER, _WORKER])
        self._policies = [require_pair(pair).policy(spiel_game.game, each) for each in PLAYERS]

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if (mover := state.current_player()) < 0 or player_id not in (None, mover):
            return {}
        where = state.position[:3] if mover == _WORKER else state.position.state
        return dict(enumerate(self._policies[mover][where].tolist()))


def _rewards(game: FeudalGame, player: Player) -> tuple[float, float, float]:
    """A player's least and largest reward, with the 0 after the end, and its step's discount."""
    if player == "manager":
        rewards, discount = game.world.reward, game.manager_discount
    else:
        rewards, discount = game.pay, game.worker_discount
    return float(rewards.min(initial=0)), float(rewards.max(initial=0)), discount


class _Game(pyspiel.Game):  # type: ignore[misc]
    """`register_game` makes a subclass for each game."""

    game: FeudalGame
    kind: Any
    max_steps: int

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        game, params = self.game, {"max_steps": self.max_steps} | (params or {})
        played = rules.interpreted(rules.make_rules(game, steps := params["max_steps"]))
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
        super().__init__(self.kind, info, params)
        self.rules = played

    def new_initial_state(self) -> "_State":
        return _State(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        return _Observer(self, bool(getattr(iig_obs_type, "perfect_recall", False)))


class _Uniform(NamedTuple):
    """Stands in for a generator, so that the rules give the outcome that OpenSpiel chose."""

    value: float

    def random(self) -> float:
        return self.value


class _State(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel copies a state's attributes at each move, so the game is not among them."""

    def __init__(self, game: _Game) -> None:
        super().__init__(game)
        self.position: Any = None
        self._mover, self._action = _CHANCE, 0
        self._rewards = self._returns = (0.0, 0.0)

    def current_player(self) -> int:
        return self._mover

    def is_terminal(self) -> bool:
        return self._mover == _TERMINAL

    def rewards(self) -> list[float]:
        return list(self._rewards)

    def returns(self) -> list[float]:
        return list(self._returns)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        world = self.get_game().game.world
        if self.position is None:
            return list(enumerate(world.start[world.start > 0].tolist()))
        return list(enumerate(world.probability[self._outcomes()].tolist()))

    def observation(self) -> tuple[Player, int]:
        """The game's own observation: the manager's on its turn, and otherwise the worker's."""
        if self._mover == _MANAGER:
            return "manager", self.position.state
        return "worker", rules.worker_observation(self.get_game().rules, *self.position[:3])

    def _legal_actions(self, player: int) -> list[int]:
        return list(range(self.get_game().game.shape(PLAYERS[player])[-1]))

    def _apply_action(self, action: int) -> None:
        game = self.get_game().rules
        if self._mover == _TERMINAL or not 0 <= action < len(self.legal_actions()):
            raise InputError(f"action {action} is not legal in {self}")
        if self.position is None:
            self.position = rules.begin(game, _forcing(game.start_cumulative, action))
            self._mover = _MANAGER
        elif self._mover == _MANAGER:
            self.position = rules.assign(self.position, action)
            self._mover, self._rewards = _WORKER, (0.0, 0.0)
        elif self._mover == _WORKER:
            self._mover, self._rewards, self._action = _CHANCE, (0.0, 0.0), action
            if len(game.cumulative[self._outcomes()]) == 1:
                self._advance(0)
        else:
            self._advance(action)

    def _advance(self, outcome: int) -> None:
        exported, steps = self.get_game(), self.position.steps
        game = exported.rules
        chance = _forcing(game.cumulative[self._outcomes()], outcome)
        self.position = position = rules.advance(game, self.position, self._action, chance)
        self._rewards = (
            position.last_reward * exported.game.manager_discount**steps,
            position.last_pay * exported.game.worker_discount**steps,
        )
        self._returns = (self._returns[0] + self._rewards[0], self._returns[1] + self._rewards[1])
        if rules.is_over(game, position):
            self._mover = _TERMINAL
        else:
            self._mover = _MANAGER if rules.needs_goal(position) else _WORKER

    def _outcomes(self) -> slice:
        game = self.get_game().rules
        row = self.position.state * game.n_actions + self._action
        return slice(game.offsets[row], game.offsets[row + 1])

    def _action_to_string(self, player: int, action: int) -> str:
        game: FeudalGame = self.get_game().game
        if player == _MANAGER:
            return game.describe_goal(action)
        return game.world.action_names[action] if player == _WORKER else f"outcome {action}"

    def __str__(self) -> str:
        if self.position is None:
            return "before the start"
        state, goal, clock, steps = self.position[:4]
        text = f"step {steps}: {self.get_game().game.world.describe(state)}"
        return text if self._mover == _MANAGER else f"{text}, goal {goal}, clock {clock}"


def _forcing(cumulative: Any, outcome: int) -> Any:
    return _Uniform(cumulative[outcome - 1] if outcome else 0.0)


class _Observer:
    """The history, or the factored observation and the share of the horizon that has passed."""

    def __init__(self, game: _Game, perfect_recall: bool) -> None:
        self._history, self._max_steps = perfect_recall, game.rules.max_steps
        self._encoding = Encoding(game.game, "factored", idle_turns=True)
        self.tensor = np.zeros(self._encoding.width("worker") + 1, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: _State, player: int) -> None:
        self.tensor.fill(0)
        if state.position is not None:
            self.tensor[:-1] = self._encoding.features(*state.observation())
            self.tensor[-1] = state.position.steps / self._max_steps

    def string_from(self, state: _State, player: int) -> str:
        return str(state.history_str() if self._history else state)
