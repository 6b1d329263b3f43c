import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments.seats import takes_schedules
from hrl_games.learners.features import feature_labels
from hrl_games.storage.checkpoint import restore, snapshot
from hrl_games.training.catalog import LEARNERS, make_learner
from tests.designs import designed
from tests.seats import seats_that_fit

TABULAR = [name for name in LEARNERS if takes_schedules(name)]


def column(state):
    return state.tile[0]


def maze(design="options", **options):
    return hg.default_game(hg.rooms_world(2, size=3), design=design, rule="enter", **options)


def with_features(name, features):
    learners = {player: hg.Frozen() for player in features}
    return learners | {p: make_learner(name, features=features[p]) for p in seats_that_fit(name)}


def assert_same(pair, other):
    for field, array in pair.arrays().items():
        np.testing.assert_array_equal(array, getattr(other, field))


@pytest.mark.parametrize("name", TABULAR)
def test_a_label_for_each_observation_changes_nothing(name):
    game = designed(hg.random_game(seed=1, n_states=5))
    labels = {p: np.arange(hg.Seat(game, p).n_observations) for p in ("manager", "worker")}
    settings = {"episodes": 30, "max_steps": 8, "engine": "python"}
    plain = hg.train(game, **settings, **with_features(name, dict.fromkeys(labels))).pair
    assert_same(plain, hg.train(game, **settings, **with_features(name, labels)).pair)


@pytest.mark.parametrize("name", TABULAR)
def test_shared_rows_are_reported_in_full_and_respect_what_is_allowed(name):
    game = designed(hg.random_game(seed=1, n_states=8, n_goals=2))
    features = {"manager": np.zeros(8, int), "worker": "no-clock"}
    pair = hg.train(game, 250, 8, engine="python", **with_features(name, features)).pair
    policy = pair.policy(game, "manager")
    assert not policy[~game.allowed].any()
    for mask in np.unique(game.allowed, axis=0):
        alike = policy[(game.allowed == mask).all(axis=1)]
        assert (alike == alike[0]).all()
    policy = pair.policy(game, "worker")
    assert policy.shape == game.shape("worker")
    assert (policy == policy[:, :, :1]).all()


@pytest.mark.parametrize(
    "seats",
    [
        {},
        {"manager": hg.QLearning(features="region"), "worker": hg.WolfPHC(features="offset")},
    ],
    ids=["defaults", "wrapped"],
)
def test_every_engine_gives_the_same_bits_across_a_checkpoint_within_an_epoch(seats):
    game = maze(goal_cost=0.01)
    whole = hg.train(game, steps=1500, **seats).pair
    for engine in ("compiled", "python", "aec"):
        first, second = (hg.Trainer(game, engine=engine, **seats) for _ in range(2))
        first.play_steps(703)
        restore(second, "run", snapshot(first, "run", {}), "the snapshot")
        second.play_steps(797)
        assert_same(whole, second.pair())


@pytest.mark.parametrize("kind", [hg.QLearning, hg.AllGoalsQ])
def test_without_the_clock_a_period_that_runs_out_is_a_time_limit(kind):
    """The target is 5 steps away and an epoch has 2, yet d steps are worth 0.8 ** (d - 1)."""
    world = hg.World.from_map("S....G")
    rule = hg.EnterGoal([(5, 0)], ends_on_arrival=True)
    game = hg.FeudalGame(world, rule, period=2, worker_discount=0.8, worker_horizon="epoch")
    worker = kind(features="no-clock", step_size=1, optimism=1)
    q = hg.train(game, 50, manager=hg.Frozen(), worker=worker, engine="python").pair.worker_q
    np.testing.assert_allclose(q[:5, 0, 1, 0], 0.8 ** np.arange(4, -1, -1))


