"""Steps of the world until the greedy value is 90% of the flat optimum, with a manager and without.

`python -m benchmarks.results [PART ...]` runs some of `PARTS`. Each seed lays out its own world.
The learners were tuned on seeds from 1,000 up.
"""

import sys
import time
from functools import cache, partial

import numpy as np

import hrl_games as hg
from benchmarks.screening import greedy_steps
from benchmarks.timing import table

SEEDS, MOVES = range(20), 10
DISCOUNT, MAX_STEPS = 0.99, 3000
FIRST, GROWTH, BUDGET = 200, 1.05, 3 * 10**7
ELSEWHERE = 3 * 10**6, 1.25, 300
"""The budget, the growth between two checks, and `max_steps`, outside the plain mazes."""

GREEDY = {"step_size": 1, "exploration": hg.EpsilonGreedy(0)}
FLAT = [
    hg.flat_learner(),
    hg.QLearning(optimism=0.6, **GREEDY),
    hg.QLearning(optimism=1, **GREEDY),
]
"""The baseline is whichever of these has the least median, on the very seeds that are reported."""
OFFSET = hg.AllGoalsQ(features="offset")


def race(game, seed, first=FIRST, in_maze=True, **learners):
    """The steps needed, or infinity; and the trainer as it then stands."""
    budget, growth, max_steps = (BUDGET, GROWTH, MAX_STEPS) if in_maze else ELSEWHERE
    trainer = hg.Trainer(game, seed=seed, max_steps=max_steps, **learners)
    optimum = optimum_of(game.world)
    enough = optimum - 0.1 * abs(optimum)
    longest = 1 + int(np.log(enough) / np.log(DISCOUNT)) if in_maze else 0
    while trainer.steps < budget:
        trainer.play_steps(max(first, int(trainer.steps * (growth - 1))))
        if in_maze and greedy_steps(trainer, longest) > longest:
            continue
        if trainer.examine().value.manager >= enough:
            return trainer.steps, trainer
    return np.inf, trainer


@cache
def optimum_of(world):
    return hg.flat_optimum(world, DISCOUNT)


def flat(world):
    return hg.flat_game(world, DISCOUNT)


def options(world, design="options"):
    return hg.default_game(world, design=design, rule="enter", manager_discount=DISCOUNT)


def medians(games, contestants, **limits):
    """For each dict of learners, the median steps. There is one of `games` for each seed."""
    runs = []
    for seed, game in zip(SEEDS, games, strict=True):
        runs.append([race(game, seed, **limits, **learners)[0] for learners in contestants])
    return np.median(runs, axis=0).tolist()


def cell(steps, baseline=None):
    if np.isinf(steps):
        return "not reached"
    return f"{steps:,.0f}" + ("" if baseline is None else f" ({baseline / steps:.2f}x)")


def mazes(*sizes):
    """From scratch, in mazes of these `sizes`."""
    plain = {"manager": hg.QLearning(), "worker": hg.QLearning()}
    pairs = {"default": {}, "offset": {"worker": OFFSET}, "two QLearning": plain}
    rows = []
    for rooms in sizes:
        worlds = [hg.rooms_world(rooms, seed=seed) for seed in SEEDS]
        least = min(medians(map(flat, worlds), [{"worker": each} for each in FLAT]))
        entered = list(pairs.values())[: 3 if rooms < 8 else 2]
        found = medians(map(options, worlds), entered)
        rows.append([rooms, worlds[0].n_states, cell(least), *(cell(n, least) for n in found)])
    table("Mazes, from scratch", ["rooms", "states", "flat", *pairs], rows)


def sequence(games, seed, learner, keeps):
    """The steps for each task. If it `keeps` its table, the worker starts from the last task's."""
    found, worker = [], learner
    for game, following in zip(games, [*games[1:], None], strict=True):
        steps, trainer = race(game, seed, first=2000, worker=worker)
        found.append(steps)
        if keeps and following:
            table = hg.carry_over(trainer.pair(), game, following, "worker").worker_q
            carried = {"initial": table, "optimism": None}
            worker = type(learner)(**vars(learner) | carried)
    return found


