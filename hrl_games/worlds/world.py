"""A world, and the ways to make one. Each builder is imported on first use, since some are slow."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from hrl_games.core.options import call_with_options
from hrl_games.worlds.mdp import MDP


class World(MDP):
    """A finite MDP with a start distribution. Reward and termination belong to the outcome.

    The constructor takes one entry per outcome, in any order, and copies them. Outcomes of
    probability 0 are dropped, and probabilities that are off only by rounding are rescaled.
    Treat the attributes as read-only.
    """

    @staticmethod
    def from_arrays(
        transitions: Any,
        rewards: Any,
        start: ArrayLike,
        terminated: Any = None,
        *,
        action_names: Sequence[str] | None = None,
        order: str | None = None,
    ) -> World:
        """A world from `transitions` [S, A, S], `rewards` [S, A] and `start` [S].

        `rewards` may be [S, A, S] too. `terminated` is [S], for states that end the episode on
        arrival, or has a shape that `rewards` may have. An [S, A, S] array may be SciPy sparse:
        3-D, [S * A, S] with row `s * A + a`, or a list of one [S, S] matrix for each action.

        `order` says which axis comes first: "state", or "action" for [A, S, S] as in pymdptoolbox.
        Without it, a list of dense matrices is read by its shape, and refused if that leaves doubt.
        So is an array with three axes beside such a list, dense or sparse, when S equals A.
        """
        from hrl_games.worlds.arrays import array_world

        return array_world(World, transitions, rewards, start, terminated, action_names, order)

    @staticmethod
    def from_gymnasium(env: Any, seed: int = 0, **options: Any) -> World:
        """A Minigrid environment as `reset(seed=seed)` lays it out, or one with a `P` table.

        `env` is an instance, which is left untouched, or an id, which is made with `options`. The
        option `max_states` limits the enumeration of a Minigrid environment.
        """
        from hrl_games.worlds.environments import gymnasium_world

        return gymnasium_world(World, env, seed, **options)

    @staticmethod
    def from_map(text: str, **options: Any) -> World:
        """A map of '#' wall, '.' floor, 'S' start, 'G' target, 'L' lava and '*' marked goal.

        The text may be a MovingAI map too. The options are `legend`, `start`, `target`, `moves`,
        `heading`, `slip`, `target_ends`, `step_reward` and `lava_reward`; see `text_map.map_world`.
        """
        from hrl_games.worlds.text_map import map_world

        return call_with_options(partial(map_world, World), "a map", text, **options)

    def __repr__(self) -> str:
        return f"<World: {self.n_states:,} states, {self.n_actions} actions>"
