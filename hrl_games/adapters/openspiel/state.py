"""A point of play in an exported game, and what a player observes of it."""

from typing import Any, NamedTuple

import numpy as np
import pyspiel

from hrl_games.adapters.encoding import Encoding
from hrl_games.core.errors import InputError
from hrl_games.game import rules
from hrl_games.game.game import PLAYERS, FeudalGame, Player
from hrl_games.game.observations import worker_observation

MANAGER, WORKER = range(2)
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class _Uniform(NamedTuple):
    """Stands in for a generator, so that the rules give the outcome that OpenSpiel chose."""

    value: float

    def random(self) -> float:
        return self.value


class State(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel copies a state's attributes at each move, so the game is not among them."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.position: Any = None
        self._mover, self._action = _CHANCE, 0
        self._rewards = self._returns = (0.0, 0.0)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickle holds only the game's name, which another process lacks."""
        return _replay, (self.get_game(), self.history())

    def __deepcopy__(self, memo: object = None) -> Any:
        """The game never changes, so copies share it."""
        return self.clone()

    __copy__ = __deepcopy__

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
        if self._mover == MANAGER:
            return "manager", self.position.state
        return "worker", worker_observation(self.get_game().rules, *self.position[:3])

    def _legal_actions(self, player: int) -> list[int]:
        return list(range(self.get_game().game.shape(PLAYERS[player])[-1]))

    def _apply_action(self, action: int) -> None:
        game = self.get_game().rules
        if self._mover == _TERMINAL or not 0 <= action < len(self.legal_actions()):
            raise InputError(f"action {action} is not legal in {self}")
        if self.position is None:
            self.position = rules.begin(game, _forcing(game.start_cumulative, action))
            self._mover = MANAGER
        elif self._mover == MANAGER:
            self.position = rules.assign(self.position, action)
            self._mover, self._rewards = WORKER, (0.0, 0.0)
        elif self._mover == WORKER:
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
            self._mover = MANAGER if rules.needs_goal(position) else WORKER

    def _outcomes(self) -> slice:
        game = self.get_game().rules
        row = self.position.state * game.n_actions + self._action
        return slice(game.offsets[row], game.offsets[row + 1])

    def _action_to_string(self, player: int, action: int) -> str:
        game: FeudalGame = self.get_game().game
        if player == MANAGER:
            return game.describe_goal(action)
        return game.world.action_names[action] if player == WORKER else f"outcome {action}"

    def __str__(self) -> str:
        if self.position is None:
            return "before the start"
        state, goal, clock, steps = self.position[:4]
        text = f"step {steps}: {self.get_game().game.world.describe(state)}"
        return text if self._mover == MANAGER else f"{text}, goal {goal}, clock {clock}"


def _replay(game: Any, history: list[int]) -> Any:
    state = game.new_initial_state()
    for action in history:
        state.apply_action(action)
    return state


def _forcing(cumulative: Any, outcome: int) -> Any:
    return _Uniform(cumulative[outcome - 1] if outcome else 0.0)


class Observer:
    """The history, or the factored observation and the share of the horizon that has passed."""

    def __init__(self, game: Any, perfect_recall: bool) -> None:
        self._history, self._max_steps = perfect_recall, game.rules.max_steps
        self._encoding = Encoding(game.game, "factored", idle_turns=True)
        self.tensor = np.zeros(self._encoding.width("worker") + 1, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: State, player: int) -> None:
        self.tensor.fill(0)
        if state.position is not None:
            self.tensor[:-1] = self._encoding.features(*state.observation())
            self.tensor[-1] = state.position.steps / self._max_steps

    def string_from(self, state: State, player: int) -> str:
        return str(state.history_str() if self._history else state)
