"""A test that authors can run on their own learners."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hrl_games.analysis.checks.check import Checker
from hrl_games.core.arrays import instance, real_number, whole_number
from hrl_games.core.errors import LearnerError
from hrl_games.game.game import PLAYERS, FeudalGame, Player, check_player
from hrl_games.learners.frozen import Frozen
from hrl_games.learners.protocol import Learner, Seat
from hrl_games.learners.seating import seat_learner
from hrl_games.training.known_cases import Case, option_cases, paper_cases, partner, ring
from hrl_games.training.trainer import Trainer

_FEW_EPISODES = 20
"""Enough for a test in which nothing has to be learned."""
_LEAST_CHANCE = 0.9
"""The probability that a learner must give to the better of two choices."""
_ROUND_OFF = 1e-9


def learner_test(
    learner: Learner,
    *,
    game: FeudalGame | None = None,
    players: Iterable[Player] = PLAYERS,
    learns: bool = True,
    episodes: int = 3000,
    tolerance: float = 0.05,
) -> None:
    """Raise `LearnerError` unless `learner` keeps the protocol in the seats of `players`.

    Its actions must be legal, a seed must repeat its run, and compiled it must act as in Python.
    If it `learns`, then within `episodes` it must find the better of two choices; and a table must
    come within the relative `tolerance` of values known in closed form, under termination and under
    truncation on and off an epoch's end.

    Given a `game`, the learner also plays that, and must pass a case for each option that it uses.
    Without one, every option is tried, and a fault that shows only there is a warning. A learner
    that can be bound only to its `game` must instead come within `tolerance` of a best response.
    """
    whole_number("episodes", episodes, 1)
    real_number("tolerance", tolerance, 0)
    if game is not None:
        instance("game", game, FeudalGame)
    tiny = ring([[0, 1], [2, 0]], [[0, 1], [1, 0]])
    for player in map(check_player, players):
        candidate = _Candidate(learner, player, learns, episodes, tolerance)
        if game is not None:
            candidate.test_repeats(game, Frozen(), exploring_starts=True)
            if not candidate.fits(tiny):
                candidate.test_response(game)
                continue
        candidate.test_repeats(tiny, partner(tiny))
        for case in paper_cases():
            candidate.test_value(case)
        candidate.test_choice()
        for option, case in option_cases(player).items():
            if game is None:
                _warn_of_fault(candidate, option, case)
            elif option in game.options_used():
                candidate.test_value(case)


@dataclass(frozen=True)
class _Candidate:
    """A learner in one seat, and what is asked of it."""

    learner: Learner
    player: Player
    learns: bool
    episodes: int
    tolerance: float

    def fits(self, game: FeudalGame) -> bool:
        try:
            seat_learner(self.learner, Seat(game, self.player))
        except Exception:  # a user's `bind` may refuse a game in any way
            return False
        return True

    def test_repeats(self, game: FeudalGame, other: Learner, **settings: Any) -> None:
        def outcome(engine: str) -> list[Any]:
            trainer = self._train(
                game, other, _FEW_EPISODES, 2 * game.period + 1, engine=engine, **settings
            )
            return [trainer.returns, *trainer.pair().arrays().values()]

        first = outcome("auto")
        if not _alike(first, outcome("auto")):
            raise LearnerError(
                f"as the {self.player}, one seed gave two results. Draw random numbers only from "
                "rng, and start afresh in bind"
            )
        if not _alike(first, outcome("python")):
            raise LearnerError(
                f"as the {self.player}, the learner acts differently compiled and in Python"
            )

    def test_value(self, case: Case) -> None:
        """A learner that does not learn must still play legally."""
        game, seat = case.game, Seat(case.game, self.player)
        episodes = self.episodes if self.learns else _FEW_EPISODES
        pair = self._train(game, partner(game), episodes, case.max_steps).pair()
        pair.policy(game, self.player)  # refuses one that gives a forbidden goal
        if not self.learns or (q := pair.q(game, self.player)) is None:
            return
        found = q.reshape(seat.shape)[0, seat.allowed[0]].max()
        if abs(found / case.value - 1) > self.tolerance:
            raise LearnerError(
                f"as the {self.player}, {case.setting}, it learned {found:.4g} for a value of "
                f"{case.value:.4g}. {case.advice}, or allow more episodes"
            )

    def test_choice(self) -> None:
        """The world pays for action 1, and the worker is paid for the action its goal names."""
        if not self.learns:
            return
        game = ring([[0, 1]], np.eye(2))
        pair = self._train(game, partner(game), self.episodes, 6).pair()
        policy = pair.policy(game, self.player)
        best = policy[0, 1] if self.player == "manager" else policy[0, 0, :, 0].min()
        if best < _LEAST_CHANCE:
            raise LearnerError(
                f"as the {self.player}, after {self.episodes:,} episodes it gives the better of "
                f"two choices probability {best:.2g}"
            )

    def test_response(self, game: FeudalGame) -> None:
        """Beside a random player, it must come near a best response from the start."""
        if not self.learns:
            return
        pair = self._train(game, Frozen(), self.episodes, max(300, 2 * game.period)).pair()
        examination = Checker(game).examine(pair)
        value, gain = getattr(examination.value, self.player), examination.gain(self.player)
        round_off = _ROUND_OFF * Seat(game, self.player).reward_scale
        if gain > self.tolerance * abs(value + gain) + round_off:
            raise LearnerError(
                f"as the {self.player}, after {self.episodes:,} episodes beside a random player it "
                f"earns {value:.4g}, and a best response {value + gain:.4g}. Mend it, or allow "
                "more episodes"
            )

    def _train(
        self, game: FeudalGame, other: Learner, episodes: int, max_steps: int, **settings: Any
    ) -> Trainer:
        seats: dict[str, Any] = dict.fromkeys(PLAYERS, other) | {self.player: self.learner}
        trainer = Trainer(game, max_steps=max_steps, **seats, **settings)
        trainer.play(episodes)
        return trainer


def _warn_of_fault(candidate: _Candidate, option: str, case: Case) -> None:
    """A learner need not know an option that its games do not use, so this is no error."""
    try:
        candidate.test_value(case)
    except Exception as error:
        warnings.warn(
            f"The learner is not fit for games with `{option}`: {error}. To test only the options "
            "that you use, give learner_test your game.",
            stacklevel=3,
        )


def _alike(first: list[Any], second: list[Any]) -> bool:
    """Whether two runs have the same returns, which come first, and nearly the same arrays."""
    pairs = zip(first, second, strict=True)
    return np.array_equal(first[0], second[0]) and all(np.allclose(*two) for two in pairs)
