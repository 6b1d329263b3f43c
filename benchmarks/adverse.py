"""The best commitment against adverse ties in Four Rooms. Run: python -m benchmarks.adverse"""

import hrl_games as hg
from benchmarks.timing import table

GAMES = [
    {"period": 3},
    {"period": 3, "first_room": True},
    {"period": 2, "layout_seed": 0},
    {"period": 4, "layout_seed": 2},
    {"period": 5, "layout_seed": 3, "green": (7, 8)},
]


def row(options, budget):
    game = hg.four_rooms(rule="on", **options)
    safe = hg.best_commitment(game, ties="adverse", budget=budget)
    best = hg.best_commitment(game, budget=budget)
    figures = best.value, best.adverse_value, safe.value, safe.upper
    return options, f"{budget:.0e}", *(f"{each:.4f}" for each in figures)


if __name__ == "__main__":
    rows = [row(GAMES[0], 1e10), *(row(options, 1e9) for options in GAMES)]
    columns = ["game", "budget", "favourable", "its adverse value", "adverse", "upper"]
    table('four_rooms(rule="on")', columns, rows)
