"""One seat, played from outside: what `SeatEnv` and `VectorSeatEnv` share.

An `Outsider` takes the seat in the usual order of play. The other seat holds a real agent. The
moves here run as they stand for one world, and compiled for many.
"""

from typing import Any, NamedTuple

from numpy.random import Generator

from hrl_games.adapters.encoding import Encoding, Observations, other_player
from hrl_games.compiled.jit import inlined
from hrl_games.core.arrays import instance, whole_number
from hrl_games.core.errors import InputError
from hrl_games.game.game import FeudalGame, Player, check_player
from hrl_games.game.pair import Pair
from hrl_games.game.rules import (
    Position,
    Rules,
    advance,
    epoch_ended,
    epoch_fits,
    is_over,
    make_rules,
    manager_discount,
    needs_goal,
    worker_discount,
)
from hrl_games.learners.frozen import Frozen
from hrl_games.learners.protocol import Learner, Seat
from hrl_games.learners.q_learning import QLearning
from hrl_games.learners.seating import agent_arrays, seat_learner
from hrl_games.training.order import Players, follow_up, worker_acts


class SeatView:
    """A game, the `player` who plays it from outside, and the agent in the other seat."""

    def __init__(
        self,
        game: FeudalGame,
        player: Player,
        other: Learner | Pair | None,
        max_steps: int,
        observations: Observations,
        equal_spaces: bool,
        fixed_discount: bool,
    ) -> None:
        self.game, self.player = instance("game", game, FeudalGame), check_player(player)
        self.max_steps = whole_number("max_steps", max_steps, 1)
        overrun = 0
        if player == "manager":  # no epoch is cut short
            self.max_steps += -self.max_steps % game.shortest_epoch
            overrun = game.period - game.shortest_epoch
        self._rules = make_rules(game, self.max_steps + overrun)
        self._stepwise = overrun > 0 and bool(fixed_discount)
        self._discount_varies = overrun > 0 and not fixed_discount
        self._discount = game.discount(player)
        self.encoding = Encoding(game, observations, equal_spaces, idle_turns=self._stepwise)

        other = QLearning() if other is None else other
        learner = Frozen(other) if isinstance(other, Pair) else other
        self._seat = Seat(game, other_player(player))
        self.other = seat_learner(learner, self._seat)
        """The agent in the other seat."""
        self._other_learns = not isinstance(learner, Frozen)

    @property
    def discount(self) -> float:
        """The one discount of every step that does not terminate."""
        if self._discount_varies:
            raise InputError(
                "this game's epochs vary in length, and so does the manager's discount. Bootstrap "
                'with info["discount"], or for a library with one gamma, make the '
                f"{type(self).__name__} with fixed_discount=True"
            )
        return self._discount

    def other_pair(self) -> Pair:
        """A copy of what the other seat holds now: half of a pair."""
        return Pair(**agent_arrays(self.other, self._seat))

    def _in_seat_order(self, outside: Any, other: Any) -> tuple[Any, Any]:
        """The manager's, and then the worker's."""
        return (outside, other) if self.player == "manager" else (other, outside)


class Outsider(NamedTuple):
    """Takes the outside player's seat, and plays the move that it was handed."""

    move: Any
    """[1]"""

    def start_episode(self, episode: int) -> None:
        pass

    def act(self, observation: int, rng: Generator) -> int:
        move: int = self.move[0]
        return move

    def learn(self, transition: Any, rng: Generator) -> None:
        pass


class Step(NamedTuple):
    """What came of the outside player's move."""

    position: Position
    reward: float
    discount: float
    world_reward: float
    out_of_time: bool


@inlined
def work(rules: Rules, players: Players, position: Position, rng: Generator) -> Step:
    """Play the outside worker's action."""
    position = advance(rules, position, worker_acts(rules, players, position), rng)
    position = follow_up(rules, players, position)
    discount, out_of_time = worker_discount(rules, position), is_over(rules, position)
    return Step(position, position.last_pay, discount, position.last_reward, out_of_time)


@inlined
def manage(
    rules: Rules, players: Players, position: Position, stepwise: bool, rng: Generator
) -> Step:
    """Play out the outside manager's goal: to the epoch's end, or if `stepwise`, for one step.

    A step that needs a new goal is left for the caller to `follow_up`, once it has that goal.
    """
    world_reward = 0.0
    while True:
        position = advance(rules, position, worker_acts(rules, players, position), rng)
        world_reward += position.last_reward
        if not needs_goal(position):
            position = follow_up(rules, players, position)
        if stepwise or epoch_ended(position):
            break
    reward, discount = position.epoch_reward, manager_discount(rules, position)
    if stepwise:
        reward = position.last_manager_pay
        discount = 0.0 if position.terminated else rules.manager_discounts[1]
    out_of_time = epoch_ended(position) and not epoch_fits(rules, position.steps)
    return Step(position, reward, discount, world_reward, out_of_time)


@inlined
def flags(step: Step, usual_discount: float) -> tuple[bool, bool, bool]:
    """Gymnasium's `terminated` and `truncated`, and whether the game's episode is over.

    A worker whose horizon is the epoch terminates at each epoch's end, and yet play goes on.
    """
    terminated = step.position.terminated or step.discount == 0 < usual_discount
    over = step.position.terminated or step.out_of_time
    return terminated, step.out_of_time and not terminated, over


@inlined
def is_idle(position: Position, stepwise: bool) -> bool:
    """Whether the outside manager only watches the next step."""
    return stepwise and not epoch_ended(position)
