"""The steps of an epoch, for a manager that corrects in hindsight."""

from typing import Any, NamedTuple

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import hrl_games as hg
from tests.designs import designed
from tests.games import noisy_game

EAST = 0


class Keeping:
    """Gives the last allowed goal, and keeps its transitions."""

    with_path = True

    def bind(self, seat):
        self.seat, self.kept = seat, []
        return self

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        return np.flatnonzero(self.seat.allowed[observation])[-1]

    def learn(self, transition, rng):
        self.kept.append(transition)

    def policy(self):
        return self.seat.uniform_policy()


class Summing(NamedTuple):
    """The same in compiled code, which keeps only the sum of each field."""

    goals: Any
    sums: Any
    table: Any

    with_path = True

    @classmethod
    def bind(cls, seat):
        goals = np.array([np.flatnonzero(row)[-1] for row in seat.allowed])
        return cls(goals, np.zeros(5), np.zeros(seat.shape))

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        return self.goals[observation]

    def learn(self, transition, rng):
        path = transition.path
        self.sums[0] += path.states.sum()
        self.sums[1] += path.goals.sum()
        self.sums[2] += path.actions.sum()
        self.sums[3] += path.rewards.sum()
        self.sums[4] += path.outcomes.sum()

    def q_table(self):
        return self.table


def always_east(game):
    return hg.Frozen(np.broadcast_to(np.eye(4)[EAST], game.shape("worker")))


def kept(game, episodes=1, **options):
    manager = Keeping()
    hg.train(game, episodes, manager=manager, **options)
    return manager.kept


def corridor():
    """The goals are the start and the next three tiles, and goal g costs g at each step."""
    rule = hg.EnterGoal([(x, 0) for x in range(4)], ends_on_arrival=True)
    costs = -np.arange(4.0)[None, :, None]
    return hg.FeudalGame(
        hg.World.from_map("S..G"), rule, manager_discount=0.5, manager_reward=costs
    )


def test_a_path_and_its_other_readings():
    game = corridor()
    (epoch,) = kept(game, worker=always_east(game))
    assert epoch[:6] == (0, 3, -3 - 1.5 - 0.5, 0, 3, -1)
    path = [0, 1, 2, 3], [3, 3, 3], [EAST] * 3, [-3, -3, -2], [0, 4, 8]
    np.testing.assert_equal(tuple(epoch.path), path)
    readings = [hg.relabel(game, epoch.path, goal) for goal in range(4)]
    assert [each.reward for each in readings] == [0.25 - 1.75 * goal for goal in range(4)]
    assert [each.reached for each in readings] == [False, False, False, True]
    assert not game.allowed[0, 0]
    assert [each.possible for each in readings] == [False, False, False, True]
    points = np.unravel_index(readings[0].observations, game.shape("worker")[:3])
    np.testing.assert_equal(points, ([0, 1, 2], [0, 0, 0], [0, 1, 2]))


def test_relabelling_gives_what_that_goal_gives_in_play():
    game = hg.default_game(hg.World.from_map("S....\n.....\n....G"), design="relative")
    env, seen = hg.FeudalEnv(game), set()
    for epoch in kept(game, 10, worker=hg.Frozen(), max_steps=game.period):
        for goal in np.flatnonzero(game.allowed[epoch.observation]):
            other = hg.relabel(game, epoch.path, goal)
            env.reset()
            if env.last()[0] != epoch.observation:
                continue
            env.step(goal)
            observations = []
            for action in epoch.path.actions:
                if env.agent_selection == "worker_0":
                    observations.append(env.last()[0])
                    env.step(action)
            whole = len(observations) == len(epoch.path.actions)
            assert other.observations[: len(observations)].tolist() == observations
            assert other.possible == (whole and env.agent_selection == "manager_0")
            seen.add(other.possible)
    assert seen == {True, False}


def test_every_engine_and_view_gives_the_same_paths():
    game = designed(noisy_game())
    options = {"worker": hg.Frozen(), "max_steps": 40}
    epochs = kept(game, **options)
    paths = [tuple(epoch.path) for epoch in epochs]
    assert len({len(path[1]) for path in paths}) > 1
    for epoch in epochs:
        assert (epoch.path.states[0], epoch.path.states[-1]) == (epoch[0], epoch[4])
        weights = game.manager_discount ** np.arange(len(epoch.path.rewards))
        assert weights @ epoch.path.rewards == pytest.approx(epoch.reward)
    np.testing.assert_equal([tuple(e.path) for e in kept(game, engine="aec", **options)], paths)
    run = hg.train(game, 1, manager=Summing, engine="compiled", **options)
    sums = [np.concatenate(field).sum() for field in zip(*paths, strict=True)]
    np.testing.assert_allclose(run.agents["manager"].sums, sums)

    seat = hg.SeatEnv(game, "manager", hg.Frozen(), max_steps=40, with_path=True)
    inner = hg.SeatEnv(game, "worker", Keeping(), max_steps=40)
    env = hg.FeudalEnv(game, 40, with_path=True)
    for each in (seat, inner, env):
        each.reset(seed=0)
    for path, epoch in zip(paths, epochs, strict=True):
        np.testing.assert_equal(tuple(seat.step(epoch.action)[4]["path"]), path)
        env.step(epoch.action)
        assert env.infos["manager_0"]["path"].states.tolist() == [epoch.observation]
        for action in epoch.path.actions:
            env.step(action)
            if inner.step(action)[4]["goes_on"]:
                inner.reset()
        np.testing.assert_equal(tuple(env.last()[4]["path"]), path)
    np.testing.assert_equal([tuple(epoch.path) for epoch in inner.other.kept], paths)


@pytest.mark.filterwarnings("ignore")
def test_views_with_paths_pass_their_libraries_tests():
    api_test(hg.FeudalEnv(corridor(), 20, with_path=True), 50)
    env = hg.SeatEnv(noisy_game(), "manager", hg.Frozen(), with_path=True)
    check_env(env, skip_render_check=True)


def test_a_run_that_pauses_within_an_epoch_keeps_its_path(tmp_path):
    world = {"world": {"name": "classic-four-rooms"}, "game": {"design": "options"}}
    settings = hg.load_settings(world | {"training": {"steps": 1}})
    hg.run_experiment(settings, tmp_path, pictures=False)
    longer = hg.resume_run(tmp_path, {"training.steps": 100}, pictures=False)
    whole = hg.run_experiment(settings.changed({"training.steps": 100}))
    np.testing.assert_equal(longer.pair.arrays(), whole.pair.arrays())


def test_bad_input_is_refused():
    game = corridor()
    (epoch,) = kept(game, worker=always_east(game))
    with pytest.raises(hg.InputError, match="goal"):
        hg.relabel(game, epoch.path, 4)
    with pytest.raises(hg.InputError, match="played in this game"):
        hg.relabel(game, epoch.path._replace(outcomes=np.array([0, 4, 99])), 0)
    with pytest.raises(hg.InputError, match="manager's seat"):
        hg.SeatEnv(game, "worker", with_path=True)
