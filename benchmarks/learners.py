"""Each learner's time for a table update, beside Q-learning's, on several kinds of game."""

import hrl_games as hg
from benchmarks.timing import cpu_seconds, table
from examples.new_learner import Hysteretic

SOFT = hg.Boltzmann(hg.Schedule(0.1, 1000, 1))
LEARNERS = {
    "Q-learning": hg.QLearning(),
    "Boltzmann": hg.QLearning(exploration=SOFT),
    "SARSA": hg.Sarsa(),
    "Expected SARSA": hg.ExpectedSarsa(),
    "Double Q": hg.DoubleQ(),
    "WoLF-PHC": hg.WolfPHC(),
    "all goals": hg.AllGoalsQ(),
    "frozen": hg.Frozen(),
    "a user's, compiled": Hysteretic,
}


def nanoseconds(game, learner, steps=3_000_000, engine="compiled"):
    """For each of the worker's updates, with the learner in every seat that it fits."""
    manager, updates = learner, 1
    if isinstance(learner, hg.AllGoalsQ):
        manager, updates = None, game.n_goals * game.period
        steps *= min(1, 20 / updates)
    episodes, options = int(steps // 300), {"manager": manager, "worker": learner, "engine": engine}
    hg.train(game, 1, **options)
    return (
        1e9 * cpu_seconds(lambda: hg.train(game, episodes, **options)) / (episodes * 300 * updates)
    )


def main():
    games = {
        "Four Rooms": hg.four_rooms(),
        "stochastic, 50 states": hg.random_game(50, n_goals=4, n_actions=3, period=5),
        "T = 100, discounts 0.9999": hg.four_rooms(
            period=100, manager_discount=0.9999, worker_discount=0.9999
        ),
        "260 goals, T = 10": hg.four_rooms(goals="all", period=10),
    }
    times = {name: [nanoseconds(g, LEARNERS[name]) for g in games.values()] for name in LEARNERS}
    for engine in ("python", "aec"):
        times[f"Q-learning, {engine}"] = [nanoseconds(games["Four Rooms"], None, 15_000, engine)]
    base = times["Q-learning"]
    rows = [
        (name, *(f"{time:,.0f} ({time / q:,.1f}x)" for time, q in zip(row, base, strict=False)))
        for name, row in times.items()
    ]
    table("Nanoseconds an update", ("learner", *games), rows)


if __name__ == "__main__":
    main()
