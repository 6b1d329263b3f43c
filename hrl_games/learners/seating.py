"""Put a learner in a seat, and read what it has learned, with clear errors."""

from typing import Any

import numpy as np

from hrl_games.core.errors import LearnerError
from hrl_games.game.game import Player
from hrl_games.game.pair import forbidden_last
from hrl_games.learners.protocol import Agent, Learner, Seat

_READERS = {"q_table": "q", "policy": "policy", "visits": "visits"}


def seat_learner(learner: Learner, seat: Seat) -> Agent:
    """Bind `learner`, and check that the agent has the protocol's methods."""
    if not _has(learner, "bind"):
        raise LearnerError(f"the {seat.player}'s learner, {learner!r}, has no bind(seat) method")
    if isinstance(learner, type) and not hasattr(learner.bind, "__self__"):
        learner = learner()  # a class whose `bind` wants an instance
    agent = learner.bind(seat)
    missing = [name for name in ("start_episode", "act", "learn") if not _has(agent, name)]
    if not (_has(agent, "q_table") or _has(agent, "policy")):
        missing.append("q_table or policy")
    if missing:
        raise LearnerError(
            f"the {seat.player}'s bind returned a {type(agent).__name__}, "
            f"which lacks these methods: {', '.join(missing)}"
        )
    return agent


def require_seat(name: str, player: Player, seat: Seat) -> None:
    """Refuse to put the learner `name` in any seat but `player`'s."""
    if seat.player != player:
        raise LearnerError(f"{name} fits only the {player}'s seat, not the {seat.player}'s")


def agent_arrays(agent: Agent, seat: Seat) -> dict[str, Any]:
    """The agent's half of the arguments of `Pair`."""
    shape = seat.game.shape(seat.player)
    arrays = {}
    for method, kind in _READERS.items():
        if _has(agent, method):
            array = np.asarray(getattr(agent, method)())
            table = seat.as_table(f"the {seat.player}'s {method}()", array)
            if kind == "q" and seat.masked:
                table = forbidden_last(table, seat.allowed)
            arrays[f"{seat.player}_{kind}"] = table.reshape(shape)
    return arrays


def _has(thing: object, method: str) -> bool:
    return callable(getattr(thing, method, None))
