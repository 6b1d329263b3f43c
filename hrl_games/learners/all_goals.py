"""A Q-learning worker that learns about every goal and clock from each step.

The world's outcome does not depend on the goal or the clock. For each, the rules give the worker's
reward, whether the epoch ends, and the next goal if it does not. Only the goal after an epoch's end
must be estimated: the worker keeps, for each state, a running average of the goals that it saw the
manager choose there.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.compiled.machine import unsigned
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.observations import worker_observation, worker_point
from hrl_games.game.rules import Rules, after_step, make_rules, step_discount, worker_pay
from hrl_games.learners.defaults import Defaults, all_goals_defaults
from hrl_games.learners.protocol import Agent, Seat, Transition, read_only
from hrl_games.learners.q_learning import QAgent, QLearning, td_error
from hrl_games.learners.schedules import StepSizes
from hrl_games.learners.seating import require_seat
from hrl_games.learners.sharing import Rows, seat_through
from hrl_games.learners.tables import make_table


class AllGoalsAgent(NamedTuple):
    core: QAgent
    """With rows of its own, its step sizes are [S, A]: all goals and clocks learn together."""
    rows: Rows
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
        return self.core.act(self.rows.of(observation), rng)

    def learn(self, transition: Transition, rng: Generator) -> None:
        rules, table, rows = self.rules, self.core.table, self.rows
        action, outcome = unsigned(transition.action), unsigned(transition.outcome)
        terminated = rules.terminated[outcome]
        state, first_goal, _ = worker_point(rules, transition.observation)
        next_state, chosen_goal, clock_now = worker_point(rules, transition.next_observation)
        if self.fresh[0]:
            self.fresh[0] = False
            self.note(state, first_goal)
        if clock_now == 0 and not terminated:
            self.note(next_state, chosen_goal)
        state, next_state = unsigned(state), unsigned(next_state)
        new_epoch_value = self.new_epoch_value(next_state) if rules.end_discount else 0.0
        step_size = 0.0 if rows.are_shared() else self.core.step_sizes.take(state, action)
        world_row = state * rules.n_actions + action
        for goal in range(rules.n_goals):
            # A worker that cannot see the clock learns as if the period never ran out.
            for clock in range(1 if rows.clockless else rules.period):
                next_goal, next_clock = after_step(rules, goal, clock, outcome)
                next_value = new_epoch_value
                if next_clock:
                    next_row = worker_observation(rules, next_state, next_goal, next_clock)
                    next_value = table.best(rows.of(next_row))
                pay = worker_pay(rules, goal, clock, world_row, outcome)
                discount = 0.0 if terminated else step_discount(rules, next_clock)
                row = rows.of(worker_observation(rules, state, goal, clock))
                if rows.are_shared():
                    step_size = self.core.step_sizes.take(row, action)
                value = table.values[row, action]
                error = td_error(value, pay, discount, next_value)
                table.write(row, action, value + step_size * error)

    def note(self, state: int, chosen: int) -> None:
        """Count a goal that the manager chose."""
        step_size = self.habit_steps.take(state, 0)
        for goal in range(self.rules.n_goals):
            self.habits[state, goal] += step_size * ((goal == chosen) - self.habits[state, goal])

    def new_epoch_value(self, state: int) -> float:
        """The worker's value in `state` before the manager chooses."""
        total = 0.0
        for goal in range(self.rules.n_goals):
            row = self.rows.of(worker_observation(self.rules, state, goal, 0))
            total += self.habits[state, goal] * self.core.table.best(row)
        return total

    def q_table(self) -> Floats:
        return self.rows.spread(self.core.q_table())

    def visits(self) -> Ints:
        if self.rows.are_shared():
            return self.rows.spread(self.core.visits())
        states, _, _ = worker_point(self.rules, np.arange(len(self.core.table.values)))
        return read_only(self.core.visits()[states])


class AllGoalsQ(QLearning):
    """For the worker's seat: needs far fewer episodes, each G * T times the work.

    It has `QLearning`'s settings. With `features` that ignore the clock, that is G times.
    """

    def defaults(self, seat: Seat) -> Defaults:
        return all_goals_defaults(seat, has_features=self.features is not None)

    def bind(self, seat: Seat) -> Agent:
        require_seat("AllGoalsQ", "worker", seat)
        game, schedule = seat.game, self.step_schedule(seat)
        seen, rows = seat_through(self.features, seat)
        counted = seen.shape if rows.are_shared() else (game.n_states, game.n_actions)
        core = QAgent(
            make_table(seen, self.initial_values(seen)),
            StepSizes.create(schedule, self.count, counted),
            self.exploration_in(seat).bind(seat),
        )
        return AllGoalsAgent(
            core,
            rows,
            make_rules(game, max_steps=1),
            Seat(game, "manager").uniform_policy(),
            StepSizes.create(schedule, "visit", (game.n_states, 1)),
            np.ones(1, bool),
        )
