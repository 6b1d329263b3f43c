"""A run folder: self-contained, and safe to open whoever made it."""

from functools import cached_property
from pathlib import Path
from typing import Any, get_type_hints

from hrl_games.analysis.checks.check import check
from hrl_games.analysis.checks.report import Report
from hrl_games.core.arrays import Floats, Ints, finite_array
from hrl_games.core.errors import InputError, blaming
from hrl_games.core.npz import read_npz
from hrl_games.game.game import FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.storage.arrays import digest, game_from_arrays, load_pair
from hrl_games.storage.curves import curves_from_arrays
from hrl_games.storage.manifest import read_json, read_manifest
from hrl_games.storage.settings.file import GAME, PAIR, load_settings
from hrl_games.storage.settings.model import Settings
from hrl_games.training.history import Measurement
from hrl_games.training.settling.stopping import Settled

HISTORY, CHECKPOINT, NEXT_SETTINGS = "history.npz", "checkpoint.npz", "next-settings.toml"
RESULT, REPORT, AUDIT = "result.json", "report.txt", "audit.txt"
PICTURES = {
    "learning": "learning.png",
    "policy": "policy.png",
    "gaps": "gaps.png",
    "gains": "gains.png",
    "episode": "episode.gif",
}


class SavedRun:
    """A run folder, each part read on first use. Nothing that its files name is imported."""

    def __init__(self, folder: str | Path) -> None:
        self.manifest = read_manifest(folder, "run")
        self.folder = Path(folder)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.folder)

    @property
    def latest_settings(self) -> Settings:
        """With the new plan, if the run is being lengthened."""
        path = self.folder / NEXT_SETTINGS
        return load_settings(path) if path.exists() else self.settings

    @cached_property
    def game(self) -> FeudalGame:
        """The game that was trained on, from its saved arrays."""
        arrays = read_npz(self.folder / GAME)
        with blaming(self.folder / GAME):
            if digest(arrays) != self.manifest.get("game"):
                raise InputError("this is not the game that the run was trained on")
            return game_from_arrays(arrays)

    @cached_property
    def pair(self) -> Pair:
        return load_pair(self._saved(PAIR))

    @property
    def returns(self) -> Floats:
        """The world's reward in each episode."""
        return self._curves[0]

    @cached_property
    def lengths(self) -> Ints | None:
        """The steps in each episode, unless the run was saved before they were counted."""
        lengths = read_npz(self._saved(HISTORY)).get("lengths")
        return None if lengths is None else finite_array("lengths", lengths).astype(int).ravel()

    @property
    def history(self) -> tuple[Measurement, ...]:
        return self._curves[1]

    @property
    def finished(self) -> bool:
        return (self.folder / RESULT).is_file()

    @cached_property
    def settled(self) -> Settled | None:
        """How settling ended, if the run is finished and settled."""
        path = self.folder / RESULT
        if not self.finished or (fields := read_json(path).get("settled")) is None:
            return None
        kinds = get_type_hints(Settled)
        try:
            return Settled(**{name: kind(fields[name]) for name, kind in kinds.items()})
        except (KeyError, ValueError, TypeError, OverflowError) as error:
            raise InputError(f"{path} does not say how settling ended: {error!r}") from None

    def check(self, **options: Any) -> Report:
        """Check the saved pair afresh. `options` go to `check`; the folder has no say in them."""
        return check(self.game, self.pair, **options)

    @cached_property
    def _curves(self) -> tuple[Floats, tuple[Measurement, ...]]:
        return curves_from_arrays(read_npz(self._saved(HISTORY)), self.folder / HISTORY)

    def _saved(self, name: str) -> Path:
        if not (self.folder / name).exists():
            raise InputError(f"{self.folder} has no {name} yet; finish it with `hrl-games resume`")
        return self.folder / name


def open_run(folder: str | Path) -> SavedRun:
    """Open a run folder. This never imports or runs anything that the folder names."""
    return SavedRun(folder)
