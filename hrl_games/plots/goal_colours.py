"""A colour for each goal, and the key that explains the colours."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, hsv_to_rgb
from matplotlib.patches import Patch

from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.game import FeudalGame
from hrl_games.plots.canvas import literal

_MOST_NAMED_GOALS = 10


class GoalColours:
    """Few goals are named. Many offsets are coloured by direction, and others by their number."""

    def __init__(self, game: FeudalGame) -> None:
        self._game, goals = game, np.arange(game.n_goals)
        self._offsets = _offsets(game) if game.n_goals > _MOST_NAMED_GOALS else {}
        self.named: list[int] = [goal for goal in goals.tolist() if goal not in self._offsets]
        """The goals that the legend names."""
        self.by_number = len(self.named) > _MOST_NAMED_GOALS
        self._scale = ScalarMappable(Normalize(0, game.n_goals - 1), "cool")
        self.colours: Floats = self._scale.to_rgba(goals)[:, :3]
        """[G, 3]"""
        if self.by_number:
            self.named = []
        elif self._offsets:
            self.colours[list(self._offsets)] = _wheel(np.array(list(self._offsets.values())))
            dark = colormaps["tab10"](np.arange(len(self.named)))[:, :3] * 0.55
            self.colours[self.named] = dark
        else:
            self.colours = 0.65 * colormaps["tab10"](goals)[:, :3] + 0.35

    def draw_key(self, axes: Axes) -> list[Patch]:
        """Draw any colour bar or map of offsets beside `axes`, and give the legend's entries."""
        if self.by_number:
            axes.figure.colorbar(self._scale, ax=axes, label="goal", location="left", shrink=0.7)
        elif self._offsets:
            offsets = np.array(list(self._offsets.values()))
            reach = int(np.abs(offsets).max())
            image = np.ones((2 * reach + 1, 2 * reach + 1, 3))
            image[*(offsets.T[::-1] + reach)] = self.colours[list(self._offsets)]
            key, edge = axes.inset_axes((1.1, 0, 0.3, 0.3)), reach + 0.5
            key.imshow(image, extent=(-edge, edge, edge, -edge))
            key.plot(0, 0, "o", color="white", mec="black")
            key.set(xticks=[-reach, 0, reach], yticks=[-reach, 0, reach])
            key.set_title("the goal's offset", fontsize="small")
            key.tick_params(labelsize="small")
        return [
            Patch(color=tuple(self.colours[goal]), label=literal(self._game.describe_goal(goal)))
            for goal in self.named
        ]


def _offsets(game: FeudalGame) -> dict[int, tuple[int, int]]:
    """The goals that always point the same (x, y) away from the agent, one for each offset."""
    aims, layout = game.terms.aims, game.world.layout
    if aims is None or layout is None:
        return {}
    goals: dict[tuple[int, int], int] = {}
    for goal, aim in enumerate(aims.T):
        shifts = (layout.tiles[aim] - layout.tiles)[aim >= 0]
        if shifts.any() and (shifts == shifts[0]).all():
            goals.setdefault(tuple(shifts[0].tolist()), goal)
    return {goal: offset for offset, goal in goals.items()}


def _wheel(offsets: Ints) -> Floats:
    """[K, 3] The hue is the direction of each of `offsets` [K, 2], and far ones are strong."""
    distance = np.abs(offsets).sum(axis=1)
    hue = np.arctan2(offsets[:, 1], offsets[:, 0]) / (2 * np.pi) % 1
    strength = 0.15 + 0.7 * distance / distance.max()
    return np.asarray(hsv_to_rgb(np.column_stack([hue, strength, np.full(len(hue), 0.95)])))
