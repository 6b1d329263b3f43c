"""Two agents in a game, trained a stretch at a time."""

import math
import time
import warnings
from functools import cached_property
from typing import Any

import numpy as np

from hrl_games.analysis.checks.check import Checker, Examination
from hrl_games.analysis.values.best_response import best_response
from hrl_games.core.arrays import Floats, Ints, whole_number
from hrl_games.core.errors import InputError, LearnerError
from hrl_games.core.random import stream
from hrl_games.game.game import PLAYERS, FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.game.rules import epoch_fits, make_rules
from hrl_games.learners.choice import default_learner
from hrl_games.learners.frozen import FrozenAgent
from hrl_games.learners.protocol import Learner, Seat
from hrl_games.learners.seating import agent_arrays, seat_learner
from hrl_games.training.compile import is_ours
from hrl_games.training.engines import (
    PATIENT_STEPS,
    Arrangement,
    Engine,
    after_waiting,
    choose_engine,
    make_loop,
)
from hrl_games.training.history import Measurement
from hrl_games.training.loop import PAUSE_SIZE, Stretch, is_sound, steps_played
from hrl_games.training.order import Players, explaining_goals, notes_for
from hrl_games.training.plan import MOST_EPISODES, MOST_STEPS_IN_ALL
from hrl_games.training.responder import ResponderAgent
from hrl_games.training.settling.turns import Turns, can_settle

_CHUNK_SECONDS = 0.05  # Ctrl-C waits for a compiled chunk


