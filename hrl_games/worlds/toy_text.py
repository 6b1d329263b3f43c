"""Worlds from environments that list their outcomes in `P`, as Gymnasium's toy-text ones do."""

from collections import Counter
from typing import Any

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.spaces import Discrete

from hrl_games.core.arrays import Floats, float_array
from hrl_games.core.errors import InputError
from hrl_games.worlds.mdp import MDP, Made
from hrl_games.worlds.toy_layouts import names_and_layout

_RESETS, _STEPS, _EPISODE = 500, 20_000, 200
"""The resets and steps of a replay, and the most steps of one of its episodes."""
_BREVITY = 20
"""Gymnasium's own classes draw straight from P, so their replay is this many times shorter."""
_SURPRISE = 30.0
"""A count is refused if its chance under `P` is below `exp(-_SURPRISE)`."""


def table_world(make: type[Made], env: Any, seed: int) -> Made:
    """The world in `env.P`, with the same numbering. `env` is a private copy, and gets played."""
    for name in ("observation_space", "action_space"):
        if not isinstance(space := getattr(env, name, None), Discrete) or space.start != 0:
            raise InputError(f"its {name} is {space}; a P table needs Discrete, counted from 0")
    if getattr(env, "fickle_passenger", False) and getattr(env, "fickle_probability", 1):
        raise InputError("fickle_passenger changes the destination in a way that P does not list")
    first, _ = env.reset(seed=seed)
    n_states, n_actions = int(env.observation_space.n), int(env.action_space.n)
    outcomes = _outcomes(env.P, n_states, n_actions)
    start = getattr(env, "initial_state_distrib", getattr(env, "isd", None))
    start = np.arange(n_states) == first if start is None else start
    if np.shape(start) != (n_states,):
        raise InputError(f"its start distribution has shape {np.shape(start)}, not ({n_states},)")
    names, layout = names_and_layout(env)
    state, action, probability, next_state, reward, terminated = outcomes.T
    world = make(
        state=state,
        action=action,
        probability=probability,
        next_state=next_state,
        reward=reward,
        terminated=terminated,
        start=start,
        n_actions=n_actions,
        action_names=names,
        layout=layout,
    )
    known = type(env) in (CliffWalkingEnv, FrozenLakeEnv, TaxiEnv)
    _replay(env, world, np.random.default_rng(seed), _BREVITY if known else 1)
    return world


def _outcomes(table: Any, n_states: int, n_actions: int) -> Floats:
    """[N, 6] Each outcome's state and action, followed by its four entries in `P`."""
    rows = []
    for state in range(n_states):
        for action in range(n_actions):
            try:
                rows += [(state, action, p, to, r, end) for p, to, r, end in table[state][action]]
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"P[{state}][{action}] is not a list of (probability, next state, reward, "
                    "terminated). For arrays, use World.from_arrays"
                ) from None
    return float_array("P", rows).reshape(-1, 6)


def _replay(env: Any, world: MDP, rng: np.random.Generator, brevity: int) -> None:
    """Play at random, and compare what happens, and how often, with `world`."""
    starts = Counter(int(env.reset()[0]) for _ in range(_RESETS // brevity))
    listed = {int(state): float(world.start[state]) for state in np.flatnonzero(world.start)}
    _compare(starts, listed, "reset gave state", "initial_state_distrib")

    seen: dict[int, Counter[tuple[int, float, bool]]] = {}
    left = state = 0
    for action in rng.integers(world.n_actions, size=_STEPS // brevity).tolist():
        if not left:
            state, left = int(env.reset()[0]), _EPISODE
        after, reward, terminated, truncated, _ = env.step(action)
        outcome = int(after), _single(reward), bool(terminated)
        seen.setdefault(state * world.n_actions + action, Counter())[outcome] += 1
        state, left = int(after), 0 if terminated or truncated else left - 1
    for row, counts in seen.items():
        chances: dict[tuple[int, float, bool], float] = {}
        for n in range(*world.offsets[row : row + 2]):
            outcome = int(world.next_state[n]), _single(world.reward[n]), bool(world.terminated[n])
            chances[outcome] = chances.get(outcome, 0) + world.probability[n]
        place = "in state {}, action {}".format(*divmod(row, world.n_actions))
        _compare(counts, chances, f"{place} gave (next state, reward, terminated) =", "P")


def _single(reward: Any) -> float:
    """`reward` in single precision, in which some environments return it."""
    return float(np.float32(reward))


def _compare(counts: Counter[Any], chances: dict[Any, float], event: str, source: str) -> None:
    total = counts.total()
    for outcome in [*counts, *chances]:
        share, chance = counts[outcome] / total, min(chances.get(outcome, 0.0), 1.0)
        # Chernoff's bound on the chance of a share this far off.
        with np.errstate(divide="ignore"):
            pairs = (share, chance), (1 - share, 1 - chance)
            divergence = sum(a * (np.log(a) - np.log(b)) for a, b in pairs if a > 0)
        if total * divergence > _SURPRISE:
            raise InputError(
                f"{event} {outcome} in {counts[outcome]} of {total} tries, but {source} gives "
                f"that probability {chance:.3g}"
            )
