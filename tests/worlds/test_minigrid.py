import random

import gymnasium
import numpy as np
import pytest
from minigrid import wrappers
from minigrid.core.world_object import Ball, Box, Key
from minigrid.envs import EmptyEnv

import hrl_games as hg
from hrl_games.worlds.graph import live_states
from hrl_games.worlds.npz import world_arrays


def convert(name, seed=0, **options):
    return hg.World.from_gymnasium(f"MiniGrid-{name}", seed, **options)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("Empty-8x8-v0", 140),  # 35 tiles, 4 headings
        ("FourRooms-v0", 1036),  # 259 tiles
        ("DoorKey-5x5-v0", 260),
        ("DoorKey-8x8-v0", 9152),
        ("MultiRoom-N6-v0", 11200),
    ],
)
def test_live_states(name, count):
    world = convert(name)
    assert np.flatnonzero(live_states(world)).tolist() == list(range(count))
    assert world.action_names == ("left", "right", "forward", "pickup", "drop", "toggle", "done")


@pytest.mark.parametrize(
    "name",
    [
        "DoorKey-5x5-v0",
        "KeyCorridorS3R1-v0",
        "ObstructedMaze-1Dlh-v0",
        "LavaGapS5-v0",
        "Fetch-5x5-N2-v0",
        "GoToDoor-5x5-v0",
        "PutNear-6x6-N2",
        "RedBlueDoors-6x6-v0",
        "MemoryS7-v0",
    ],
)
def test_states_decode_to_minigrids_own_grid(name):
    world, env = convert(name, seed=2), gymnasium.make(f"MiniGrid-{name}").unwrapped
    layout, ended = world.layout, True
    for action in np.random.default_rng(0).choice(7, 400, p=np.array([4, 4, 7, 2, 1, 2, 1]) / 21):
        if ended:
            env.reset(seed=2)
            state = 0
        _, reward, ended, _, _ = env.step(action)
        env.step_count = 0
        outcome = state * 7 + action
        state = world.next_state[outcome]
        assert (world.reward[outcome], world.terminated[outcome]) == (reward > 0, ended)
        assert (layout.tile(state), layout.headings[state]) == (tuple(env.agent_pos), env.agent_dir)
        np.testing.assert_array_equal(layout.grid(state).encode(), env.grid.encode())
        carried = [tuple(code) for x, _, *code in layout.objects(state).tolist() if x == -1]
        assert carried == ([env.carrying.encode()] if env.carrying else [])


def test_states_in_words_and_pictures():
    world = convert("DoorKey-5x5-v0")
    env = gymnasium.make("MiniGrid-DoorKey-5x5-v0", render_mode="rgb_array", highlight=False)
    env.reset(seed=0)
    np.testing.assert_array_equal(world.layout.image(0), env.render())
    assert world.layout.text(0) == "#####\n#.d.#\n#k#.#\n#<#G#\n#####"
    assert world.describe(0) == (
        "tile (1, 3) facing west, yellow door at (2, 1) locked, yellow key at (1, 2)"
    )


def test_an_instance_is_left_untouched():
    env = wrappers.FullyObsWrapper(gymnasium.make("MiniGrid-DoorKey-5x5-v0", render_mode="human"))
    env.reset(seed=5)
    env.step(1)
    base = env.unwrapped

    def snapshot():
        return base.hash(), base.step_count, base.np_random.bit_generator.state, set(vars(base))

    before = snapshot()
    world = hg.World.from_gymnasium(env, seed=1)
    assert snapshot() == before
    np.testing.assert_equal(world_arrays(world), world_arrays(convert("DoorKey-5x5-v0", 1)))
    env.close()


def room(after_step=lambda env, reward: reward, things=()):
    """An empty 3 x 3 room with `things`, whose reward goes through `after_step`."""

    class Room(EmptyEnv):
        def _gen_grid(self, width, height):
            super()._gen_grid(width, height)
            self.notes = {"tiles": set()}
            self.count = 0
            for x, make in enumerate(things, 1):
                self.put_obj(make(), x, 2)

        def step(self, action):
            view, reward, *rest = super().step(action)
            return view, after_step(self, reward), *rest

    return Room(size=5)


