"""Judge Lemmas 2 and 3 for a game. Their proofs need a worker whose best response is fixed."""

from hrl_games.analysis.checks.commitments.reply import Reply
from hrl_games.analysis.checks.tolerance import NoisyValues, round_off
from hrl_games.analysis.theory.findings import Finding, Judgement
from hrl_games.analysis.values.epoch import one_hot
from hrl_games.analysis.values.model import Model
from hrl_games.analysis.values.valuation import Valuation
from hrl_games.game.game import FeudalGame

_LOOKS_AHEAD = (
    "the worker looks past the epoch's end, so its best response may depend on the manager"
)
_UP_TO_TIES = (
    "it holds up to ties: a pair that meets Definition 1 is Stackelberg if the worker breaks its "
    "ties in the manager's favour, and here they may matter"
)


def judge_lemmas(game: FeudalGame) -> tuple[Finding, Finding]:
    """Neither is ever `broken`: where a proof fails, its claim may still be true."""
    lemma_2: Judgement = "not established", f"{_LOOKS_AHEAD}; there may be several limits, or none"
    lemma_3: Judgement = "not established", f"{_LOOKS_AHEAD}; a commitment may earn more"
    if cause := _why_the_reply_is_fixed(game):
        lemma_2 = "met", f"{cause}, so the manager faces one MDP, whose operator contracts"
        lemma_3 = (
            "met",
            "every pair that meets Definition 1 is Stackelberg, however ties are broken",
        )
        if not _ties_are_harmless(Model(game)):
            lemma_3 = "not established", _UP_TO_TIES
    return Finding("lemma 2", None, *lemma_2), Finding("lemma 3", None, *lemma_3)


def _why_the_reply_is_fixed(game: FeudalGame) -> str | None:
    """Why the worker's best response is the same against every manager, if it surely is."""
    if game.worker_horizon == "epoch":
        return "the worker's horizon is the epoch"
    if game.n_actions == 1:
        return "the worker has only one action"
    if game.allowed.sum(axis=1).max() == 1:
        return "each state allows only one goal"
    return None


def _ties_are_harmless(model: Model) -> bool:
    """Whether some goals earn the most that any commitment could, even when ties go against them.

    A best response to any optimal worker then earns as much, in every state.
    """
    reply = Reply(model, model.allowed / model.allowed.sum(axis=0))
    best = Valuation.solve(reply.favourable(model.any_goal), model.live)
    goals = one_hot(model.any_goal.goals(best.goal_values), model.game.n_goals)
    shortfall = reply.ceiling_of(model.any_goal) - Reply(model, goals).adverse_floor
    known = NoisyValues(best.values, best.sizes, round_off(model, "manager"), best.lost)
    return bool(((shortfall <= known.negligible) & ~known.lost)[model.live].all())
