"""Time features at a usual size and at ten times that: `python -m benchmarks.features [WORD ...]`.

The usual maze has 4 x 4 rooms and 1,048 states, and the large one 13 x 13 rooms and 11,128. Times
are processor time with child processes, once compiled. A command does the same work as the Python
call beside it, after its imports. Words choose the features whose names hold them.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import cache
from itertools import count
from pathlib import Path

import tomli_w

import hrl_games as hg
from benchmarks.timing import table
from hrl_games.compiled.events import on_first_compile
from hrl_games.plots.folders import draw_folder

SEED, ROOMS = 41, {1: 4, 10: 13}
FEATURES = {}
_folders = (f"out-{number}" for number in count())


def feature(name):
    """Register a function that takes a size of 1 or 10, and gives a call and a command or None."""
    return lambda function: FEATURES.setdefault(name, function)


def maze(size, **options):
    return hg.rooms_world(ROOMS[size], seed=SEED, **options)


def maze_settings(size):
    return {"world": {"name": "rooms", "rooms": ROOMS[size], "seed": SEED}}


def maze_flags(size):
    return f"--world rooms --set world.rooms={ROOMS[size]} --set world.seed={SEED}"


def run(settings, flags):
    def call():
        return hg.run_experiment(settings, next(_folders), pictures=False)

    return call, f"run {flags} --no-pictures --out OUT"


@cache
def saved(size):
    """The folder of a run on the maze, stopped before it has learned everything."""
    training = {"steps": 20_000 * size, "check_every": 5000 * size}
    settings = {**maze_settings(size), "training": training}
    return hg.run_experiment(settings, f"saved-{size}", pictures=False).folder


@feature("read a text map")
def _(size):
    text = "\n".join(maze(size).layout.rows).replace(".", "S", 1)
    return lambda: hg.World.from_map(text), None


@feature("convert Minigrid's DoorKey, 1,300 states")
def _(size):
    return lambda: hg.World.from_gymnasium(door_key(size), seed=SEED), None


def door_key(size):
    from minigrid.envs import DoorKeyEnv

    return DoorKeyEnv(size={1: 6, 10: 8}[size])


for design in ("paper", "options", "relative"):

    @feature(f'build the design "{design}"')
    def _(size, design=design):
        world = maze(size)
        return lambda: hg.default_game(world, design=design), None


@feature("flat optimum")
def _(size):
    world = maze(size)
    return lambda: hg.flat_optimum(world, 0.99), None


@feature("default run, maze")
def _(size):
    return run(maze_settings(size), maze_flags(size))


@feature("default run, DoorKey")
def _(size):
    name = f"MiniGrid-DoorKey-{({1: '6x6', 10: '8x8'})[size]}-v0"
    return run({"world": {"name": name, "seed": SEED}}, f"--world {name} --set world.seed={SEED}")


@feature("default run, slippery room of 100 states")
def _(size):
    world = {"name": "rooms", "rooms": {1: 2, 10: 6}[size], "size": 5, "seed": SEED, "slip": 0.2}
    hg.save_world(hg.load_world(world.pop("name"), **world), name := f"slippery-{size}.npz")
    return run({"world": {"name": name}}, f"--world {name}")


@feature("check a saved run")
def _(size):
    folder = saved(size)
    return lambda: hg.open_run(folder).check(), f"check {folder}"


@feature("resume a saved run")
def _(size):
    folder = saved(size)
    return lambda: hg.resume_run(folder, pictures=False), f"resume {folder} --no-pictures"


@feature("draw all of a run's pictures")
def _(size):
    folder = saved(size)
    return lambda: draw_folder(folder, Path(next(_folders))), f"plot {folder} --out OUT"


@feature("carry a table to a moved target")
def _(size):
    old, new = hg.open_run(saved(size)), hg.default_game(maze(size, task=1))
    pair, game = old.pair, old.game
    return lambda: hg.carry_over(pair, game, new, "worker"), None


@feature("1M steps with a curve of 4 points")
def _(size):
    game = hg.default_game(maze(size))
    return lambda: hg.train(game, steps=10**6, check_every=10**4, curve=1), None


@feature("1M steps with features and hindsight")
def _(size):
    game = hg.default_game(maze(size), design="options")
    learners = {"manager": hg.HindsightQ(), "worker": hg.AllGoalsQ(features="offset")}
    return lambda: hg.train(game, steps=10**6, **learners), None


for learner in (hg.FictitiousPlay, hg.Leader):

    @feature(f"1M steps of {learner.__name__}, 20 states")
    def _(size, learner=learner):
        game = hg.random_game(20 * size, 4, seed=SEED)
        return lambda: hg.train(game, steps=10**6, manager=learner()), None


@feature("a sequence of three tasks")
def _(size):
    sweep = {"seeds": 1, "tasks": [{"world": {"task": task}} for task in range(3)]}
    own = {"sweep": sweep, "worker": {"carry": True}, "training": {"steps": 100_000}}
    settings = {**maze_settings(size), **own}
    Path(name := f"tasks-{size}.toml").write_text(tomli_w.dumps(settings))
    flags = f"{name} --workers 1 --out OUT"
    return lambda: hg.run_sweep(name, next(_folders), workers=1), f"sweep {flags}"


@feature("compare on Taxi, one seed")
def _(size):
    options = {"games": ["taxi"], "seeds": size, "curve": 2, "steps": 100_000, "workers": 1}
    flags = f"--game taxi --seeds {size} --curve 2 --steps 100000 --workers 1 --out OUT"
    return lambda: hg.compare(["default"], next(_folders), **options), f"compare {flags}"


@feature("solve: equilibria and commitment, maze")
def _(size):
    game = hg.default_game(maze(size))
    hg.save_game(game, name := f"game-{size}.npz")

    def call():
        return hg.solve(game), hg.solve(game, prefer="worst"), hg.best_commitment(game)

    return call, f"solve {name}"


@feature("best mixed commitment, 20 states")
def _(size):
    game = hg.random_game(20 * size, 4, seed=SEED)
    return lambda: hg.best_commitment(game, mixed=True), None


def seconds(work):
    """The processor time of `work()`, and of the processes that end within it."""
    began = time.process_time() + sum(os.times()[2:4])
    work()
    return time.process_time() + sum(os.times()[2:4]) - began


def compiled_seconds(work):
    """The same, from a second try if the first had to compile."""
    compiles = []
    with on_first_compile(lambda: compiles.append(True)):
        first = seconds(work)
    return seconds(work) if compiles else first


def command_seconds(line):
    # An installed package has its bytecode, whatever this environment says about writing it.
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(Path("bytecode").resolve())}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    words = [sys.executable, "-m", "hrl_games", *line.replace("OUT", next(_folders)).split()]
    return seconds(lambda: subprocess.run(words, env=environment, check=True, capture_output=True))


def row(name):
    calls, lines = zip(*map(FEATURES[name], ROOMS), strict=True)
    calls[0]()  # imports, and loads compiled code
    usual, large = map(compiled_seconds, calls)
    commands = [f"{command_seconds(line):.1f}" if line else "" for line in lines]
    cells = name, f"{usual:.3f}", f"{large:.3f}", f"{large / usual:.1f}", *commands
    print(*cells, sep="  ", file=sys.stderr)
    return cells


def main():
    warnings.simplefilter("ignore")
    names = [name for name in FEATURES if any(word in name for word in sys.argv[1:] or [""])]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        least = min(command_seconds("run --episodes 1 --out OUT") for _ in range(2))
        rows = [*map(row, names), ("a run of one episode", "", "", "", f"{least:.1f}", "")]
    columns = "feature", "Python s", "at 10x", "ratio", "command s", "at 10x"
    table("Features", columns, rows)


if __name__ == "__main__":
    main()
