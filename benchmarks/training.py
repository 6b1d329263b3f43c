"""Training beside a hand-tuned JAX loop, and beside Minigrid with OpenSpiel's Q-learner."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats

import hrl_games as hg
from benchmarks.timing import table

SEEDS, EPISODES, STEPS, PERIOD, DISCOUNT = 5, 80_000, 300, 10, 0.95


def jax_peer(n_goals):
    with tempfile.TemporaryDirectory() as folder:
        out, script = Path(folder, "peer.npz"), Path(__file__).with_name("peer_jax.py")
        subprocess.run(
            [sys.executable, script, *map(str, (n_goals, EPISODES, SEEDS)), out], check=True
        )
        return dict(np.load(out))


def peers_game(peer):
    """Any start. The world pays for a step that ends on the last goal's tile."""
    rooms = hg.four_rooms_world(start=None)
    assert np.array_equal(rooms.next_state, peer["next_state"]), "the worlds differ"
    state, action = np.divmod(rooms.row, rooms.n_actions)
    world = hg.World(
        state=state,
        action=action,
        probability=rooms.probability,
        next_state=rooms.next_state,
        reward=rooms.next_state // 4 == peer["goal_tiles"][-1],
        terminated=rooms.terminated,
        start=rooms.start,
        n_actions=rooms.n_actions,
        layout=rooms.layout,
    )
    rule = hg.OnGoal([range(4 * tile, 4 * tile + 4) for tile in peer["goal_tiles"]])
    return hg.FeudalGame(
        world, rule, period=PERIOD, manager_discount=DISCOUNT, worker_discount=DISCOUNT
    )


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


def ours(game, **learners):
    """Steps a second of whole `train` calls, from new tables on; and each seed's mean value."""
    hg.train(game, 1, **learners)
    seconds, mean_values = [], []
    for seed in range(SEEDS):
        began = time.process_time()
        run = hg.train(game, EPISODES, STEPS, seed, **learners)
        seconds.append(time.process_time() - began)
        mean_values.append(run.pair.worker_q.max(axis=-1).mean())
    return EPISODES * STEPS / statistics.median(seconds), mean_values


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
            earned += DISCOUNT**clock * (tile == goals[-1])
            pay = float(tile == goals[goal])
    return episodes * STEPS / (time.process_time() - began)


def main():
    rows = []
    for n_goals in (16, 260):
        peer = jax_peer(n_goals)
        game, theirs = peers_game(peer), EPISODES * STEPS / statistics.median(peer["seconds"])
        (matched, values), (default, _) = ours(game, **peers_learners(game)), ours(game)
        # The random numbers differ, so compare what the workers learned, over the seeds.
        samples = np.sort([values, peer["mean_values"]])
        print(f"{n_goals} goals, the worker's mean value, ours and the peer's:\n{samples.round(3)}")
        assert stats.ttest_ind(*samples).pvalue > 0.01, "the two do not learn the same"
        for name, rate, peer_name, peer_rate in (
            ("the peer's", matched, "JAX", theirs),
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
