import numpy as np
import pytest

import hrl_games as hg
from hrl_games.game.stakes import is_risky, stakes
from hrl_games.worlds.graph import live_outcomes

LAVA = "S..\n.L.\n..G"


def by_reward(world):
    """The stakes of each reward, in the states where the agent acts."""
    acting = live_outcomes(world)
    return set(zip(world.reward[acting].tolist(), stakes(world)[acting].tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Taxi", {(-1, 0), (-10, -1), (20, 0)}),
        ("CliffWalking-v1", {(-1, 0), (-100, -1)}),
        ("FrozenLake-v1", {(0, 0), (0, -1), (1, 0)}),
    ],
)
def test_only_mishaps_cost_and_the_best_reward_is_left_to_the_manager(name, expected):
    assert by_reward(hg.load_world(name)) == expected


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 0), (1e6, -3e6)])
def test_stakes_have_no_unit(scale, shift):
    rewards = scale * np.array([[-4.0, 0, 0, 0, 1, 9]]) + shift
    world = hg.World.from_arrays(np.ones((1, 6, 1)), rewards, [1])
    np.testing.assert_allclose(stakes(world), [-1, 0, 0, 0, 0.25, 0])


def test_a_careful_worker_is_paid_for_its_goal_the_stakes_and_its_weight():
    world = hg.World.from_map("LS.G", step_reward=-0.5)
    game = hg.FeudalGame(world, hg.CarefulGoal([(2, 0)], world_weight=2))
    assert game.worker_reward[1, 0, 0].tolist() == [0, -1, -2, -1]  # east, south, west, north


@pytest.mark.parametrize(
    ("text", "slip", "risky"), [(LAVA, 0, False), (LAVA, 0.1, True), ("S..\n..G", 0.1, False)]
)
def test_risk_takes_both_chance_and_a_mishap(text, slip, risky):
    assert is_risky(hg.World.from_map(text, slip=slip)) == risky
