"""Plot sampled updates (Eq. 10) beside the two-timescale ODE (Eq. 11), into tracking.png."""

import numpy as np

import hrl_games as hg
from hrl_games.analysis.theory import MeanField, track
from hrl_games.experiments.theory_plot import plot_tracking

tracking = track(MeanField(hg.gallery_game("nash_not_stackelberg"), temperature=0.1))
plot_tracking(tracking).savefig("tracking.png", dpi=100)

distance = np.abs(tracking.sampled.manager_q - tracking.ode.manager_q).max()
print(f"The manager's table stayed within {distance:.2f} of the ODE. See tracking.png.")
