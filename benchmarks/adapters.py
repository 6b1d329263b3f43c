"""The cost of each view and adapter, on a small game and on a large one."""

from importlib.util import find_spec

import numpy as np

import hrl_games as hg
from benchmarks.timing import cpu_seconds, table

EPISODES, STEPS = 20, 300


def aec(env):
    for episode in range(EPISODES):
        env.reset(seed=episode)
        for _ in env.agent_iter():
            _, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else 1)


def seat(env):
    for episode in range(EPISODES):
        env.reset(seed=episode)
        while not any(env.step(1)[2:4]):
            pass


def parallel(env):
    actions = dict.fromkeys(env.possible_agents, 1)
    for episode in range(EPISODES):
        env.reset(seed=episode)
        while env.agents:
            env.step(actions)


def exported(spiel_game):
    for _ in range(EPISODES):
        state = spiel_game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(0)


def drivers(game):
    """Each path's name, its driver and what it drives. All play `EPISODES * STEPS` steps."""
    for observations in ("index", "factored"):
        options = {"max_steps": STEPS, "observations": observations}
        env = hg.EncodedEnv(hg.FeudalEnv(game, STEPS), observations)
        yield f"EncodedEnv, {observations}", aec, env
        for player in ("manager", "worker"):
            yield f"SeatEnv, {player}, {observations}", seat, hg.SeatEnv(game, player, **options)
        yield f"ParallelFeudalEnv, {observations}", parallel, hg.ParallelFeudalEnv(game, **options)
    if find_spec("pyspiel"):
        from hrl_games.adapters.openspiel import OpenSpielLearner, register_game

        learner = OpenSpielLearner()
        trainer = hg.Trainer(game, manager=learner, worker=learner, max_steps=STEPS)
        yield "OpenSpielLearner, both seats", trainer.play, EPISODES
        yield "exported OpenSpiel game", exported, register_game(game, "benchmark", STEPS)


def measure(game):
    figures = {}
    for name, drive, subject in drivers(game):
        seconds = cpu_seconds(lambda drive=drive, subject=subject: drive(subject))
        figures[name] = f"{EPISODES * STEPS / seconds:,.0f} steps/s"
    for observations in ("index", "factored"):
        env = hg.EncodedEnv(hg.FeudalEnv(game), observations)
        players = dict.fromkeys(("manager", "worker"), lambda batch: np.zeros(len(batch)))
        seconds = cpu_seconds(lambda env=env, players=players: hg.tabulate(env, **players))
        figures[f"tabulate, {observations}"] = f"{seconds:.2g} s"
    return figures


def main():
    small = measure(hg.gallery_game("two_equilibria"))
    large = measure(hg.four_rooms(goals="all", period=10))
    table(
        "Views and adapters: the world's steps a second, and the time to tabulate a free function",
        ["path", "2 states, 2 goals, T = 2", "1,040 states, 260 goals, T = 10"],
        [(name, small[name], large[name]) for name in small],
    )


if __name__ == "__main__":
    main()
