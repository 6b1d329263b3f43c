"""Hierarchical reinforcement learning as a two-player game.

The public names are listed in `__init__.pyi`. Each is imported on first use.
"""

from types import ModuleType

import lazy_loader
import wrapt

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _register_with_pettingzoo(pettingzoo: ModuleType) -> None:
    from hrl_games.game.suite.entries import SUITE

    for name in SUITE:
        entry_point = "hrl_games.game.env:suite_env"
        pettingzoo.register("aec", f"hrl_games/{name}", entry_point, kwargs={"name": name})
    pettingzoo.register("aec", "hrl_games/four_rooms-v0", "hrl_games.game.env:four_rooms_env")
    pettingzoo.register("aec", "hrl_games/feudal-v0", "hrl_games.game.env:FeudalEnv")


def _register_with_gymnasium(gymnasium: ModuleType) -> None:
    entry_point = "hrl_games.adapters.seat_env:make_seat_env"
    gymnasium.register("hrl_games/seat-v0", entry_point, nondeterministic=True)


# Works whichever package is imported first, and spares `hrl-games --help` their imports.
wrapt.register_post_import_hook(_register_with_pettingzoo, "pettingzoo")
wrapt.register_post_import_hook(_register_with_gymnasium, "gymnasium")
