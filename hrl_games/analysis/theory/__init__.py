"""The paper's theory, runnable: its assumptions, mean fields, ODE and sampled updates."""

from hrl_games.analysis.theory.auditing import Audit, StepSums, audit
from hrl_games.analysis.theory.findings import Finding

__all__ = ["Audit", "Finding", "StepSums", "audit"]
