"""When a run ends, from its settings."""

from hrl_games.storage.settings.model import NEVER, TrainingSettings
from hrl_games.training.plan import Plan

DEFAULT_UNTIL = "nash.start"


def plan_of(training: TrainingSettings) -> Plan:
    """`episodes` with no `until` or `max_episodes` means exactly that many."""
    exact = training.episodes is not None and training.max_episodes is None
    until = training.until or (NEVER if exact else DEFAULT_UNTIL)
    episodes = training.episodes
    if episodes is None:
        episodes = Plan.episodes
        if training.max_episodes is not None:
            episodes = min(episodes, training.max_episodes)
    return Plan(
        episodes, None if until == NEVER else until, training.max_episodes, training.check_every
    )
