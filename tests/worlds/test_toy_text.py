import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete

import hrl_games as hg
from hrl_games.worlds.environments import registered_id

TAXI = registered_id("Taxi")  # its version depends on Gymnasium's


@pytest.mark.parametrize(
    ("name", "value"), [("Taxi", 6.32746431), ("CliffWalking-v1", -12.2478977)]
)
def test_episodes_end_where_the_table_says(name, value):
    assert hg.flat_optimum(hg.World.from_gymnasium(name), 0.99) == pytest.approx(value, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake-v1", {}),
        ("FrozenLake-v1", {"map_name": "8x8", "is_slippery": False}),
        ("FrozenLake-v1", {"desc": ["SFH", "SFG"], "success_rate": 1.0}),
        ("FrozenLake-v1", {"reward_schedule": [5, -3, -0.1], "success_rate": 0.7}),
        ("CliffWalking-v1", {"is_slippery": True}),
        ("Taxi", {"is_rainy": True}),
    ],
)
def test_values_match_value_iteration_on_the_table(name, options):
    env = gymnasium.make(name, **options).unwrapped
    values = [0.0] * len(env.P)
    for _ in range(35):
        values = [
            max(sum(p * (r + 0.5 * values[to] * (not end)) for p, to, r, end in o) for o in row)
            for row in (env.P[state].values() for state in range(len(values)))
        ]
    world = hg.World.from_gymnasium(name, **options)
    np.testing.assert_allclose(world.start, env.initial_state_distrib)
    assert hg.flat_optimum(world, 0.5) == pytest.approx(world.start @ values, abs=1e-8)


def test_grids_have_maps():
    lake = hg.World.from_gymnasium("FrozenLake-v1", desc=["SFH", "FFG"])
    assert lake.layout.text(4) == "..L\n.@G"
    cliff = hg.World.from_gymnasium("CliffWalking-v1")
    assert cliff.layout.text(cliff.start.argmax()).endswith("\n@LLLLLLLLLLG")
    taxi, encode = hg.World.from_gymnasium("Taxi"), gymnasium.make(TAXI).unwrapped.encode
    assert taxi.describe(encode(3, 1, 2, 0)) == "tile (1, 3), passenger at yellow, bound for red"
    assert taxi.describe(encode(0, 4, 4, 3)) == "tile (4, 0), passenger aboard, bound for blue"
    assert taxi.layout.text(encode(3, 1, 3, 1)) == "....g\n.....\n.....\n.@...\n...b."


def test_an_instance_is_left_untouched():
    env = gymnasium.make("FrozenLake-v1", render_mode="rgb_array")
    env.reset(seed=3)
    env.step(1)
    picture, before = env.render(), env.unwrapped.np_random.bit_generator.state
    assert hg.World.from_gymnasium(env).n_states == 16
    assert env.unwrapped.np_random.bit_generator.state == before
    np.testing.assert_array_equal(env.render(), picture)


class Coin(gymnasium.Env):
    """`P` says that the coin is fair, and that heads pay 1."""

    observation_space, action_space = Discrete(2), Discrete(1)

    def __init__(self, heads=0.5, prize=1, starts=1, **attributes):
        self.P = [[[(0.5, 0, 0, False), (0.5, 1, 1, True)]]] * 2
        self.heads, self.prize, self.starts = heads, prize, starts
        vars(self).update(attributes)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.integers(self.starts), {}

    def step(self, action):
        heads = self.np_random.random() < self.heads
        return int(heads), self.prize * heads, heads, False, {}


def test_any_environment_with_a_table():
    world = hg.World.from_gymnasium(Coin())
    assert hg.flat_optimum(world, 0.5) == pytest.approx(2 / 3)  # v = 1/2 + v/4
    assert (world.start.tolist(), world.layout) == ([1, 0], None)
    assert hg.World.from_gymnasium(Coin(starts=2, isd=[0.5, 0.5])).start.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        (Coin(heads=0.6), "state 0, action 0 gave .* P gives that probability 0.5"),
        (Coin(prize=2), r"\(1, 2.0, True\) .* probability 0$"),
        (Coin(starts=2), "reset gave state .* initial_state_distrib"),
        (Coin(P={0: {0: [(1, 0, 0, False)]}}), r"P\[1\]\[0\] is not a list"),
        (Coin(P=np.ones((2, 1, 2)) / 2), "use World.from_arrays"),
        (Coin(P=[[[(0.5, 0, 0, False)]]] * 2), "state 0, action 0: .* sum to 0.5"),
        (Coin(observation_space=Discrete(2, start=1)), "counted from 0"),
        (gymnasium.make(TAXI, fickle_passenger=True), "fickle_passenger"),
        (gymnasium.make("Blackjack-v1"), "no P table"),
        (gymnasium.wrappers.ClipReward(gymnasium.make(TAXI), -1, 1), "wrapper ClipReward"),
    ],
)
def test_what_the_table_does_not_describe_is_refused(env, reason):
    with pytest.raises(ValueError, match=reason):
        hg.World.from_gymnasium(env)
