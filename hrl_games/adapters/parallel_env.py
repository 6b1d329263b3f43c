"""The game as a PettingZoo Parallel environment, for libraries that know no turns.

The worker must see the goal before it acts, so an epoch takes T + 1 ticks: the manager's, then T of
the worker's. Such a library discounts every tick alike, and learns from idle ticks too. Two things
make that harmless.

- An idle agent observes what the mover does. Its ticks are then states of an MDP in which its
  action has no effect, and value flows back through them to the action that earned it.
- Each agent's discount d has `d**(T + 1) == gamma**T`, and its rewards are weighted so that the
  return from an epoch's start is exactly the game's (Eqs. 4 and 6).

No d fits epochs of several lengths. There every step takes two ticks, and `d**2 == gamma`: first
the manager's, or in mid-epoch a pause in which neither acts, and then the worker's.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from hrl_games.adapters.encoded_env import PLAYER_OF
from hrl_games.adapters.encoding import Encoding, Observations, observed
from hrl_games.core.arrays import Floats
from hrl_games.core.errors import InputError
from hrl_games.core.random import stream
from hrl_games.game import rules
from hrl_games.game.env import MANAGER, WORKER
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.screen import Screen


def tick_discount(game: FeudalGame, step_discount: float) -> float:
    """The discount that makes the shortest epoch's k + 1 ticks count as its k steps."""
    return float(step_discount ** (game.shortest_epoch / (game.shortest_epoch + 1)))


def clock_weights(game: FeudalGame, step_discount: float) -> Floats:
    """[T] What makes up for `tick_discount` within an epoch. It scales the worker's values too."""
    steps = np.arange(game.period, dtype=float) % game.shortest_epoch
    return (step_discount / tick_discount(game, step_discount)) ** steps


class ParallelFeudalEnv(ParallelEnv):  # type: ignore[misc]
    """Both agents act at each tick, and one action counts. Learn with `env.discounts[agent]`.

    Each `info` says whether the agent is `acting` on this observation, and holds the `discount`
    (0 on termination), the unweighted `raw_reward` and an `action_mask`, which ties an idle agent
    to its last action. If time runs out at an epoch's end, the manager has one more tick, so that
    the worker's last observation holds a goal.

    If the worker's horizon is the epoch, each epoch's end terminates the worker and truncates the
    manager. Then `info["goes_on"]` is true, and a `reset` without a seed resumes play.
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
        self._rules = rules.interpreted(rules.make_rules(game, max_steps))
        pauses = game.shortest_epoch < game.period
        self.encoding = Encoding(game, observations, equal_spaces, idle_turns=True, pauses=pauses)
        self._screen = Screen(game, render_mode)
        self.game, self.max_steps, self.render_mode = game, self._rules.max_steps, render_mode
        self.possible_agents = [MANAGER, WORKER]
        self.agents: list[str] = []
        seats = PLAYER_OF.items()
        self.observation_spaces = {a: self.encoding.observation_space(p) for a, p in seats}
        self.action_spaces = {a: self.encoding.action_space(p) for a, p in seats}
        self._state = Encoding(game, "factored", idle_turns=True, pauses=pauses)
        self.state_space = Box(0, 1, (self._state.width("worker"),), np.float32)
        steps = {MANAGER: game.manager_discount, WORKER: game.worker_discount}
        self.discounts = {a: tick_discount(game, step) for a, step in steps.items()}
        weights = {a: clock_weights(game, step) for a, step in steps.items()}
        weights[MANAGER] /= self.discounts[MANAGER]  # its own tick comes before the first step
        self._weights = {agent: each.tolist() for agent, each in weights.items()}
        self.np_random = stream(None, "world")
        self._mover: Player | None = "manager"
        self._goes_on = False

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        if seed is not None:
            self.np_random = stream(seed, "world")
        if seed is not None or not self._goes_on:
            self.position = rules.begin(self._rules, self.np_random)
        self.agents, self._mover, self._goes_on = [MANAGER, WORKER], "manager", False
        return self._observe(dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, False))

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise InputError("no episode is under way; call reset() first")
        agents, clock = self.possible_agents, self.position.clock
        raw = self._tick(actions)
        terminated, game_over = self.position.terminated, rules.is_over(self._rules, self.position)
        at_horizon = self._mover == "manager" and self.game.worker_horizon == "epoch"
        over = at_horizon or (game_over and self._mover == "worker")
        self._goes_on = over and not game_over
        if over:
            self.agents = []
        terminations = {MANAGER: terminated, WORKER: terminated or at_horizon}
        observations, infos = self._observe(raw, terminations)
        return (
            observations,
            {agent: raw[agent] * self._weights[agent][clock] for agent in agents},
            terminations,
            {agent: over and not terminations[agent] for agent in agents},
            infos,
        )

    def state(self) -> NDArray[np.float32]:
        """The mover's factored observation, for a central critic."""
        return self._state.tick_features(self._mover, self._index())

    def render(self) -> NDArray[np.uint8] | str | None:
        return self._screen.show(self.position, self._mover == "manager")

    def close(self) -> None:
        self._screen.close()

    def _tick(self, actions: Mapping[str, Any]) -> dict[str, float]:
        """Play the mover's action, if there is a mover, and give the raw rewards."""
        if self._mover == "worker":
            move = self._move("worker", WORKER, actions)
            self.position = position = rules.advance(
                self._rules, self.position, move, self.np_random
            )
            if rules.needs_goal(position):
                self._mover = "manager"
            elif self.encoding.pauses and not position.terminated:
                self._mover = None
            return {MANAGER: position.last_manager_pay, WORKER: position.last_pay}
        if self._mover == "manager":
            self.position = rules.assign(self.position, self._move("manager", MANAGER, actions))
        self._mover = "worker"
        return {MANAGER: 0.0, WORKER: 0.0}

    def _move(self, player: Player, agent: str, actions: Mapping[str, Any]) -> int:
        if not isinstance(actions, Mapping) or agent not in actions:
            raise InputError(f"actions must be a dictionary with an action for {agent}")
        return self.encoding.decode(player, actions[agent], self.position.state)

    def _index(self) -> int:
        return observed(self._rules, self._mover or "worker", self.position)

    def _observe(
        self, raw: dict[str, float], terminations: dict[str, bool]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        position, encoding, index = self.position, self.encoding, self._index()
        held = {MANAGER: position.epoch_goal, WORKER: max(position.last_action, 0)}
        observations, infos = {}, {}
        for agent, player in PLAYER_OF.items():
            if acting := player == self._mover:
                observations[agent] = encoding.encode(player, index)
                mask = encoding.mask(player, index)
            else:
                observations[agent] = encoding.encode_idle(player, self._mover, index, held[agent])
                mask = encoding.idle_mask(player, held[agent])
            infos[agent] = {
                "acting": acting,
                "discount": 0.0 if terminations[agent] else self.discounts[agent],
                "raw_reward": raw[agent],
                "action_mask": mask,
                "goes_on": self._goes_on,
            }
        if self.render_mode == "human":
            self.render()
        return observations, infos
