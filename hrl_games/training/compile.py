"""Compile the training loop for two agents."""

from collections.abc import Callable
from typing import Any

from numpy.random import Generator

from hrl_games.compiled.machine import unsigned
from hrl_games.compiled.methods import MODES, classes, exposed, is_built_in
from hrl_games.compiled.specialise import attempt, can_pass, specialised
from hrl_games.core.errors import LearnerError
from hrl_games.core.random import stream
from hrl_games.game.game import Player
from hrl_games.game.paths import EpochPath
from hrl_games.learners.protocol import Agent, Transition
from hrl_games.training.loop import play_episodes
from hrl_games.training.order import Players, add_path


def compiled_loop(players: Players) -> tuple[Callable[..., int], Players]:
    """`play_episodes` compiled, and the `players` to give it, which share the agents' arrays."""
    ready = players._replace(
        manager=_compilable(players.manager, "manager", players.notes),
        worker=_compilable(players.worker, "worker"),
    )
    return specialised(play_episodes, ready), ready


def is_ours(agent: Agent) -> bool:
    """Whether all its `NamedTuple`s are built in, so that its compiled code is kept on disk."""
    return all(map(is_built_in, classes(agent)))


def why_not_compilable(agent: Agent, notes: EpochPath | None) -> str | None:
    """The reason in a line, or `None` if `agent`, a `NamedTuple`, compiles."""
    return first_mode(agent, notes)[1]


def _compilable(agent: Agent, player: Player, notes: EpochPath | None = None) -> Any:
    twin, failure = first_mode(agent, notes)
    if failure:
        raise LearnerError(
            f"the {player}'s learner {type(agent).__name__} does not compile: {failure}. "
            'Mend it, or train with engine="python".'
        )
    return twin


def first_mode(agent: Agent, notes: EpochPath | None) -> tuple[Any, str | None]:
    """`agent`, exposed in the first mode that works; and the last failure if none does."""
    if is_ours(agent):
        return exposed(agent), None
    for mode in MODES:
        if (failure := _failure(twin := exposed(agent, mode), notes)) is None:
            break
    return twin, failure


def _failure(agent: Any, notes: EpochPath | None) -> str | None:
    """Why `agent` does not compile, in a line, or `None` if it does."""
    for field, part in zip(agent._fields, agent, strict=True):
        if not can_pass(part):
            return f"its field {field} holds a {type(part).__name__}, not arrays or numbers"
    tried = attempt(_try_out, agent, notes, stream(0, "world"))
    if tried.failure is None and not tried.returns_integer:
        return f"act returns {tried.returns}, not an integer"
    return tried.failure


def _try_out(agent: Agent, notes: EpochPath | None, rng: Generator) -> int:
    zero = unsigned(0)  # not a literal, so that it has the type of a real observation
    agent.start_episode(zero)
    agent.learn(add_path(notes, Transition(zero, zero, 0.0, 0.0, zero, zero), zero), rng)
    return agent.act(zero, rng)
