"""The game as a PettingZoo Parallel environment, for libraries that know no turns.

The worker must see the goal before it acts, so an epoch takes T + 1 ticks: the manager's, then T of
the worker's. Such a library discounts every tick alike, and learns from idle ticks too. Two things
make that harmless.

- An idle agent observes what the mover does. Its ticks are then states of an MDP in which its
  action has no effect, and value flows back through them to the action that earned it.
- Each agent's discount d has `d**(T + 1) == gamma**T`, and its rewards are weighted so that the
  return from an epoch's start is exactly the game's (Eqs. 4 and 6).
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from hrl_games.adapters.encoded_env import PLAYER_OF
from hrl_games.adapters.encoding import Encoding, Observations
from hrl_games.core.arrays import Floats
from hrl_games.core.errors import InputError
from hrl_games.core.random import stream
from hrl_games.game import rules
from hrl_games.game.env import MANAGER, WORKER
from hrl_games.game.game import FeudalGame
from hrl_games.game.observations import worker_observation
from hrl_games.game.screen import Screen


def tick_discount(step_discount: float, period: int) -> float:
    """The discount that makes an epoch's T + 1 ticks count as its T steps."""
    return float(step_discount ** (period / (period + 1)))


def clock_weights(step_discount: float, period: int) -> Floats:
    """[T] What makes up for `tick_discount` within an epoch. It scales the worker's values too."""
    return (step_discount / tick_discount(step_discount, period)) ** np.arange(period, dtype=float)


class ParallelFeudalEnv(ParallelEnv):  # type: ignore[misc]
    """Both agents act at each tick, and one action counts. Learn with `env.discounts[agent]`.

    Each `info` says whether the agent is `acting` on this observation, and holds the `discount`
    (0 on termination), the unweighted `raw_reward` and an `action_mask`, which ties an idle agent
    to its last action. If time runs out at an epoch's end, the manager has one more tick, so that
    the worker's last observation holds a goal.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "feudal_parallel_v0",
        "render_modes": list(Screen.MODES),
        "render_fps": Screen.FPS,
    }
    position: rules.Position

    def __init__(
        self,
        game: FeudalGame,
        max_steps: int = 300,
        *,
        observations: Observations = "index",
        equal_spaces: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.encoding = Encoding(game, observations, equal_spaces, idle_turns=True)
        self._rules = rules.interpreted(rules.make_rules(game, max_steps))
        self._screen = Screen(game, render_mode)
        self.game, self.max_steps, self.render_mode = game, self._rules.max_steps, render_mode
        self.possible_agents = [MANAGER, WORKER]
        self.agents: list[str] = []
        seats = PLAYER_OF.items()
        self.observation_spaces = {a: self.encoding.observation_space(p) for a, p in seats}
        self.action_spaces = {a: self.encoding.action_space(p) for a, p in seats}
        self._state = Encoding(game, "factored", idle_turns=True)
        self.state_space = Box(0, 1, (self._state.width("worker"),), np.float32)
        steps = {MANAGER: game.manager_discount, WORKER: game.worker_discount}
        self.discounts = {a: tick_discount(step, game.period) for a, step in steps.items()}
        weights = {a: clock_weights(step, game.period) for a, step in steps.items()}
        weights[MANAGER] /= self.discounts[MANAGER]  # its own tick comes before the first step
        self._weights = {agent: each.tolist() for agent, each in weights.items()}
        self.np_random = stream(None, "world")

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        if seed is not None:
            self.np_random = stream(seed, "world")
        self.position = rules.begin(self._rules, self.np_random)
        self.agents, self._mover = [MANAGER, WORKER], MANAGER
        return self._observe(dict.fromkeys(self.agents, 0.0))

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise InputError("no episode is under way; call reset() first")
        if not isinstance(actions, Mapping) or self._mover not in actions:
            raise InputError(f"actions must be a dictionary with an action for {self._mover}")
        game, agents, clock = self._rules, self.possible_agents, self.position.clock
        move = self.encoding.decode(PLAYER_OF[self._mover], actions[self._mover])
        if self._mover == MANAGER:
            self.position, self._mover = rules.assign(self.position, move), WORKER
            raw = dict.fromkeys(agents, 0.0)
        else:
            self.position = rules.advance(game, self.position, move, self.np_random)
            self._mover = MANAGER if rules.needs_goal(self.position) else WORKER
            raw = {MANAGER: self.position.last_reward, WORKER: self.position.last_pay}
        over = self._mover == WORKER and rules.is_over(game, self.position)
        terminated = self.position.terminated
        if over:
            self.agents = []
        observations, infos = self._observe(raw)
        return (
            observations,
            {agent: raw[agent] * self._weights[agent][clock] for agent in agents},
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, over and not terminated),
            infos,
        )

    def state(self) -> NDArray[np.float32]:
        """The mover's factored observation, for a central critic."""
        return self._state.features(PLAYER_OF[self._mover], self._index())

    def render(self) -> NDArray[np.uint8] | str | None:
        chosen = self.position.steps > 0 or self._mover == WORKER
        return self._screen.show(self.position, chosen)

    def close(self) -> None:
        self._screen.close()

    def _index(self) -> int:
        if self._mover == MANAGER:
            return self.position.state
        index: int = worker_observation(self._rules, *self.position[:3])
        return index

    def _observe(self, raw: dict[str, float]) -> tuple[dict[str, Any], dict[str, Any]]:
        position, encoding, index = self.position, self.encoding, self._index()
        held = {MANAGER: position.goal, WORKER: max(position.last_action, 0)}
        observations, infos = {}, {}
        for agent, player in PLAYER_OF.items():
            if acting := agent == self._mover:
                observations[agent] = encoding.encode(player, index)
            else:
                observations[agent] = encoding.encode_idle(player, index, held[agent])
            infos[agent] = {
                "acting": acting,
                "discount": 0.0 if position.terminated else self.discounts[agent],
                "raw_reward": raw[agent],
                "action_mask": encoding.mask(player, None if acting else held[agent]),
            }
        if self.render_mode == "human":
            self.render()
        return observations, infos
