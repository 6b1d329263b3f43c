"""`FeudalEnv`'s turns a second, beside PettingZoo's unwrapped rock-paper-scissors."""

import pettingzoo

import hrl_games as hg
from benchmarks.timing import cpu_seconds, table

TURNS = 200_000


def rate(env):
    def play():
        turns = 0
        while turns < TURNS:
            env.reset()
            for _ in env.agent_iter():
                _, _, terminated, truncated, _ = env.last()
                env.step(None if terminated or truncated else turns % 3)
                turns += 1

    return TURNS / cpu_seconds(play, repeats=5)


def main():
    peer = rate(pettingzoo.make("aec", "classic/rps", max_cycles=300).unwrapped)
    games = {
        "Four Rooms": hg.four_rooms(),
        "260 goals, T = 10": hg.four_rooms(goals="all", period=10),
        "Taxi, rainy": hg.default_game(
            hg.load_world("Taxi-v4", is_rainy=True), goals="regions", period=2
        ),
    }
    rates = {name: rate(hg.FeudalEnv(game)) for name, game in games.items()}
    rows = [(name, f"{r:,.0f}", f"{peer:,.0f}", f"{r / peer:.2f}x") for name, r in rates.items()]
    table("Turns a second", ("game", "FeudalEnv", "rock-paper-scissors", "ratio"), rows)


if __name__ == "__main__":
    main()
