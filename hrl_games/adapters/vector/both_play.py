"""One step of N worlds with both players outside, in phases between which Python asks for moves."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from hrl_games.adapters.vector.positions import Positions, keep, keep_last_step, recall
from hrl_games.compiled.jit import inlined
from hrl_games.core.arrays import Bools, Floats, Ints
from hrl_games.game.observations import worker_observation
from hrl_games.game.rules import Rules, advance, assign, begin, is_over, needs_goal
from hrl_games.learners.protocol import Transition
from hrl_games.training.order import Players, follow_up

START, OPEN, ADVANCE, SETTLE = range(4)
"""Start new episodes, give them their first goals, play the worker's actions, follow them up."""


class Recorder(NamedTuple):
    """An outside player's seat. It plays the answers that it was handed, and notes what it is
    taught. Arrays are [N]."""

    asked: Bools
    question: Ints
    """The observation, where a move is `asked` for."""
    answer: Ints
    learned: Bools
    """Whether the last step gave a transition. Its fields follow."""
    observation: Ints
    action: Ints
    reward: Floats
    discount: Floats
    next_observation: Ints
    world: Ints
    """[1] The one that is being played."""

    @classmethod
    def create(cls, n_worlds: int) -> "Recorder":
        kinds = {"asked": bool, "learned": bool, "reward": float, "discount": float}
        by_world: list[Any] = [np.zeros(n_worlds, kinds.get(f, np.int64)) for f in cls._fields[:-1]]
        return cls._make([*by_world, np.zeros(1, np.int64)])

    def start_episode(self, episode: int) -> None:
        pass

    def act(self, observation: int, rng: Generator) -> int:
        answer: int = self.answer[self.world[0]]
        return answer

    def learn(self, transition: Transition, rng: Generator) -> None:
        world = self.world[0]
        self.learned[world], self.observation[world] = True, transition.observation
        self.action[world], self.reward[world] = transition.action, transition.reward
        self.discount[world] = transition.discount
        self.next_observation[world] = transition.next_observation


@inlined
def play_phase(
    rules: Rules, manager: Recorder, worker: Recorder, rng: Generator, kept: Positions, phase: Ints
) -> int:
    """Play `phase[0]` in every world, and ask for the moves of the next. Gives its number."""
    players, now = Players(manager, worker, rng, rng, None), phase[0]
    for world in range(len(kept)):
        position = recall(kept[world])
        if now == START:
            manager.asked[world] = not position.steps or is_over(rules, position)
            if manager.asked[world]:
                position = begin(rules, rng)
        elif now == OPEN:
            if manager.asked[world]:
                position = assign(position, manager.answer[world])
            worker.asked[world] = True
        elif now == ADVANCE:
            position = advance(rules, position, worker.answer[world], rng)
            keep_last_step(kept[world], position)
            manager.asked[world] = needs_goal(position)
        else:
            manager.world[0] = worker.world[0] = world
            manager.learned[world] = False
            position = follow_up(rules, players, position)
        keep(kept[world], position)
        state, goal, clock = position.state, position.goal, position.clock
        manager.question[world] = state
        worker.question[world] = worker_observation(rules, state, goal, clock)
    phase[0] = (now + 1) % (SETTLE + 1)
    return int(phase[0])