class Trainer:
    """Holds a run while it is under way. See `train` for the arguments.

    How training is split among calls to `play` and `play_steps` changes nothing that is learned.
    """

    def __init__(
        self,
        game: FeudalGame,
        *,
        manager: Learner | None = None,
        worker: Learner | None = None,
        max_steps: int = 300,
        seed: int = 0,
        engine: Engine = "auto",
        exploring_starts: bool = False,
    ) -> None:
        self.game, start = game, None
        if exploring_starts:
            turns = self.checker.reachable("manager")
            start = turns / turns.sum()
        self._rules = make_rules(game, max_steps, start)
        self.max_steps = self._rules.max_steps
        self.seats = {player: Seat(game, player) for player in PLAYERS}
        self.agents = {
            player: seat_learner(
                default_learner(game, player) if learner is None else learner, self.seats[player]
            )
            for player, learner in zip(PLAYERS, (manager, worker), strict=True)
        }
        if self.agents["manager"] is self.agents["worker"]:
            raise LearnerError("the manager and the worker are one object; give each its own")
        self.rngs = {name: stream(seed, name) for name in ("world", *PLAYERS)}
        self.episodes, self._seed = 0, seed
        self.turns: Turns | None = None
        """The players while they settle. They go on from copies, so more episodes may follow."""
        self.history: list[Measurement] = []
        self._returns: list[Floats] = [np.empty(0)]
        self._lengths: list[Ints] = [np.empty(0, np.int64)]
        self._steps, self._counted = 0, True
        self.paused = np.zeros(PAUSE_SIZE)
        """An episode that a count of steps has cut into. More training goes on with it."""
        self.notes = notes_for(self.agents["manager"], game)
        """The steps of its epoch, if the manager asks for paths."""
        agents, rngs = self.agents, self.rngs
        self._players = Players(
            agents["manager"], agents["worker"], rngs["manager"], rngs["worker"], self.notes
        )
        self._use(choose_engine(engine, self.agents))
        self._chunk = 1

    @property
    def returns(self) -> Floats:
        """The world's reward in each episode so far."""
        self._returns = [np.concatenate(self._returns)]
        return self._returns[0]

    @property
    def lengths(self) -> Ints | None:
        """The steps in each episode so far; `None` after a checkpoint that did not count them."""
        self._lengths = [np.concatenate(self._lengths)]
        return self._lengths[0] if self.steps is not None else None

    @property
    def steps(self) -> int | None:
        """The world's steps in all episodes, one that is under way included; or the same `None`."""
        return self._steps + steps_played(self.paused) if self._counted else None

    def go_on_from(self, returns: Floats, lengths: Ints, paused: Floats) -> None:
        """Take over a saved run's episodes. Restore `agents`, `notes` and `rngs` in place too."""
        if not is_sound(self._rules, self.game.n_states, paused):
            raise ValueError("the episode that is under way does not fit the game")
        self._returns, self.episodes, self.paused[:] = [returns], len(returns), paused
        self._lengths, self._steps = [lengths], int(lengths.sum())
        self._counted = len(lengths) == len(returns)

    @cached_property
    def checker(self) -> Checker:
        """What `examine` uses. Replace it to change the tolerance or the budget."""
        return Checker(self.game)

    def examine(self) -> Examination:
        """The exact results for the pair as it stands, each computed on first use."""
        return self.checker.examine(self.pair())

    def play(self, episodes: int) -> None:
        """Train for `episodes` more."""
        last = self.episodes + whole_number("episodes", episodes, 0, MOST_EPISODES)
        while self.episodes < last:
            self.play_chunk(last - self.episodes)

    def play_steps(self, steps: int) -> None:
        """Train for exactly `steps` more of the world, and pause there, even within an episode."""
        left = whole_number("steps", steps, 0, MOST_STEPS_IN_ALL)
        while left:
            before = self._steps + steps_played(self.paused)
            self.play_chunk(MOST_EPISODES, left)
            left -= self._steps + steps_played(self.paused) - before

    def play_chunk(self, most: int, most_steps: int = MOST_STEPS_IN_ALL) -> None:
        """Train for a moment: at least one step, and at `most` that many episodes."""
        self.turns, between = None, not steps_played(self.paused)
        if between and self.episodes == 0 and (note := self.why_manager_cannot_learn()):
            warnings.warn(note, stacklevel=2)
        for player, responder in self._responders():
            if between and self.episodes % responder.every == 0:
                response = best_response(self.game, self._stored_pair(), player)
                responder.adopt(response, self.seats[player])
            most = min(most, responder.every - self.episodes % responder.every)
        count = min(self._chunk, self._compile_when_due(most), most_steps)
        returns, lengths = np.empty(count), np.empty(count, np.int64)
        stretch = Stretch(self.episodes, most_steps, returns, lengths, self.paused)
        began = time.perf_counter()
        try:
            with explaining_goals(self.game):
                ended = self._play(self.rngs["world"], stretch)
        except IndexError as error:
            from_python = error.__traceback__ and error.__traceback__.tb_next
            if from_python or not self._suspects():
                raise
            raise LearnerError(
                f"{' or '.join(self._suspects())} used an index that is out of bounds. "
                'Train with engine="python" to see the line.'
            ) from error
        self._returns.append(returns[:ended].copy())
        self._lengths.append(lengths[:ended].copy())
        self.episodes, self._steps = self.episodes + ended, self._steps + int(lengths[:ended].sum())
        affordable = int(ended * _CHUNK_SECONDS / (time.perf_counter() - began + 1e-6))
        # An episode that ends at once today may run to the limit tomorrow.
        self._chunk = max(1, min(affordable, 8 * self._chunk, 10**7 // self.max_steps))

    def begin_settling(self) -> Turns:
        """The `turns` under way, or new ones from the agents as they stand."""
        if self.turns is None:
            self.require_can_settle()
            self.turns = Turns(self.checker, self.agents, self._seed)
        return self.turns

    def settle_chunk(self) -> None:
        """Settle for a moment."""
        self.begin_settling().play()

    def require_can_settle(self) -> None:
        if reason := self.why_cannot_settle():
            raise InputError(reason)

    def why_cannot_settle(self) -> str | None:
        for player, agent in self.agents.items():
            if not can_settle(agent):
                return (
                    f"only two Q-learners can settle, and the {player} is not QLearning, AllGoalsQ "
                    "or HindsightQ"
                )
        return None

    def pair(self) -> Pair:
        """A copy of what has been learned, by settling too if that has begun."""
        return self.episodes_pair() if self.turns is None else self.turns.pair()

    def episodes_pair(self) -> Pair:
        """A copy of what the agents hold. An exact responder's half is up to date."""
        pair = self._stored_pair()
        for player, _ in self._responders():
            setattr(pair, f"{player}_q", best_response(self.game, pair, player))
        return pair

    def why_manager_cannot_learn(self) -> str | None:
        """A note, if the manager is a learner and the time limit lets no epoch count."""
        given_its_policy = isinstance(self.agents["manager"], FrozenAgent | ResponderAgent)
        if given_its_policy or epoch_fits(self._rules, 0):
            return None
        return (
            f"max_steps is {self.max_steps:,} and the period is {self.game.period:,}, so the "
            "manager would never learn: an epoch counts only if a whole period fits. Raise "
            "max_steps or shorten the period"
        )

    def _responders(self) -> list[tuple[Player, ResponderAgent]]:
        agents = self.agents.items()
        return [(player, agent) for player, agent in agents if isinstance(agent, ResponderAgent)]

    def _stored_pair(self) -> Pair:
        arrays: dict[str, Any] = {}
        for player in PLAYERS:
            arrays |= agent_arrays(self.agents[player], self.seats[player])
        try:
            return Pair(**arrays)
        except InputError as error:
            raise LearnerError(f"after {self.episodes:,} episodes, {error}") from None

    def _use(self, arrangement: Arrangement) -> None:
        self._play = make_loop(arrangement, self.game, self._rules, self._players)
        self._arrangement, self.engine, self.engine_reason = (
            arrangement,
            arrangement.engine,
            arrangement.reason,
        )

    def _compile_when_due(self, most: int) -> int:
        """How many of `most` episodes to play, so that a waiting agent's turn comes on time."""
        if self._arrangement.waiting:
            if self._steps < PATIENT_STEPS:
                return min(most, math.ceil((PATIENT_STEPS - self._steps) / self.max_steps))
            self._use(after_waiting(self._arrangement, self._players))
        return most

    def _suspects(self) -> list[str]:
        """The users' learners that are compiled, whose errors have no traceback."""
        return [
            f"the {player}'s learner {type(agent).__name__}"
            for player, agent in self.agents.items()
            if player not in self._arrangement.in_python and not is_ours(agent)
        ]
