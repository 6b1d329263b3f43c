"""Show a point of play as text, as an image or in a window."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hrl_games.core.arrays import Ints
from hrl_games.core.options import one_of
from hrl_games.game.game import FeudalGame
from hrl_games.game.rules import Position
from hrl_games.worlds.layout import Layout


def shown_goal(game: FeudalGame, position: Position, waiting: bool) -> tuple[Ints, str]:
    """The states to which the goal points, and its words.

    Once an epoch is over, its goal is shown as it was at its last step. From the new state it
    might point elsewhere, or not be allowed.
    """
    if waiting and not position.steps:
        return np.empty(0, np.int64), "no goal yet"
    over = waiting or position.terminated
    state, goal, _ = position.last_point if over else (position.state, position.goal, 0)
    return game.goal_states(goal, state), game.describe_goal(goal) + ", ended" * over


class Screen:
    """Draws the agent and its goal. A world with no map is drawn as one tile a state."""

    MODES = ("human", "rgb_array", "ansi")
    FPS = 10

    def __init__(self, game: FeudalGame, mode: str | None) -> None:
        if mode is not None:
            one_of("render_mode", mode, self.MODES)
        self._game, self._mode = game, mode
        self._clock: Any = None

    def show(self, position: Position, waiting: bool) -> NDArray[np.uint8] | str | None:
        """Draw `position`, which may be `waiting` for the manager's next goal."""
        if self._mode is None:
            warnings.warn("render() does nothing without a render_mode", stacklevel=3)
            return None
        world = self._game.world
        layout = world.layout or Layout.square(world.n_states)
        states, words = shown_goal(self._game, position, waiting)
        marked = layout.tiles_of(states)
        if self._mode == "ansi":
            caption = f"step {position.steps}: {world.describe(position.state)}, {words}"
            return f"{layout.text(position.state, marked)}\n{caption}"
        image = layout.image(position.state, marked)
        if self._mode == "rgb_array":
            return image
        self._display(image)
        return None

    def close(self) -> None:
        if self._clock is not None:
            import pygame

            pygame.display.quit()
            self._clock = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A window cannot be pickled or copied, so a copy opens its own."""
        return Screen, (self._game, self._mode)

    def _display(self, image: NDArray[np.uint8]) -> None:
        import pygame

        frame = pygame.surfarray.make_surface(image.swapaxes(0, 1))
        if self._clock is None or not pygame.display.get_init():
            pygame.display.init()
            pygame.display.set_caption("hrl_games")
            self._clock = pygame.time.Clock()
        window = pygame.display.get_surface()
        if window is None or window.get_size() != frame.get_size():
            window = pygame.display.set_mode(frame.get_size())
        window.blit(frame, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self.FPS)
