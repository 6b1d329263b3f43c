"""A quick test in a maze without slip, which spares most of the exact evaluations of a race.

It can delay the count of a pair, whose ties it breaks one way, but never that of a flat agent.
"""

import numba
import numpy as np

from hrl_games.game.observations import worker_observation


def greedy_steps(trainer, most):
    """The steps of a greedy way to the target, or `most + 1` if it is longer than `most`."""
    game, world = trainer.game, trainer.game.world
    state = int(world.start.argmax())
    if game.onward is None:
        q = trainer.agents["worker"].table.values
        return _shortest(q, world.next_state, world.terminated, state, most)
    manager, worker = (trainer.agents[player] for player in ("manager", "worker"))
    goal = clock = 0
    for steps in range(1, most + 1):
        goal = goal if clock else _best(manager, state)
        action = _best(worker, worker_observation(game, state, goal, clock))
        outcome = state * game.n_actions + action
        if world.terminated[outcome]:
            return steps
        state, goal = int(world.next_state[outcome]), int(game.onward[goal, outcome])
        clock = 0 if goal < 0 else (clock + 1) % game.period
    return most + 1


def _best(agent, observation):
    if hasattr(agent, "rows"):
        agent, observation = agent.core, agent.rows.of(observation)
    return int(agent.table.values[observation].argmax())


@numba.njit
def _shortest(q, next_state, terminated, start, most):
    """Breadth first over all best actions."""
    steps, queue = np.zeros(len(q), np.int64), [start]
    steps[start] = 1
    for state in queue:
        best = q[state].max()
        for action in range(q.shape[1]):
            outcome = state * q.shape[1] + action
            if q[state, action] == best:
                if terminated[outcome]:
                    return min(steps[state], most + 1)
                if not steps[next_state[outcome]]:
                    steps[next_state[outcome]] = steps[state] + 1
                    queue.append(next_state[outcome])
    return most + 1
