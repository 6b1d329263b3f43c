"""OpenSpiel, both ways: its tabular agents in our seats, and our games and pairs in its tools."""

from importlib.util import find_spec

if find_spec("pyspiel") is None:
    raise ModuleNotFoundError(
        "this needs OpenSpiel, an optional extra: pip install 'hrl-games[openspiel]'",
        name="pyspiel",
    )

from hrl_games.adapters.openspiel.agents import OpenSpielLearner
from hrl_games.adapters.openspiel.export import PairPolicy, horizon_error, register_game

__all__ = ["OpenSpielLearner", "PairPolicy", "horizon_error", "register_game"]
