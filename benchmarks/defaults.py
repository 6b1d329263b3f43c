"""The learners' defaults on many kinds of game.

    python -m benchmarks.defaults [WORD ...]

It prints a Markdown table, of the kinds whose names hold one of the words, or of all. The defaults
were tuned on games and seeds from 1000 up.
"""

import sys
from collections.abc import Callable

import numpy as np

import hrl_games as hg
from benchmarks.varied_games import KINDS
from benchmarks.worlds import header, row

SEEDS = range(20)
PLAIN = {"manager": hg.QLearning(), "worker": hg.QLearning()}
COLUMNS = [
    f"{figure}, {ending}"
    for ending in ("`hg.train`", "with `until`")
    for figure in ("gap", "value", "shortfall")
]


def figures(make: Callable[[int], hg.FeudalGame], seed: int) -> np.ndarray:
    """[ending, 2] The gap from the start, and the share lost of `hg.solve`'s value."""
    game = make(seed)
    checker = hg.Checker(game)
    solved = checker.examine(hg.solve(game)).value.manager

    def measure(until: str | None) -> tuple[float, float]:
        result = checker.examine(hg.train(game, seed=seed, until=until, **PLAIN).pair)
        return result.relative_gap(), (solved - result.value.manager) / abs(solved)

    return np.array([measure(until) for until in (None, "nash.start")])


def cells(runs: np.ndarray) -> list[str]:
    """The runs within 1% by gap and by value, and the mean shortfall, counted from 0 to 100%."""
    texts = []
    for gaps, lost in runs.transpose(1, 2, 0):
        texts += [str((each <= 0.01).sum()) for each in (gaps, lost)]
        texts.append(f"{lost.clip(0, 1).mean():.1%}")
    return texts


def main() -> None:
    header("kind", *COLUMNS)
    done = []
    for name, make in KINDS.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            done.append(np.array([figures(make, seed) for seed in SEEDS]))
            row(name, *cells(done[-1]))
    if not done:
        raise SystemExit(f"no such kind; choose from {'; '.join(KINDS)}")
    row(f"all {len(done) * len(SEEDS)} games", *cells(np.concatenate(done)))


if __name__ == "__main__":
    main()
