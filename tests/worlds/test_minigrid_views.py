"""A table must match the real `step`, whatever a subclass does with its observation."""

import copy

import numpy as np
import pytest
from minigrid.envs import EmptyEnv

import hrl_games as hg


def cropped(view):
    view["image"] = view["image"][:, :, :1]
    return (view["image"] == 8).any()  # the goal is in view


def reading(read):
    class Reads(EmptyEnv):
        def step(self, action):
            view, _, *rest = super().step(action)
            return view, float(read(view)), *rest

    return Reads(size=5)


class LooksOnSuccess(EmptyEnv):
    def _reward(self):
        return 1.0 + self.gen_obs().get("direction", 5)


class Blind(EmptyEnv):
    def gen_obs_grid(self, agent_view_size=None):
        self.agent_dir %= 2  # only ever faces east or south
        return super().gen_obs_grid(agent_view_size)

    def _reward(self):
        return 1.0


@pytest.mark.parametrize(
    "make",
    [
        lambda: reading(lambda view: view.get("direction") == 1),
        lambda: reading(cropped),
        lambda: reading(lambda view: {**view}["direction"]),
        lambda: reading(lambda view: copy.copy(view).pop("direction")),
        lambda: reading(lambda view: len(view) + ("image" in view)),
        lambda: LooksOnSuccess(size=5),
        lambda: Blind(size=5),
    ],
)
def test_the_table_is_what_real_play_gives(make):
    env, ended = make(), True
    world = hg.World.from_gymnasium(env)
    for action in np.random.default_rng(0).choice(3, 600, p=[0.25, 0.25, 0.5]):
        if ended:
            env.reset(seed=0)
            state = 0
        _, reward, ended, _, _ = env.step(action)
        outcome = state * 7 + action
        state = world.next_state[outcome]
        assert (world.reward[outcome], world.layout.headings[state]) == (reward, env.agent_dir)


def test_a_kept_view_is_hidden_state():
    class Keeps(EmptyEnv):
        last = None

        def step(self, action):
            view, _, *rest = super().step(action)
            before, self.last = self.last or view, view
            return view, float(before["direction"]), *rest

    with pytest.raises(hg.InputError, match="its step changes 'last'"):
        hg.World.from_gymnasium(Keeps(size=5))


def test_the_replay_notices_a_view_that_was_wrongly_skipped(monkeypatch):
    def skip(env):
        env.gen_obs = dict

    monkeypatch.setattr("hrl_games.worlds.minigrid.explore.skip_unread_views", skip)
    with pytest.raises(hg.InputError, match="of a replay"):
        hg.World.from_gymnasium(reading(len))


@pytest.mark.parametrize("moves", ["compass", "turning"])
def test_a_picture_with_marks_is_minigrids_own(moves):
    from minigrid.core.world_object import Ball, Floor

    layout = hg.World.from_map("S.LG\n....", moves=moves).layout
    grid, lit = layout.grid(0), np.zeros((4, 3), bool)
    grid.set(1, 0, Floor("blue"))
    lit[1, 0] = lit[3, 0] = True
    if moves == "compass":
        grid.set(0, 0, Ball("red"))
    expected = grid.render(32, (0, 0), 0 if moves == "turning" else None, lit)
    np.testing.assert_array_equal(layout.image(0, [(1, 0), (3, 0)]), expected)
