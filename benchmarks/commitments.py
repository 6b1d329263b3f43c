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
    for n_states, n_seeds in ((2, 50), (3, 50), (4, 50), (6, 20), (12, 10)):
        games = [
            make(n_states, 2 + seed % min(2, n_states - 1), seed=seed)
            for make in FAMILIES.values()
            for seed in range(n_seeds)
        ]
        runs = [timed(hg.check, game, best_commitment(game).pair) for game in games]
        row = [n_states, len(games)]
        for scope in ("start", "everywhere"):
            seen = Counter(getattr(report.stackelberg, scope).verdict for report, _ in runs)
            row.append(f"{seen['proved']} / {seen['refuted']} / {seen['undecided']}")
        rows.append((*row, *spread(seconds for _, seconds in runs)))
    table(
        "check of the best pure commitment: proved / refuted / undecided",
        ["states", "games", "start", "everywhere", "median s", "longest s"],
        rows,
    )


def mixed(sizes=((4, 3, 20), (6, 3, 15), (200, 4, 3))):
    rows = []
    for n_states, n_goals, n_seeds in sizes:
        games = [
            make(n_states, n_goals, seed=seed)
            for make in FAMILIES.values()
            for seed in range(n_seeds)
        ]
        runs = [timed(best_commitment, game, mixed=True) for game in games]
        gaps = [best.upper / best.lower - 1 for best, _ in runs]
        gains = [
            best.value / best_commitment(game, budget=1e9).value - 1
            for game, (best, _) in zip(games, runs, strict=True)
        ]
        closed = f"{sum(gap <= 1e-4 for gap in gaps)} of {len(games)}"
        figures = f"{max(gaps):.1e}", f"{statistics.mean(gains):.1%}"
        rows.append((f"{n_states} x {n_goals}", closed, *figures, *spread(s for _, s in runs)))
    table(
        "best_commitment(mixed=True)",
        ["states x goals", "within 1e-4", "widest gap", "mean gain", "median s", "longest s"],
        rows,
    )


def spread(seconds):
    seconds = list(seconds)
    return f"{statistics.median(seconds):.3f}", f"{max(seconds):.2f}"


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


PARTS = {"commitments": commitments, "mixtures": mixtures, "mixed": mixed, "bounds": bounds}


def main(parts=PARTS):
    warm_up()
    best_commitment(hg.random_game(3, 3, seed=1000), mixed=True)
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
