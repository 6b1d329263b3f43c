"""What is copied, wrapped, patched or drawn at random on the way from an environment to a world."""

import functools
import random
import threading
from types import MethodType

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map
from gymnasium.utils import EzPickle
from minigrid import wrappers as minigrid_wrappers
from minigrid.core.world_object import Key, Lava
from minigrid.envs import EmptyEnv

import hrl_games as hg

CORRIDOR = {"desc": ["SFG"], "is_slippery": False}


def value(env):
    return hg.flat_optimum(hg.World.from_gymnasium(env), 0.5)


def rebuilt(base, way, **options):
    """An instance of `base` whose ordinary copy comes fresh from the constructor."""

    class Rebuilt(base, *[EzPickle] * (way == "EzPickle")):
        def __init__(self):
            base.__init__(self, **options)
            EzPickle.__init__(self)

    if way == "__reduce__":
        Rebuilt.__reduce__ = lambda self: (Rebuilt, ())
    if way == "__deepcopy__":
        Rebuilt.__deepcopy__ = lambda self, memo: Rebuilt()
    return Rebuilt()


@pytest.mark.parametrize("way", ["EzPickle", "__reduce__", "__deepcopy__"])
def test_edits_survive_a_class_that_rebuilds_itself(way):
    lake = rebuilt(FrozenLakeEnv, way, **CORRIDOR)
    lake.P[1][2] = [(1.0, 2, 6.0, True)]
    assert value(lake) == pytest.approx(0.5 * 6)
    room = rebuilt(EmptyEnv, way, size=5)
    room.agent_start_pos = (3, 2)  # a turn and a step from the goal
    assert value(room) == pytest.approx(0.5)


def test_what_cannot_be_copied(tmp_path):
    lake = rebuilt(FrozenLakeEnv, "EzPickle", **CORRIDOR)
    with (tmp_path / "log").open("w") as lake.log:
        lake.lock, lake.cached = threading.Lock(), functools.cache(lambda: 0)
        assert value(lake) == pytest.approx(0.5)
    lake.numbers = (number for number in range(3))
    with pytest.raises(hg.InputError, match="cannot be copied: .*generator"):
        value(lake)


def by_closure(env):
    return lambda: 8.0 * env.unwrapped.agent_dir


def by_global(env):
    return eval("lambda: 8.0 * env.unwrapped.agent_dir", {"env": env})


def by_way_of_others(env):
    held = {"ask": by_closure(env)}

    def reward(self, again=True):
        return reward(self, False) if again else held["ask"]()

    return MethodType(reward, env.unwrapped)


@pytest.mark.parametrize(
    "reward",
    [
        by_closure,
        by_global,
        by_way_of_others,
        lambda env: lambda base=env.unwrapped: 8.0 * base.agent_dir,
        lambda env: functools.partial(lambda base: 8.0 * base.agent_dir, env.unwrapped),
    ],
)
def test_a_replaced_helper_reads_the_copy(reward):
    env = gymnasium.make("MiniGrid-Empty-5x5-v0")
    env.reset(seed=0)
    env.unwrapped._reward = reward(env)
    assert value(env) == pytest.approx(8 * 0.5**4)  # the fifth step enters the goal facing south


def test_a_replaced_helper_leaves_the_original_untouched():
    env = EmptyEnv(size=5)
    env.views, plain = [], env.gen_obs
    views, place = env.views, env.agent_pos

    def gen_obs():
        views.append(1)
        return plain()

    env.gen_obs = gen_obs
    with pytest.raises(hg.InputError, match="its step changes 'views'"):
        value(env)
    assert (env.views, env.agent_pos) == ([], place)


@pytest.mark.parametrize("method", ["step", "reset"])
@pytest.mark.parametrize("depth", range(4))
def test_play_replaced_on_any_layer_is_refused(method, depth):
    layer = env = gymnasium.make("FrozenLake-v1", **CORRIDOR)
    for _ in range(depth):
        layer = layer.env
    plain = getattr(layer, method)
    setattr(layer, method, lambda *arguments, **options: plain(*arguments, **options))
    with pytest.raises(hg.InputError, match=f"{method} was replaced .* {type(layer).__name__}"):
        value(env)
    setattr(layer, method, plain)
    assert value(env) == pytest.approx(0.5)


class Direction(minigrid_wrappers.DirectionObsWrapper):
    pass


def test_observation_wrappers_are_left_out():
    lake = wrappers.TimeAwareObservation(gymnasium.make("FrozenLake-v1", **CORRIDOR))
    lake = wrappers.FrameStackObservation(wrappers.DelayObservation(lake, 1), 2)
    assert value(wrappers.NormalizeObservation(lake)) == pytest.approx(0.5)
    room = minigrid_wrappers.ImgObsWrapper(Direction(gymnasium.make("MiniGrid-Empty-5x5-v0")))
    assert value(wrappers.FrameStackObservation(room, 2)) == pytest.approx(0.5**4)
    with pytest.raises(hg.InputError, match="wrapper MaxAndSkipObservation"):
        value(wrappers.MaxAndSkipObservation(room))


