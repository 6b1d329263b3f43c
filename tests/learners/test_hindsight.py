import numpy as np
import pytest

import hrl_games as hg
from hrl_games.storage.checkpoint import restore, snapshot

EAST = 0


def always_east(game):
    return hg.Frozen(np.broadcast_to(np.eye(4)[EAST], game.shape("worker")))


def corridor(**options):
    """Goal 0 is the start, and goal 1 the target, three steps to the east."""
    rule = hg.EnterGoal([(0, 0), (3, 0)], ends_on_arrival=True)
    world = hg.World.from_map("S..G")
    return hg.FeudalGame(world, rule, manager_discount=0.5, worker_horizon="epoch", **options)


def one_episode(game, **settings):
    """The table after a manager that prefers goal 0 has seen the worker walk to the target."""
    initial = np.tile([9.0, 0.0], (game.n_states, 1))
    greedy = hg.EpsilonGreedy(0)
    manager = hg.HindsightQ(initial=initial, step_size=1, exploration=greedy, **settings)
    trainer = hg.Trainer(game, manager=manager, worker=always_east(game), engine="python")
    trainer.play(1)
    return trainer.agents["manager"].q_table()


def test_the_goal_reached_is_credited_from_every_state_on_the_way():
    assert one_episode(corridor())[:3, 1].tolist() == [0.25, 0.5, 1]
    assert one_episode(corridor(), hindsight=0)[:3, 1].tolist() == [0.25, 0, 0]


def test_a_credited_goal_pays_its_own_costs_and_must_be_allowed():
    world = hg.World.from_map("S..G")
    costs = np.array([-100.0, -2.0])[None, :, None]
    allowed = np.array([[1, 1], [1, 1], [1, 0], [1, 1]], bool)
    rule = hg.EnterGoal([(0, 0), (3, 0)])
    game = hg.FeudalGame(world, rule, manager_discount=0.5, manager_reward=costs, allowed=allowed)
    q = one_episode(game)
    assert q[0].tolist() == [-100 - 50 - 25 + 0.25, -2 - 1 - 0.5 + 0.25]
    assert q[1:3, 1].tolist() == [-2 - 1 + 0.5, -np.inf]


def test_a_path_too_short_for_an_epoch_is_not_credited():
    """Each epoch lasts 2 steps, so state 1 never had one that ended in state 2."""
    world = hg.World.from_map("S...G")
    game = hg.FeudalGame(world, hg.EnterGoal([(0, 0), (2, 0)]), period=2, manager_discount=0.5)
    assert one_episode(game)[:2, 1].tolist() == [0.25 * 9, 0]


def test_luck_is_forgotten():
    """Goal 1 is reached in half the epochs, and hindsight sees only those."""
    transitions = np.zeros((3, 1, 3))
    transitions[:, 0, 1:] = 0.5
    rewards = np.zeros((3, 1, 3))
    rewards[:, :, 1] = 1
    world = hg.World.from_arrays(transitions, rewards, [1, 0, 0], np.array([False, True, True]))
    game = hg.FeudalGame(world, hg.EnterGoal([2, 1]), period=1)
    manager = hg.HindsightQ(step_size=hg.Schedule(1, 1, 1), exploration=hg.EpsilonGreedy(1))
    q = hg.train(game, 4000, manager=manager, worker=hg.Frozen(), engine="python").pair.manager_q
    np.testing.assert_allclose(q[0], 0.5, atol=0.045)  # four standard errors


def test_a_checkpoint_with_a_path_outside_the_world_is_refused():
    trainer = hg.Trainer(corridor(), engine="python")
    arrays = snapshot(trainer, "run", {}) | {"path.states": np.full(6, 4)}
    with pytest.raises(hg.InputError, match="does not fit"):
        restore(trainer, "run", arrays, "the snapshot")


@pytest.mark.parametrize("design", ["options", "relative"])
def test_the_default_learners_of_a_design_settle_at_the_optimum(design):
    game = hg.default_game(hg.rooms_world(2, size=4), design=design, rule="enter")
    report = hg.check(game, hg.train(game, 300, settle=True).pair)
    assert report.holds("bellman")
    assert report.value.manager == pytest.approx(hg.flat_optimum(game.world, 0.99))


def test_the_papers_game_keeps_the_papers_learners():
    for player in ("manager", "worker"):
        assert vars(hg.default_learner(hg.four_rooms(), player)) == vars(hg.QLearning())
        assert type(hg.default_learner(hg.four_rooms(), player)) is hg.QLearning
