"""Play a table against an environment whose state nobody has set by hand, with its real views."""

from typing import Any

import numpy as np

from hrl_games.core.errors import InputError
from hrl_games.worlds.copies import private_copy
from hrl_games.worlds.graph import moves
from hrl_games.worlds.mdp import MDP
from hrl_games.worlds.minigrid.guards import Watch, pay_one_for_success
from hrl_games.worlds.minigrid.objects import find_objects, map_rows, shows

_TRIPS, _WANDER = 8, 150
"""The episodes for each kind of outcome, and the random steps that end each."""


def replay(env: Any, world: MDP, rng: np.random.Generator) -> None:
    """Refuse `world` unless copies of `env`, which has just been reset, follow it exactly.

    Random play rarely gets past a door. So each episode takes a shortest way to a chosen outcome
    (any, an ending, or a reward), and then wanders.
    """
    from scipy.sparse.csgraph import breadth_first_order

    start = int(world.start.argmax())
    live, parents = breadth_first_order(moves(world, ~world.terminated), start)
    usable = np.isin(world.state, live, kind="table")
    for kind in (usable, usable & world.terminated, usable & (world.reward != 0)):
        outcomes = np.flatnonzero(kind)
        for outcome in rng.choice(outcomes, min(_TRIPS, len(outcomes)), replace=False):
            wander = rng.integers(world.n_actions, size=_WANDER).tolist()
            _play(private_copy(env), world, _route(world, parents, int(outcome)) + wander)


def _route(world: MDP, parents: Any, outcome: int) -> list[int]:
    """The actions that lead from the start through `outcome`."""
    state, action = divmod(outcome, world.n_actions)
    actions = [action]
    while (parent := int(parents[state])) >= 0:
        row = slice(parent * world.n_actions, (parent + 1) * world.n_actions)
        actions.append(int(np.argmax((world.next_state[row] == state) & ~world.terminated[row])))
        state = parent
    return actions[::-1]


def _play(env: Any, world: MDP, actions: list[int]) -> None:
    assert world.layout is not None
    pay_one_for_success(env)
    objects, state = find_objects(env), int(world.start.argmax())
    watch = Watch(env, objects)
    if map_rows(env) != world.layout.rows or not shows(env, objects, world.layout, state):
        raise InputError("it is stochastic: two resets with one seed gave different grids")
    for step, action in enumerate(actions, 1):
        _, reward, terminated, _, _ = env.step(action)
        outcome = state * world.n_actions + action
        before, state = state, int(world.next_state[outcome])
        agrees = (reward, terminated) == (world.reward[outcome], world.terminated[outcome])
        if not (agrees and shows(env, objects, world.layout, state)):
            watch.check()
            raise InputError(
                f"it keeps hidden state: at step {step} of a replay, {world.action_names[action]} "
                f"from {world.describe(before)} did not do what it had done before"
            )
        if terminated:
            break
    watch.check()
