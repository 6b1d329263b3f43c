"""Write a run folder, so that its files belong together however the process ends."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hrl_games.core.errors import InputError
from hrl_games.core.files import Content, write_files
from hrl_games.core.npz import npz, read_npz
from hrl_games.experiments.experiment import Experiment, Result
from hrl_games.game.pair import Pair
from hrl_games.storage.arrays import digest, game_arrays
from hrl_games.storage.checkpoint import restore, saved_code, snapshot, unsaved_state
from hrl_games.storage.claims import claimed, locked
from hrl_games.storage.curves import curve_arrays
from hrl_games.storage.manifest import json_text, read_manifest
from hrl_games.storage.run_folder import (
    AUDIT,
    CHECKPOINT,
    HISTORY,
    NEXT_SETTINGS,
    PICTURES,
    REPORT,
    RESULT,
    SavedRun,
)
from hrl_games.storage.settings.file import GAME, PAIR, SETTINGS, bundled, settings_text
from hrl_games.storage.user_code import edits


class RunWriter:
    """Saves `experiment` in a locked folder.

    While a finished run is lengthened, only its checkpoint moves on. The rest stays as it was
    until the new results are whole.
    """

    def __init__(self, saved: SavedRun, experiment: Experiment) -> None:
        self.saved, self.experiment = saved, experiment
        self._lengthening = saved.finished or (saved.folder / NEXT_SETTINGS).exists()
        self._identity = experiment.identity(str(saved.manifest.get("game")))
        self._settings = settings_text(bundled(experiment.settings)[0])

    def restore(self, accept_edits: bool) -> None:
        """Bring a new experiment to the last checkpoint, if there is one, and save its plan."""
        folder, experiment, trainer = self.saved.folder, self.experiment, self.experiment.trainer
        if reason := unsaved_state(trainer):
            raise InputError(f"{folder} cannot be resumed: {reason}. Run it again instead")
        if (path := folder / CHECKPOINT).exists():
            arrays = read_npz(path)
            if not accept_edits and (edit := edits(saved_code(arrays), experiment.code)):
                raise InputError(
                    f"{folder} cannot be resumed: {edit}, and results are never mixed. Undo the "
                    f"change, or start again with `hrl-games run {folder} --trust`. If it changes "
                    "no result, pass --accept-edits (in Python, accept_edits=True)"
                )
            restore(trainer, self._identity, arrays, path)
        self._require_plan_ahead()
        write_files(folder, {NEXT_SETTINGS if self._lengthening else SETTINGS: self._settings})

    def save_progress(self, pair: Pair | None = None) -> None:
        """Save a checkpoint if the agents allow it, and an unfinished run's history and `pair`."""
        trainer = self.experiment.trainer
        if unsaved_state(trainer) is None:
            state = snapshot(trainer, self._identity, self.experiment.code)
            write_files(self.saved.folder, {CHECKPOINT: npz(state)})
        if not self._lengthening:
            write_files(self.saved.folder, self._learned(pair or trainer.pair()))

    def save_result(self, result: Result, pictures: Mapping[str, Content]) -> None:
        """Save the verdicts. `result.json` marks a finished run: remove it first, write it last."""
        files = (
            {SETTINGS: self._settings, **self._learned(result.pair)} if self._lengthening else {}
        )
        parts = result.settled, result.note, result.report
        files[REPORT] = "\n\n".join(str(part) for part in parts if part) + "\n"
        if result.audit:
            files[AUDIT] = f"{result.audit}\n"
        files |= {**pictures, RESULT: json_text(result.to_dict())}
        same_pair = self.saved.finished and (
            digest(self.saved.pair.arrays()) == digest(result.pair.arrays())
            and len(self.saved.returns) == result.episodes
        )
        stale = [] if same_pair else [name for name in PICTURES.values() if name not in files]
        write_files(self.saved.folder, files, outdated=[RESULT, *stale])
        (self.saved.folder / NEXT_SETTINGS).unlink(missing_ok=True)

    def _require_plan_ahead(self) -> None:
        """Refuse a plan whose end the restored run has passed."""
        folder, plan, trainer = self.saved.folder, self.experiment.plan, self.experiment.trainer
        if plan.steps is None:
            if trainer.episodes > plan.budget:
                raise InputError(
                    f"{folder} has had {trainer.episodes:,} episodes, "
                    f"so it cannot end at {plan.budget:,}"
                )
        elif trainer.steps is None:
            raise InputError(f"{folder} was saved with no count of steps; use episodes")
        elif trainer.steps > plan.steps and plan.until is None:
            raise InputError(
                f"{folder} has had {trainer.steps:,} steps, so it cannot end at {plan.steps:,}"
            )

    def _learned(self, pair: Pair) -> dict[str, Content]:
        trainer = self.experiment.trainer
        curves = curve_arrays(trainer.returns, trainer.history, trainer.lengths)
        return {PAIR: npz(pair.arrays()), HISTORY: npz(curves)}


@contextmanager
def new_run(folder: Path, experiment: Experiment) -> Iterator[RunWriter]:
    """Claim `folder`, and save all that is needed to start the run again."""
    arrays, (portable, inputs) = game_arrays(experiment.trainer.game), bundled(experiment.settings)
    with claimed(folder, "run") as fill:
        fill({GAME: npz(arrays), **inputs, SETTINGS: settings_text(portable)}, game=digest(arrays))
        del arrays, inputs
        yield RunWriter(SavedRun(folder), experiment)


@contextmanager
def old_run(folder: Path) -> Iterator[SavedRun]:
    """Lock a run folder, and only then open it."""
    read_manifest(folder, "run")
    with locked(folder):
        yield SavedRun(folder)
