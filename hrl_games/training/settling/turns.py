"""The schedule that both players share: they explore in turns, from exploring starts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hrl_games.analysis.checks.check import Checker
from hrl_games.core.random import stream
from hrl_games.game.game import PLAYERS, Player
from hrl_games.game.pair import Pair, forbidden_last
from hrl_games.game.rules import make_rules
from hrl_games.learners.all_goals import AllGoalsAgent
from hrl_games.learners.hindsight import HindsightAgent
from hrl_games.learners.q_learning import QAgent
from hrl_games.learners.sharing import SharingAgent
from hrl_games.training.settling.ambition import Ambition
from hrl_games.training.settling.settler import Settler
from hrl_games.training.settling.sweeps import Epochs, manager_sweeps, worker_sweeps

_BATCH_STEPS = 200_000
_HURRY_AFTER = 1 / 4
"""The share of the usual budget after which the manager tries no more habits."""
_STARTS_SEEN = 1000
"""How many ordinary starts the manager is shown, to judge its value from the start."""
_EXACT_SWEEPS, _NOISY_SWEEPS, _MOST_STEPS = 10**4, 10**5, 2 * 10**9
"""The usual budget is this many sweeps for each step of the longer horizon, up to a limit."""


def can_settle(agent: object) -> bool:
    """Whether `agent` is a Q-learner. Settling takes its full table, and shares no rows."""
    if type(agent) is SharingAgent:
        return can_settle(agent.core)
    return type(agent) in (QAgent, AllGoalsAgent, HindsightAgent)


class Turns:
    """Two Q-learners that go on from copies of their tables, with random streams of their own."""

    def __init__(self, checker: Checker, agents: Mapping[Player, Any], seed: int) -> None:
        self.game = game = checker.game
        self._rules = make_rules(game, game.period)
        self._starts = {
            player: np.array(checker.reachable(player), order="C") for player in PLAYERS
        }
        self._epochs = Epochs.none_yet(game.shape("manager"))
        self._visits = {player: agents[player].visits() for player in PLAYERS}
        self.rng = rng = stream(seed, "settling")
        self.settlers = {
            player: Settler.create(agents[player].q_table(), game.discount(player), rng)
            for player in PLAYERS
        }
        origins = rng.multinomial(_STARTS_SEEN, game.world.start) / _STARTS_SEEN
        # A worker that sees one epoch gives every manager the same reply: no search could pay.
        searching = game.worker_horizon == "game"
        self.ambition = Ambition.create(self._visits["manager"], origins, searching)
        self.turn = 0 if searching else 1
        """The manager explores in even turns. In turn 0 it finds what the episodes left it."""
        self.steps = 0
        self.content = False
        """Whether the manager would accept an equilibrium of the value that it last saw."""
        self._sweep_steps = {
            "manager": np.count_nonzero(self._starts["manager"]) * game.n_goals * game.period,
            "worker": np.count_nonzero(self._starts["worker"]) * game.n_actions,
        }
        horizon = 1 / (1 - max(map(game.discount, PLAYERS)))
        sweeps = horizon * (_EXACT_SWEEPS if game.world.deterministic else _NOISY_SWEEPS)
        self.usual_budget = min(round(sweeps) * int(sum(self._sweep_steps.values())), _MOST_STEPS)

    @property
    def at_rest(self) -> bool:
        """Whether a round has just ended."""
        return self.turn % 2 == 1 and not self.settlers["worker"].turn_sweeps

    def play(self) -> None:
        """A few sweeps of the present turn, and the change of policy that ends it."""
        player, other = PLAYERS[:: -1 if self.turn % 2 else 1]
        own, starts = self.settlers[player], self._starts[player]
        most = max(1, _BATCH_STEPS // int(self._sweep_steps[player]))
        step_sizes = own.step_sizes(most)
        learned, policy = own.learned(len(step_sizes)), self.settlers[other].choices
        arguments = self._rules, starts, learned, step_sizes, policy, self.rng
        if player == "manager":
            self.steps += manager_sweeps(*arguments, self._epochs)
        else:
            self.steps += worker_sweeps(*arguments)
        own.take_in(learned.tallies)
        if not own.has_finished():
            return
        if player == "worker":
            beaten = own.beaten(starts.ravel())
            own.choices[beaten] = own.q[beaten].argmax(axis=1)
            own.end_turn(quiet=not len(beaten))
            self._epochs.steps[:] = 0  # they were played under the old policy
        elif self.turn:
            hurried = self.steps >= _HURRY_AFTER * self.usual_budget
            coupled = self.game.worker_horizon == "game"
            self.content = self.ambition.revise(own, starts, hurried, coupled, self.rng)
        else:
            self.ambition.begin(own)
            own.end_turn(quiet=False)
        self.turn += 1

    def pair(self) -> Pair:
        arrays = {}
        for player, own in self.settlers.items():
            shape, q, swept = self.game.shape(player), own.q, self._starts[player].reshape(-1, 1)
            if player == "manager":
                q, swept = forbidden_last(q, self.game.allowed), swept & self.game.allowed
            arrays[f"{player}_q"] = q.reshape(shape)
            arrays[f"{player}_policy"] = (own.choices[:, None] == range(shape[-1])).reshape(shape)
            arrays[f"{player}_visits"] = (self._visits[player] + own.sweeps * swept).reshape(shape)
        return Pair(**arrays)
