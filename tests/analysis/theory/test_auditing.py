import itertools
import json

import numpy as np
import pytest

import hrl_games as hg
from hrl_games import Boltzmann, EpsilonGreedy, Schedule
from hrl_games.analysis.theory import MeanField, audit
from hrl_games.analysis.theory.coverage import Coverage
from tests.designs import MIXES, designed, with_options
from tests.games import one_state, ring
from tests.oracle import Oracle, small_game

MET, BROKEN, OPEN = "met", "broken", "not established"
GAME = hg.gallery_game("two_equilibria")


def both(**options):
    return {"manager": hg.QLearning(**options), "worker": hg.QLearning(**options)}


@pytest.mark.parametrize(
    ("exploration", "expected"),
    [
        (Boltzmann(0.5), [MET, BROKEN, MET, BROKEN]),
        (Boltzmann(Schedule(1, 10, 0.1)), [MET, MET, OPEN, BROKEN]),
        (Boltzmann(0), [BROKEN, MET, OPEN, MET]),
        (EpsilonGreedy(1), [MET, BROKEN, MET, MET]),
        (EpsilonGreedy(0.1), [BROKEN, BROKEN, MET, MET]),
        (EpsilonGreedy(Schedule(1, 10, 0.1)), [BROKEN, MET, MET, MET]),
        (EpsilonGreedy(Schedule(1, 10, 1)), [BROKEN, MET, OPEN, MET]),
        (EpsilonGreedy(0), [BROKEN, MET, OPEN, MET]),
    ],
    ids=str,
)
def test_exploration(exploration, expected):
    result = audit(GAME, **both(exploration=exploration))
    assert [result.status(number) for number in (3, 5, 6, 7)] == expected
    assert {result.status(name) for name in ("rule", 1, 2)} == {MET}


def test_a_softmax_does_not_converge_uniformly():
    """Why Assumption 7 is broken: at any scale c, the table (1 / c, 0) is as far from greedy."""
    field = MeanField(GAME, 1 / 3)  # a temperature of 1 in reward units
    for scale in (1, 1e3, 1e9):
        table = np.array([1 / scale, 0])
        assert field.policy("manager", scale * table)[1] == pytest.approx(1 / (1 + np.e))


@pytest.mark.parametrize(
    ("manager", "worker", "count", "expected"),
    [
        (1, 0.6, "episode", [MET, MET, MET]),
        (0.9, 0.6, "update", [MET, MET, MET]),
        (0.9, 0.6, "visit", [MET, MET, OPEN]),
        (0.7, 0.7, "episode", [MET, MET, BROKEN]),
        (0.6, 0.9, "visit", [MET, MET, BROKEN]),
        (0.9, 0.5, "episode", [MET, BROKEN, MET]),
        (1.1, 0.6, "episode", [BROKEN, MET, MET]),
        (0, 0, "episode", [MET, BROKEN, BROKEN]),
    ],
)
def test_step_sizes(manager, worker, count, expected):
    result = audit(
        GAME,
        manager=hg.QLearning(step_size=Schedule(0.1, 5, manager), count=count),
        worker=hg.QLearning(step_size=Schedule(1, 5, worker), count=count),
    )
    assert [result.status(part) for part in ("4a", "4b", "4c")] == expected
    assert (result.status(4) == MET) == (expected == [MET] * 3)


@pytest.mark.filterwarnings("ignore:The world's best reward")
@pytest.mark.parametrize("exploring_starts", [False, True])
@pytest.mark.parametrize("max_steps", [1, 2, 3, 5, 11, 12])
def test_coverage_agrees_with_uniform_play(max_steps, exploring_starts):
    """Four states and period 3 make 12 points of (state, clock), all on one path."""
    game = ring([0, 0, 0, 1])
    settings = {"max_steps": max_steps, "exploring_starts": exploring_starts}
    settings |= both(exploration=EpsilonGreedy(1))
    pair, result = hg.train(game, episodes=500, **settings).pair, audit(game, **settings)
    for player in ("manager", "worker"):
        assert result.status(6, player) == (MET if pair.visits(game, player).all() else BROKEN)


@pytest.mark.filterwarnings("ignore:The world's best reward")
@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_coverage_agrees_with_uniform_play_under_every_mix_of_options(mix):
    seed = MIXES.index(mix)
    plain = hg.random_game(4, 2, seed=seed, period=3, branching=1, termination=0.15)
    game, uniform = designed(plain, mix, seed), both(exploration=EpsilonGreedy(1))
    points = Oracle(game).reachable
    reachable = {"manager": points[:, :, 0], "worker": np.stack([points] * 2, axis=-1)}
    for max_steps, exploring_starts in itertools.product((2, 3, 4, 5, 7), (False, True)):
        settings = {"max_steps": max_steps, "exploring_starts": exploring_starts, **uniform}
        pair, result = hg.train(game, episodes=20_000, **settings).pair, audit(game, **settings)
        for player, entries in reachable.items():
            assert (Coverage(game, max_steps, exploring_starts).reachable(player) == entries).all()
            covered = pair.visits(game, player)[entries].all()
            assert result.status(6, player) == (MET if covered else BROKEN)


def test_early_ends_add_goals_to_the_chain_of_lucky_choices():
    """The last state takes 4 goals and 3 or 4 actions. A power of 8 / 7 is summable, 1 is not."""
    game = with_options(ring([0, 0, 0, 1]), ends=[[[True]]])
    result = audit(game, **both(exploration=EpsilonGreedy(Schedule(1, 1, 1 / 7))))
    assert (result.status(6, "manager"), result.status(6, "worker")) == (MET, OPEN)


