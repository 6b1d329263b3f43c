"""The arrays and random streams of a `VectorSeatEnv`, and the function that plays on them."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

import numpy as np

from hrl_games.adapters.seat import Outsider
from hrl_games.adapters.vector.positions import blank_positions
from hrl_games.adapters.vector.seat_play import Batch, Partner, manage_all, notes_in, work_all
from hrl_games.compiled import jit
from hrl_games.compiled.bound import bound
from hrl_games.compiled.callbacks import Held
from hrl_games.compiled.methods import exposed, is_named_tuple
from hrl_games.core.random import stream
from hrl_games.game.paths import EpochPath
from hrl_games.game.rules import Rules
from hrl_games.learners.protocol import Agent, Seat
from hrl_games.training.compile import first_mode
from hrl_games.training.order import Players, add_path, notes_for
from hrl_games.training.stand_in import stand_in

_STREAMS: tuple[Literal["world", "manager", "worker"], ...] = ("world", "manager", "worker")


class Engine:
    """N worlds, with the agent `other` in `seat` and an outsider in the remaining one."""

    def __init__(self, rules: Rules, other: Agent, seat: Seat, n_worlds: int, stepwise: bool):
        self._rules, self._other, self._seat = rules, other, seat
        self.positions = blank_positions(n_worlds)
        self.batch = Batch.create(n_worlds, seat.game.n_states, stepwise)
        self.rngs = {name: stream(None, name) for name in _STREAMS}
        self.compiles_other = False
        self._world = np.zeros(1, np.int64)
        notes = notes_for(other, seat.game) if seat.player == "manager" else None
        self._notes = notes and EpochPath._make(np.tile(part, (n_worlds, 1)) for part in notes)

    def seed(self, seed: int) -> None:
        """Use the streams that `train` would. Compiled code holds on to the generators."""
        for name, rng in self.rngs.items():
            rng.bit_generator.state = stream(seed, name).bit_generator.state

    @cached_property
    def play(self) -> Callable[[], int]:
        """Carries out `batch.task` in every world."""
        n_taught = 1 if _needs_order(self._other) else len(self.positions)
        partner = exposed(Partner(None, n_taught, self._world))._replace(
            agent=self._callable_other()
        )
        outsider = exposed(Outsider(np.zeros(1, np.int64)))
        manages = self._seat.player == "worker"
        manager, worker = (outsider, partner) if manages else (partner, outsider)
        players = Players(manager, worker, self.rngs["manager"], self.rngs["worker"], self._notes)
        arguments = self._rules, players, self.rngs["world"], self.positions, self.batch
        return bound(manage_all if manages else work_all, *arguments)

    def __getstate__(self) -> dict[str, Any]:
        """A copy needs its own `play`, on its own arrays."""
        return {name: part for name, part in vars(self).items() if name != "play"}

    def _callable_other(self) -> Any:
        """The other agent as `play` can call it: compiled, or else through a stand-in."""
        other, seat, notes, world = self._other, self._seat, self._notes, self._world
        if jit.DISABLED:
            return other
        one_path = notes_in(notes, None, 0)
        if is_named_tuple(other):
            compiled, failure = first_mode(other, one_path)
            if not failure:
                self.compiles_other = True
                return compiled
            warnings.warn(
                f"the {seat.player}'s learner {type(other).__name__} does not compile: {failure}. "
                "It runs in Python, which is far slower",
                stacklevel=2,
            )
        caller = stand_in(other, seat, self.rngs[seat.player], one_path)
        if notes:
            with_path = Held(lambda epoch: add_path(notes_in(notes, None, world[0]), *epoch))
            caller = caller._replace(make_transition=with_path)
        return exposed(caller)


def _needs_order(agent: object) -> bool:
    """Whether `agent`, or one inside it, must learn from one episode at a time."""
    inside = agent if isinstance(agent, tuple) else ()
    return bool(getattr(agent, "needs_order", False)) or any(map(_needs_order, inside))