@pytest.mark.parametrize("seed", [0, 1])
def test_a_random_lake_follows_the_seed(seed):
    rows = hg.load_world("FrozenLake-v1", seed=seed, map_name=None).layout.rows
    letters = str.maketrans("SFH", "..L")
    assert list(rows) == [row.translate(letters) for row in generate_random_map(seed=seed)]


def lake_with(prize):
    return FrozenLakeEnv(**CORRIDOR, reward_schedule=(prize, 0, 0))


def room_with(prize):
    room = EmptyEnv(size=5)
    room._reward = lambda: prize
    return room


@pytest.mark.parametrize("make", [lake_with, room_with])
def test_a_constructor_that_draws_follows_the_seed_or_is_refused(make, monkeypatch):
    def prize(maker):
        monkeypatch.setitem(gymnasium.registry, "Drawn-v0", EnvSpec("Drawn-v0", maker))
        return hg.load_world("Drawn-v0", seed=7).reward.max()

    before = random.getstate()
    assert prize(lambda: make(random.random())) == random.Random(7).random()
    assert random.getstate() == before
    assert prize(lambda: make(np.random.rand())) == np.random.RandomState(7).rand()  # noqa: NPY002
    assert prize(lambda seed=None: make(seed)) == 7
    with pytest.raises(hg.InputError, match="constructor draws random numbers"):
        prize(lambda: make(np.random.default_rng().random()))


def lake_rows(maker, monkeypatch, **options):
    monkeypatch.setitem(gymnasium.registry, "Mine-v0", EnvSpec("Mine-v0", maker))
    rows = hg.load_world("Mine-v0", **options).layout.rows
    return ["S" + row[1:] if y == 0 else row for y, row in enumerate(rows)]


def as_drawn(lake):
    return [row.translate(str.maketrans("FH", ".L")) for row in lake]


def test_a_lake_is_random_only_where_gymnasium_would_draw_it(monkeypatch):
    class OwnMap(FrozenLakeEnv):
        def __init__(self, desc=None, map_name=None):
            super().__init__(desc=desc or ["SFG"], map_name=map_name)

    class NoMap(FrozenLakeEnv):
        def __init__(self):
            super().__init__(map_name=None)

    assert lake_rows(OwnMap, monkeypatch, seed=3) == ["S.G"]
    assert lake_rows(NoMap, monkeypatch, seed=3) == as_drawn(generate_random_map(seed=3))


@pytest.mark.parametrize("default", [0, 42])
def test_a_seed_takes_the_place_of_a_constructors_default(default, monkeypatch):
    class Seeded(FrozenLakeEnv):
        def __init__(self, seed=default):
            super().__init__(desc=generate_random_map(seed=seed))

    class Heir(Seeded):
        def __init__(self, **options):
            super().__init__(**options)

    class Fixed(Seeded):
        def __init__(self, **options):
            super().__init__(seed=5, **options)

    for maker in (Seeded, Heir):
        assert lake_rows(maker, monkeypatch) == as_drawn(generate_random_map(seed=default))
        assert lake_rows(maker, monkeypatch, seed=3) == as_drawn(generate_random_map(seed=3))
    assert lake_rows(Fixed, monkeypatch, seed=3) == as_drawn(generate_random_map(seed=5))


def used(name, seed, resets, steps):
    env = gymnasium.make(name)
    env.reset(seed=seed)
    for _ in range(resets):
        env.reset()
    for action in np.random.default_rng(0).integers(6, size=steps):
        env.step(action)
    return env


@pytest.mark.parametrize("name", ["MiniGrid-Empty-5x5-v0", "MiniGrid-DoorKey-5x5-v0"])
@pytest.mark.parametrize("history", [(0, 0, 0), (None, 0, 0), (4, 7, 0), (4, 2, 60)], ids=str)
def test_a_grid_edited_by_hand_is_told_from_one_that_was_played(name, history):
    env = used(name, *history)
    assert value(env) == value(name)
    env.unwrapped.grid.set(3, 3, Lava())
    with pytest.raises(hg.InputError, match="edit by hand would be lost.*_gen_grid"):
        value(env)


@pytest.mark.parametrize(
    "edit",
    [
        lambda env: env.place_obj(Key()),
        lambda env: env.grid.set(3, 3, None),
        lambda env: setattr(env, "agent_pos", (2, 2)),
        lambda env: setattr(env, "carrying", Key()),
    ],
)
def test_objects_and_agents_placed_by_hand_are_refused(edit):
    env = used("MiniGrid-Empty-5x5-v0", 0, 0, 0)
    edit(env.unwrapped)
    with pytest.raises(hg.InputError, match="edit by hand"):
        value(env)


def test_an_attribute_set_after_a_reset_is_no_edit_by_hand():
    env = used("MiniGrid-Empty-5x5-v0", 0, 0, 0)
    env.unwrapped.agent_start_pos = (3, 2)  # a turn and a step from the goal
    assert value(env) == pytest.approx(0.5)
