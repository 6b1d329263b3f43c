"""What the leading manager earns, beside Q-learning and the best pure commitment."""

import numpy as np

import hrl_games as hg
from benchmarks.timing import table

SEEDS = range(100)
QUICK = hg.QLearning(step_size=hg.Schedule(0.8, 1000, 0.6), exploration=hg.EpsilonGreedy(0.1))
WORKERS = {"default": None, "quick": QUICK}
CASES = ((2, "default"), (4, "default"), (8, "default"), (12, "default"), (12, "quick"))


def value(game, pair):
    return hg.Checker(game).examine(pair).value.manager


def trained(game, manager, seed, worker=None):
    return value(game, hg.train(game, manager=manager, worker=worker, seed=seed).pair)


def gallery():
    game, stops = hg.gallery_game("nash_not_stackelberg"), (1000, 2000, 4321, 5000, 20_000)
    values = np.empty((len(SEEDS), len(stops)))
    for seed in SEEDS:
        trainer = hg.Trainer(game, manager=hg.Leader(), seed=seed)
        for column, stop in enumerate(stops):
            trainer.play(stop - trainer.episodes)
            values[seed, column] = value(game, trainer.pair())
    plain = np.array([trained(game, None, seed) for seed in SEEDS])
    rows = [("leader", stop, column) for stop, column in zip(stops, values.T, strict=True)]
    table(
        "nash_not_stackelberg",
        ("manager", "episodes", "20.68 or more", "of these, above 20.70"),
        [
            (name, f"{stop:,}", (found >= 20.68).sum(), (found > 20.70).sum())
            for name, stop, found in [*rows, ("Q-learning", 5000, plain)]
        ],
    )


def generated_game(n_states, seed):
    """The worker's rewards are random for even seeds, and for being on the goal for odd ones."""
    game = hg.random_game(n_states, min(n_states, 3), seed=seed)
    if seed % 2 == 0:
        return game
    goals = hg.OnGoal(range(game.n_goals))
    return hg.FeudalGame(game.world, goals, period=2, manager_discount=0.9, worker_discount=0.9)


def generated():
    rows = []
    for n_states, worker in CASES:
        values = []
        for seed in SEEDS:
            game = generated_game(n_states, seed)
            best = hg.best_commitment(game)
            if best.closed and not best.rests_on_ties:  # a learning worker breaks ties by chance
                learned = [trained(game, m, seed, WORKERS[worker]) for m in (None, hg.Leader())]
                values.append((best.value, *learned))
        best, plain, leader = np.transpose(values)
        gain, gap = leader - plain, best - plain
        counts = [(change > 0.01 * best).sum() for change in (gap, gain, -gain)]
        rows.append((n_states, worker, len(values), *counts, f"{gain.sum() / gap.sum():.0%}"))
    columns = (
        "states",
        "worker",
        "games",
        "gap over 1%",
        "better by 1%",
        "worse by 1%",
        "gap closed",
    )
    table("The leader beside Q-learning, on generated games", columns, rows)


def four_rooms():
    game, rows = hg.four_rooms(), []
    best = value(game, hg.solve(game))  # this equilibrium is at the flat optimum
    for name, manager in {"Q-learning": None, "leader": hg.Leader()}.items():
        values = np.array([trained(game, manager, seed) for seed in SEEDS])
        counts = [(values >= share * best).sum() for share in (0.9999, 0.9)]
        rows.append((name, *counts, f"{values.mean():.2f}", f"{values.min():.2f}"))
    table("Four Rooms", ("manager", "optimal", "within 10%", "mean", "worst"), rows)


if __name__ == "__main__":
    gallery()
    generated()
    four_rooms()
