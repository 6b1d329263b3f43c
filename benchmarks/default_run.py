"""How `hrl-games run` ends, on seeds 0 to 99. Settling was tuned on seeds from 1,000 up."""

import itertools
import time

import numpy as np

import hrl_games as hg
from benchmarks.timing import table

SEEDS = range(100)
TASKS = {
    "first task": {},
    "second task": {"world.green": [1, 8]},
    'rule "on", T = 3': {"game.rule": "on", "game.period": 3},
}
GENERATED = {
    "4 states, 2 goals": {"n_states": 4, "n_goals": 2},
    "6 states, 3 goals": {},
    "6 states, with ties": {"levels": 3},
    "7 states, T = 3, episodes that end": {"n_states": 7, "period": 3, "termination": 0.05},
}
WORLDS = ("Taxi-v4", "MiniGrid-DoorKey-8x8-v0", "MiniGrid-FourRooms-v0")


def timed(function):
    began = time.process_time()
    return function(), time.process_time() - began


def task_row(changes):
    settings = [hg.load_settings(None, {"seed": seed, **changes}) for seed in SEEDS]
    results, seconds = zip(
        *(timed(lambda s=s: hg.run_experiment(s)) for s in settings), strict=True
    )
    reports = [result.report for result in results]
    met = [r for r in reports if r.holds("bellman") and r.holds("nash.everywhere")]
    proved = [r for r in met if r.hierarchy_cost < 1e-9 and r.holds("stackelberg.start")]
    steps = np.median([result.settled.steps for result in results])
    least = min(r.value.manager for r in met)
    return len(met), len(proved), f"{least:.4f}", f"{steps:,.0f}", f"{np.median(seconds):.2f}"


def generated_row(options):
    """The first 100 games that have a pure equilibrium, each with a seed of its own."""
    games = (hg.random_game(seed=seed, **options) for seed in itertools.count())
    chosen = itertools.islice(filter(hg.pure_equilibria, games), len(SEEDS))
    plain, settled, steps = 0, 0, []
    for seed, game in zip(SEEDS, chosen, strict=True):
        checker, run = hg.Checker(game, tolerance=0.01), hg.train(game, seed=seed, settle=True)
        plain += checker.examine(hg.train(game, seed=seed).pair).holds("nash.everywhere")
        settled += checker.examine(run.pair).holds("nash.everywhere")
        steps.append(run.settled.steps)
    return plain, settled, f"{np.median(steps):,.0f}"


def world_row(name, design):
    game = hg.default_game(hg.load_world(name), design=design)
    run, seconds = timed(lambda: hg.train(game, settle=True))
    checker, settled = hg.Checker(game), run.settled
    values = checker.examine(run.pair).value.manager, checker.flat_optimum
    gap = f"{settled.relative_gap_everywhere:.2%}"
    return (
        settled.reached,
        gap,
        *(f"{v:.3f}" for v in values),
        f"{settled.steps:,}",
        f"{seconds:.1f}",
    )


def main():
    columns = "Definition 1", "optimal and proved", "least value", "median steps", "median s"
    rows = [(name, *task_row(changes)) for name, changes in TASKS.items()]
    table("Four Rooms, of 100 seeds", ("task", *columns), rows)
    rows = [(name, *generated_row(options)) for name, options in GENERATED.items()]
    columns = "games", "after the episodes", "after settling", "median steps"
    table("Within 1% everywhere, of 100 games with a pure equilibrium", columns, rows)
    cases = [(name, design) for name in WORLDS for design in ("paper", "options", "relative")]
    columns = "world", "design", "reached", "gap", "value", "flat optimum", "steps", "seconds"
    table("Seed 0", columns, [(*case, *world_row(*case)) for case in cases])


if __name__ == "__main__":
    main()
