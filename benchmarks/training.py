"""Training beside a hand-tuned JAX loop, and beside Minigrid with OpenSpiel's Q-learner."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hrl_games as hg
from benchmarks.timing import cpu_seconds, table

EPISODES, STEPS, PERIOD, DISCOUNT = 80_000, 300, 10, 0.95


def jax_peer(n_goals):
    with tempfile.TemporaryDirectory() as folder:
        out, script = Path(folder, "peer.npz"), Path(__file__).with_name("peer_jax.py")
        subprocess.run([sys.executable, script, str(n_goals), str(EPISODES), out], check=True)
        return dict(np.load(out))


def peers_game(peer):
    tiles = hg.four_rooms_world().layout.tiles_of()
    goals = [tiles[tile] for tile in peer["goal_tiles"]]
    game = hg.four_rooms(
        start=None, goals=goals, green=goals[-1], rule="on", period=PERIOD, worker_discount=DISCOUNT
    )
    assert np.array_equal(game.world.next_state, peer["next_state"]), "the worlds differ"
    return game


def peers_learners(game):
    rng = np.random.default_rng(0)
    return {
        player: hg.QLearning(
            step_size=hg.Schedule(1, 1, 0.75),
            exploration=hg.EpsilonGreedy(0.1),
            initial=1e-3 * rng.random(game.shape(player)),
        )
        for player in ("manager", "worker")
    }


def our_rate(game, **learners):
    """Steps a second of a whole `train` call, from new tables to the finished pair."""
    hg.train(game, 1, **learners)
    seconds = cpu_seconds(lambda: hg.train(game, EPISODES, STEPS, **learners))
    return EPISODES * STEPS / seconds


def minigrid_rate(game, episodes=20):
    """Steps a second of the same training, wired by hand from the usual libraries."""
    from minigrid.envs import FourRoomsEnv
    from open_spiel.python import rl_environment, rl_tools
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    def turn(agent, observation, reward, n_actions):
        seen = {"info_state": [observation], "legal_actions": [list(range(n_actions))]}
        step = rl_environment.TimeStep(seen, [reward], [1.0], rl_environment.StepType.MID)
        return agent.step(step).action

    goals = [game.world.layout.tile(states[0]) for states in game.goals]
    epsilon = rl_tools.ConstantSchedule(0.1)
    manager = QLearner(0, len(goals), 0.1, epsilon, DISCOUNT**PERIOD)
    worker = QLearner(0, 3, 0.1, epsilon, DISCOUNT)
    env, began = FourRoomsEnv(), time.process_time()
    for _ in range(episodes):
        env.reset(seed=1)
        manager._prev_info_state = worker._prev_info_state = None  # truncated, not terminated
        earned = pay = 0.0
        for step in range(STEPS):
            pose, clock = (*map(int, env.agent_pos), int(env.agent_dir)), step % PERIOD
            if clock == 0:
                goal, earned = turn(manager, pose, earned, len(goals)), 0.0
            env.step(turn(worker, (*pose, goal, clock), pay, 3))
            tile = tuple(env.agent_pos)
            earned += DISCOUNT**clock * (tile == goals[-1] != pose[:2])
            pay = float(tile == goals[goal])
    return episodes * STEPS / (time.process_time() - began)


def main():
    rows = []
    for n_goals in (16, 260):
        peer = jax_peer(n_goals)
        game, theirs = peers_game(peer), EPISODES * STEPS / statistics.median(peer["seconds"])
        learners = peers_learners(game)
        # The random numbers differ, so compare what was learned: the mean best worker's value.
        learned = hg.train(game, EPISODES, STEPS, **learners).pair.worker_q, peer["worker_q"]
        ours, peers = (float(q.max(axis=-1).mean(dtype=np.float64)) for q in learned)
        assert abs(ours / peers - 1) < 0.15, f"the mean values differ: {ours} and {peers}"
        default = our_rate(game)
        for name, rate, peer_name, peer_rate in (
            ("the peer's", our_rate(game, **learners), "JAX", theirs),
            ("default", default, "JAX", theirs),
            ("default", default, "Minigrid + OpenSpiel", minigrid_rate(game)),
        ):
            rates = (
                f"{rate / 1e6:.1f}M",
                peer_name,
                f"{peer_rate:,.0f}",
                f"{rate / peer_rate:,.1f}x",
            )
            rows.append((n_goals, name, *rates))
    table("Training", ("goals", "learners", "our steps/s", "peer", "its steps/s", "ratio"), rows)


if __name__ == "__main__":
    main()
