"""Goals as predicates, against what the environments themselves say about a state."""

import gymnasium
import numpy as np
import pytest

import hrl_games as hg
from hrl_games.game.states import decoded_states
from hrl_games.worlds.environments import registered_id
from tests.games import ring

DOOR_KEY = hg.load_world("MiniGrid-DoorKey-5x5-v0")


def test_a_minigrid_state_is_what_the_environment_shows():
    env = gymnasium.make("minigrid:MiniGrid-DoorKey-5x5-v0").unwrapped
    env.reset(seed=0)
    (door,) = [cell for cell in env.grid.grid if cell and cell.type == "door"]
    states, number, seen = list(decoded_states(DOOR_KEY)), 0, set()
    for action in np.random.default_rng(0).integers(6, size=3000):
        if env.step(action)[2]:
            break
        state = states[number := DOOR_KEY.next_state[7 * number + action]]
        assert state.tile == tuple(env.agent_pos)
        assert state.heading == ["east", "south", "west", "north"][env.agent_dir]
        assert state.holds("key") == state.holds("key", "yellow") == (env.carrying is not None)
        assert (state.door_is_open(), state.thing("door").locked) == (door.is_open, door.is_locked)
        seen.add((state.holds("key"), state.door_is_open()))
    assert len(seen) == 4


def test_a_taxi_state_is_what_its_decoder_says():
    env, stands = (
        gymnasium.make(registered_id("Taxi")).unwrapped,
        ["red", "green", "yellow", "blue", None],
    )
    for state in decoded_states(hg.load_world("Taxi")):
        row, column, passenger, destination = env.decode(state)
        assert (state.tile, state.holds("passenger")) == ((column, row), passenger == 4)
        assert state.thing("passenger").color == stands[passenger]
        assert state.thing("destination").color == stands[destination]


def test_a_plain_state_is_its_number_and_a_dict_names_goals():
    rule = hg.OnGoal({"odd": lambda state: state % 2 == 1, "first": 0})
    game = hg.FeudalGame(ring(range(5)).world, rule)
    assert [goal.tolist() for goal in game.goals] == [[1, 3], [0]]
    assert game.describe_goal(0) == "goal 0 (odd)"


def test_words_for_objects_are_those_predicates():
    goals = [lambda state: state.holds("key"), hg.State.door_is_open]
    by_words, by_hand = (hg.default_game(DOOR_KEY, goals=each) for each in ("key+door", goals))
    assert list(map(list, by_words.goals)) == list(map(list, by_hand.goals))
    assert by_words.terms.names == ("hold the yellow key", "open the yellow door")


@pytest.mark.parametrize(
    ("world", "goals", "message"),
    [
        (DOOR_KEY, [lambda state: state.holds("kye")], "one of .*key.*got 'kye'"),
        (DOOR_KEY, [lambda state: state.door_is_open("red")], "one of yellow, got 'red'"),
        (DOOR_KEY, [lambda state: state.holds], "must give True or False"),
        (DOOR_KEY, {"far": lambda state: state.tile == (9, 9)}, r"goal 0 \(far\) holds no state"),
        (DOOR_KEY, {1: 0}, "names as its keys"),
        (DOOR_KEY, "ball", "'ball' gives no goal"),
        (hg.load_world("MiniGrid-RedBlueDoors-6x6-v0"), [hg.State.door_is_open], "give a color"),
        (hg.World.from_map("SG"), [lambda state: state.heading == "east"], "no heading"),
        (hg.World.from_map("SG"), [lambda state: state.holds("key")], "no objects"),
        (ring([1, 2]).world, [lambda state: state.tile == (0, 0)], "no map"),
    ],
)
def test_a_predicate_that_does_not_fit_is_named(world, goals, message):
    with pytest.raises(hg.InputError, match=message):
        hg.default_game(world, goals=goals)
