"""Send a run's metrics to a logger.

`python examples/log_metrics.py` prints them. `python examples/log_metrics.py DIR` writes them for
TensorBoard, and needs `pip install tensorboardX`.
"""

import sys

import hrl_games as hg


def train(log):
    """`log(name, value, episode)` gets the mean return and each exact measurement."""
    hg.train(hg.four_rooms(), 2000, check_every=500, callback=hg.LogMetrics(log, every=250))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        from tensorboardX import SummaryWriter

        with SummaryWriter(sys.argv[1]) as writer:
            train(writer.add_scalar)
    else:
        train(lambda name, value, episode: print(f"{episode:>6}  {name:<24}{value:.4g}"))
