"""A pair on the world's map. A tile is cut into one triangle for each heading."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from hrl_games.analysis.checks.check import Checker
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.game.rules import Position, needs_goal
from hrl_games.plots.canvas import canvas
from hrl_games.plots.episode import play_episode
from hrl_games.plots.goal_colours import GoalColours
from hrl_games.worlds.layout import LAVA, TARGET, WALL, Layout

_GROUND = {WALL: "0.3", TARGET: "limegreen", LAVA: "orangered"}
_MIXED = (0.88, 0.88, 0.88)
_PIXELS, _LEAST_PIXELS_FOR_BORDERS = 700, 8
_MOST_NUMBERED_SIDE = 16
"""On a map of up to this many tiles a side, a goal's number fits on its tile."""


def plot_policy(
    game: FeudalGame, pair: Pair, *, steps: int = 300, seed: int = 0, axes: Axes | None = None
) -> Figure:
    """The manager's goal in each state, and the path of one episode with no exploration.

    Where states share a tile and heading, as with and without a key, the one that the episode
    visits first is shown, or else the first that is reachable.
    """
    figure, axes = canvas(axes, (7.6, 5.6))
    episode = play_episode(game, pair, steps, seed)
    path = np.array([position.state for position in episode])
    layout, policy = _layout(game), pair.policy(game, "manager")
    states = np.concatenate([path, np.arange(game.n_states)])
    states = states[Checker(game).reachable("manager")[states]]
    states = _first_in_each_cell(layout, states)
    handles = _draw_goals(axes, game, states, policy[states])
    if game.world.layout is not None:
        handles += axes.plot(*layout.tiles[path].T, color="black", lw=2, label="greedy path")
        handles += axes.plot(
            *layout.tiles[path[0]], "o", color="white", mec="black", label="start", zorder=5
        )
        handles += _mark_choices(axes, game, layout, episode)
    frame: dict[str, Any] = {"fill": False, "linewidth": 2}
    for kind, label in ((TARGET, "target"), (LAVA, "lava or hole")):
        if any(kind in row for row in layout.rows):
            handles.append(Patch(edgecolor=_GROUND[kind], label=label, **frame))
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    axes.set_title(f"The manager's goal in each {_unit(game)}")
    return figure


def plot_gains(game: FeudalGame, pair: Pair, *, relative: bool = False) -> Figure:
    """The most that each player gains by a best response, from each place on the map.

    With `relative`, a gain is a share of the best response's value there, so far places show too.
    """
    figure = Figure(figsize=(12, 4.8), layout="compressed")
    examination, layout = Checker(game).examine(pair), _layout(game)
    for player, axes in zip(PLAYERS, figure.subplots(1, 2), strict=True):
        gaps = examination.relative_gaps(player)
        # Round-off is no gain, and must not fill the colour scale.
        gains = (gaps if relative else examination.gains(player)) * (gaps > 0)
        gains = gains.reshape(game.n_states, -1).max(axis=1)
        reachable = examination.checker.reachable(player).reshape(game.n_states, -1).any(axis=1)
        states = np.flatnonzero(reachable)[np.argsort(-gains[reachable], kind="stable")]
        states = _first_in_each_cell(layout, states)
        scale = ScalarMappable(Normalize(0, gains.max() or 1), "YlOrRd")
        _paint(axes, layout, states, scale.to_rgba(gains[states])[:, :3])
        unit = "relative gap" if relative else "gain, in reward units"
        figure.colorbar(scale, ax=axes, label=unit, shrink=0.8)
        title = f"largest gain by {_unit(game)}" if gains.any() else "gain is 0 everywhere"
        axes.set_title(f"The {player}'s {title}", fontsize="medium")
    return figure


