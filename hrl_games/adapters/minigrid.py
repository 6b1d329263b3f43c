"""Let a trained pair drive the real Minigrid environment that its world was made from."""

from typing import Any, NamedTuple

import numpy as np

from hrl_games.core.arrays import instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.core.random import stream
from hrl_games.game import rules
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.worlds.minigrid.objects import find_objects, map_rows, shows
from hrl_games.worlds.wrappers import plain_environment


class Episode(NamedTuple):
    """One episode in the real environment. The tuples have an entry for each step."""

    states: tuple[int, ...]
    goals: tuple[int, ...]
    """The goal in force, which may have moved since the manager gave it."""
    actions: tuple[int, ...]
    reward: float
    """The total of the environment's own reward, which shrinks with the time taken."""
    terminated: bool
    """False if time ran out."""


def drive_minigrid(
    game: FeudalGame,
    pair: Pair,
    env: Any,
    seed: int = 0,
    *,
    max_steps: int | None = None,
    policy_seed: int = 0,
) -> Episode:
    """Reset `env` with the `seed` that made `game.world`, and play an episode through its wrappers.

    The players follow their policies without exploring; `policy_seed` settles their ties. Play ends
    when `env` ends it, or after `max_steps`. Each step is compared with the world's table.
    """
    game, pair = instance("game", game, FeudalGame), instance("pair", pair, Pair)
    world, layout, base = game.world, game.world.layout, plain_environment(env)
    if not hasattr(base, "agent_dir"):
        raise InputError(f"env must be a Minigrid environment, got {type(base).__name__}")
    if layout is None or not world.deterministic or np.count_nonzero(world.start) != 1:
        raise InputError("the game's world was not made from a Minigrid environment")
    manager, worker = (pair.policy(game, player) for player in PLAYERS)
    limit = base.max_steps if max_steps is None else max_steps
    table, rng = rules.make_rules(game, limit), stream(policy_seed, "worker")

    env.reset(seed=whole_number("seed", seed, 0))
    objects, position = find_objects(base), rules.begin(table, rng)
    if map_rows(base) != layout.rows or not shows(base, objects, layout, position.state):
        raise InputError(
            f"env.reset(seed={seed}) does not lay out the game's world; use the environment and "
            "the seed that made it"
        )
    steps, total, truncated = [], 0.0, False
    while not (truncated or rules.is_over(table, position)):
        state = int(position.state)
        if rules.needs_goal(position):
            position = rules.assign(position, int(rng.choice(game.n_goals, p=manager[state])))
        action = int(rng.choice(game.n_actions, p=worker[state, position.goal, position.clock]))
        steps.append((state, position.goal, action))
        _, reward, terminated, truncated, _ = env.step(action)
        position, total = rules.advance(table, position, action, rng), total + float(reward)
        if terminated != position.terminated or not shows(base, objects, layout, position.state):
            raise InputError(
                f"at step {len(steps)}, {world.action_names[action]} from {world.describe(state)} "
                "did not do in env what it does in the game's world"
            )
    states, goals, actions = zip(*steps, strict=True)
    return Episode(states, goals, actions, total, bool(position.terminated))
