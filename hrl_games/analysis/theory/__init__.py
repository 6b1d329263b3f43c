"""The paper's theory, runnable: its assumptions, mean fields, ODE and sampled updates."""

from hrl_games.analysis.theory.auditing import Audit, StepSums, audit
from hrl_games.analysis.theory.fields import MeanField, table_bound
from hrl_games.analysis.theory.findings import Finding
from hrl_games.analysis.theory.ode import solve_ode
from hrl_games.analysis.theory.trajectory import Trajectory
from hrl_games.analysis.theory.updates import Tracking, synchronous_updates, track

__all__ = [
    "Audit",
    "Finding",
    "MeanField",
    "StepSums",
    "Tracking",
    "Trajectory",
    "audit",
    "solve_ode",
    "synchronous_updates",
    "table_bound",
    "track",
]
