"""Which seats the built-in learners fit."""

import hrl_games as hg


def seats_that_fit(name):
    only = {"all-goals": ["worker"], "leader": ["manager"], "hindsight": ["manager"]}
    return only.get(name, ["manager", "worker"])


def in_both_seats(name, learner):
    """`learner` in each seat that it fits, and a random player in any other."""
    return {"manager": hg.Frozen(), "worker": hg.Frozen()} | dict.fromkeys(
        seats_that_fit(name), learner
    )
