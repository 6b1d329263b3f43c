"""Find every state of a Minigrid environment by calling its real `step`.

A state is the agent's pose in a scene. A scene is all the rest: which object is in which cell, what
is carried, and each object's attributes. Scenes are put back in place, since copying an environment
costs as much as a hundred steps.
"""

from array import array
from collections import deque
from dataclasses import dataclass, field
from enum import Enum
from itertools import chain
from operator import is_
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from minigrid.core.world_object import WorldObj

from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.core.errors import InputError, TooLargeError
from hrl_games.worlds.minigrid.guards import (
    StoppedClock,
    Watch,
    pay_one_for_success,
    skip_unread_views,
)
from hrl_games.worlds.minigrid.objects import encode_objects, find_objects

Pose: TypeAlias = tuple[int, int, int]

_WATCH_EVERY = 1000
_PLAIN = (int, float, str, tuple, frozenset, Enum, np.generic, WorldObj)


class Enumeration(NamedTuple):
    """The L live states come first. In the others, an episode can only end."""

    poses: Ints
    """[S, 4] Each state's x, y, heading and scene."""
    next_state: Ints
    """[L, A]"""
    reward: Floats
    terminated: Bools
    objects: list[list[list[int]]]
    """[K, O, 5] As in `Scenes.objects`."""


@dataclass(eq=False)
class _Scene:
    number: int
    cells: list[Any]
    carrying: Any
    attributes: list[dict[str, Any]]
    states: dict[Pose, int] = field(default_factory=dict)
    waiting: list[Pose] = field(default_factory=list)
    """The live poses whose actions are still to be tried."""
    live: set[Pose] = field(default_factory=set)


class Enumerator:
    """Enumerates `env`, which has been reset and is used up."""

    def __init__(self, env: Any, max_states: int) -> None:
        pay_one_for_success(env)
        skip_unread_views(env)
        env.step_count = StoppedClock(env.max_steps)
        self._env, self._max_states = env, max_states
        self._objects = find_objects(env)
        self._known = {*env.grid.grid, *self._objects, None}
        self._watch = Watch(env, self._objects)
        self._attributes = [vars(each) for each in self._objects]
        self._scenes: dict[tuple[Any, ...], _Scene] = {}
        self._encoded: list[list[list[int]]] = []
        self._poses, self._next_state, self._order = array("q"), array("q"), array("q")
        self._reward, self._terminated = array("d"), array("b")
        # Carrying leads to a new scene on each free tile, so trying those scenes first shows
        # soonest that there are too many.
        self._queues: tuple[deque[_Scene], deque[_Scene]] = (deque(), deque())
        self._values: list[Any] = []
        """The objects' attributes in the scene that was last put back."""
        self._entered = 0
        """How many scenes have a live state."""
        self._begun: set[_Scene] = set()
        """The scenes in which actions have been tried."""

    def table(self) -> Enumeration:
        x, y = self._env.agent_pos
        self._state(self._scene(), (int(x), int(y), int(self._env.agent_dir)), live=True)
        while queue := self._queues[True] or self._queues[False]:
            scene = queue.popleft()
            self._begun.add(scene)
            self._restore(scene)
            while scene.waiting:
                self._try_actions(scene, scene.waiting.pop())
            self._require_room()
        self._watch.check()

        poses = np.reshape(self._poses, (-1, 4))
        order = np.append(self._order, np.setdiff1d(np.arange(len(poses)), self._order))
        shape = (len(self._order), -1)
        return Enumeration(
            poses[order],
            np.argsort(order)[self._next_state].reshape(shape),
            np.reshape(self._reward, shape),
            np.reshape(self._terminated, shape).astype(bool),
            self._encoded,
        )

    def _try_actions(self, scene: _Scene, pose: Pose) -> None:
        env, tile, heading = self._env, pose[:2], pose[2]
        held, attributes = vars(env), self._attributes
        held.update(agent_pos=tile, agent_dir=heading)
        before = list(held.values())
        self._order.append(scene.states[pose])
        for action in range(env.action_space.n):
            _, reward, terminated, truncated, _ = env.step(action)
            (x, y), after = env.agent_pos, scene
            new_pose = int(x), int(y), int(env.agent_dir)
            if truncated:
                raise InputError("its step truncates an episode before the time limit")
            if not (
                env.carrying is scene.carrying
                and env.grid.grid == scene.cells
                and all(map(is_, chain.from_iterable(map(dict.values, attributes)), self._values))
                and sum(map(len, attributes)) == len(self._values)
            ):
                after = self._scene()
                self._restore(scene)
            env.agent_pos, env.agent_dir = tile, heading
            if len(held) != len(before) or not all(map(is_, held.values(), before)):
                self._watch.check()  # passes if an attribute was only given an equal value
            self._next_state.append(self._state(after, new_pose, not terminated))
            self._reward.append(reward)
            self._terminated.append(bool(terminated))
        if len(self._order) % _WATCH_EVERY == 1:
            self._watch.check()
            self._require_room()

    def _state(self, scene: _Scene, pose: Pose, live: bool) -> int:
        if (state := scene.states.get(pose)) is None:
            state = scene.states[pose] = len(self._poses) // 4
            self._poses.extend((*pose, scene.number))
        if live and pose not in scene.live:
            if not scene.waiting:
                self._queues[scene.carrying is not None].append(scene)
            self._entered += not scene.live
            scene.live.add(pose)
            scene.waiting.append(pose)
        return state

    def _scene(self) -> _Scene:
        """The scene that the environment is in."""
        env = self._env
        # An object's `cur_pos` only repeats where the grid has it.
        facts = [item for each in self._attributes for item in each.items() if item[0] != "cur_pos"]
        key = (*env.grid.grid, env.carrying, *(_hashable(*fact) for fact in facts))
        if (scene := self._scenes.get(key)) is None:
            if not self._known.issuperset([*env.grid.grid, env.carrying]):
                raise InputError("its step creates new objects, so its states cannot be listed")
            attributes = [dict(each) for each in self._attributes]
            scene = _Scene(len(self._scenes), list(env.grid.grid), env.carrying, attributes)
            self._scenes[key] = scene
            self._encoded.append(encode_objects(env, self._objects))
        return scene

    def _restore(self, scene: _Scene) -> None:
        self._env.grid.grid[:] = scene.cells
        self._env.carrying = scene.carrying
        for attributes, saved in zip(self._attributes, scene.attributes, strict=True):
            attributes.clear()
            attributes.update(saved)
        self._values = [value for saved in scene.attributes for value in saved.values()]

    def _require_room(self) -> None:
        """Refuse as soon as the scenes found, at their mean size so far, are too many."""
        expected = self._entered * len(self._order) // len(self._begun)
        if expected > self._max_states:
            raise TooLargeError(
                f"it has too many states: the {self._entered:,} arrangements of its objects found "
                f"so far would make about {expected:,}, and max_states is {self._max_states:,}. "
                "Use a smaller grid or fewer objects, or raise max_states"
            )


def _hashable(name: str, value: Any) -> Any:
    if name == "init_pos" and value is not None:
        return tuple(value)
    if not (value is None or isinstance(value, _PLAIN)):
        raise InputError(
            f"it may keep hidden state: an object's {name!r} is a {type(value).__name__}, which "
            "could change unseen"
        )
    return value
