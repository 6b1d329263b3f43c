"""Hand a run's metrics to TensorBoard or any other logger."""

from collections.abc import Callable
from dataclasses import asdict

from hrl_games.core.arrays import whole_number
from hrl_games.training.history import Measurement
from hrl_games.training.trainer import Trainer


class LogMetrics:
    """A `callback` for one run, which calls `log(name, value, episode)`.

    That is the signature of TensorBoard's `add_scalar`. "return" is the mean reward of each `every`
    episodes. With `check_every`, each field of each `Measurement` is logged as well. A resumed run
    logs from where it went on. `by_steps` gives the world's steps in place of the episode.
    """

    def __init__(
        self, log: Callable[[str, float, int], object], *, every: int = 50, by_steps: bool = False
    ) -> None:
        self._log, self._every = log, whole_number("every", every, 1)
        self._logged: int | None = None
        self._measured, self._by_steps = 0, by_steps

    def __call__(self, trainer: Trainer) -> None:
        if self._logged is None:  # the first call
            self._logged = trainer.episodes
            self._measured = 0 if trainer.steps == 0 else len(trainer.history)
        self._log_returns(trainer, self._logged)
        for measurement in trainer.history[self._measured :]:
            self._log_measurement(measurement)
        self._logged, self._measured = trainer.episodes, len(trainer.history)

    def _log_returns(self, trainer: Trainer, logged: int) -> None:
        """One mean for each multiple of `every` episodes after the first `logged`."""
        every = self._every
        if ends := range((logged // every + 1) * every, trainer.episodes + 1, every):
            returns, lengths = trainer.returns, trainer.lengths if self._by_steps else None
            steps = None if lengths is None else lengths.cumsum()
            for end in ends:
                when = end if steps is None else int(steps[end - 1])
                self._log("return", float(returns[end - every : end].mean()), when)

    def _log_measurement(self, measurement: Measurement) -> None:
        steps = measurement.steps if self._by_steps else None
        when = measurement.episode if steps is None else steps
        for name, value in asdict(measurement).items():
            if name != "episode" and value is not None:
                self._log(name, value, when)
