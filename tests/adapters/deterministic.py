"""Games without chance, in which Q-learning with step size 1 reaches the oracle's values."""

import numpy as np

import hrl_games as hg
from tests.designs import MIXES, designed
from tests.oracle import Oracle, random_pair


def any_allowed(masks, rng):
    """[B] A random action that each row of `masks` allows."""
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


class Case:
    """A `game` with the options in `mix`, a pure `pair` and each player's best response to it."""

    def __init__(self, mix):
        seed = MIXES.index(mix)
        rng = np.random.default_rng(seed)
        state, action = np.divmod(np.arange(6), 2)
        world = hg.World(
            state=state,
            action=action,
            probability=np.ones(6),
            next_state=rng.integers(3, size=6),
            reward=rng.normal(size=6),
            terminated=np.arange(6) == rng.integers(12),
            start=np.ones(3) / 3,
            n_actions=2,
        )
        pay = rng.normal(size=(3, 2, 3, 2))
        plain = hg.FeudalGame(world, pay, period=3, manager_discount=0.6, worker_discount=0.5)
        self.game = designed(plain, mix, seed)
        self.pair, exact = random_pair(self.game, seed, mixed=False), Oracle(self.game)
        manager, worker = self.pair.manager_policy, self.pair.worker_policy
        self.best = {p: exact.best_q(p, manager, worker) for p in ("manager", "worker")}
        path = exact.path(manager, np.ones_like(worker))
        self.met = {
            "manager": self.game.allowed,
            "worker": np.broadcast_to(path[..., None], worker.shape),
        }

    def assert_learned(self, player, q, visits):
        """Exactly the entries that play can meet were updated, and they hold the best response."""
        met = self.met[player]
        np.testing.assert_array_equal(np.reshape(visits, met.shape) > 0, met)
        np.testing.assert_allclose(np.reshape(q, met.shape)[met], self.best[player][met], atol=1e-3)
