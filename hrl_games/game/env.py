"""The game as a PettingZoo AEC environment."""

import operator
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.typing import NDArray
from pettingzoo import AECEnv

from hrl_games.core.errors import InputError
from hrl_games.core.random import stream
from hrl_games.game import rules
from hrl_games.game.game import FeudalGame
from hrl_games.game.presets import four_rooms
from hrl_games.game.screen import Screen

MANAGER, WORKER = "manager_0", "worker_0"


class FeudalEnv(AECEnv):  # type: ignore[misc]
    """`manager_0` picks a goal every `game.period` steps, and `worker_0` acts at every step.

    The manager observes the state, and the worker `(state * n_goals + goal) * period + clock`.
    Rewards are raw. Each agent's `info` holds what a learner needs besides: `discounted_reward`
    since it last acted, the `discount` to bootstrap with, and `incomplete`, which marks an
    epoch that the time limit leaves no room for, or an observation that waits for the next goal.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "feudal_v0",
        "render_modes": list(Screen.MODES),
        "render_fps": Screen.FPS,
        "is_parallelizable": False,
    }
    position: rules.Position

    def __init__(
        self, game: FeudalGame, max_steps: int = 300, render_mode: str | None = None
    ) -> None:
        super().__init__()
        self.rules = rules.interpreted(rules.make_rules(game, max_steps))
        self._screen = Screen(game, render_mode)
        self.game, self.max_steps, self.render_mode = game, self.rules.max_steps, render_mode
        self.possible_agents = [MANAGER, WORKER]
        self.agents: list[str] = []
        self.agent_selection = MANAGER
        self.observation_spaces = {
            MANAGER: Discrete(game.n_states),
            WORKER: Discrete(game.n_states * game.n_goals * game.period),
        }
        self.action_spaces = {MANAGER: Discrete(game.n_goals), WORKER: Discrete(game.n_actions)}
        self.state_space = MultiDiscrete([game.n_states, game.n_goals, game.period])
        self.np_random = stream(None, "world")
        self._over = True

    def observation_space(self, agent: str) -> Discrete[np.int64]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete[np.int64]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self.np_random = stream(seed, "world")
        self.position = rules.begin(self.rules, self.np_random)
        self._over = False
        self.agents = [MANAGER, WORKER]
        self.agent_selection = MANAGER
        self.rewards = {MANAGER: 0.0, WORKER: 0.0}
        self._cumulative_rewards = {MANAGER: 0.0, WORKER: 0.0}
        self.terminations = {MANAGER: False, WORKER: False}
        self.truncations = {MANAGER: False, WORKER: False}
        self.infos = {MANAGER: _info(0.0, 1.0, False), WORKER: _info(0.0, 1.0, True)}
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._position()  # or a forgotten reset() would give an empty loop
        return super().agent_iter(max_iter)

    def observe(self, agent: str) -> np.int64:
        position = self._position()
        if agent == WORKER:
            state, goal, clock = position[:3]
            return np.int64(rules.worker_observation(self.rules, state, goal, clock))
        if agent != MANAGER:
            raise InputError(f"the agents are {MANAGER!r} and {WORKER!r}, got {agent!r}")
        return np.int64(position.state)

    def state(self) -> NDArray[np.int64]:
        """The world's state, the goal and the clock."""
        return np.array(self._position()[:3], np.int64)

    def step(self, action: Any) -> None:
        if self._over:
            if not self.agents:
                raise InputError("no episode is under way; call reset() first")
            self._was_dead_step(action)
            return
        if self.agent_selection == WORKER:
            self._worker_moves(legal_action(WORKER, action, self.rules.n_actions))
        else:
            self._manager_moves(legal_action(MANAGER, action, self.rules.n_goals))
        if self.render_mode == "human":
            self.render()

    def render(self) -> NDArray[np.uint8] | str | None:
        """Draw the world, with the current goal."""
        chosen = self._position().steps > 0 or self.agent_selection == WORKER
        return self._screen.show(self.position, chosen)

    def close(self) -> None:
        self._screen.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "rules": None}  # memoryviews cannot be pickled or copied

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.rules = rules.interpreted(rules.make_rules(self.game, self.max_steps))

    def _position(self) -> rules.Position:
        try:
            return self.position
        except AttributeError:
            raise InputError("no episode has begun; call reset() first") from None

    def _manager_moves(self, goal: int) -> None:
        self.position = rules.assign(self.position, goal)
        self.rewards = {MANAGER: 0.0, WORKER: 0.0}
        self._cumulative_rewards[MANAGER] = 0.0
        worker = {**self.infos[WORKER], "incomplete": False}
        self.infos = {MANAGER: _info(0.0, 1.0, True), WORKER: worker}
        self.agent_selection = WORKER

    def _worker_moves(self, action: int) -> None:
        game = self.rules
        self.position = position = rules.advance(game, self.position, action, self.np_random)
        reward, pay, waiting = position.last_reward, position.last_pay, rules.needs_goal(position)
        self.rewards = {MANAGER: reward, WORKER: pay}
        self._cumulative_rewards[MANAGER] += reward
        self._cumulative_rewards[WORKER] = pay
        discount, unfinished = (
            rules.manager_discount(game, position),
            not rules.epoch_counts(game, position),
        )
        self.infos = {
            MANAGER: _info(position.epoch_reward, discount, unfinished),
            WORKER: _info(pay, rules.worker_discount(game, position), waiting),
        }
        if rules.is_over(game, position):
            self._over = True
            flags = self.terminations if position.terminated else self.truncations
            flags[MANAGER] = flags[WORKER] = True
        if waiting or self._over:
            self.agent_selection = MANAGER


def four_rooms_env(
    max_steps: int = 300, render_mode: str | None = None, **options: Any
) -> FeudalEnv:
    """The environment registered as `hrl_games/four_rooms-v0`. `options` go to `four_rooms`."""
    return FeudalEnv(four_rooms(**options), max_steps, render_mode)


def _info(discounted_reward: float, discount: float, incomplete: bool) -> dict[str, Any]:
    return {"discounted_reward": discounted_reward, "discount": discount, "incomplete": incomplete}


def legal_action(agent: str, action: Any, n_actions: int, note: str = "") -> int:
    """`action` as an int below `n_actions`. The error ends with `note`."""
    try:
        if 0 <= (index := operator.index(action)) < n_actions:
            return index
    except TypeError:
        pass
    raise InputError(
        f"{agent} played {action!r}; its actions are the integers 0 to {n_actions - 1}{note}"
    )
