"""How `hrl-games run` ends on each of 100 seeds."""

import time

import hrl_games as hg
from benchmarks.timing import table


def main():
    certified, episodes, seconds = 0, [], []
    for seed in range(100):
        began = time.perf_counter()
        result = hg.run_experiment(hg.load_settings(None, {"seed": seed}))
        seconds.append(time.perf_counter() - began)
        episodes.append(result.episodes)
        holds = all(map(result.report.holds, ("nash.start", "stackelberg.start")))
        certified += holds and abs(result.greedy_return - 59) < 1e-9
    columns = (
        "59, Nash and proved",
        "done at 5,000",
        "most episodes",
        "slowest after the first, s",
    )
    row = certified, episodes.count(5000), f"{max(episodes):,}", f"{max(seconds[1:]):.2f}"
    table("The default run, seeds 0 to 99", columns, [row])


if __name__ == "__main__":
    main()
