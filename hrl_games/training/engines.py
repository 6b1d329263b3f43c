"""The ways to run the training loop, and the choice among them. All give the same bits."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias, get_args

from numpy.random import Generator

from hrl_games.compiled import jit
from hrl_games.compiled.methods import is_named_tuple
from hrl_games.core.errors import LearnerError
from hrl_games.core.options import one_of
from hrl_games.game.game import PLAYERS, FeudalGame, Player
from hrl_games.game.rules import Rules, interpreted
from hrl_games.learners.protocol import Agent, Seat
from hrl_games.training.compile import compiled_loop, is_ours, why_not_compilable
from hrl_games.training.loop import Stretch, play_episodes
from hrl_games.training.order import Players
from hrl_games.training.stand_in import stand_in

Engine: TypeAlias = Literal["auto", "compiled", "python", "aec"]
"""What may be asked for."""

PATIENT_STEPS = 200_000
"""Beside a Python agent, a user's `NamedTuple` is compiled only after this many steps.

It is compiled anew in each process, which takes longer than a short run.
"""


class Arrangement(NamedTuple):
    """How a run is played."""

    engine: Literal["compiled", "hybrid", "python", "aec"]
    """In "hybrid", the compiled loop calls some agents in Python."""
    reason: str
    in_python: tuple[Player, ...] = PLAYERS
    waiting: Player | None = None
    """One of those, which is compiled after `PATIENT_STEPS`."""


def choose_engine(engine: Engine, agents: dict[Player, Agent]) -> Arrangement:
    one_of("engine", engine, get_args(Engine))
    if engine in ("python", "aec"):
        return Arrangement(engine, "it was asked for")
    plain = tuple(player for player in PLAYERS if not is_named_tuple(agents[player]))
    reason = " and ".join(
        f"the {player}'s agent, {type(agents[player]).__name__}, is not a NamedTuple"
        for player in plain
    )
    if plain and engine == "compiled":
        raise LearnerError(f"the loop cannot be compiled: {reason}")
    if jit.DISABLED:
        return Arrangement("python", "NUMBA_DISABLE_JIT is set")
    if not plain:
        return Arrangement("compiled", "both agents are NamedTuples", ())
    for player in PLAYERS:
        if player not in plain and not is_ours(agents[player]):
            return Arrangement("hybrid", reason, waiting=player)
    return Arrangement("hybrid", reason, plain)


def after_waiting(arrangement: Arrangement, players: Players) -> Arrangement:
    """`arrangement` with its waiting agent compiled; or left in Python, if it does not compile."""
    notes = players.notes if arrangement.waiting == "manager" else None
    if failure := why_not_compilable(getattr(players, str(arrangement.waiting)), notes):
        reason = (
            f"{arrangement.reason}, and the {arrangement.waiting}'s does not compile: {failure}"
        )
        return Arrangement("hybrid", reason)
    return Arrangement(
        "hybrid", arrangement.reason, tuple(p for p in PLAYERS if p != arrangement.waiting)
    )


def make_loop(
    arrangement: Arrangement, game: FeudalGame, rules: Rules, players: Players
) -> Callable[[Generator, Stretch], int]:
    """`play_episodes`, or its like, with the first two arguments given."""
    if arrangement.engine == "python":
        return partial(play_episodes, interpreted(rules), players)
    if arrangement.engine == "aec":
        from hrl_games.game.env import FeudalEnv
        from hrl_games.training.aec import drive_episodes

        env = FeudalEnv(game, rules.max_steps)
        env.rules = interpreted(rules)
        return partial(drive_episodes, env, env.rules, players)
    manager, worker, manager_rng, worker_rng, notes = players
    if "manager" in arrangement.in_python:
        manager = stand_in(manager, Seat(game, "manager"), manager_rng, notes)
    if "worker" in arrangement.in_python:
        worker = stand_in(worker, Seat(game, "worker"), worker_rng)
    loop, ready = compiled_loop(players._replace(manager=manager, worker=worker))
    return partial(loop, rules, ready)