def test_a_manager_with_one_allowed_goal_has_no_choice():
    game = with_options(ring([0, 1]), allowed=np.eye(2))
    result = audit(game, **both(exploration=EpsilonGreedy(0.1)))
    assert (result.status(5, "manager"), result.status(5, "worker")) == (MET, BROKEN)
    assert result.status("lemma 2") == MET


@pytest.mark.parametrize("name", ["two_equilibria", "nash_not_stackelberg", "no_pure_equilibrium"])
def test_the_lemmas_are_claimed_only_once_the_worker_sees_one_epoch(name):
    game = hg.gallery_game(name)
    assert [each.status for each in audit(game).lemmas] == [OPEN, OPEN]
    assert audit(with_options(game, worker_horizon="epoch")).status("lemma 2") == MET


@pytest.mark.parametrize(
    ("rewards", "pay", "status"),
    [([0, 1], [[1, 1]], OPEN), ([1, 1], [[1, 1]], MET), ([0, 1], [[1, 0]], MET)],
    ids=["a tie that matters", "a harmless tie", "no tie"],
)
def test_lemma_3_holds_up_to_ties(rewards, pay, status):
    result = audit(with_options(one_state(rewards, pay), worker_horizon="epoch"))
    assert result.status("lemma 3") == result.to_dict()["lemmas"][1]["status"] == status
    assert f"Lemma 3, the limit is Stackelberg: {status}" in str(result)


def test_where_lemma_3_is_claimed_brute_force_finds_no_worse_equilibrium():
    statuses = []
    for seed in range(48):
        mix = MIXES[seed % 32]
        game = designed(small_game(seed), {*mix, "worker_horizon"}, seed, coarse=True)
        exact, status = Oracle(game), audit(game).status("lemma 3")
        best = np.max([exact.commitment_values(each) for each in exact.commitments()], axis=0)
        replies = exact.replies(next(exact.commitments()))
        worst = np.min([exact.best_q("manager", worker=w).max(axis=1) for w in replies], axis=0)
        statuses.append((status, bool((best - worst)[exact.live].max() < 1e-9)))
    assert (MET, False) not in statuses
    assert {(MET, True), (OPEN, False)} <= set(statuses)


def test_exploring_starts_shorten_the_chain_of_lucky_choices():
    """They leave one goal and three actions: 4 x 0.25 is just not summable."""
    game, settings = ring([0, 0, 0, 1]), both(exploration=EpsilonGreedy(Schedule(1, 1, 0.25)))
    assert audit(game, **settings).status(6) == OPEN
    assert audit(game, exploring_starts=True, **settings).status(6) == MET


def test_step_sums_cover_reachable_entries_only():
    """Each episode visits the three reachable points of (state, clock) once."""
    world = hg.World.from_arrays(np.roll(np.eye(3), 1, axis=1)[:, None], np.ones((3, 1)), [1, 0, 0])
    game = hg.FeudalGame(world, np.ones((3, 1, 1)), period=3)
    settings = {
        "max_steps": 3,
        "manager": hg.QLearning(step_size=Schedule(0.1, 1, 1), count="episode"),
        "worker": hg.QLearning(step_size=Schedule(1, 1, 1)),
    }
    run = hg.train(game, episodes=4, engine="python", **settings)
    result = audit(game, agents=run.agents, **settings)
    harmonic = 1 + 1 / 2 + 1 / 3 + 1 / 4
    for player, total in (("manager", harmonic / 10), ("worker", harmonic)):
        sums = json.loads(json.dumps(result.to_dict()))["step_sums"][player]
        expected = {"least": total, "median": total, "most": total, "share_below_one": total < 1}
        assert sums == pytest.approx({name: float(value) for name, value in expected.items()})
    assert "worker: least 2.08, median 2.08" in str(result)
    with pytest.raises(hg.InputError, match="the manager's table has shape"):
        audit(GAME, agents=run.agents)


class Subclass(hg.QLearning):
    pass


@pytest.mark.parametrize(
    ("learner", "rule"),
    [
        (hg.Sarsa(), BROKEN),
        (hg.ExpectedSarsa(), BROKEN),
        (hg.DoubleQ(), BROKEN),
        (hg.WolfPHC(), BROKEN),
        (hg.FictitiousPlay(), BROKEN),
        (hg.AllGoalsQ(), BROKEN),
        (hg.Frozen(), BROKEN),
        (Subclass(), OPEN),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_learners_meet_nothing_by_default(learner, rule):
    run = hg.train(GAME, episodes=2, max_steps=4, worker=learner, engine="python")
    result = audit(GAME, worker=learner, agents=run.agents)
    assert result.status("rule", "worker") == rule
    assert result.status("rule", "manager") == MET
    assert {result.status(number, "worker") for number in range(3, 8)} == {OPEN}
    assert type(learner).__name__ in str(result)


def test_bad_input():
    with pytest.raises(hg.LearnerError, match="no bind"):
        audit(GAME, worker="sarsa")
    with pytest.raises(hg.InputError, match="agents must"):
        audit(GAME, agents=[])
    with pytest.raises(hg.InputError, match="the assumptions are"):
        audit(GAME).status(8)
