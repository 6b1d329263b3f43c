import textwrap

import gymnasium
import numpy as np
import pytest

import hrl_games as hg
from hrl_games.worlds.npz import world_arrays

MAP = "######\n#S.*.#\n#.#L.#\n#...G#\n######\n"


def outcomes(world, state, action):
    """The probability of each next tile."""
    found = {}
    row = state * world.n_actions + action
    for n in range(world.offsets[row], world.offsets[row + 1]):
        tile = world.layout.tile(world.next_state[n])
        found[tile] = found.get(tile, 0) + world.probability[n]
    return found


def test_the_defaults():
    world = hg.World.from_map(MAP)
    assert (world.n_states, world.action_names) == (11, ("east", "south", "west", "north"))
    assert hg.flat_optimum(world, 0.9) == pytest.approx(0.9**4)
    assert hg.optimal_return(world, 100) == 1
    assert world.layout.marks == ((3, 1),)
    assert [outcomes(world, 0, action) for action in range(4)] == [
        {tile: 1} for tile in [(2, 1), (1, 2), (1, 1), (1, 1)]
    ]


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("S.G", {"target_ends": False}, 0.5 / (1 - 0.5**2)),  # in at step 2, then every other step
        ("S.G", {"step_reward": -1}, -1 + 0.5 * 0),
        ("S.G", {"moves": "turning", "heading": "west"}, 0.5**3),
        ("SG..S", {}, (1 + 0.5**2) / 2),
        ("SLG\n...", {}, 0.5**3),
        ("LSG", {"lava_reward": 3}, 3),
        ("SG", {"slip": 0.5}, 2 / 3),  # v = 1/2 + v/4
    ],
)
def test_values_by_hand(text, options, value):
    assert hg.flat_optimum(hg.World.from_map(text, **options), 0.5) == pytest.approx(value)


def test_turning_moves_are_minigrids():
    world = hg.World.from_map("#####\n#S..#\n#...#\n#..G#\n#####", moves="turning")
    env, ended = gymnasium.make("minigrid:MiniGrid-Empty-5x5-v0", max_steps=10**6).unwrapped, True
    for action in np.random.default_rng(0).integers(3, size=500):
        if ended:
            env.reset()
            state = world.start.argmax()
        _, reward, ended, _, _ = env.step(action)
        outcome = 3 * state + action
        state = world.next_state[outcome]
        assert world.layout.tile(state) == tuple(env.agent_pos)
        assert world.layout.headings[state] == env.agent_dir
        assert (world.reward[outcome], world.terminated[outcome]) == (reward > 0, ended)


def test_the_classic_four_rooms():
    world = hg.load_world("classic-four-rooms")
    assert world.n_states == 25 + 30 + 25 + 20 + 4
    expected = {(3, 2): 2 / 3, (2, 3): 1 / 9, (1, 2): 1 / 9, (2, 1): 1 / 9}
    assert outcomes(world, world.layout.states_at((2, 2))[0], 0) == pytest.approx(expected)
    steady = hg.load_world("classic-four-rooms", slip=0)
    assert hg.flat_optimum(steady, 0.9) == pytest.approx(0.9 ** (8 + 6 - 1))


@pytest.mark.parametrize(
    "text",
    [
        MAP.replace("\n", "\r\n"),
        MAP.replace("\n", "\r"),
        "\ufeff" + MAP,
        "\n \n" + MAP.replace("\n", "\n\n"),
        textwrap.indent(MAP, "    "),
        textwrap.indent(MAP, "\t").lstrip(),
        MAP.replace("\n", " \t\n", 2),
        MAP.lower(),
        MAP.rstrip(),
    ],
)
def test_an_untidy_map_gives_the_same_world(text, tmp_path):
    (tmp_path / "map.txt").write_bytes(text.encode())
    for world in (hg.World.from_map(text), hg.load_world(tmp_path / "map.txt")):
        np.testing.assert_equal(world_arrays(world), world_arrays(hg.World.from_map(MAP)))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("..G", {}, "no start"),
        ("S..", {}, "no target"),
        (" \n", {}, "the map is empty"),
        ("\n  S..\n  .x.\n  ..G", {}, "line 3, column 4: unknown character 'x'"),
        ("S G", {}, "line 1, column 2: unknown character ' '"),
        ("S..\n\n.G", {}, "line 3 has 2 tiles and line 1 has 3"),
        ("\n S.#.\n ..#G", {}, "line 3, column 5: the target 'G' is unreachable"),
        ("SLG", {}, "line 1, column 3: the target 'G' is unreachable"),
        ("SG*", {}, r"line 1, column 3: the marked goal '\*' is unreachable"),
        (b"SG", {}, "must be text, got bytes"),
        ("SG", {"slip": 1.5}, "slip .* got 1.5"),
        ("SG", {"moves": "king"}, "compass, turning, got 'king'"),
        ("SG", {"target_ends": "false"}, "true or false, got 'false'"),
        ("SG", {"slipp": 0.1}, "no option 'slipp'. Did you mean 'slip'"),
    ],
)
def test_faults_are_named(text, options, message):
    with pytest.raises(ValueError, match=message):
        hg.World.from_map(text, **options)
