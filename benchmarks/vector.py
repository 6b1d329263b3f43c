"""The vector views on Four Rooms, beside a jitted JAX step and Gymnasium's `SyncVectorEnv`."""

import statistics
from functools import partial

import gymnasium
import numpy as np

import hrl_games as hg
from benchmarks.peer_jax_step import jax, make_step
from benchmarks.timing import cpu_seconds, table

SIZES, MAX_STEPS, CALLS, ROUNDS = (1, 8, 1024, 16_384), 300, 800, 5
GAME = hg.four_rooms()
PAIR = hg.solve(GAME)
GOALS = np.eye(GAME.n_goals)[PAIR.policy(GAME, "manager").argmax(axis=1)]
FROZEN = hg.Pair(manager_policy=GOALS, worker_q=PAIR.worker_q)
PEERS = {  # whether it is lean, and whether it takes and gives NumPy's arrays as we do
    "JAX": (False, True),
    "JAX, on its own arrays": (False, False),
    "lean JAX": (True, True),
    "lean JAX, on its own arrays": (True, False),
}


def jax_steps(actions, lean, as_numpy):
    """Its `play` gives what the last step gave."""
    step, first = make_step(GAME, GOALS, MAX_STEPS, lean)
    batches = list(actions.astype(np.int32) if as_numpy else map(jax.numpy.asarray, actions))

    def play():
        carry, _ = step(first(actions.shape[1]), batches[0])
        for batch in batches:
            carry, results = step(carry, batch)
            if as_numpy:
                results = [np.asarray(each) for each in results]
        return jax.block_until_ready(results)

    return play


def env_steps(env, actions):
    def play():
        env.reset(seed=0)
        for batch in actions:
            results = env.step(batch)
        return results[:4]

    return play


def both_steps(env, actions):
    def play():
        for batch in actions:
            env.step(lambda seen, _: np.zeros(len(seen), int), lambda *_, batch=batch: batch)

    return play


def drivers(n):
    """Each row's name, its `play` and how many calls that makes."""
    actions = np.random.default_rng(0).integers(GAME.n_actions, size=(CALLS, n))
    seat = partial(hg.VectorSeatEnv, GAME, num_envs=n, max_steps=MAX_STEPS)
    ours = env_steps(seat("worker", other=FROZEN), actions)()
    for name, form in PEERS.items():
        play = jax_steps(actions, *form)
        np.testing.assert_array_equal(play(), ours, "the two must play the same game")
        yield name, play, CALLS
    for player in ("worker", "manager"):
        for name, other in (("frozen", FROZEN), ("Q-learning", None)):
            env = seat(player, other=other)
            yield f"{player}, {name} partner", env_steps(env, actions), CALLS
        env = seat(player, other=FROZEN, observations="factored")
        yield f"{player}, frozen partner, factored", env_steps(env, actions[:100]), 100
    for kind in ("index", "factored"):
        env = hg.VectorFeudalEnv(GAME, n, observations=kind, seed=0)
        yield f"both seats, {kind}", both_steps(env, actions[:50]), 50
    if n <= 1024:
        env = gymnasium.make_vec(hg.SeatEnv(GAME, "worker", FROZEN).spec, n)
        calls = min(CALLS, 5000 // n)
        yield "SyncVectorEnv of SeatEnv, worker", env_steps(env, actions[:calls]), calls


def measure(n):
    """Turns a second for each row. The rows take turns, so that they meet the same machine."""
    rows = list(drivers(n))
    for _, play, _ in rows:
        play()  # compiles
    rounds = [[cpu_seconds(play, 1) for _, play, _ in rows] for _ in range(ROUNDS)]
    seconds = map(statistics.median, zip(*rounds, strict=True))
    return {name: calls * n / each for (name, _, calls), each in zip(rows, seconds, strict=True)}


def main():
    speeds = [measure(n) for n in SIZES]
    rows = [
        (name, *(f"{each[name] / 1e6:.3g}" if name in each else "" for each in speeds))
        for name in speeds[0]
    ]
    for peer in PEERS:
        ratios = (each["worker, frozen partner"] / each[peer] for each in speeds)
        rows.append((f"worker, frozen partner / {peer}", *(f"{each:.1f}x" for each in ratios)))
    title = "Millions of turns a second. A manager's turn is an epoch of 5 steps"
    table(title, ["", *(f"N = {n:,}" for n in SIZES)], rows)


if __name__ == "__main__":
    main()
