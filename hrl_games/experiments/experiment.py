"""Settings made ready to train, and what training them gave."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hrl_games.analysis.checks.check import Checker
from hrl_games.analysis.checks.report import Report
from hrl_games.analysis.values.returns import optimal_return
from hrl_games.core.arrays import Floats, Ints
from hrl_games.core.errors import InputError
from hrl_games.experiments.interrupts import InterruptibleTrainer
from hrl_games.experiments.seats import (
    START_KEYS,
    build_learner,
    resolve_seat,
    spelled_out,
    takes_schedules,
)
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.learners.protocol import Seat
from hrl_games.storage.settings.grid import require_nothing_carried
from hrl_games.storage.settings.model import NEVER, Settings
from hrl_games.storage.settings.plan import plan_of
from hrl_games.storage.settings.schema import dotted
from hrl_games.storage.user_code import Digests
from hrl_games.training.history import Measurement
from hrl_games.training.run import Ending, Run, reward_out_of_reach
from hrl_games.training.settling.stopping import Settled

if TYPE_CHECKING:
    from hrl_games.analysis.theory import Audit

PLAN_KEYS = (
    *("episodes", "steps", "until", "max_episodes", "check_every", "curve"),
    *("settle", "settle_gap", "settle_budget"),
)


@dataclass(frozen=True, eq=False)
class Result:
    """A trained pair with its verdicts. `settings` has every default filled in."""

    settings: Settings = field(repr=False)
    game: FeudalGame
    pair: Pair
    returns: Floats = field(repr=False)
    history: tuple[Measurement, ...] = field(repr=False)
    episodes: int
    ending: Ending
    engine: str
    engine_reason: str = field(repr=False)
    greedy_return: float
    optimal_return: float
    note: str | None
    """Says so if the world's best reward lies beyond `max_steps`."""
    report: Report = field(repr=False)
    audit: "Audit | None" = field(repr=False)
    folder: Path | None = None
    settled: Settled | None = None
    steps: int | None = None
    lengths: Ints | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What `hrl-games run --json` prints."""
        plain = ("episodes", "steps", "ending", "engine", "greedy_return", "optimal_return", "note")
        return {
            "seed": self.settings.seed,
            "game": self.settings.game.given(),
            **{name: getattr(self, name) for name in plain},
            "settled": self.settled and asdict(self.settled),
            "report": self.report.to_dict(),
            **({"audit": self.audit.to_dict()} if self.audit else {}),
        }


class Experiment:
    """The trainer and the plan that anchored `settings` describe, on their `game`."""

    def __init__(self, settings: Settings, game: FeudalGame, code: Digests) -> None:
        if settings.sweep is not None:
            raise InputError("these settings have a [sweep] table; use `hrl-games sweep`")
        require_nothing_carried(settings)
        self.code = code
        given = settings = _without_preset(settings, game)
        seats = {player: Seat(game, player) for player in PLAYERS}
        self._learners: dict[str, Any] = {
            player: build_learner(settings.seat(player), seat) for player, seat in seats.items()
        }
        self.trainer = trainer = InterruptibleTrainer(
            game, seed=settings.seed, **self._learners, **settings.training.given(*PLAN_KEYS)
        )
        seeks_nash = all(getattr(one, "seeks_nash", True) for one in self._learners.values())
        self.plan = plan_of(settings.training, not trainer.why_cannot_settle(), seeks_nash)
        note = trainer.why_manager_cannot_learn()
        if note and takes_schedules(settings.manager.learner):
            raise InputError(note)
        trainer.checker = Checker(game, **settings.check.given("audit"))
        settings = settings.changed(
            {
                player: resolve_seat(settings.seat(player), self._learners[player], seat)
                for player, seat in seats.items()
            }
        )
        self.settings = settings.with_defaults(
            {
                "training.episodes": self.plan.episodes if self.plan.steps is None else None,
                "training.until": self.plan.until or (None if self.plan.settle else NEVER),
                "training.settle": self.plan.settle is not None,
                "training.max_episodes": self.plan.budget if self.plan.until else None,
                "training.max_steps": trainer.max_steps,
                "training.exploring_starts": False,
                "training.engine": "auto",
                "check.tolerance": trainer.checker.tolerance,
                "check.budget": trainer.checker.budget,
            }
        ).as_chosen_since(given)

    def identity(self, game_digest: str) -> str:
        """Names all that decides what is learned, so that a checkpoint fits only its own run."""
        learning = [
            game_digest,
            self.settings.seed,
            self.settings.training.given(*PLAN_KEYS, "engine"),
            *(self.settings.seat(player).given(*START_KEYS) for player in PLAYERS),
        ]
        return hashlib.sha256(json.dumps(learning, sort_keys=True).encode()).hexdigest()

    def result(self, run: Run) -> Result:
        """Check the pair with which `run` ended."""
        trainer = self.trainer
        examination = trainer.checker.examine(run.pair)
        return Result(
            settings=self.settings,
            game=trainer.game,
            pair=run.pair,
            returns=run.returns,
            history=run.history,
            episodes=run.episodes,
            ending=run.ending,
            engine=run.engine,
            engine_reason=run.engine_reason,
            greedy_return=examination.greedy_return(trainer.max_steps),
            optimal_return=optimal_return(trainer.game.world, trainer.max_steps),
            note=reward_out_of_reach(trainer.game, trainer.max_steps),
            report=examination.report(),
            audit=self._audit() if self.settings.check.audit else None,
            settled=run.settled,
            steps=run.steps,
            lengths=run.lengths,
        )

    def _audit(self) -> "Audit":
        from hrl_games.analysis.theory import audit

        return audit(
            self.trainer.game,
            **self._learners,
            max_steps=self.trainer.max_steps,
            exploring_starts=bool(self.settings.training.exploring_starts),
            agents=self.trainer.agents,
        )


def _without_preset(settings: Settings, game: FeudalGame) -> Settings:
    """`settings` with the values of their preset wherever they give none."""
    if settings.preset is None:
        return settings
    from hrl_games.experiments.theory import preset

    arguments = preset()
    seats: dict[str, Any] = {
        player: {"learner": "q"} | spelled_out(arguments.pop(player), Seat(game, player))
        for player in PLAYERS
    }
    # Its step sizes mean nothing to a frozen player or to a user's own learner.
    seats = {p: seats[p] for p in PLAYERS if takes_schedules(settings.seat(p).learner)}
    defaults = dotted({"training": arguments, **seats})
    return settings.with_defaults(defaults).changed({"preset": None})
