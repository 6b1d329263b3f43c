"""Try every registered `MiniGrid-*` id, and print a Markdown table of what happened.

    python -m benchmarks.minigrid_ids [PART_OF_AN_ID ...]

A conversion includes its replay. Anything but a conversion or a refusal stops the script.
"""

import sys
import time

import hrl_games as hg
from hrl_games.worlds.environments import known_ids
from hrl_games.worlds.graph import live_states


def attempt(name: str) -> tuple[str, float]:
    """The number of live states or the reason for refusing, and the CPU seconds that it took."""
    began = time.process_time()
    try:
        world = hg.World.from_gymnasium(name)
    except hg.InputError as error:
        return str(error).removeprefix(f"{name} cannot be a world: "), time.process_time() - began
    seconds = time.process_time() - began
    return f"{live_states(world).sum():,}", seconds


def main() -> None:
    parts = sys.argv[1:] or [""]
    print("| id | live states, or why it is refused | CPU seconds |\n| --- | --- | --- |")
    for name in sorted(known_ids()):
        if name.startswith("MiniGrid-") and any(part in name for part in parts):
            result, seconds = attempt(name)
            print(f"| {name} | {result} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
