"""A Q-learning worker that learns about every goal and clock from each step.

The world's outcome does not depend on the goal or the clock, and the worker's reward for it is
known for each. Only the goal after an epoch's last step must be estimated: the worker keeps, for
each state, a running average of the goals that it saw the manager choose there.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.core.errors import LearnerError
from hrl_games.game.observations import worker_observation
from hrl_games.game.rules import Rules, make_rules, worker_pay
from hrl_games.learners.defaults import ALL_GOALS, Defaults
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only
from hrl_games.learners.q_learning import QAgent, QLearning, move
from hrl_games.learners.schedules import StepSizes
from hrl_games.learners.tables import make_table


class AllGoalsAgent(NamedTuple):
    core: QAgent
    """Its step sizes are [S, A], since all goals and clocks are updated together."""
    rules: Rules
    habits: Floats
    """[S, G] How often the manager picks each goal. An average, since the last goal alone is
    correlated with where the worker is, and would bias the values against a manager that mixes."""
    habit_steps: StepSizes
    fresh: Bools
    """[1] Whether the episode's first goal is still to be noted."""

    def start_episode(self, episode: int) -> None:
        self.core.start_episode(episode)
        self.habit_steps.start_episode(episode)
        self.fresh[0] = True

    def act(self, observation: int, rng: Generator) -> int:
        return self.core.act(observation, rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        rules, table, action = self.rules, self.core.table, transition.action
        if self.fresh[0]:
            self.fresh[0] = False
            self.note(transition.observation)
        if transition.next_observation % rules.period == 0 and transition.discount > 0:
            self.note(transition.next_observation)
        state = transition.observation // (rules.n_goals * rules.period)
        arrival = unsigned(rules.next_state[transition.outcome])
        next_epoch = 0.0
        for goal in range(rules.n_goals):
            value = table.best(unsigned(worker_observation(rules, arrival, goal, 0)))
            next_epoch += self.habits[arrival, goal] * value
        size, row = self.core.step_sizes.take(state, action), state * rules.n_actions + action
        for goal in range(rules.n_goals):
            for clock in range(rules.period):
                later = next_epoch
                if clock + 1 < rules.period:
                    later = table.best(
                        unsigned(worker_observation(rules, arrival, goal, clock + 1))
                    )
                pay = worker_pay(rules, goal, clock, row, transition.outcome)
                observation = unsigned(worker_observation(rules, state, goal, clock))
                move(table, observation, action, size, pay, transition.discount, later)

    def note(self, observation: int) -> None:
        """Count the goal in an observation at clock 0."""
        state, chosen = divmod(observation // self.rules.period, self.rules.n_goals)
        size = self.habit_steps.take(state, 0)
        for goal in range(self.rules.n_goals):
            self.habits[state, goal] += size * ((goal == chosen) - self.habits[state, goal])

    def q_table(self) -> Floats:
        return self.core.q_table()

    def visits(self) -> Ints:
        return read_only(self.core.visits().repeat(self.rules.n_goals * self.rules.period, axis=0))


class AllGoalsQ(QLearning):
    """For the worker's seat: needs far fewer episodes, each G * T times the work.

    It has `QLearning`'s settings.
    """

    def defaults(self, seat: Seat) -> Defaults:
        return ALL_GOALS

    def bind(self, seat: Seat) -> Agent:
        if seat.player != "worker":
            raise LearnerError("AllGoalsQ fits only the worker's seat, not the manager's")
        game, schedule = seat.game, self.step_schedule(seat)
        core = QAgent(
            make_table(seat, self.initial_values(seat)),
            StepSizes.create(schedule, self.count, (game.n_states, game.n_actions)),
            self.exploration_in(seat).bind(seat),
        )
        return AllGoalsAgent(
            core,
            make_rules(game, max_steps=1),
            np.full(game.shape("manager"), 1 / game.n_goals),
            StepSizes.create(schedule, "visit", (game.n_states, 1)),
            np.ones(1, bool),
        )
