"""The training loop. It runs as it stands in Python, and compiled."""

from typing import NamedTuple

from numpy.random import Generator

from hrl_games.compiled.jit import inlined
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.rules import Position, Rules, advance, begin, is_over
from hrl_games.training.order import Players, follow_up, open_episode, worker_acts

PAUSE_SIZE = 8
"""How many numbers `pause` notes. Checkpoints store them in its order."""


class Stretch(NamedTuple):
    """Some episodes to play, and what they brought. The first and the last may be parts of one."""

    first: int
    """The number of the first."""
    most_steps: int
    returns: Floats
    """[episodes] The world's reward in each."""
    lengths: Ints
    """[episodes] The steps in each."""
    paused: Floats
    """[PAUSE_SIZE] What `pause` notes of an episode that is under way; or zeros."""


def play_episodes(rules: Rules, players: Players, rng: Generator, stretch: Stretch) -> int:
    """Play until the episodes or the steps are used up. Returns how many episodes have ended."""
    left = stretch.most_steps
    for episode in range(len(stretch.returns)):
        if not left:
            return episode
        if steps_played(stretch.paused):
            position, total = unpause(stretch.paused)
        else:
            number, total = stretch.first + episode, 0.0
            position = open_episode(rules, players, begin(rules, rng), number)
        last = position.steps + left
        while not is_over(rules, position) and position.steps < last:
            position = advance(rules, position, worker_acts(rules, players, position), rng)
            total += position.last_reward
            position = follow_up(rules, players, position)
        if not is_over(rules, position):
            pause(stretch.paused, position, total)
            return episode
        left = last - position.steps
        stretch.returns[episode], stretch.lengths[episode] = total, position.steps
    return len(stretch.returns)


@inlined
def steps_played(paused: Floats) -> int:
    """Of the episode that is under way, or 0 if none is."""
    return int(paused[0])


@inlined
def pause(paused: Floats, position: Position, total: float) -> None:
    """Note where the worker is about to act, and the episode's reward so far."""
    paused[0], paused[1] = position.steps, total
    paused[2], paused[3], paused[4] = position.state, position.goal, position.clock
    paused[5], paused[6] = position.epoch_state, position.epoch_goal
    paused[7] = position.epoch_reward


@inlined
def unpause(paused: Floats) -> tuple[Position, float]:
    """What `pause` noted, which is then cleared."""
    point = state, goal, clock = int(paused[2]), int(paused[3]), int(paused[4])
    position = Position(
        state=state,
        goal=goal,
        clock=clock,
        steps=int(paused[0]),
        terminated=False,
        epoch_state=int(paused[5]),
        epoch_goal=int(paused[6]),
        epoch_reward=float(paused[7]),
        last_point=point,
        last_action=-1,
        last_outcome=-1,
        last_reward=0.0,
        last_manager_pay=0.0,
        last_pay=0.0,
    )
    paused[0] = 0
    return position, float(paused[1])


def is_sound(rules: Rules, n_states: int, paused: Floats) -> bool:
    """Whether compiled code, which checks no index, may go on from `paused`."""
    if paused.shape != (PAUSE_SIZE,):
        return False
    limits = rules.max_steps, n_states, rules.n_goals, rules.period, n_states, rules.n_goals
    indices = paused[[0, 2, 3, 4, 5, 6]]
    return bool(((indices >= 0) & (indices < limits)).all())
