"""Train two learners on a game."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, TypeAlias

from hrl_games.core.arrays import Floats, Ints
from hrl_games.core.errors import InputError
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.game.stakes import steps_to_reward
from hrl_games.learners.protocol import Agent, Learner
from hrl_games.training.engines import Engine
from hrl_games.training.history import Measurement, measure
from hrl_games.training.plan import MOST_EPISODES, Plan
from hrl_games.training.settling.stopping import Settled, Settling, Stopping, as_settling
from hrl_games.training.trainer import Trainer

Ending: TypeAlias = Literal["episodes", "steps", "until", "budget", "callback"]
Callback: TypeAlias = Callable[[Trainer], bool | None]


@dataclass(frozen=True, eq=False)
class Run:
    """What training gave."""

    pair: Pair
    returns: Floats = field(repr=False)
    """The world's reward in each episode, exploration included."""
    history: tuple[Measurement, ...] = field(repr=False)
    episodes: int
    ending: Ending
    """Why it ended: its episodes or steps were done, a check held, a budget ran out, a callback."""
    engine: str
    """As asked for, "compiled", or "hybrid": the compiled loop, calling an agent in Python."""
    engine_reason: str
    agents: dict[Player, Agent] = field(repr=False)
    """As the episodes left them."""
    settled: Settled | None = None
    steps: int | None = None
    """The world's steps in the episodes; `None` after a checkpoint that did not count them."""
    lengths: Ints | None = field(default=None, repr=False)
    """The steps in each episode of `returns`."""


def train(
    game: FeudalGame,
    episodes: int | None = None,
    max_steps: int = 300,
    seed: int = 0,
    *,
    steps: int | None = None,
    manager: Learner | None = None,
    worker: Learner | None = None,
    until: str | None = None,
    max_episodes: int | None = None,
    settle: bool | Settling = False,
    check_every: int | None = None,
    curve: int | None = None,
    callback: Callback | None = None,
    exploring_starts: bool = False,
    engine: Engine = "auto",
) -> Run:
    """Train a manager and a worker (see `default_learner`) for `episodes` of `max_steps`.

    That is 5,000 by default. Or give `steps`, for exactly that many steps of the world; then
    `check_every` counts steps too.

    With `until`, the name of a check such as "nash.start", training then goes on until that holds
    or `max_episodes` are used. `check_every` records exact measurements in `run.history`. Neither
    changes what is learned. `callback` gets the `Trainer` after each stretch of episodes and each
    measurement, and returns `True` to stop. `exploring_starts` begins each episode in any state
    where the manager can have a turn. `engine` is "compiled", "python" or "aec"; all three give
    the same bits, and "auto" compiles all but the agents that are ordinary objects.

    `curve` spaces the measurements for a log axis: that many in each tenfold, from `check_every`
    on. They then hold only the values, gains and gap from the start, which is much quicker.

    With `settle`, two Q-learners then go on in turns, from exploring starts, until their tables
    meet Definition 1; or in a world of chance, until the relative gap is at most 1%.
    """
    settling = as_settling(settle)
    if episodes is not None and steps is not None:
        raise InputError("give episodes or steps, not both")
    episodes = Plan.episodes if episodes is None else episodes
    plan = Plan(episodes, until, max_episodes, check_every, settling, steps, curve)
    trainer = Trainer(
        game,
        manager=manager,
        worker=worker,
        max_steps=max_steps,
        seed=seed,
        exploring_starts=exploring_starts,
        engine=engine,
    )
    if settling:
        trainer.require_can_settle()
    if not (exploring_starts or settling) and (
        note := reward_out_of_reach(game, trainer.max_steps)
    ):
        warnings.warn(note, stacklevel=2)
    return follow(trainer, plan, callback)


def reward_out_of_reach(game: FeudalGame, max_steps: int) -> str | None:
    """A note, if no episode of `max_steps` from the start can come to the world's best reward."""
    if game.n_states <= max_steps or (steps := steps_to_reward(game.world)) <= max_steps:
        return None
    return (
        f"The world's best reward is {steps:,} steps from the start, and max_steps is "
        f"{max_steps:,}, so no episode from the start can reach it. Raise max_steps."
    )


def follow(trainer: Trainer, plan: Plan, callback: Callback | None = None) -> Run:
    """Carry out what is left of `plan`."""
    while not (ending := _look(trainer, plan, callback)):
        done = _count(trainer, plan)
        if plan.steps is None:
            trainer.play_chunk(plan.next_pause(done) - done)
        else:
            episodes = plan.budget - trainer.episodes if done >= plan.steps else MOST_EPISODES
            trainer.play_chunk(episodes, plan.next_pause(done) - done)
    settled = None
    if plan.settle and ending != "callback":
        settled = _settle(trainer, plan.settle, callback)
        ending = "callback" if settled is None else "until" if settled.reached else "budget"
    unsettled = not plan.settle or (settled is not None and not settled.kept)
    return Run(
        pair=trainer.episodes_pair() if unsettled else trainer.pair(),
        returns=trainer.returns,
        history=tuple(trainer.history),
        episodes=trainer.episodes,
        ending=ending,
        engine=trainer.engine,
        engine_reason=trainer.engine_reason,
        agents=trainer.agents,
        settled=settled,
        steps=trainer.steps,
        lengths=trainer.lengths,
    )


def _settle(trainer: Trainer, settling: Settling, callback: Callback | None) -> Settled | None:
    """How settling ended, or `None` if the callback stopped it."""
    stopping = Stopping(settling, trainer.begin_settling(), trainer.checker)
    while not stopping.is_due():
        trainer.settle_chunk()
        if callback is not None and callback(trainer) is True:
            return None
    return stopping.outcome(trainer.episodes_pair())


def _count(trainer: Trainer, plan: Plan) -> int:
    """The episodes or the steps so far."""
    if plan.steps is None:
        return trainer.episodes
    if trainer.steps is None:
        raise InputError("this run was saved before steps were counted; lengthen it by episodes")
    return trainer.steps


def _look(trainer: Trainer, plan: Plan, callback: Callback | None) -> Ending | None:
    """Do what is due after the episodes so far, and say whether the run ends there."""
    done, history = _count(trainer, plan), trainer.history
    examine = cache(lambda: trainer.checker.examine(trainer.episodes_pair()))  # solved only once
    ending: Ending | None = None
    if plan.next_test(done) == done or (done >= plan.length and trainer.episodes >= plan.budget):
        if plan.until is None:
            ending = "episodes" if plan.steps is None else "steps"
        elif examine().holds(plan.until):
            ending = "until"
        elif trainer.episodes >= plan.budget:
            ending = "budget"
    due = plan.records(done) or (ending and plan.check_every)
    now = trainer.episodes, trainer.steps
    if due and not (history and (history[-1].episode, history[-1].steps) == now):
        history.append(measure(examine(), *now, trainer.max_steps, brief=bool(plan.curve)))
    stop = callback is not None and callback(trainer) is True
    return "callback" if stop and (plan.settle or not ending) else ending
