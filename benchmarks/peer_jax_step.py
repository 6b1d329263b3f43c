"""One step of the worker's seat in N worlds, as a jitted JAX function.

The world has no chance, and the game none of the options. The start and the frozen manager's goals
are drawn from their distributions, as ours are. The lean form does without random numbers, which
needs a single start and a manager that never mixes. Both reset as Gymnasium does by default.
"""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_cpu_enable_async_dispatch", False)  # quicker for calls this short


def look_up(table, index):
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def make_step(game, policy, max_steps, lean):
    """Gives `step(carry, actions) -> carry, (observations, rewards, terminated, truncated)`, and
    `first(n)`, the carry of n worlds that have yet to reset. One [4, n] array is quickest."""
    world, period = game.world, game.period
    next_state, ends = jnp.asarray(world.next_state, jnp.int32), jnp.asarray(world.terminated)
    pay = jnp.asarray(np.ravel(game.pay), jnp.float32)
    starts = jnp.asarray(np.flatnonzero(world.start), jnp.int32)
    start_cumulative = jnp.asarray(np.cumsum(world.start[world.start > 0]))
    goals, cumulative = jnp.asarray(policy.argmax(axis=1)), jnp.asarray(policy.cumsum(axis=1))

    def step(carry, actions):
        (state, goal, clock, steps), *key = carry
        resets, row = steps < 0, state * game.n_actions + actions
        rewards = jnp.where(resets, 0, look_up(pay, goal * world.n_outcomes + row))
        terminated = look_up(ends, row) & ~resets
        truncated = (steps + 1 >= max_steps) & ~terminated
        clock = jnp.where(resets | (clock + 1 == period), 0, clock + 1)
        if lean:
            state = jnp.where(resets, starts[0], look_up(next_state, row))
            chosen = look_up(goals, state)
        else:
            kept, used = jax.random.split(key[0])
            key, uniform = [kept], jax.random.uniform(used, (2, len(state), 1))
            start = look_up(starts, (uniform[0] >= start_cumulative[:-1]).sum(axis=1))
            state = jnp.where(resets, start, look_up(next_state, row))
            chosen = (uniform[1] >= look_up(cumulative, state)[:, :-1]).sum(axis=1)
        goal = jnp.where((clock == 0) & ~terminated, chosen, goal)
        steps = jnp.where(terminated | truncated, -1, steps + 1)
        observations = (state * game.n_goals + goal) * period + clock
        carry = jnp.stack([state, goal, clock, steps]), *key
        return carry, (observations, rewards, terminated, truncated)

    def first(n):
        worlds = jnp.zeros((4, n), jnp.int32).at[3].set(-1)
        return (worlds,) if lean else (worlds, jax.random.PRNGKey(0))

    return jax.jit(step, donate_argnums=0), first
