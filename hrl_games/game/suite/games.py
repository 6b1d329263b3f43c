"""The games of the suite, by name."""

from collections.abc import Iterable

from hrl_games.core.errors import InputError
from hrl_games.game.defaults import default_game
from hrl_games.game.gallery import GALLERY, gallery_game
from hrl_games.game.game import FeudalGame
from hrl_games.game.suite.entries import SUITE
from hrl_games.worlds.catalog import load_world


def suite_game(name: str) -> FeudalGame:
    """A game of `SUITE`. "taxi" is short for the newest "suite-taxi-vN"."""
    entry = SUITE[full_name(name)]
    if entry.world in GALLERY:
        return gallery_game(entry.world)
    return default_game(load_world(entry.world, **entry.world_options), **entry.game_options)


def full_name(name: str) -> str:
    """The key in `SUITE` of a full or a short name."""
    newest = {full.removeprefix("suite-").rpartition("-v")[0]: full for full in SUITE}
    if not isinstance(name, str) or (name not in SUITE and name not in newest):
        raise InputError(f"the suite has {', '.join(newest)}; got {name!r}")
    return newest.get(name, name)


def full_names(names: str | Iterable[str] | None) -> list[str]:
    """Those of one or more games, each once; or for `None`, of the whole suite."""
    if names is None:
        return list(SUITE)
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not (found := list(dict.fromkeys(map(full_name, listed)))):
        raise InputError("give at least one game of the suite")
    return found
