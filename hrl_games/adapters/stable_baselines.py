"""One seat in many worlds, in the vector protocol of Stable-Baselines3."""

from importlib.util import find_spec

if find_spec("stable_baselines3") is None:
    raise ModuleNotFoundError(
        "this needs Stable-Baselines3, an optional extra: pip install 'hrl-games[deep]'",
        name="stable_baselines3",
    )

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv

from hrl_games.adapters.vector.seat_env import VectorSeatEnv
from hrl_games.core.errors import InputError
from hrl_games.game.game import FeudalGame, Player
from hrl_games.game.pair import Pair
from hrl_games.learners.protocol import Learner

__all__ = ["SeatVecEnv"]

_BY_WORLD = ("action_masks", "render")
"""The methods that give one result for each world."""


class SeatVecEnv(VecEnv):  # type: ignore[misc]
    """A `VectorSeatEnv` as a `VecEnv`. It takes the same arguments, but for `autoreset_mode`.

    Stable-Baselines3 has one gamma, so `fixed_discount` is true unless you say otherwise.
    """

    def __init__(
        self,
        game: FeudalGame,
        player: Player,
        num_envs: int,
        other: Learner | Pair | None = None,
        **options: Any,
    ) -> None:
        if "autoreset_mode" in options:
            raise InputError("a VecEnv always resets in the same step; leave out autoreset_mode")
        options = {"fixed_discount": True, "autoreset_mode": AutoresetMode.SAME_STEP, **options}
        self.vector_env = env = VectorSeatEnv(game, player, num_envs, other, **options)
        self._actions: Any = None
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    @property
    def discount(self) -> float:
        """Give this to the algorithm as gamma."""
        return self.vector_env.discount

    def reset(self) -> Any:
        observations, info = self.vector_env.reset(seed=self._seeds[0])
        self.reset_infos = [{"action_mask": mask} for mask in info["action_mask"]]
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.vector_env.step(self._actions)
        columns = (truncated, info["discount"], info["world_reward"], info["goes_on"])
        infos = [
            {"TimeLimit.truncated": cut, "discount": discount, "world_reward": paid, "goes_on": on}
            for cut, discount, paid, on in zip(*(each.tolist() for each in columns), strict=True)
        ]
        ended = terminated | truncated
        for world in np.flatnonzero(ended):
            infos[world]["terminal_observation"] = info["final_obs"][world]
            self.reset_infos[world] = {"action_mask": info["action_mask"][world]}
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.vector_env.close()

    def get_images(self) -> list[Any]:
        return list(self.vector_env.render())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.vector_env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError("the worlds share their attributes; leave out indices")
        setattr(self.vector_env, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        """The worlds are one object, so the method is called once."""
        result = getattr(self.vector_env, method_name)(*arguments, **keywords)
        worlds = self._get_indices(indices)
        return [result[world] if method_name in _BY_WORLD else result for world in worlds]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