def test_a_subclass_keeps_its_own_reward():
    # Two steps east, a turn and two south, at 0.1 each.
    world = hg.World.from_gymnasium(room(lambda env, reward: reward - 0.1))
    assert hg.optimal_return(world, 50) == pytest.approx(0.5)


def test_a_subclass_may_read_its_view():
    world = hg.World.from_gymnasium(room(lambda env, reward: float(env.agent_sees(3, 3))))
    assert world.expected_reward[0].tolist()[:2] == [0, 1]  # facing north, then south


def test_a_box_gives_up_what_it_holds():
    world = hg.World.from_gymnasium(room(things=[lambda: Box("red", Key("blue"))]))
    opened = world.next_state[world.next_state[1] * 7 + 5]  # turn right, toggle
    assert world.describe(opened) == "tile (1, 1) facing south, blue key at (1, 2)"


def count_steps(env, reward):
    env.count += 1


def remember_a_corner(env, reward):
    if (*env.agent_pos, env.agent_dir) == (1, 3, 2):
        env.notes["tiles"].add((1, 3))


def rarely_random(env, reward):
    if (*env.agent_pos, env.agent_dir) == (1, 3, 2):
        env.np_random.random()


def outside(calls=[]):  # noqa: B006 (state that no copy of the environment holds)
    calls.append(1)
    return len(calls) % 11


@pytest.mark.parametrize(
    ("effect", "reason"),
    [
        (count_steps, "hidden state: its step changes 'count'"),
        (remember_a_corner, "hidden state: its step changes 'notes'"),
        (rarely_random, "stochastic"),
        (lambda env, reward: random.random() > 2, "stochastic"),
        (lambda env, reward: env.step_count >= 90, "depend on the time"),
        (lambda env, reward: env.step_count % 2, "depend on the time"),
        (lambda env, reward: env.steps_remaining, "depend on the time"),
        (lambda env, reward: env.grid.set(2, 2, Ball()), "creates new objects"),
        (lambda env, reward: outside(), "of a replay"),
    ],
)
def test_what_a_table_cannot_hold_is_refused(effect, reason):
    with pytest.raises(ValueError, match=f"Room cannot be a world: .*{reason}"):
        hg.World.from_gymnasium(room(lambda env, reward: effect(env, reward) or 0))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("MiniGrid-Dynamic-Obstacles-5x5-v0", "stochastic"),
        ("BabyAI-GoToRedBall-v0", "hidden state"),
        ("MiniGrid-Playground-v0", "too many states.*max_states"),
    ],
)
def test_registered_environments_that_are_refused(name, reason):
    with pytest.raises(ValueError, match=f"{name} cannot be a world: .*{reason}"):
        hg.World.from_gymnasium(name, max_states=50_000)


def test_the_limit_counts_live_states():
    assert convert("Empty-8x8-v0", max_states=140).n_states == 142
    with pytest.raises(hg.TooLargeError, match="max_states is 139"):
        convert("Empty-8x8-v0", max_states=139)
    with pytest.raises(hg.TooLargeError, match="its grid is 101 x 101"):
        convert("Empty-8x8-v0", size=101)


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.ActionBonus,
        wrappers.PositionBonus,
        wrappers.ReseedWrapper,
        wrappers.StochasticActionWrapper,
        lambda env: wrappers.NoDeath(env, ("lava",)),
        lambda env: gymnasium.wrappers.TransformReward(env, abs),
    ],
)
def test_wrappers_that_change_play_are_refused(wrap):
    inner = wrap(gymnasium.make("MiniGrid-LavaGapS5-v0"))
    with pytest.raises(ValueError, match=f"wrapper {type(inner).__name__} may change"):
        hg.World.from_gymnasium(wrappers.ImgObsWrapper(inner))
