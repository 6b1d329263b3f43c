"""Compile the training loop for two agents."""

import re
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numpy.random import Generator

from hrl_games.compiled import machine
from hrl_games.compiled.cache import keep_on_disk
from hrl_games.compiled.fingerprint import fingerprint
from hrl_games.compiled.jit import NO_REFERENCE_COUNTS
from hrl_games.compiled.methods import classes, exposed, is_built_in
from hrl_games.core.errors import LearnerError
from hrl_games.core.random import stream
from hrl_games.game.game import Player
from hrl_games.learners.protocol import Agent, Transition
from hrl_games.training.loop import play_episodes
from hrl_games.training.order import Players

_failures: dict[Any, str | None] = {}


def compiled_loop(players: Players) -> tuple[Callable[..., None], Players]:
    """`play_episodes` compiled, and the `players` to give it, which share the agents' arrays."""
    ready = players._replace(
        manager=_compilable(players.manager, "manager"),
        worker=_compilable(players.worker, "worker"),
    )
    return _dispatcher(numba.typeof(ready), tuple(classes(ready))), ready


@cache
def _dispatcher(players: Any, kinds: tuple[type, ...]) -> Callable[..., None]:
    """A dispatcher for one pair of agent types, named by all the code that goes into it.

    Each has its own cache files, so two first runs at once cannot mix up their code. Only built-in
    agents go to disk: a user's class in the cache would break it once that module is gone.
    """
    loop = FunctionType(play_episodes.__code__, play_episodes.__globals__)
    code = fingerprint(play_episodes, kinds, str(players), list(vars(machine).values()))
    loop.__qualname__ = f"play_episodes_{code}"
    dispatcher: Callable[..., None] = numba.njit(
        loop, error_model="numpy", nogil=True, **NO_REFERENCE_COUNTS
    )
    if all(map(is_built_in, kinds)):
        keep_on_disk(dispatcher)
    return dispatcher


def _compilable(agent: Agent, player: Player) -> Any:
    if all(map(is_built_in, classes(agent))):
        return exposed(agent, "built in")
    for mode in ("lean", "allocating"):  # counting references is slow, so only where it is needed
        if (failure := _failure(twin := exposed(agent, mode))) is None:
            return twin
    raise LearnerError(
        f"the {player}'s learner {type(agent).__name__} does not compile: {failure}. "
        'Mend it, or train with engine="python".'
    )


def _failure(agent: Any) -> str | None:
    """Why `agent` does not compile, in a line, or `None` if it does."""
    for field, part in zip(agent._fields, agent, strict=True):
        try:
            if isinstance(part, list | set | dict):
                raise ValueError
            numba.typeof(part)
        except (ValueError, NumbaError):
            return f"its field {field} holds a {type(part).__name__}, not arrays or numbers"
    signature = numba.typeof(agent), numba.typeof(stream(0, "world"))
    if signature not in _failures:
        _failures[signature] = None
        try:
            probe = numba.njit(signature, **NO_REFERENCE_COUNTS)(_try_out)
        except (NumbaError, UnsupportedBytecodeError) as error:
            _failures[signature] = _cause(error)
        else:
            result = probe.nopython_signatures[0].return_type
            if not isinstance(result, numba.types.Integer):
                _failures[signature] = f"act returns {result}, not an integer"
    return _failures[signature]


def _try_out(agent: Agent, rng: Generator) -> int:
    zero = machine.unsigned(0)  # not a literal, so that it has the type of a real observation
    agent.start_episode(zero)
    agent.learn(Transition(zero, zero, 0.0, 0.0, zero, zero), rng)
    return agent.act(zero, rng)


def _cause(error: Exception) -> str:
    """The innermost reason in one of Numba's long messages, and the user's line."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    reason = re.split(r"Failed in nopython mode pipeline.*\n|raised a specific error:\n", text)[-1]
    place = re.search(r'File "(.+)", line (\d+)', reason)
    return reason.strip().splitlines()[0][:200] + (f" ({place[1]}:{place[2]})" if place else "")
