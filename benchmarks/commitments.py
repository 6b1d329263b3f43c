"""The best commitments. Run: python -m benchmarks.commitments [PART ...]"""

import statistics
import sys
from collections import Counter

import hrl_games as hg
from benchmarks.solvers import FAMILIES, timed, warm_up
from benchmarks.timing import table
from hrl_games.analysis.solvers.commitment import best_commitment


def commitments():
    rows = []
    for n_states, n_games in ((12, 9), (16, 3)):
        for name, make in FAMILIES.items():
            games = (make(n_states, 4, seed=seed) for seed in range(n_games))
            runs = [timed(best_commitment, game, budget=2e10) for game in games]
            closed, seconds = sum(best.closed for best, _ in runs), [s for _, s in runs]
            figures = f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}"
            rows.append((name, f"{n_states} x 4", f"{closed} of {n_games}", *figures))
    table("best_commitment", ["family", "states x goals", "closed", "median s", "longest s"], rows)


def mixtures():
    rows = []
    for n_states in (2, 3, 4, 6):
        games = [
            make(n_states, 2 + seed % min(2, n_states - 1), seed=seed)
            for make in FAMILIES.values()
            for seed in range(2000, 2050)
        ]
        runs = [timed(hg.check, game, best_commitment(game).pair) for game in games]
        seen = Counter(report.stackelberg.start.verdict for report, _ in runs)
        median = statistics.median(seconds for _, seconds in runs)
        rows.append(
            (n_states, seen["proved"], seen["refuted"], seen["undecided"], f"{1e3 * median:.0f}")
        )
    table(
        "check of the best pure commitment, from the start",
        ["states", "proved", "refuted", "undecided", "median ms"],
        rows,
    )


def bounds():
    rows = []
    for first_room in (False, True):
        game = hg.four_rooms(rule="on", period=3, first_room=first_room)
        best, seconds = timed(best_commitment, game)
        figures = best.lower, best.upper, best.adverse_value, seconds
        rows.append((first_room, *(f"{figure:.4f}" for figure in figures)))
    table(
        "best_commitment, T = 3, paid on the goal",
        ["first room", "lower", "upper", "ties against", "CPU s"],
        rows,
    )


PARTS = {"commitments": commitments, "mixtures": mixtures, "bounds": bounds}


def main(parts=PARTS):
    warm_up()
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
