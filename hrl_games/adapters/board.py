"""What the views have in common: a game's rules and a screen."""

from typing import Any

from hrl_games.game import rules
from hrl_games.game.game import FeudalGame
from hrl_games.game.screen import Screen


class Board:
    """Interpreted rules and a window cannot be pickled or copied, so a copy makes its own."""

    def __init__(self, game: FeudalGame, max_steps: int, render_mode: str | None = None) -> None:
        self.rules = rules.interpreted(rules.make_rules(game, max_steps))
        self.screen = Screen(game, render_mode)
        self._arguments = game, max_steps, render_mode

    def __reduce__(self) -> tuple[Any, ...]:
        return Board, self._arguments
