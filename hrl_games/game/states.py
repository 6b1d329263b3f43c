"""States as a goal's predicate sees them: a number that also knows its tile and its objects."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from hrl_games.core.arrays import Bools, Ints
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of
from hrl_games.worlds.layout import CARRIED, HEADINGS, Layout, Scenes, Tile
from hrl_games.worlds.world import World

_TAXI_SCENE = re.compile(r"passenger (?:at )?(\w+), bound for (\w+)")


class Thing(NamedTuple):
    """An object in one state."""

    kind: str
    """Such as "key", "door", "ball" or "box"; in Taxi, "destination" or "passenger"."""
    color: str | None
    """In Taxi, that of the stand where it is."""
    tile: Tile | None
    """`None` while it is held, in a box or gone."""
    held: bool
    open: bool
    locked: bool


class State(int):
    """A state's number, with what the world's map says about that state."""

    _layout: Layout | None
    _things: Callable[[int], tuple[Thing, ...]]

    @property
    def tile(self) -> Tile:
        """The agent's (x, y)."""
        if self._layout is None:
            raise InputError("this world has no map, so a state is only its number and has no tile")
        return self._layout.tile(self)

    @property
    def heading(self) -> str:
        """Where the agent faces: "east", "south", "west" or "north"."""
        if self._layout is None or self._layout.headings is None:
            raise InputError("the agent has no heading in this world")
        return HEADINGS[int(self._layout.headings[self])]

    @property
    def things(self) -> tuple[Thing, ...]:
        """The world's objects, in the same order in every state."""
        scenes = self._layout and self._layout.scenes
        return self._things(int(scenes.index[self])) if scenes else ()

    def thing(self, kind: str, color: str | None = None) -> Thing:
        """The one object of this `kind` and `color`."""
        if len(found := self._matching(kind, color)) > 1:
            colors = ", ".join(str(each.color) for each in found)
            raise InputError(
                f"this world has {len(found)} of the kind {kind!r} ({colors}); "
                "give a color, or pick one from state.things"
            )
        return found[0]

    def holds(self, kind: str, color: str | None = None) -> bool:
        """Whether the agent carries such an object."""
        return any(each.held for each in self._matching(kind, color))

    def door_is_open(self, color: str | None = None) -> bool:
        """Whether the world's one door, or its one door of this `color`, is open."""
        return self.thing("door", color).open

    def _matching(self, kind: str, color: str | None) -> list[Thing]:
        """A misspelt word is an error, since it would silently make a predicate false."""
        if not self.things:
            raise InputError(f"this world has no objects, and so no {kind!r}")
        one_of("an object's kind", kind, dict.fromkeys(each.kind for each in self.things))
        found = [each for each in self.things if each.kind == kind]
        if color is not None:
            one_of(f"the color of a {kind}", color, [str(each.color) for each in found])
        return [each for each in found if color in (None, each.color)]


def decoded_states(world: World) -> Iterator[State]:
    """Each of the world's states, in order."""
    scenes = world.layout and world.layout.scenes
    things = cache(lambda scene: _scene_things(scenes, scene) if scenes else ())
    for number in range(world.n_states):
        state = State(number)
        state._layout, state._things = world.layout, things
        yield state


def states_where(world: World, predicate: Callable[[State], object]) -> Ints:
    """The states of which `predicate` is true."""
    answers = [predicate(state) for state in decoded_states(world)]
    for state, answer in enumerate(answers):
        if not isinstance(answer, bool | np.bool_):
            raise InputError(
                f"a goal's predicate must give True or False, and gave {answer!r} for "
                f"{world.describe(state)}"
            )
    return np.flatnonzero(np.array(answers))


class Feat(NamedTuple):
    """What can be done with one object: to open it if it is a door, or else to hold it."""

    kind: str
    name: str
    done: Bools
    """[S] The states in which it is done."""


def feats(world: World) -> list[Feat]:
    """One for each object that is open or held in some states, but not in all."""
    if not (scenes := world.layout and world.layout.scenes):
        return []
    found = []
    by_scene = [_scene_things(scenes, scene) for scene in range(len(scenes.words))]
    for places in zip(*by_scene, strict=True):
        done = np.array([each.open or each.held for each in places])[scenes.index]
        kind, colors = places[0].kind, {each.color for each in places}
        label = f"the {places[0].color} {kind}" if len(colors) == 1 else f"the {kind}"
        if done.any() and not done.all():
            found.append(Feat(kind, f"{'open' if kind == 'door' else 'hold'} {label}", done))
    return found


def _scene_things(scenes: Scenes, scene: int) -> tuple[Thing, ...]:
    from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT, STATE_TO_IDX

    things = [
        Thing(
            kind=IDX_TO_OBJECT[kind],
            color=IDX_TO_COLOR[color],
            tile=(x, y) if x >= 0 else None,
            held=x == CARRIED,
            open=IDX_TO_OBJECT[kind] == "door" and state == STATE_TO_IDX["open"],
            locked=IDX_TO_OBJECT[kind] == "door" and state == STATE_TO_IDX["locked"],
        )
        for x, y, kind, color, state in scenes.objects[scene].tolist()
    ]
    if stands := _TAXI_SCENE.fullmatch(scenes.words[scene]):  # drawn as a green tile and a ball
        destination, passenger = things
        return (
            destination._replace(kind="destination", color=stands[2]),
            passenger._replace(kind="passenger", color=None if passenger.held else stands[1]),
        )
    return tuple(things)
