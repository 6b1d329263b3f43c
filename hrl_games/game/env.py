"""The game as a PettingZoo AEC environment."""

import operator
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.typing import NDArray
from pettingzoo import AECEnv

from hrl_games.core.arrays import Bools
from hrl_games.core.errors import InputError
from hrl_games.core.random import stream
from hrl_games.game import rules
from hrl_games.game.game import FeudalGame
from hrl_games.game.observations import worker_observation
from hrl_games.game.paths import EpochPath, blank_path, empty_path, path_to
from hrl_games.game.presets import four_rooms
from hrl_games.game.screen import Screen
from hrl_games.game.suite.entries import SUITE
from hrl_games.game.suite.games import suite_game

MANAGER, WORKER = "manager_0", "worker_0"

_ZERO = np.int64(0)  # adding to it is the quickest way to the type that PettingZoo wants


class _GoalMasks(dict[int, NDArray[np.int8]]):
    """Each state's mask, made once.

    PettingZoo compares `info`s with ==, which works only if they hold the very same array.
    """

    def __init__(self, allowed: Bools) -> None:
        self._allowed = allowed

    def __missing__(self, state: int) -> NDArray[np.int8]:
        return self.setdefault(state, _read_only_mask(self._allowed[state]))


def _read_only_mask(allowed: Bools) -> NDArray[np.int8]:
    mask = allowed.view(np.int8)
    mask.flags.writeable = False
    return mask


