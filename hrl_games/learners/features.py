"""What a learner sees of an observation. Observations that look alike share a row of its table."""

import itertools
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.core.arrays import Ints
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of
from hrl_games.game.designs.regions import regions_of
from hrl_games.game.game import FeudalGame
from hrl_games.game.states import decoded_states
from hrl_games.learners.protocol import Seat
from hrl_games.worlds.layout import STEPS, WALL, letters

Features: TypeAlias = str | ArrayLike | Callable[..., Hashable]
"""The name of ready features, a label for each observation, or a function that gives the label."""


def feature_labels(features: Features, seat: Seat) -> Ints:
    """A whole number for each observation: [S] for the manager, [S, G, 1 or T] for the worker.

    The worker's last axis has size 1 if no label depends on the clock.
    """
    points = seat.game.shape(seat.player)[:-1]
    if isinstance(features, str):
        player, make = READY[one_of("features", features, READY)]
        if player != seat.player:
            own = " or ".join(repr(name) for name in READY if READY[name][0] == seat.player)
            raise InputError(
                f"features={features!r} is for the {player}; the {seat.player} has {own}"
            )
        labels = make(seat.game)
    elif callable(features):
        labels = _called(features, seat).reshape(points)
    else:
        labels = _given(features, seat, points)
    if seat.player == "worker" and (labels == labels[..., :1]).all():
        labels, points = labels[..., :1], (*points[:2], 1)
    return np.broadcast_to(labels, points)


def joint_labels(*parts: Any) -> Ints:
    """Labels from 0 on that are equal just where all `parts` are. Their shapes broadcast."""
    joint = np.zeros(np.broadcast_shapes(*map(np.shape, parts)), np.int64)
    for part in parts:
        kinds, numbers = np.unique(part, return_inverse=True)
        both = joint * len(kinds) + numbers.reshape(np.shape(part))
        joint = np.unique(both, return_inverse=True)[1].reshape(joint.shape)
    return joint


def _no_clock(game: FeudalGame) -> Ints:
    return np.arange(game.n_states * game.n_goals).reshape(game.n_states, game.n_goals, 1)


def _offset(game: FeudalGame) -> Ints:
    """The offset to the goal's tile, and the agent's heading, objects and neighbouring walls.

    Without the walls, a doorway would share a row with open floor, and its way out be blocked.
    """
    layout = game.world.layout
    if layout is None or game.goals is None:
        lack = "world has no map" if layout is None else "game's worker is paid by an array"
        raise InputError(
            f'features="offset" needs goals that lie on a map, and this {lack}. Use "no-clock"'
        )
    aims, goals = game.terms.aims, np.arange(game.n_goals)
    if aims is None:
        aims = np.column_stack([_nearest(layout.tiles, states) for states in game.goals])
        goals = np.zeros_like(goals)  # all goals mean the same: get there
    dx, dy = np.moveaxis(layout.tiles[aims] - layout.tiles[:, None], 2, 0) * (aims >= 0)
    x, y = np.moveaxis(layout.tiles[:, None] + STEPS + 1, 2, 0)
    walls = np.pad(letters(layout.rows) == WALL, 1, constant_values=True)[y, x]
    headings = 0 if layout.headings is None else layout.headings
    scenes = 0 if layout.scenes is None else layout.scenes.index
    situation = joint_labels(*walls.T, headings, scenes)
    return joint_labels(dx, dy, aims >= 0, goals, situation[:, None])[..., None]


def _nearest(tiles: Ints, goal: Ints) -> Ints:
    """[S] The state of `goal` whose tile is nearest, whatever walls lie between."""
    from scipy.spatial import KDTree

    return np.asarray(goal[KDTree(tiles[goal]).query(tiles, p=1)[1]])


def _region(game: FeudalGame) -> Ints:
    """The room or cluster, and where the world's objects are."""
    scenes = game.world.layout and game.world.layout.scenes
    return joint_labels(regions_of(game.world).of, scenes.index if scenes else 0)


READY: dict[str, tuple[str, Callable[[FeudalGame], Ints]]] = {
    "no-clock": ("worker", _no_clock),
    "offset": ("worker", _offset),
    "region": ("manager", _region),
}


def _called(function: Callable[..., Hashable], seat: Seat) -> Ints:
    axes = [range(size) for size in seat.game.shape(seat.player)[1:-1]]
    numbers: dict[Hashable, int] = {}
    labels = np.empty(seat.n_observations, np.int64)
    for observation, point in enumerate(itertools.product(decoded_states(seat.game.world), *axes)):
        try:
            labels[observation] = numbers.setdefault(function(*point), len(numbers))
        except TypeError as error:
            raise InputError(
                f"the {seat.player}'s features must take (state{', goal, clock' * bool(axes)}) and "
                f"return a label such as a number or a tuple: {error}"
            ) from error
    return labels


def _given(features: Any, seat: Seat, points: tuple[int, ...]) -> Ints:
    try:
        labels = np.asarray(features)
    except ValueError:
        labels = np.empty(0, object)
    if labels.dtype.kind not in "iub":
        raise InputError(
            f"the {seat.player}'s features must be one of {', '.join(READY)}, a function, or an "
            "array of whole numbers"
        )
    if labels.shape == (seat.n_observations,):
        return labels.reshape(points)
    sizes = zip(labels.shape, points, strict=False)
    if labels.ndim != len(points) or any(size not in (1, full) for size, full in sizes):
        axes = "[S]" if seat.player == "manager" else "[S, G, T]"
        raise InputError(
            f"the {seat.player}'s features have shape {labels.shape}; expected {axes} = {points}, "
            "in which an axis of size 1 repeats"
        )
    return labels