def _draw_goals(axes: Axes, game: FeudalGame, states: Ints, policy: Floats) -> list[Any]:
    """Colour `states` by the goal that `policy` [states, G] gives. Returns the legend's entries."""
    layout, goals = _layout(game), GoalColours(game)
    given, pure = policy.argmax(axis=1), policy.max(axis=1) == 1
    _paint(axes, layout, states, np.where(pure[:, None], goals.colours[given], _MIXED))
    handles: list[Any] = goals.draw_key(axes)
    if game.goals and game.terms.aims is None:
        for goal in goals.named:
            if len(tiles := layout.tiles_of(game.goal_states(goal, 0))) == 1:
                axes.plot(*tiles[0], "*", color=goals.colours[goal], ms=13, mec="black", zorder=4)
    side = max(len(layout.rows), len(layout.rows[0]))
    if goals.by_number and layout.headings is None and side <= _MOST_NUMBERED_SIDE:
        for (x, y), goal in zip(layout.tiles[states[pure]] - 0.42, given[pure], strict=True):
            axes.text(x, y, str(goal), va="top", fontsize="x-small")
    if not pure.all():
        handles.append(Patch(color=_MIXED, label="tied or mixed goals"))
    return handles


def _mark_choices(
    axes: Axes, game: FeudalGame, layout: Layout, episode: list[Position]
) -> list[Any]:
    """Where the manager chose, if epochs vary, and where its goals pointed, if that varies."""
    choices = {(each.state, each.goal) for each in episode[:-1] if needs_goal(each)}
    lines = []
    if game.shortest_epoch < game.period:
        tiles = np.array(layout.tiles_of(np.array([state for state, _ in choices])))
        lines += axes.plot(
            *tiles.T, "o", color="black", ms=4, zorder=4.5, label="the manager chooses"
        )
    if game.terms.aims is not None:
        aims = np.concatenate([game.goal_states(goal, state) for state, goal in choices])
        tiles = np.reshape(layout.tiles_of(aims), (-1, 2))
        style: dict[str, Any] = {"color": "white", "mec": "black", "ms": 15, "zorder": 4}
        lines += axes.plot(*tiles.T, "*", label="where its goal points", **style)
    return lines


def _layout(game: FeudalGame) -> Layout:
    return game.world.layout or Layout.square(game.n_states)


def _unit(game: FeudalGame) -> str:
    if (layout := game.world.layout) is None:
        return "state, in reading order"
    return "tile" if layout.headings is None else "tile and heading"


def _cells(layout: Layout, states: Ints) -> Ints:
    """A number for each state's tile and heading."""
    x, y = layout.tiles[states].T
    heading = 0 if layout.headings is None else layout.headings[states]
    return np.asarray(4 * (y * len(layout.rows[0]) + x) + heading)


def _first_in_each_cell(layout: Layout, states: Ints) -> Ints:
    return states[np.unique(_cells(layout, states), return_index=True)[1]]


def _paint(axes: Axes, layout: Layout, states: Ints, colours: Floats) -> None:
    """Draw the map as one image, with `colours` [states, 3] for `states`."""
    cells = np.array([list(row) for row in layout.rows])
    height, width = cells.shape
    quarters = np.ones((height, width, 4, 3))
    for kind, colour in _GROUND.items():
        quarters[cells == kind] = to_rgb(colour)
    for heading in range(4 if layout.headings is None else 1):
        quarters.reshape(-1, 3)[_cells(layout, states) + heading] = colours

    side = max(1, _PIXELS // max(height, width))
    down, right = np.mgrid[:side, :side] - (side - 1) / 2
    facing = np.argmax([right, down, -right, -down], axis=0)  # in the order of `HEADINGS`
    image = (255 * quarters).astype(np.uint8)[:, :, facing]
    if side >= _LEAST_PIXELS_FOR_BORDERS:
        image[:, :, 0], image[:, :, :, 0] = 150, 150
        rim = np.maximum(abs(down), abs(right)) > 0.38 * side
        for kind in (TARGET, LAVA):
            image[(cells == kind)[:, :, None, None] & rim] = 255 * np.array(to_rgb(_GROUND[kind]))
    image = image.swapaxes(1, 2).reshape(height * side, width * side, 3)
    axes.imshow(image, extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
