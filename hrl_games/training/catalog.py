"""Learners by name, for the command line and experiment files."""

import inspect
import pkgutil
from typing import Any

from hrl_games.core.errors import InputError
from hrl_games.learners.protocol import Learner

LEARNERS = {
    "q": "hrl_games.learners.q_learning:QLearning",
    "sarsa": "hrl_games.learners.sarsa:Sarsa",
    "expected-sarsa": "hrl_games.learners.sarsa:ExpectedSarsa",
    "double-q": "hrl_games.learners.double_q:DoubleQ",
    "wolf-phc": "hrl_games.learners.wolf_phc:WolfPHC",
    "fictitious-play": "hrl_games.learners.fictitious_play:FictitiousPlay",
    "all-goals": "hrl_games.learners.all_goals:AllGoalsQ",
    "leader": "hrl_games.learners.leading.leader:Leader",
    "hindsight": "hrl_games.learners.hindsight:HindsightQ",
    "flat-q": "hrl_games.learners.flat:FlatQ",
    "frozen": "hrl_games.learners.frozen:Frozen",
    "best-responder": "hrl_games.training.responder:BestResponder",
}
ONLY_SEAT = {"all-goals": "worker", "hindsight": "manager", "leader": "manager"}
"""The built-in learners that fit one seat alone."""


def imported(kind: str, name: str) -> Any:
    """What `name`, a `module:member`, stands for."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the {kind} {name!r}: {error}") from None


def find_learner(name: str) -> Any:
    """What a built-in name stands for, or a user's `module:Class`, which imports that module."""
    if name not in LEARNERS and ":" not in name:
        raise InputError(
            f"the learner must be module:Class or one of {', '.join(LEARNERS)}, got {name!r}"
        )
    found = imported("learner", LEARNERS.get(name, name))
    if not hasattr(found, "bind"):
        raise InputError(f"{name!r} is not a learner: it has no bind(seat) method")
    return found


def make_learner(name: str, **options: Any) -> Learner:
    """The learner that `find_learner` finds, with these `options`."""
    found = find_learner(name)
    learner: Learner = found
    if not inspect.ismethod(found.bind):  # a class whose instances are learners
        try:
            inspect.signature(found).bind(**options)
        except TypeError as error:
            raise InputError(f"the learner {name!r} {error}") from None
        learner = found(**options)
    elif options:
        raise InputError(f"the learner {name!r} takes no settings, got {', '.join(options)}")
    return learner