class FeudalEnv(AECEnv):  # type: ignore[misc]
    """`manager_0` picks a goal for each epoch, and `worker_0` acts at every step.

    The manager observes the state, and the worker `(state * n_goals + goal) * period + clock`.
    Rewards are raw. Each agent's `info` holds what a learner needs besides: `discounted_reward`
    since it last acted, the `discount` to bootstrap with, the observation's `action_mask`, and
    `incomplete`, which marks an epoch that the time limit leaves no room for, or an observation
    that waits for the next goal. `with_path` adds the `path` of the epoch to the manager's.

    A wrapper may end the episode by setting `terminations` or `truncations`. Neither agent can
    play alone, so once one has left, the other is truncated.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "feudal_v0",
        "render_modes": list(Screen.MODES),
        "render_fps": Screen.FPS,
        "is_parallelizable": False,
    }
    position: rules.Position

    def __init__(
        self,
        game: FeudalGame,
        max_steps: int = 300,
        render_mode: str | None = None,
        *,
        with_path: bool = False,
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
        self._goal_masks = _GoalMasks(game.allowed)
        self._worker_mask = _read_only_mask(np.ones(game.n_actions, bool))
        self._notes = blank_path(game) if with_path else None
        self._path: EpochPath | None = None
        self._over = self._waiting = True
        self._infos: dict[str, dict[str, Any]] | None = {}

    def observation_space(self, agent: str) -> Discrete[np.int64]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete[np.int64]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self.np_random = stream(seed, "world")
        self.position = rules.begin(self.rules, self.np_random)
        self._over = False
        if self._notes:
            self._path = empty_path(self.position.state)
        self.agents = [MANAGER, WORKER]
        self.agent_selection = MANAGER
        self.rewards = self._own_rewards = {MANAGER: 0.0, WORKER: 0.0}
        self._cumulative_rewards = {MANAGER: 0.0, WORKER: 0.0}
        self.terminations = {MANAGER: False, WORKER: False}
        self.truncations = {MANAGER: False, WORKER: False}
        self._infos = None
        self._waiting = True
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        self._position()  # or a forgotten reset() would give an empty loop
        return islice(self._turns(), min(max_iter, sys.maxsize))

    def observe(self, agent: str) -> np.int64:
        if agent not in (WORKER, MANAGER):
            raise InputError(f"the agents are {MANAGER!r} and {WORKER!r}, got {agent!r}")
        observation: np.int64 = self.last(agent=agent)[0]
        return observation

    def last(
        self, observe: bool = True, agent: str | None = None
    ) -> tuple[Any, Any, Any, Any, Any]:
        """The observation, reward, termination, truncation and info of the mover, or of `agent`."""
        position = self._position() if self._over else self.position
        agent, seen = agent or self.agent_selection, position.state
        if agent == WORKER:
            seen = worker_observation(self.rules, seen, position.goal, position.clock)
            reward, incomplete, mask = position.last_pay, self._waiting, self._worker_mask
            discount = rules.step_discount(self.rules, position.clock) if position.steps else 1.0
            if self._over:
                discount = rules.worker_discount(self.rules, position)
        elif position.steps and (self._waiting or position.clock or self._over):
            reward, incomplete = position.epoch_reward, not rules.epoch_counts(self.rules, position)
            discount, mask = rules.manager_discount(self.rules, position), self._goal_masks[seen]
        else:  # the epoch has had no step
            reward, discount, incomplete, mask = 0.0, 1.0, not self._waiting, self._goal_masks[seen]
        if self._infos is None:
            info: Any = {
                "discounted_reward": reward,
                "discount": discount,
                "incomplete": incomplete,
                "action_mask": mask,
            }
            if self._notes and agent == MANAGER:
                info["path"] = self._path
        else:
            info = self._infos.get(agent)
        if (terminated := self.terminations.get(agent)) and not position.terminated:
            info = (info or {}) | self._terminated_by_wrapper(agent)
        return (
            _ZERO + seen if observe else None,
            self._cumulative_rewards.get(agent),
            terminated,
            self.truncations.get(agent),
            info,
        )

    @property
    def infos(self) -> dict[str, dict[str, Any]]:
        """Built when asked for, since most loops read only the mover's, through `last`."""
        if self._infos is None:
            self._infos = {agent: self.last(False, agent)[4] for agent in self.agents}
        elif self.agents and any(self.terminations.values()):  # perhaps since they were built
            self._infos.update({agent: self.last(False, agent)[4] for agent in self.agents})
        return self._infos

    @infos.setter
    def infos(self, infos: dict[str, dict[str, Any]]) -> None:
        self._infos = infos

    def state(self) -> NDArray[np.int64]:
        """The world's state, the goal and the clock."""
        return np.array(self._position()[:3], np.int64)

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self._over or self.terminations[agent] or self.truncations[agent]:
            self._leave(action)
            return
        totals = self._cumulative_rewards
        n_actions = self.rules.n_actions if agent == WORKER else self.rules.n_goals
        if type(action) is not int or not 0 <= action < n_actions:
            action = legal_action(agent, action, n_actions)
        if agent == WORKER:
            position = rules.advance(self.rules, self.position, action, self.np_random)
            self.position, reward = position, position.last_manager_pay
            totals[WORKER] = pay = position.last_pay
            totals[MANAGER] += reward
            if self._notes:
                self._path = path_to(self._notes, position)
            self.rewards = self._own_rewards = {MANAGER: reward, WORKER: pay}
            if not position.clock and rules.needs_goal(position):  # the first test spares a call
                self._waiting, self.agent_selection = True, MANAGER
            if rules.is_over(self.rules, position):
                self._over, self.agent_selection = True, MANAGER
                flags = self.terminations if position.terminated else self.truncations
                flags[MANAGER] = flags[WORKER] = True
        else:
            if not rules.is_allowed(self.rules, self.position.state, action):
                raise InputError(self.game.forbidden(self.position.state, action))
            self.position = rules.assign(self.position, action)
            self.rewards = self._own_rewards = {MANAGER: 0.0, WORKER: 0.0}
            totals[MANAGER] = 0.0
            if self._notes:
                self._path = empty_path(self.position.state)
            self._waiting, self.agent_selection = False, WORKER
        self._infos = None
        if self.render_mode == "human":
            self.render()

    def render(self) -> NDArray[np.uint8] | str | None:
        """Draw the world, with the current goal."""
        return self._screen.show(self._position(), self._waiting)

    def close(self) -> None:
        self._screen.close()

    def _leave(self, action: Any) -> None:
        """The last step of an agent whose episode has ended."""
        if not self.agents:
            raise InputError("no episode is under way; call reset() first")
        self._was_dead_step(action)
        self._over = True
        for other in self.agents:
            self.agent_selection = other
            if not self.terminations[other]:
                self.truncations[other] = True

    def _terminated_by_wrapper(self, agent: str) -> dict[str, Any]:
        """What changes in `info` when a wrapper terminates an episode that the world has not."""
        changes: dict[str, Any] = {"discount": 0.0, "incomplete": False}
        # `TerminateIllegalWrapper` takes the mover's turn, and pays a penalty as its only reward.
        penalised = (
            agent == (MANAGER if self._waiting else WORKER)
            and self.rewards is not self._own_rewards
            and self.rewards.get(agent) == self._cumulative_rewards[agent]
        )
        if penalised:
            changes["discounted_reward"] = self._cumulative_rewards[agent]
        if agent == MANAGER and (penalised or not self._waiting):  # see `rules.epoch_counts`
            began = self.position.steps - self.position.clock
            changes["incomplete"] = not rules.epoch_fits(self.rules, began)
        return changes

    def _position(self) -> rules.Position:
        try:
            return self.position
        except AttributeError:
            raise InputError("no episode has begun; call reset() first") from None

    def _turns(self) -> Iterator[str]:
        while self.agents:
            yield self.agent_selection


def four_rooms_env(
    max_steps: int = 300, render_mode: str | None = None, *, with_path: bool = False, **options: Any
) -> FeudalEnv:
    """The environment registered as `hrl_games/four_rooms-v0`. `options` go to `four_rooms`."""
    return FeudalEnv(four_rooms(**options), max_steps, render_mode, with_path=with_path)


def suite_env(
    name: str,
    max_steps: int | None = None,
    render_mode: str | None = None,
    *,
    with_path: bool = False,
) -> FeudalEnv:
    """The environment registered as `hrl_games/NAME` for each game of the suite."""
    max_steps = SUITE[name].max_steps if max_steps is None else max_steps
    return FeudalEnv(suite_game(name), max_steps, render_mode, with_path=with_path)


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
