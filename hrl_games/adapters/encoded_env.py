"""Factored observations and equal spaces for the AEC environment."""

from typing import Any

import numpy as np
from gymnasium.spaces import Space
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import BaseWrapper

from hrl_games.adapters.encoding import Encoding, Observations
from hrl_games.core.errors import InputError
from hrl_games.game.env import MANAGER, WORKER, FeudalEnv
from hrl_games.game.game import Player

PLAYER_OF: dict[str, Player] = {MANAGER: "manager", WORKER: "worker"}

_EPISODE = {"agent_selection", "agents", "infos", "rewards", "terminations", "truncations"}


class EncodedEnv(BaseWrapper):  # type: ignore[misc]
    """Wraps a `FeudalEnv`, and changes only its spaces. See `Encoding` for the options."""

    def __init__(
        self, env: AECEnv, observations: Observations = "index", equal_spaces: bool = False
    ) -> None:
        if not isinstance(getattr(env, "unwrapped", None), FeudalEnv):
            raise InputError(f"env must be a FeudalEnv, got {type(env).__name__}")
        if any(env.observation_space(a) != env.unwrapped.observation_space(a) for a in PLAYER_OF):
            raise InputError("env's observations are already changed; wrap the FeudalEnv first")
        super().__init__(env)
        self.encoding = Encoding(env.unwrapped.game, observations, equal_spaces)
        seats = PLAYER_OF.items()
        self.observation_spaces = {a: self.encoding.observation_space(p) for a, p in seats}
        self.action_spaces = {a: self.encoding.action_space(p) for a, p in seats}

    def __setattr__(self, name: str, value: Any) -> None:
        """What an outer wrapper sets here must reach the game, and not hide the game's own."""
        if name in _EPISODE:
            setattr(self.env, name, value)
        else:
            super().__setattr__(name, value)

    @property
    def infos(self) -> dict[str, dict[str, Any]]:
        """The game's own, with each `action_mask` as long as the action space here."""
        infos: dict[str, dict[str, Any]] = self.env.infos
        if self.encoding.equal_spaces:
            for agent, info in infos.items():
                if "action_mask" in info and len(info["action_mask"]) < self.action_spaces[agent].n:
                    mask = np.zeros(self.action_spaces[agent].n, np.int8)
                    mask[: len(info["action_mask"])] = info["action_mask"]
                    info["action_mask"] = mask
        return infos

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> Any:
        index = int(self.env.observe(agent))
        return self.encoding.encode(PLAYER_OF[agent], index)
