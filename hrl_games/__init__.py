"""Hierarchical reinforcement learning as a two-player game.

The public names are listed in `__init__.pyi`. Each is imported on first use.
"""

from types import ModuleType

import lazy_loader
import wrapt

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _register(pettingzoo: ModuleType) -> None:
    pettingzoo.register("aec", "hrl_games/four_rooms-v0", "hrl_games.game.env:four_rooms_env")
    pettingzoo.register("aec", "hrl_games/feudal-v0", "hrl_games.game.env:FeudalEnv")


# Works whichever package is imported first, and spares `hrl-games --help` PettingZoo's import.
wrapt.register_post_import_hook(_register, "pettingzoo")
