"""An agent for the compiled loop that passes each call on to one that runs in Python."""

from functools import partial
from sys import intern
from typing import Any, NamedTuple

from numpy.random import Generator

from hrl_games.compiled.callbacks import Held, Made, Method, call, call_for_index
from hrl_games.compiled.machine import quick_constructor
from hrl_games.game.game import PLAYERS
from hrl_games.game.paths import EpochPath
from hrl_games.learners.protocol import Agent, PathTransition, Seat, Transition
from hrl_games.training.order import add_path, refuse_action

_transition = quick_constructor(Transition)


class StandIn(NamedTuple):
    """Its type is the same for every agent, so a loop that holds one is cached on disk."""

    starts: Method
    acts: Method
    learns: Method
    rng: Held
    """The seat's generator, which compiled code cannot hand back as the same object."""
    make_transition: Held
    refuse: Held

    def start_episode(self, episode: int) -> None:
        call(self.starts, (episode,))

    def act(self, observation: int, rng: Generator) -> int:
        action: int = call_for_index(self.acts, (observation, self.rng), self.refuse)
        return action

    def learn(self, transition: Any, rng: Generator) -> None:
        call(self.learns, (Made(self.make_transition, transition), self.rng))


class PathStandIn(StandIn):
    """For a manager that asks for paths. Python copies each from the notes, so it may be kept."""

    def learn(self, transition: Any, rng: Generator) -> None:
        epoch = transition[:6], len(transition.path.goals)
        call(self.learns, (Made(self.make_transition, epoch), self.rng))


def stand_in(agent: Agent, seat: Seat, rng: Generator, notes: EpochPath | None = None) -> StandIn:
    """The stand-in for `agent`, which draws from `rng`. With `notes`, it learns from paths."""
    starts, acts, learns = (
        Method(Held(agent), Held(intern(name))) for name in ("start_episode", "act", "learn")
    )
    refuse = Held(partial(refuse_action, PLAYERS.index(seat.player), n_actions=seat.n_actions))
    if notes is None:
        return StandIn(starts, acts, learns, Held(rng), Held(_transition), refuse)
    return PathStandIn(starts, acts, learns, Held(rng), Held(partial(_with_path, notes)), refuse)


def _with_path(notes: EpochPath, epoch: tuple[tuple[Any, ...], int]) -> PathTransition:
    transition: PathTransition = add_path(notes, *epoch)
    return transition
