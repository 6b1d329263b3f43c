"""OpenSpiel's tabular agents as learners.

Such an agent ignores `TimeStep.discounts`, takes every last step for a termination, and draws from
NumPy's global generator. It has no public way to forget its last step, change its discount or show
its table, so this module uses `_prev_info_state`, `_discount_factor` and `_q_values`.
"""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import Generator
from open_spiel.python.algorithms.tabular_qlearner import QLearner
from open_spiel.python.rl_environment import StepType, TimeStep

from hrl_games.core.arrays import Floats, Ints
from hrl_games.core.errors import InputError, LearnerError
from hrl_games.game.game import PLAYERS
from hrl_games.learners.protocol import Agent, Seat, Transition

_SET_BY_THE_SEAT = {
    "player_id",
    "num_actions",
    "discount_factor",
    "centralized",
    "info_state_to_string_override",
}


class OpenSpielLearner:
    """OpenSpiel's `QLearner`, or a subclass such as `BoltzmannQLearner`, for either seat.

    `options` go to `agent_class`. The seat sets the player, the actions and the discount.
    """

    def __init__(self, agent_class: type = QLearner, **options: Any) -> None:
        if not (isinstance(agent_class, type) and issubclass(agent_class, QLearner)):
            raise InputError(
                f"agent_class must be OpenSpiel's tabular QLearner or a subclass, got "
                f"{agent_class!r}. Other agents can play the game that register_game exports"
            )
        if taken := _SET_BY_THE_SEAT.intersection(options):
            raise InputError(f"the seat sets {', '.join(sorted(taken))}; leave it out")
        try:
            inspect.signature(agent_class).bind_partial(**options)
        except TypeError as error:
            raise InputError(f"{agent_class.__name__} {error}") from None
        self.agent_class, self.options = agent_class, options

    def bind(self, seat: Seat) -> Agent:
        agent = self.agent_class(
            player_id=PLAYERS.index(seat.player),
            num_actions=seat.n_actions,
            discount_factor=seat.discount,
            **copy.deepcopy(self.options),  # a schedule counts its steps, so no two may share one
        )
        return OpenSpielAgent(agent, seat)


class OpenSpielAgent:
    """The OpenSpiel `agent` learns and acts in one call, so `learn` keeps the action for `act`."""

    def __init__(self, agent: Any, seat: Seat) -> None:
        self.agent, self._player = agent, seat.player
        self._allowed = seat.allowed
        self._visits = np.zeros(seat.shape, np.int64)
        self._next_action: int | None = None
        self._next_observation = -1

    def start_episode(self, episode: int) -> None:
        self._next_action = None

    def act(self, observation: int, rng: Generator) -> int:
        action, self._next_action = self._next_action, None
        if action is None or observation != self._next_observation:
            self.agent._prev_info_state = None  # no earlier turn may be joined to this one
            action = int(self._step(observation, 0.0, StepType.FIRST, rng).action)
        return action

    def learn(self, transition: Transition, rng: Generator) -> None:
        kind = StepType.MID if transition.discount else StepType.LAST
        self.agent._discount_factor = transition.discount
        # Where worlds share this agent, its last action may have been played in another.
        self.agent._prev_info_state = str(int(transition.observation))
        self.agent._prev_action = int(transition.action)
        self._next_observation = transition.next_observation
        output = self._step(transition.next_observation, transition.reward, kind, rng)
        self._next_action = None if output is None or kind.last() else int(output.action)
        self._visits[transition.observation, transition.action] += 1

    def q_table(self) -> Floats:
        table = np.zeros(self._visits.shape)
        for observation, row in self.agent._q_values.items():
            table[int(observation), list(row)] = list(row.values())
        return np.where(self._allowed, table, 0.0)

    def visits(self) -> Ints:
        return self._visits

    def _step(self, observation: int, reward: float, kind: Any, rng: Generator) -> Any:
        legal = []
        for action, allowed in enumerate(self._allowed[observation].tolist()):
            if allowed:
                legal.append(action)
            else:  # `BoltzmannQLearner` ignores the legal actions
                self.agent._q_values[str(observation)][action] = -np.inf
        observations = {
            "info_state": [int(observation)] * 2,
            "legal_actions": [legal] * 2,
            "current_player": PLAYERS.index(self._player),
        }
        try:
            with _as_global(rng), np.errstate(over="raise", invalid="raise"):
                return self.agent.step(TimeStep(observations, [reward] * 2, None, kind))
        except FloatingPointError as error:
            raise LearnerError(
                f"the {self._player}'s {type(self.agent).__name__} failed ({error}). OpenSpiel's "
                "softmax needs |Q| / temperature below about 700"
            ) from None


@contextmanager
def _as_global(rng: Generator) -> Iterator[None]:
    """Let NumPy's global functions draw from `rng`, and then put their own state back."""
    legacy: Any = np.random
    generator, state = legacy.get_bit_generator(), legacy.get_state(legacy=False)
    legacy.set_bit_generator(rng.bit_generator)
    try:
        yield
    finally:
        legacy.set_bit_generator(generator)
        if state["has_gauss"]:  # a swap drops the spare normal variate; setting the state is slow
            legacy.set_state(state)
