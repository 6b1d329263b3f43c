"""Both seats in many worlds at once, for two learners that act and learn in batches."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hrl_games.adapters.encoding import Encoding, Observations
from hrl_games.adapters.vector import both_play
from hrl_games.adapters.vector.batches import count_worlds, integer_batch, refuse
from hrl_games.adapters.vector.both_play import Recorder
from hrl_games.adapters.vector.positions import blank_positions
from hrl_games.compiled.bound import bound
from hrl_games.compiled.methods import exposed
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.core.errors import InputError
from hrl_games.core.random import stream
from hrl_games.game.game import PLAYERS, FeudalGame, Player
from hrl_games.game.rules import epoch_fits, make_rules

Policy: TypeAlias = Callable[[Any, Bools], ArrayLike]
"""From B observations and their masks, [B, actions], to [B] actions."""


class Transitions(NamedTuple):
    """B of one player's turns. The target is `reward + discount * value(next_observation)`."""

    observation: Any
    action: Ints
    reward: Floats
    discount: Floats
    next_observation: Any
    next_mask: Bools
    """[B, actions] What `next_observation` allows. Bootstrap from these alone."""
    world: Ints
    """Where each turn was played."""


class VectorFeudalEnv:
    """`num_envs` worlds, which ask two functions for moves and give back what each may learn from.

    The transitions are those that `train` gives its agents, so no flag needs reading: each has its
    own discount and its true next observation. A world whose episode is over starts another.
    """

    def __init__(
        self,
        game: FeudalGame,
        num_envs: int,
        *,
        max_steps: int = 300,
        observations: Observations = "index",
        seed: int | None = None,
    ) -> None:
        self.game, self.encoding = game, Encoding(game, observations)
        self.num_envs = count_worlds(num_envs, self.encoding, "worker")
        self._rules, self._rng = make_rules(game, max_steps), stream(seed, "world")
        if not epoch_fits(self._rules, 0):
            raise InputError(
                f"max_steps is {max_steps:,} and the period is {game.period:,}, so the manager "
                "would never learn: an epoch counts only if a whole period fits"
            )
        self.observation_spaces = {p: self.encoding.observation_space(p) for p in PLAYERS}
        self.action_spaces = {p: self.encoding.action_space(p) for p in PLAYERS}
        self._positions = blank_positions(self.num_envs)
        self._seats = {player: Recorder.create(self.num_envs) for player in PLAYERS}
        self._phase = np.array([both_play.START])

    def step(self, manager: Policy, worker: Policy) -> tuple[Transitions, Transitions]:
        """Play one step in every world. Gives the manager's transitions and the worker's.

        The worker's has a row for each world. The manager's has one for each epoch that this step
        completed, and may be empty. `manager` is called up to twice, for the worlds that need a
        goal. After an error in either function, the next call goes on from where it arose.
        """
        while True:
            phase = self._phase[0]
            if phase == both_play.ADVANCE:
                self._ask("worker", worker)
            elif phase != both_play.START:
                self._ask("manager", manager)
            self._play()
            if phase == both_play.SETTLE:
                return self._transitions("manager"), self._transitions("worker")

    def __getstate__(self) -> dict[str, Any]:
        """A copy needs its own `_play`, on its own arrays."""
        return {name: part for name, part in vars(self).items() if name != "_play"}

    @cached_property
    def _play(self) -> Callable[[], int]:
        seats = map(exposed, self._seats.values())
        return bound(
            both_play.play_phase, self._rules, *seats, self._rng, self._positions, self._phase
        )

    def _ask(self, player: Player, policy: Policy) -> None:
        seat = self._seats[player]
        if not (worlds := np.flatnonzero(seat.asked)).size:
            return
        seen = seat.question[worlds]
        masks = self._masks(player, seen)
        answer = policy(self.encoding.encode(player, seen.copy()), masks.copy())
        moves = integer_batch(f"the {player}'s actions", answer, len(worlds))
        legal = (moves >= 0) & (moves < masks.shape[1])
        if legal.all():
            legal = masks[np.arange(len(worlds)), moves]
        if not legal.all():
            row = legal.argmin()
            refuse(self.encoding, player, moves[row], seen[row], worlds[row])
        seat.answer[worlds] = moves

    def _masks(self, player: Player, seen: Ints) -> Bools:
        return self.encoding.mask(player, seen).view(np.bool_)

    def _transitions(self, player: Player) -> Transitions:
        seat, encode = self._seats[player], self.encoding.encode
        worlds = np.flatnonzero(seat.learned)
        after = seat.next_observation[worlds]
        return Transitions(
            encode(player, seat.observation[worlds]),
            seat.action[worlds],
            seat.reward[worlds],
            seat.discount[worlds],
            encode(player, after),
            self._masks(player, after),
            worlds,
        )
