"""Hand a run's metrics to TensorBoard or any other logger."""

from collections.abc import Callable
from dataclasses import asdict

from hrl_games.core.arrays import whole_number
from hrl_games.training.trainer import Trainer


class LogMetrics:
    """A `callback` for one run, which calls `log(name, value, episode)`.

    That is the signature of TensorBoard's `add_scalar`. "return" is the mean reward of each `every`
    episodes. With `check_every`, each field of each `Measurement` is logged as well. A resumed run
    logs from where it went on.
    """

    def __init__(self, log: Callable[[str, float, int], object], *, every: int = 50) -> None:
        self._log, self._every = log, whole_number("every", every, 1)
        self._logged: int | None = None
        self._measured = 0

    def __call__(self, trainer: Trainer) -> None:
        done, every = trainer.episodes, self._every
        if (logged := self._logged) is None:
            logged, self._measured = done, len(trainer.history) if trainer.steps != 0 else 0
        self._logged = done
        if ends := range((logged // every + 1) * every, done + 1, every):
            returns = trainer.returns
            for end in ends:
                self._log("return", float(returns[end - every : end].mean()), end)
        for measurement in trainer.history[self._measured :]:
            for name, value in asdict(measurement).items():
                if name != "episode" and value is not None:
                    self._log(name, value, measurement.episode)
        self._measured = len(trainer.history)
