"""How observations and actions look to an outside library. Every view and `tabulate` share it."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hrl_games.core.arrays import Ints, instance
from hrl_games.core.errors import InputError
from hrl_games.core.options import one_of
from hrl_games.game.env import legal_action
from hrl_games.game.game import PLAYERS, FeudalGame, Player
from hrl_games.game.observations import Sizes, worker_observation, worker_point
from hrl_games.game.rules import Position
from hrl_games.learners.protocol import Seat
from hrl_games.worlds.world import World

Observations: TypeAlias = Literal["index", "factored"]


class Encoding:
    """Turns a player's observation, an integer, into what a library wants.

    "index" keeps the integer. "factored" gives a float32 vector of one-hot blocks: the state (by
    column, row, heading and objects where the world has a map), then the worker's goal and clock.

    With `equal_spaces` both players have the same spaces, and an observation is a dictionary of
    "observation" and "action_mask". With `idle_turns` a player also observes the other's turns,
    and with `pauses` the ticks in which neither moves.
    """

    def __init__(
        self,
        game: FeudalGame,
        observations: Observations = "index",
        equal_spaces: bool = False,
        *,
        idle_turns: bool = False,
        pauses: bool = False,
    ) -> None:
        one_of("observations", observations, get_args(Observations))
        self.game, self.factored = instance("game", game, FeudalGame), observations == "factored"
        self.equal_spaces, self.idle_turns = bool(equal_spaces), idle_turns
        self.pauses = pauses
        self._shapes = {player: Seat(game, player).shape for player in PLAYERS}
        if self.factored:
            self._state_columns, self._state_width = _state_columns(game.world)

    def n_actions(self, player: Player) -> int:
        """The size of a player's action space, masked actions included."""
        if self.equal_spaces:
            return max(self.game.n_goals, self.game.n_actions)
        return self._shapes[player][1]

    def width(self, player: Player) -> int:
        """The length of a factored observation, or the number of indices."""
        if self.factored:
            short = player == "manager" and not (self.equal_spaces or self.idle_turns)
            beyond_state = self.game.n_goals + self.game.period + self.pauses
            return self._state_width + (0 if short else beyond_state)
        if self.idle_turns:
            return self._shapes["manager"][0] + self._shapes["worker"][0] * (1 + self.pauses)
        return self._shapes["worker" if self.equal_spaces else player][0]

    def action_space(self, player: Player) -> spaces.Discrete[np.int64]:
        return spaces.Discrete(self.n_actions(player))

    def observation_space(self, player: Player) -> spaces.Space[Any]:
        width = self.width(player)
        space = spaces.Box(0, 1, (width,), np.float32) if self.factored else spaces.Discrete(width)
        if not self.equal_spaces:
            return space
        mask = spaces.Box(0, 1, (self.n_actions(player),), np.int8)
        return spaces.Dict({"observation": space, "action_mask": mask})

    def mask(self, player: Player, index: int | Ints) -> NDArray[np.int8]:
        """[actions] or [B, actions] 1 for each action that `player` may play on seeing `index`."""
        batch = index.shape if isinstance(index, np.ndarray) else ()
        mask = np.zeros((*batch, self.n_actions(player)), np.int8)
        own = self._shapes[player][1]
        mask[..., :own] = self.game.allowed[index] if player == "manager" else 1
        return mask

    def idle_mask(self, player: Player, held: int | Ints) -> NDArray[np.int8]:
        """[actions] or [B, actions] 1 for the action `held` alone."""
        batch = held.shape if isinstance(held, np.ndarray) else ()
        mask = np.zeros((*batch, self.n_actions(player)), np.int8)
        mask[*map(np.arange, batch), held] = 1
        return mask

    def encode(self, player: Player, index: int | Ints) -> Any:
        """What `player` observes on its own turn. An array of indices gives a batch."""
        observation: Any = index
        if self.factored:
            observation = self.features(player, index)
        elif not isinstance(index, np.ndarray):
            observation = np.int64(index)
        if not self.equal_spaces:
            return observation
        return {"observation": observation, "action_mask": self.mask(player, index)}

    def encode_idle(self, player: Player, mover: Player | None, index: Any, held: Any) -> Any:
        """What `player` observes while the other, who observes `index`, is the `mover`.

        With no mover it is the pause before the worker observes `index`. Indices go on after the
        player's own, with pauses last. The mask allows only the action `held`.
        """
        observation: Any
        if self.factored:
            observation = self.tick_features(mover, index)
        else:
            before = [player] if mover else PLAYERS
            observation = np.int64(sum(self._shapes[each][0] for each in before) + index)
        if not self.equal_spaces:
            return observation
        return {"observation": observation, "action_mask": self.idle_mask(player, held)}

    def tick_features(self, mover: Player | None, index: int) -> NDArray[np.float32]:
        """[width] The `mover`'s features. In a pause, the worker's with the last column set."""
        features = self.features(mover or "worker", index)
        if mover is None:
            features[-1] = 1
        return features

    def features(self, player: Player, index: int | Ints) -> NDArray[np.float32]:
        """[width] or [B, width] A factored observation. The manager's has no goal and no clock."""
        batch = isinstance(index, np.ndarray)
        out = np.zeros((*np.shape(index), self.width(player)), np.float32)
        rows: Sequence[Any] = [np.arange(len(out))] if batch else []
        state = index
        if player == "worker":
            state, goal, clock = worker_point(self.game, index)
            out[*rows, self._state_width + goal] = 1
            out[*rows, self._state_width + self.game.n_goals + clock] = 1
        out[*rows, self._state_columns[:, state]] = 1
        return out

    def decode(self, player: Player, action: Any, state: int) -> int:
        """`action` as an int, if `player` may play it in the world's `state`."""
        masked = ", as its action mask shows" if self.equal_spaces else ""
        move = legal_action(f"the {player}", action, self._shapes[player][1], masked)
        if player == "manager" and not self.game.allowed[state, move]:
            raise InputError(self.game.forbidden(state, move))
        return move


def observed(sizes: Sizes, player: Player, position: Position) -> int:
    """The index that `player` observes at `position`."""
    if player == "manager":
        return position.state
    index: int = worker_observation(sizes, position.state, position.goal, position.clock)
    return index


def other_player(player: Player) -> Player:
    return "worker" if player == "manager" else "manager"


def _state_columns(world: World) -> tuple[Ints, int]:
    """[blocks, S] The columns that each state sets, and how many columns there are."""
    layout = world.layout
    if layout is None:
        return np.arange(world.n_states)[None], world.n_states
    factors = [*layout.tiles.T, *([] if layout.headings is None else [layout.headings])]
    if (scenes := layout.scenes) is not None:
        objects = scenes.objects.reshape(len(scenes.objects), -1)
        factors += [column[scenes.index] for column in objects.T if np.ptp(column)]
    # States that all of this leaves alike get a block that tells them apart.
    look = np.unique(np.stack(factors), axis=1, return_inverse=True)[1].ravel()
    order = np.argsort(look, kind="stable")
    variant = np.empty_like(look)
    variant[order] = np.arange(len(look)) - np.searchsorted(look[order], look[order])
    if variant.any():
        factors.append(variant)
    blocks = np.stack([np.unique(factor, return_inverse=True)[1] for factor in factors])
    sizes = blocks.max(axis=1) + 1
    return blocks + (np.cumsum(sizes) - sizes)[:, None], int(sizes.sum())
