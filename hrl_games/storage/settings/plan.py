"""When a run ends, from its settings."""

from hrl_games.core.errors import InputError
from hrl_games.storage.settings.model import NEVER, TrainingSettings
from hrl_games.training.plan import Plan
from hrl_games.training.settling.stopping import Settling

DEFAULT_UNTIL = "nash.start"


def wants_settling(training: TrainingSettings) -> bool:
    """Settings that say nothing of the end ask for it, and so do those that give it an aim."""
    if training.settle is not None:
        return training.settle
    ends = training.episodes, training.steps, training.until, training.max_episodes
    aims = training.settle_gap, training.settle_budget
    return all(end is None for end in ends) or any(aim is not None for aim in aims)


def plan_of(training: TrainingSettings, can_settle: bool = True, seeks_nash: bool = True) -> Plan:
    """`episodes` or `steps` with no `until` or `max_episodes` means exactly that many.

    With no length, learners that cannot settle go on until `DEFAULT_UNTIL`, if they seek it.
    """
    if training.episodes is not None and training.steps is not None:
        raise InputError("give training.episodes or training.steps, not both")
    wanted = wants_settling(training)
    has_length = training.episodes is not None or training.steps is not None
    exact = not seeks_nash or has_length or (wanted and can_settle)
    until = training.until or (NEVER if exact and training.max_episodes is None else DEFAULT_UNTIL)
    settle = (
        Settling(training.settle_gap, training.settle_budget) if wanted and can_settle else None
    )
    episodes = training.episodes
    if episodes is None:
        episodes = Plan.episodes
        if training.max_episodes is not None:
            episodes = min(episodes, training.max_episodes)
    return Plan(
        episodes,
        None if until == NEVER else until,
        training.max_episodes,
        training.check_every,
        settle,
        training.steps,
        training.curve,
    )
