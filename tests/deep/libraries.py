"""The libraries of the extra `deep`. Without them a test that imports this is skipped.

`.ci/run` sets HRL_GAMES_REQUIRE_DEEP, which makes that an error.
"""

import importlib
import os

import pytest

_load = importlib.import_module if os.getenv("HRL_GAMES_REQUIRE_DEEP") else pytest.importorskip
torch, sb3, contrib = _load("torch"), _load("stable_baselines3"), _load("sb3_contrib")
torch.set_num_threads(1)
