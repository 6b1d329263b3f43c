"""One seat of the game in many worlds at once, as a Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from hrl_games.adapters.encoding import Observations
from hrl_games.adapters.seat import SeatView
from hrl_games.adapters.vector.batches import count_worlds, integer_batch, merged, refuse, rows
from hrl_games.adapters.vector.engine import Engine
from hrl_games.adapters.vector.positions import recall
from hrl_games.adapters.vector.seat_play import BEGIN, MOVE, PLAYED, RESUME, WAIT
from hrl_games.core.arrays import Bools
from hrl_games.core.errors import InputError, LearnerError
from hrl_games.core.options import one_of
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.game.rules import needs_goal
from hrl_games.game.screen import Screen
from hrl_games.learners.protocol import Learner, read_only
from hrl_games.training.order import ForbiddenGoalError

_RENDER_MODES = ("rgb_array", "ansi")


class VectorSeatEnv(SeatView, VectorEnv[Any, Any, Any]):
    """`num_envs` worlds that each behave as a `SeatEnv`, with one agent in all their other seats.

    `autoreset_mode` is one of Gymnasium's. By default, the step after an episode's end ignores
    that world's action and gives its first observation. The worlds share one random stream, so
    `reset` takes one seed.
    """

    def __init__(
        self,
        game: FeudalGame,
        player: Player,
        num_envs: int,
        other: Learner | Pair | None = None,
        *,
        max_steps: int = 300,
        observations: Observations = "index",
        equal_spaces: bool = False,
        fixed_discount: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(game, player, other, max_steps, observations, equal_spaces, fixed_discount)
        if render_mode is not None:
            one_of("render_mode", render_mode, _RENDER_MODES)
        self.render_mode, self._screen = render_mode, Screen(game, render_mode)
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = {
            "autoreset_mode": self.autoreset_mode,
            "render_modes": list(_RENDER_MODES),
            "render_fps": Screen.FPS,
        }
        self.num_envs = count_worlds(num_envs, self.encoding, player)
        self.single_observation_space = self.encoding.observation_space(player)
        self.single_action_space = self.encoding.action_space(player)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._engine = Engine(self._rules, self.other, self._seat, self.num_envs, self._stepwise)
        self._batch, self._under_way = self._engine.batch, False
        self._np_random, self._np_random_seed = self._engine.rngs["world"], -1
        self._everywhere = read_only(np.ones(self.num_envs, bool))
        self._fixed_masks = None
        if player == "worker" or not (self._stepwise or game.terms.allowed is not None):
            self._fixed_masks = read_only(self.encoding.mask(player, self._batch.observation))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start every world again, or those in `options["reset_mask"]`.

        Without a seed, a world whose last `goes_on` was true resumes play.
        """
        chosen = self._chosen((options or {}).get("reset_mask"))
        resumes = (self._batch.task == RESUME) & self._under_way & (seed is None)
        if seed is not None:
            self._engine.seed(seed)
            self._np_random_seed = seed
        self._play_only(chosen, np.where(resumes, RESUME, BEGIN))
        return self._observations(), {
            "action_mask": self._masks(),
            "_action_mask": self._everywhere,
        }

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        batch = self._batch
        self._require_reset()
        if self.autoreset_mode is AutoresetMode.DISABLED and (batch.task != MOVE).any():
            raise InputError(
                f"world {np.flatnonzero(batch.task != MOVE)[0]}'s episode has ended; call "
                'reset(options={"reset_mask": terminated | truncated}) first'
            )
        batch.move[:] = integer_batch("actions", actions, self.num_envs)
        self._play()
        observations, rewards, moved = self._observations(), batch.reward.copy(), batch.moved.copy()
        terminated, truncated = batch.terminated.copy(), batch.truncated.copy()
        info = {
            "discount": batch.discount.copy(),
            "_discount": moved,
            "world_reward": batch.world_reward.copy(),
            "_world_reward": moved,
            "goes_on": batch.goes_on.copy(),
            "_goes_on": moved,
            "action_mask": self._masks(),
            "_action_mask": self._everywhere,
        }
        if self.autoreset_mode is AutoresetMode.SAME_STEP and batch.task.any():
            ended = terminated | truncated
            final = _final(observations, info, ended)
            self._play_only(ended, batch.task)
            observations, info = self._observations(), info | final | {"action_mask": self._masks()}
        return observations, rewards, terminated, truncated, info

    def action_masks(self) -> Bools:
        """[num_envs, actions] The actions that may be played now."""
        self._require_reset()
        return self._masks().view(np.bool_)

    def render(self) -> tuple[Any, ...]:
        self._require_reset()
        positions = map(recall, self._engine.positions)
        manages = self.player == "manager"
        return tuple(self._screen.show(each, manages and needs_goal(each)) for each in positions)

    def _require_reset(self) -> None:
        if not self._under_way:
            raise InputError("no episode is under way; call reset() first")

    def _chosen(self, reset_mask: Any) -> Bools:
        if reset_mask is None:
            return self._everywhere
        chosen = np.asarray(reset_mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask must be booleans of shape ({self.num_envs},)")
        if not (self._under_way or chosen.all()):
            raise InputError("the first reset must start every world; leave out reset_mask")
        return chosen

    def _play(self) -> None:
        self._under_way = False  # an error from the other seat leaves the worlds half played
        try:
            refused = self._engine.play()
        except ForbiddenGoalError as error:
            raise error.explained(self.game) from None
        except IndexError as error:
            if not self._engine.compiles_other:
                raise
            raise LearnerError(
                f"the {self._seat.player}'s learner {type(self.other).__name__} used an index that "
                "is out of bounds. Run it in a SeatEnv to see the line."
            ) from error
        self._under_way = True
        if refused != PLAYED:
            state = self._engine.positions["state"][refused]
            refuse(self.encoding, self.player, self._batch.move[refused], state, refused)

    def _play_only(self, chosen: Bools, tasks: NDArray[Any]) -> None:
        """Carry out `tasks` in the `chosen` worlds. The others keep theirs for later."""
        before = self._batch.task.copy()
        self._batch.task[:] = np.where(chosen, tasks, WAIT)
        self._play()
        self._batch.task[~chosen] = before[~chosen]

    def _observations(self) -> Any:
        index, encoding = self._batch.observation, self.encoding
        if not self._stepwise:
            return encoding.encode(self.player, index.copy())
        idle, watched, held = self._idle()
        watching = encoding.encode_idle("manager", "worker", watched, held)
        return merged(encoding.encode("manager", index[~idle]), watching, idle)

    def _masks(self) -> NDArray[np.int8]:
        index, encoding = self._batch.observation, self.encoding
        if self._fixed_masks is not None:
            return self._fixed_masks
        if not self._stepwise:
            return encoding.mask("manager", index)
        idle, _, held = self._idle()
        choosing = encoding.mask("manager", index[~idle])
        masks: NDArray[np.int8] = merged(choosing, encoding.idle_mask("manager", held), idle)
        return masks

    def _idle(self) -> tuple[Bools, Any, Any]:
        """Where the manager is idle; and there, what the worker observes and the goal given."""
        watched = self._batch.observation - self.game.n_states
        idle = watched >= 0
        return idle, watched[idle], self._engine.positions["epoch_goal"][idle]


def _autoreset_mode(given: AutoresetMode | str) -> AutoresetMode:
    name = given.value if isinstance(given, AutoresetMode) else given
    return AutoresetMode(one_of("autoreset_mode", name, [mode.value for mode in AutoresetMode]))


def _final(observations: Any, info: dict[str, Any], ended: Bools) -> dict[str, Any]:
    """The last observations and `info` of the worlds that `ended`, in `SyncVectorEnv`'s form."""
    last = np.full(len(ended), None, object)
    for world in np.flatnonzero(ended):
        last[world] = rows(observations, world)
    last_info = {key: ended if key.startswith("_") else value for key, value in info.items()}
    return {"final_obs": last, "_final_obs": ended, "final_info": last_info, "_final_info": ended}
