"""Time the library beside its peers: `python -m benchmarks [NAME ...]`, or `all` for everything."""

import subprocess
import sys

BESIDE_PEERS = ("training", "best_response", "environment", "vector", "commands")
OTHERS = (
    "default_run",
    "defaults",
    "designs",
    "features",
    "learners",
    "python_learners",
    "mixing",
    "leading",
    "results",
    "adapters",
    "deep",
    "solvers",
    "commitments",
    "adverse",
    "scaling",
    "step_sizes",
    "sweep",
    "worlds",
    "minigrid_ids",
)

names = sys.argv[1:] or BESIDE_PEERS
if names == ["all"]:
    names = BESIDE_PEERS + OTHERS
if unknown := set(names) - {*BESIDE_PEERS, *OTHERS}:
    sys.exit(f"no benchmark {unknown.pop()!r}; choose from {', '.join(BESIDE_PEERS + OTHERS)}")
for name in names:  # each in its own process, so that none inherits another's memory
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
