"""The fastest peer that we know for feudal training: the same algorithm, hand-tuned in JAX.

    python -m benchmarks.peer_jax GOALS EPISODES SEEDS OUT.npz

Four Rooms, T = 10, 300-step episodes, epsilon 0.1, step size n**-0.75, float32. One seed at a
time: on one core, vmap over 64 seeds is slower per step. Each table write is delayed by one step,
so that XLA keeps the tables in place. It saves its game, its times and what it learned.
"""

import os
import sys
import time

GOALS, EPISODES, SEEDS = map(int, sys.argv[1:4])
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = (  # compiles the whole loop as one kernel
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000000"
)

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from jax import lax  # noqa: E402

STATES, PERIOD, EPOCHS, EPSILON, GAMMA = 1040, 10, 30, 0.1, 0.95
ROWS = STATES * GOALS * PERIOD  # one spare row in each table takes an episode's first, empty write


def four_rooms():
    """Next state by (4 * tile + heading, action), for left, right and forward."""
    gaps = {(9, 4), (5, 9), (16, 9), (9, 17)}
    cells = [(x, y) for y in range(1, 18) for x in range(1, 18)]
    tiles = {c: i for i, c in enumerate(c for c in cells if 9 not in c or c in gaps)}
    return [
        [4 * i + (h - 1) % 4, 4 * i + (h + 1) % 4, 4 * tiles.get((x + dx, y + dy), i) + h]
        for (x, y), i in tiles.items()
        for h, (dx, dy) in enumerate([(1, 0), (0, 1), (-1, 0), (0, -1)])
    ]


rng = np.random.default_rng(0)
NEXT = jnp.asarray(four_rooms(), jnp.int32).ravel()
GOAL_TILES = jnp.asarray(np.sort(rng.choice(STATES // 4, GOALS, replace=False)), jnp.int32)
GREEN = int(GOAL_TILES[-1])
DISCOUNTS = jnp.asarray(GAMMA ** np.arange(PERIOD), jnp.float32)


def get(table, i):
    return lax.dynamic_index_in_dim(table, i, keepdims=False, allow_negative_indices=False)


def put(table, i, row):
    return lax.dynamic_update_slice(table, row[None], (i, 0), allow_negative_indices=False)


def step_size(n):
    return lax.rsqrt(n * jnp.sqrt(n))


def choose(q, u):
    n = len(q)
    if n == 3:
        best = jnp.where(q[0] >= jnp.maximum(q[1], q[2]), 0, jnp.where(q[1] >= q[2], 1, 2))
    elif n > 64:
        best = jnp.where(q == q.max(), jnp.arange(n), n).min()
    else:
        best = jnp.argmax(q)
    return jnp.where(u < EPSILON, jnp.minimum((u * (n / EPSILON)).astype(jnp.int32), n - 1), best)


def learned(row, action, target):
    """A worker row (three values, three visit counts) after one update."""
    q, n, column = row[action], row[3 + action] + 1, jnp.arange(6)
    moved = q + step_size(n) * (target - q)
    return jnp.where(column == action, moved, jnp.where(column == 3 + action, n, row))


def goal_values(manager, state):
    return lax.dynamic_slice(manager, (state * GOALS, 0), (GOALS, 1))[:, 0]


def epoch(carry, u):
    worker, manager, visits, start, (entry, pair), last, pending = carry
    manager, visits = put(manager, entry, pair[:1]), put(visits, entry, pair[1:])
    goal = choose(goal_values(manager, start), u[PERIOD])
    tile = get(GOAL_TILES, goal)

    def step(carry, inputs):
        worker, state, total, (old_i, old_row, old_action, old_reward), pending = carry
        clock, v, discount = inputs
        worker = put(worker, *pending)
        i = (goal * PERIOD + clock) * STATES + state
        row = get(worker, i)
        action = choose(row[:3], v)
        state = get(NEXT, 3 * state + action)
        last = i, row, action, (state >> 2 == tile) * jnp.float32(1)
        pending = old_i, learned(old_row, old_action, old_reward + GAMMA * row[:3].max())
        return (worker, state, total + discount * (state >> 2 == GREEN), last, pending), None

    inputs = jnp.arange(PERIOD), u[:PERIOD], DISCOUNTS
    carry = worker, start, jnp.float32(0), last, pending
    (worker, state, total, last, pending), _ = lax.scan(step, carry, inputs)
    entry = start * GOALS + goal
    q, n = get(manager, entry)[0], get(visits, entry)[0] + 1
    q += step_size(n) * (total + GAMMA**PERIOD * goal_values(manager, state).max() - q)
    return (worker, manager, visits, state, (entry, jnp.stack([q, n])), last, pending), None


def episode(tables, u):
    zeros, spare = jnp.zeros(6), jnp.int32(ROWS)
    start = (u[EPOCHS, 0] * STATES).astype(jnp.int32)
    last = spare, zeros, jnp.int32(0), jnp.float32(0)
    carry = *tables, start, (jnp.int32(STATES * GOALS), zeros[:2]), last, (spare, zeros)
    carry, _ = lax.scan(epoch, carry, u[:EPOCHS])
    worker, manager, visits, state, (entry, pair), (i, row, action, reward), pending = carry
    manager, visits = put(manager, entry, pair[:1]), put(visits, entry, pair[1:])
    worker = put(worker, *pending)
    goal = choose(goal_values(manager, state), u[EPOCHS, 1])
    target = reward + GAMMA * get(worker, goal * PERIOD * STATES + state)[:3].max()
    return put(worker, i, learned(row, action, target)), manager, visits


def train(tables, key, episodes):
    def body(number, tables):
        u = jax.random.uniform(jax.random.fold_in(key, number), (EPOCHS + 1, PERIOD + 1))
        return episode(tables, u)

    return lax.fori_loop(0, episodes, body, tables)


def fresh_tables():
    def noise(*shape):
        return rng.random(shape, np.float32) * 1e-3

    entries = (STATES + 1) * GOALS
    worker = np.hstack([noise(ROWS + 1, 3), np.zeros((ROWS + 1, 3), np.float32)])
    return tuple(map(jnp.asarray, (worker, noise(entries, 1), np.zeros((entries, 1), np.float32))))


def main():
    run = jax.jit(train, donate_argnums=0)
    jax.block_until_ready(run(fresh_tables(), jax.random.key(0), 1))  # compiles
    seconds, mean_values = [], []
    for seed in range(SEEDS):
        tables = jax.block_until_ready(fresh_tables())
        began = time.process_time()
        worker, _, _ = jax.block_until_ready(run(tables, jax.random.key(seed), EPISODES))
        seconds.append(time.process_time() - began)
        values, visits = np.hsplit(np.asarray(worker)[:ROWS], 2)
        assert visits.sum(dtype=float) > 0.999 * EPISODES * EPOCHS * PERIOD, "steps were skipped"
        mean_values.append(values.max(axis=1).mean(dtype=float))
    game = {"goal_tiles": GOAL_TILES, "next_state": NEXT}
    np.savez(sys.argv[4], seconds=seconds, mean_values=mean_values, **game)


main()
