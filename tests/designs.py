"""Random games with any mix of the options that pose other hierarchies."""

import itertools

import numpy as np
from hypothesis import strategies as st

import hrl_games as hg
from tests.oracle import games

OPTIONS = ("allowed", "ends", "next_goal", "manager_reward", "worker_horizon")
MIXES = [mix for size in range(6) for mix in itertools.combinations(OPTIONS, size)]
"""All 32 sets of options, from none to all."""


def random_options(game, mix, seed=0, coarse=False):
    """Arguments for `FeudalGame`. Arrays by step vary in shape; `coarse` rewards make ties."""
    rng = np.random.default_rng([seed, 12])
    n_states, n_goals, n_actions = game.n_states, game.n_goals, game.n_actions

    def shape():
        full = (n_states, n_goals, n_actions, n_states)[: rng.integers(3, 5)]
        return tuple(size if rng.random() < 0.85 else 1 for size in full)

    allowed = rng.random((n_states, n_goals)) < 0.5
    allowed[np.arange(n_states), rng.integers(n_goals, size=n_states)] = True
    options = {
        "allowed": allowed,
        "ends": rng.random(shape()) < 0.4,
        "next_goal": rng.integers(n_goals, size=shape()),
        "manager_reward": rng.integers(-1, 2, shape()) / 2 if coarse else rng.normal(size=shape()),
        "worker_horizon": "epoch",
    }
    return {name: options[name] for name in mix}


def with_options(game, **options):
    """`game`, whose worker earns its mean reward, with these arguments of `FeudalGame`."""
    kept = {name: getattr(game, name) for name in ("period", "manager_discount", "worker_discount")}
    by_clock = game.pay.shape[1] > 1
    reward = game.worker_reward if by_clock else game.worker_reward[:, :, 0]
    return hg.FeudalGame(game.world, reward, **kept | options)


def designed(game, mix=OPTIONS, seed=0, coarse=False):
    """`game` with random values for the options in `mix`."""
    return with_options(game, **random_options(game, mix, seed, coarse))


@st.composite
def designed_games(draw, mix=None, **options):
    """The oracle's `games` with the options in `mix`; by default any mix, and often none."""
    if mix is None:
        mix = draw(st.one_of(st.just(()), st.sampled_from(MIXES), st.sampled_from(MIXES[::-1])))
    return designed(draw(games(**options)), mix, draw(st.integers(0, 999)), draw(st.booleans()))