def moved():
    """The target of an 8 x 8 maze moves ten times. The manager starts afresh each time."""
    runs = {}
    for seed in SEEDS:
        worlds = [hg.rooms_world(8, seed=seed, task=task) for task in range(MOVES + 1)]
        games = [options(world) for world in worlds]
        entries = {"options": (games, hg.default_learner(games[0], "worker"), True)}
        games = [flat(world) for world in worlds]
        for number, learner in enumerate(FLAT[1:], 1):
            entries[f"flat {number}, afresh"] = games, learner, False
            entries[f"flat {number}, kept"] = games, learner, True
        for name, (own, learner, keeps) in entries.items():
            runs.setdefault(name, []).append(sequence(own, seed, learner, keeps))
    rows = []
    for name, steps in runs.items():
        steps = np.array(steps)
        later = [steps[:, 1:], steps[:, 1:].mean(axis=1), steps[:, 6:].mean(axis=1)]
        rows.append([name, *(cell(np.median(part)) for part in (steps[:, 0], *later))])
        rows[-1].append(np.isinf(steps).sum())
    columns = ["learner", "first target", "a moved one", "mean of moves 1-10", "of moves 6-10"]
    table("Moved targets", [*columns, "never"], rows)


def tiles():
    """Every tile of Four Rooms is a goal."""
    game = hg.four_rooms(goals="all")
    learners = {
        "manager": hg.QLearning(features="region"),
        "worker": hg.AllGoalsQ(features="no-clock"),
    }
    checker, firsts, ends = hg.Checker(game), [], []
    for seed in SEEDS:
        trainer, optimal = hg.Trainer(game, seed=seed, **learners), []
        for episodes in (500, 500, 1000, 3000):
            trainer.play(episodes)
            value = checker.examine(trainer.pair()).value.manager
            optimal.append(np.isclose(value, checker.flat_optimum, rtol=1e-9))
        firsts.append(optimal)
        ends.append(value)
    rows = [[*np.sum(firsts, axis=0), f"{min(ends):.4f}", f"{checker.flat_optimum:.4f}"]]
    columns = ["500", "1,000", "2,000", "5,000", "least value", "optimum"]
    table("Seeds at the optimal value, by episodes", columns, rows)


def others():
    """Worlds and designs that suit a hierarchy less. Counts lie 25% apart."""
    worlds = {
        "4 x 4 rooms": lambda seed: hg.rooms_world(4, seed=seed),
        "3 x 3 rooms, slip 0.2": lambda seed: hg.rooms_world(3, seed=seed, slip=0.2),
        "classic-four-rooms": lambda _: hg.load_world("classic-four-rooms"),
    }
    limits, rows = {"in_maze": False, "first": 1000}, []
    for name, make in worlds.items():
        made = [make(seed) for seed in SEEDS]
        (least,) = medians(map(flat, made), [{"worker": hg.flat_learner()}], **limits)
        rows.append([name, cell(least)])
        for design in ("options", "relative"):
            games = [options(world, design) for world in made]
            rows[-1].append(cell(*medians(games, [{}], **limits), least))
    table("Other worlds", ["world", "flat", "options", "relative"], rows)


def cliff():
    """The suite's cliff, with the worker as learned, and with it told to go left at the start."""
    game, (start, left) = hg.suite_game("cliff"), (36, 3)
    checker, steps, rows = hg.Checker(game), hg.SUITE["suite-cliff-v0"].steps, []
    calm = hg.EpsilonGreedy(hg.Schedule(0.2, 30, 1))
    for name, exploration in {"default": None, "soon greedy": calm}.items():
        worker, values = hg.AllGoalsQ(features="no-clock", exploration=exploration), []
        for seed in SEEDS:
            pair = hg.train(game, steps=steps, seed=seed, worker=worker).pair
            learned = checker.examine(pair).value.manager
            pair.worker_q[start, ..., left] += 1
            values.append([learned, checker.examine(pair).value.manager])
        falls = np.sum(np.diff(values) > 50)
        rows.append([name, *(f"{median:.1f}" for median in np.median(values, axis=0)), falls])
    table("The cliff", ["worker", "value", "left at the start", "seeds that gain over 50"], rows)


PARTS = {
    "mazes": partial(mazes, 2, 4, 8),
    "largest": partial(mazes, 16),
    "moved": moved,
    "tiles": tiles,
    "others": others,
    "cliff": cliff,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        began = time.process_time()
        PARTS[part]()
        print(f"{time.process_time() - began:.0f} s of processor time")
