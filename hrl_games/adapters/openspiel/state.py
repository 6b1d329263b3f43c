"""A point of play in an exported game, and what a player observes of it."""

from typing import Any, NamedTuple

import numpy as np
import pyspiel

from hrl_games.adapters.encoding import Encoding, observed
from hrl_games.core.errors import InputError
from hrl_games.game import rules
from hrl_games.game.game import FeudalGame, Player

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
        self._worker = 0
        """The player who works in this epoch."""
        self._rewards = (0.0, 0.0)
        """The manager's and that worker's."""
        self._returns = (0.0,) * game.num_players()

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickle holds only the game's name, which another process lacks."""
        return _replay, (self.get_game(), self.history())

    def __deepcopy__(self, memo: object = None) -> Any:
        """The game never changes, so copies share it."""
        return self.clone()

    __copy__ = __deepcopy__

    def current_player(self) -> int:
        return self._worker if self._mover == WORKER else self._mover

    def is_terminal(self) -> bool:
        return self._mover == _TERMINAL

    def rewards(self) -> list[float]:
        rewards = [0.0] * len(self._returns)
        rewards[MANAGER], rewards[self._worker] = self._rewards
        return rewards

    def returns(self) -> list[float]:
        return list(self._returns)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        world = self.get_game().game.world
        if self.position is None:
            return list(enumerate(world.start[world.start > 0].tolist()))
        return list(enumerate(world.probability[self._outcomes()].tolist()))

    def observation(self) -> tuple[Player, int]:
        """The game's own observation: the manager's on its turn, and otherwise the worker's."""
        player: Player = "manager" if self._mover == MANAGER else "worker"
        return player, observed(self.get_game().rules, player, self.position)

    def _legal_actions(self, player: int) -> list[int]:
        game: FeudalGame = self.get_game().game
        if player == MANAGER:
            return np.flatnonzero(game.allowed[self.position.state]).tolist()
        return list(range(game.n_actions))

    def _apply_action(self, action: int) -> None:
        exported = self.get_game()
        if action not in self.legal_actions():
            if self._mover == MANAGER and 0 <= action < exported.game.n_goals:
                raise InputError(exported.game.forbidden(self.position.state, action))
            raise InputError(f"action {action} is not legal in {self}")
        if self.position is None:
            chance = _forcing(exported.rules.start_cumulative, action)
            self.position, self._mover = rules.begin(exported.rules, chance), MANAGER
        elif self._mover == MANAGER:
            self.position = rules.assign(self.position, action)
            self._worker = self._worker + 1 if exported.worker_per_epoch else WORKER
            self._mover, self._rewards = WORKER, (0.0, 0.0)
        elif self._mover == WORKER:
            self._mover, self._rewards, self._action = _CHANCE, (0.0, 0.0), action
            if len(exported.rules.cumulative[self._outcomes()]) == 1:
                self._advance(0)
        else:
            self._advance(action)

    def _advance(self, outcome: int) -> None:
        exported = self.get_game()
        manager_weight, worker_weight = _weights(exported.game, self.position)
        chance = _forcing(exported.rules.cumulative[self._outcomes()], outcome)
        position = rules.advance(exported.rules, self.position, self._action, chance)
        self.position = position
        self._rewards = (
            manager_weight * position.last_manager_pay,
            worker_weight * position.last_pay,
        )
        returns = list(self._returns)
        returns[MANAGER] += self._rewards[0]
        returns[self._worker] += self._rewards[1]
        self._returns = tuple(returns)
        if rules.is_over(exported.rules, position):
            self._mover = _TERMINAL
        else:
            self._mover = MANAGER if rules.needs_goal(position) else WORKER

    def _outcomes(self) -> slice:
        world = self.get_game().game.world
        row = self.position.state * world.n_actions + self._action
        return slice(world.offsets[row], world.offsets[row + 1])

    def _action_to_string(self, player: int, action: int) -> str:
        game: FeudalGame = self.get_game().game
        if player == MANAGER:
            return game.describe_goal(action)
        return game.world.action_names[action] if player >= WORKER else f"outcome {action}"

    def __str__(self) -> str:
        if self.position is None:
            return "before the start"
        state, goal, clock, steps = self.position[:4]
        text = f"step {steps}: {self.get_game().game.world.describe(state)}"
        return text if self._mover == MANAGER else f"{text}, goal {goal}, clock {clock}"


def _weights(game: FeudalGame, position: rules.Position) -> tuple[float, float]:
    """What the manager's and the worker's rewards for the next step are multiplied by."""
    steps, clock = position.steps, position.clock
    worker = game.worker_discount**steps
    if game.worker_horizon == "epoch":
        worker = game.manager_discount ** (steps - clock) * game.worker_discount**clock
    return game.manager_discount**steps, worker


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
        self._encoding = Encoding(game.game, "factored", equal_spaces=True)
        self.tensor = np.zeros(self._encoding.width("worker") + 1, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: State, player: int) -> None:
        self.tensor.fill(0)
        if state.position is not None:
            self.tensor[:-1] = self._encoding.features(*state.observation())
            self.tensor[-1] = state.position.steps / self._max_steps

    def string_from(self, state: State, player: int) -> str:
        return str(state.history_str() if self._history else state)
