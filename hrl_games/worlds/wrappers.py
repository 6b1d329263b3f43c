"""Which of the wrappers around an environment may be left out of its world."""

from types import MethodType
from typing import Any

import gymnasium
from gymnasium import wrappers
from minigrid.wrappers import DirectionObsWrapper

from hrl_games.core.errors import InputError

_PLAY = ("step", "reset")
_HARMLESS = (
    gymnasium.Env,
    gymnasium.Wrapper,
    gymnasium.ObservationWrapper,
    wrappers.DelayObservation,
    wrappers.FrameStackObservation,
    wrappers.HumanRendering,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeAwareObservation,
    wrappers.TimeLimit,
    DirectionObsWrapper,
)
"""The classes whose `step` and `reset` leave dynamics and rewards alone. Other observation wrappers
inherit both, except `MaxAndSkipObservation`, which repeats actions."""


def plain_environment(env: Any) -> Any:
    """`env.unwrapped`, provided that the wrappers change only what is seen or recorded."""
    *outer, base = _layers(env)
    for wrapper in outer:
        if any(kind not in _HARMLESS and vars(kind).keys() & _PLAY for kind in type(wrapper).mro()):
            raise InputError(
                f"the wrapper {type(wrapper).__name__} may change the dynamics, the start or the "
                "reward. To do without it, pass env.unwrapped"
            )
    return base


def require_unpatched(env: Any) -> None:
    """Refuse a `step` or `reset` that was assigned to `env`, or to anything that it wraps."""
    for layer in _layers(env):
        for name in _PLAY:
            own = MethodType(getattr(type(layer), name), layer)
            if vars(layer).get(name, own) != own:
                raise InputError(
                    f"its {name} was replaced on the instance of {type(layer).__name__}; make the "
                    "change in a subclass of the environment"
                )


def _layers(env: Any) -> list[Any]:
    """`env` and all that it wraps, from the outside in."""
    return [env, *_layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]