def test_offsets_are_shared_between_goals_and_walls_are_told_apart():
    world = hg.World.from_map("S.....\n......\n......\n.....G")
    game = hg.FeudalGame(world, hg.EnterGoal([(3, 1), (4, 2)]))
    labels = feature_labels("offset", hg.Seat(game, "worker")).reshape(4, 6, 2)
    assert labels[1, 1, 0] == labels[2, 2, 1]  # both two tiles west of the goal
    assert labels[1, 1, 0] != labels[1, 2, 0]
    assert labels[0, 1, 0] != labels[1, 2, 1]  # one offset, but the first has the edge beside it


def test_a_function_sees_decoded_points_and_an_array_may_repeat_an_axis():
    game = maze()
    by_function = hg.QLearning(features=lambda state, goal, clock: (state.tile[0], goal))
    columns = game.world.layout.tiles[:, 0, None] * game.n_goals + np.arange(game.n_goals)
    runs = [
        hg.train(game, 3, worker=worker, engine="python").pair
        for worker in (by_function, hg.QLearning(features=columns[..., None]))
    ]
    assert_same(*runs)


def test_an_initial_table_is_averaged_over_each_row():
    game = hg.random_game(seed=0, n_states=4, n_goals=2)
    table = np.array([[0.1, 2], [0.1, 4], [0.1, 9], [7, 8]])
    agent = hg.QLearning(features=[0, 0, 0, 1], initial=table).bind(hg.Seat(game, "manager"))
    assert agent.q_table().tolist() == [[0.1, 5]] * 3 + [[7, 8]]


@pytest.mark.parametrize(
    ("player", "features", "message"),
    [
        ("worker", "clock", "one of no-clock, offset, region"),
        ("worker", "region", "is for the manager"),
        ("manager", "offset", "is for the worker"),
        ("worker", "offset", "no map"),
        ("manager", [0.5] * 4, "whole numbers"),
        ("manager", [[0], [1, 2]], "whole numbers"),
        ("worker", [0] * 4, r"expected \[S, G, T\]"),
        ("worker", lambda observation: 0, "state, goal, clock"),
        ("manager", lambda state: [state], "label"),
    ],
)
def test_bad_features(player, features, message):
    seat = hg.Seat(hg.random_game(seed=0, n_states=4), player)
    with pytest.raises(hg.InputError, match=message):
        hg.QLearning(features=features).bind(seat)


def test_a_learner_that_would_ignore_its_features_says_so():
    class Own(hg.QLearning):
        def bind(self, seat):
            return self.q_agent(seat)

    with pytest.raises(hg.InputError, match="ignores features"):
        Own(features="region").bind(hg.Seat(maze(), "manager"))


def small_maze(**seats):
    world = {"name": "rooms", "rooms": 2, "size": 3}
    game = {"design": "options", "rule": "enter"}
    training = {"episodes": 5, "engine": "python"}
    return hg.Settings.from_dict({"world": world, "game": game, "training": training, **seats})


def test_settings_name_features_and_a_function_needs_trust(tmp_path):
    name = f"{__name__}:column"
    settings = small_maze(manager={"features": name}, worker={"features": "offset"})
    assert settings.code() == [name]
    result = hg.run_experiment(settings, tmp_path, trust=True)
    seats = {"manager": hg.HindsightQ(features=column), "worker": hg.AllGoalsQ(features="offset")}
    assert_same(result.pair, hg.train(maze(), 5, engine="python", **seats).pair)
    with pytest.raises(hg.InputError, match=name):
        hg.resume_run(tmp_path, {"training.episodes": 6})
    assert hg.resume_run(tmp_path, {"training.episodes": 6}, trust=True).episodes == 6


def test_a_run_records_the_default_learners_and_a_named_one_has_no_features():
    chosen = hg.run_experiment(small_maze()).settings
    assert (chosen.manager.learner, chosen.manager.options) == ("hindsight", {"hindsight": 20})
    assert (chosen.worker.learner, chosen.worker.features) == ("all-goals", "no-clock")
    assert hg.run_experiment(small_maze(worker={"learner": "q"})).settings.worker.features is None
