"""One seat of the game as a Gymnasium environment, with a learner or a policy in the other."""

import copy
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.random import SFC64, Generator
from numpy.typing import NDArray

from hrl_games.adapters.encoding import Observations, observed
from hrl_games.adapters.seat import Outsider, SeatView, Step, flags, is_idle, manage, work
from hrl_games.core.arrays import Bools
from hrl_games.core.errors import InputError
from hrl_games.core.random import stream
from hrl_games.game import rules
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.game.paths import blank_path, path_to
from hrl_games.game.screen import Screen
from hrl_games.learners.protocol import Learner
from hrl_games.training import order


class _ComparableBits(SFC64):
    """The same bits. `check_env` compares states with ==, which fails on SFC64's array."""

    @property
    def state(self) -> Any:
        state: Any = super().state
        return state | {"state": {"state": state["state"]["state"].tolist()}}

    @state.setter
    def state(self, value: Any) -> None:
        vars(SFC64)["state"].__set__(self, value)


class SeatEnv(SeatView, gymnasium.Env[Any, Any]):
    """The MDP that `player` faces. Learn in it with `gamma=env.discount`.

    `other` sits in the other seat: a `Pair`, which is frozen, or a learner, by default
    `QLearning()`. A learner keeps what it has learned through every `reset`, seeded or not.

    The manager's step is a whole epoch, and its reward is discounted within it (Eq. 8a). No epoch
    is cut short: the one in which `max_steps` falls is played to its end.

    Where epochs vary in length, so does the manager's discount. With `fixed_discount` its step is
    then one step of the world, and in mid-epoch it observes what the worker does, and is idle.
    `with_path` adds the `path` of the epoch so far to the `info` of the manager's steps.

    A worker whose horizon is the epoch terminates at each epoch's end. Then `info["goes_on"]` is
    true, and a `reset` without a seed resumes play.
    """

    metadata = {"render_modes": list(Screen.MODES), "render_fps": Screen.FPS}  # noqa: RUF012
    position: rules.Position

    def __init__(
        self,
        game: FeudalGame,
        player: Player,
        other: Learner | Pair | None = None,
        *,
        max_steps: int = 300,
        observations: Observations = "index",
        equal_spaces: bool = False,
        fixed_discount: bool = False,
        with_path: bool = False,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(game, player, other, max_steps, observations, equal_spaces, fixed_discount)
        self.render_mode = render_mode
        if with_path and player == "worker":
            raise InputError("with_path is for the manager's seat; the worker sees its own steps")
        self._with_path = bool(with_path)
        self.observation_space = self.encoding.observation_space(player)
        self.action_space = self.encoding.action_space(player)
        self.episodes = 0
        """How many of the game's have been started."""

        arguments = {
            "game": game,
            "player": player,
            "other": other,
            "max_steps": max_steps,
            "observations": observations,
            "equal_spaces": equal_spaces,
            "fixed_discount": fixed_discount,
            "with_path": with_path,
            "render_mode": render_mode,
        }
        self.spec = EnvSpec("hrl_games/seat-v0", f"{__name__}:make_seat_env", kwargs=arguments)
        self._rules = rules.interpreted(self._rules)
        self._screen = Screen(game, render_mode)
        self._outsider = Outsider([0])
        self._last_goals: dict[int, int] = {}
        self._under_way = self._unsettled = self._goes_on = False
        self._seed(None)

    @property
    def spec(self) -> EnvSpec | None:
        """What `gymnasium.make` needs to build this environment again."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # A seed does not undo learning. `make` sets the registry's spec, which cannot know of it.
        self._spec = spec and replace(spec, nondeterministic=self._other_learns)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None or not self._goes_on:
            with order.explaining_goals(self.game):
                self._begin(seed)
        self._goes_on = False
        return self._show(), {"action_mask": self._mask()}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._under_way:
            raise InputError("no episode is under way; call reset() first")
        play = self._manage if self.player == "manager" else self._work
        try:  # quicker than `explaining_goals`
            step = play(action)
        except order.ForbiddenGoalError as error:
            raise error.explained(self.game) from None
        terminated, truncated, over = flags(step, self._discount)
        self.position, self._under_way = step.position, not over
        self._goes_on = terminated and self._under_way
        info: dict[str, Any] = {
            "discount": step.discount,
            "world_reward": step.world_reward,
            "needs_goal": self._unsettled and not self._under_way,
            "goes_on": self._goes_on,
            "action_mask": self._mask(),
        }
        if self._with_path and self._players.notes:
            info["path"] = path_to(self._players.notes, self.position)
        return self._show(), step.reward, terminated, truncated, info

    def action_masks(self) -> Bools:
        """[actions] The actions that may be played now, where sb3-contrib looks for them."""
        if not hasattr(self, "position"):
            raise InputError("no episode has begun; call reset() first")
        return self._mask().view(np.bool_)

    def finish(self, goal: int) -> None:
        """Give the goal for the worker's last target, when `info["needs_goal"]` is true.

        Without this call, `reset` uses the goal last given in that state, if there was one.
        """
        if self._under_way or not self._unsettled:
            raise InputError('finish() follows only a step whose info["needs_goal"] is true')
        self._give(self.encoding.decode("manager", goal, self.position.state))

    def render(self) -> Any:
        if not hasattr(self, "position"):
            raise InputError("there is nothing to render; call reset() first")
        unopened = self.player == "manager" and not self.position.steps
        return self._screen.show(self.position, unopened or self._unsettled)

    def close(self) -> None:
        self._screen.close()

    def _seed(self, seed: int | None) -> None:
        """Use the streams that `train` would."""
        entropy: Any = stream(seed, "world").bit_generator.seed_seq
        self._np_random = Generator(_ComparableBits(entropy))
        self._np_random_seed = entropy.entropy
        manager, worker = self._in_seat_order(self._outsider, self.other)
        notes = blank_path(self.game) if self._with_path else order.notes_for(manager, self.game)
        self._players = order.Players(
            manager, worker, stream(seed, "manager"), stream(seed, "worker"), notes
        )

    def _begin(self, seed: int | None) -> None:
        """Start one of the game's episodes."""
        if self._unsettled and self.position.state in self._last_goals:
            self._give(self._last_goals[self.position.state])
        if seed is not None:
            self._seed(seed)
        self._under_way, self._unsettled = True, False
        self.position = rules.begin(self._rules, self.np_random)
        if self.player == "worker":
            self._open()

    def _open(self) -> None:
        self.position = order.open_episode(self._rules, self._players, self.position, self.episodes)
        self.episodes += 1

    def _give(self, goal: int) -> None:
        """Play the outside manager's goal, which the worker's last update may be waiting for."""
        self._outsider.move[0] = self._last_goals[self.position.state] = goal
        if self._unsettled:
            self._unsettled = False
            self.position = order.follow_up(self._rules, self._players, self.position)
        else:
            self._open()

    def _manage(self, action: Any) -> Step:
        if not self._idle():
            self._give(self.encoding.decode("manager", action, self.position.state))
        step = manage(self._rules, self._players, self.position, self._stepwise, self.np_random)
        self._unsettled = rules.needs_goal(step.position)
        return step

    def _work(self, action: Any) -> Step:
        self._outsider.move[0] = self.encoding.decode("worker", action, self.position.state)
        return work(self._rules, self._players, self.position, self.np_random)

    def _idle(self) -> bool:
        return is_idle(self.position, self._stepwise)

    def _mask(self) -> NDArray[np.int8]:
        if self._idle():
            return self.encoding.idle_mask("manager", self.position.epoch_goal)
        return self.encoding.mask(self.player, observed(self._rules, self.player, self.position))

    def _show(self) -> Any:
        if self.render_mode == "human":
            self.render()
        if self._idle():
            index = observed(self._rules, "worker", self.position)
            return self.encoding.encode_idle("manager", "worker", index, self.position.epoch_goal)
        return self.encoding.encode(self.player, observed(self._rules, self.player, self.position))


def make_seat_env(
    game: FeudalGame, player: Player, other: Learner | Pair | None = None, **options: Any
) -> SeatEnv:
    """The environment registered as `hrl_games/seat-v0`.

    `make_vec` gives every copy the same `other`, and a learner may be its own agent.
    """
    own = other if isinstance(other, Pair) else copy.deepcopy(other)
    return SeatEnv(game, player, own, **options)


vars(make_seat_env)["metadata"] = SeatEnv.metadata  # `make` reads the render modes here
