"""Training under the options of a game, against values derived by hand and by a dense solver."""

import numpy as np
import pytest

import hrl_games as hg
from hrl_games.storage.checkpoint import restore, snapshot
from hrl_games.training.catalog import LEARNERS, make_learner
from tests.designs import MIXES, designed, with_options
from tests.games import discounted, noisy_game, one_state, parity_goals, ring
from tests.oracle import Oracle, random_pair
from tests.seats import in_both_seats
from tests.training.test_engines import SOFT, assert_same

ENGINES = ["compiled", "python", "aec"]
ESTIMATORS = [hg.QLearning, hg.Sarsa, hg.ExpectedSarsa, hg.DoubleQ, hg.WolfPHC, hg.FictitiousPlay]
EAGER = {"step_size": 0.9, "exploration": hg.EpsilonGreedy(1.0), "initial": 0.0}
AVERAGING = {**EAGER, "step_size": hg.Schedule(1, 10, 1)}


def by_state(*values):
    return np.reshape(values, (-1, 1, 1))


def hand_cases():
    """(game, max_steps, the manager's Q at the start, the worker's Q there under `parity_goals`).

    The period is 3, the discounts are 0.9 and 0.5, and goals 0 and 1 pay the worker 1 and 3.
    """
    lap = discounted([1, 2, 4], 0.9) / (1 - 0.9**3)
    # Goal 0 holds for the step from state 0, and goal 1 for the next two.
    early = with_options(ring([1, 2, 4]), ends=by_state(True, False, True))
    cases = {
        f"early ends, truncated at {n}": (early, n, lap, discounted([1, 3, 3], 0.5) / (1 - 0.5**3))
        for n in (4, 5, 6)
    }
    # The third epoch begins in state 3, and the episode terminates in its second step.
    dying = ring([1, 2, 4, 8, 3], terminates=True)
    cases["early ends, terminated"] = (
        with_options(dying, ends=by_state(True, False, True, False, False)),
        50,
        discounted([1, 2, 4, 8, 3], 0.9),
        discounted([1, 3, 3, 3, 3], 0.5),
    )
    # The goals swap at each step of an epoch.
    cases["moving goals"] = (
        with_options(ring([1, 2, 4]), next_goal=[[[1], [0]]]),
        7,
        lap,
        discounted([1, 3, 1], 0.5) / (1 - 0.5**3),
    )
    cases["manager_reward"] = (
        with_options(ring([1, 2, 4]), manager_reward=by_state(-1, 0, 5)),
        7,
        discounted([0, 2, 9], 0.9) / (1 - 0.9**3),
        1 / (1 - 0.5),
    )
    cases["epoch horizon"] = (with_options(ring([1, 2, 4]), worker_horizon="epoch"), 7, lap, 1.75)
    cases["epoch horizon, early ends"] = (
        with_options(ring([1, 2, 4]), ends=by_state(False, True, True), worker_horizon="epoch"),
        7,
        lap,
        1.5,
    )
    return cases


@pytest.mark.parametrize("kind", [*ESTIMATORS, hg.AllGoalsQ, hg.BestResponder])
@pytest.mark.parametrize("case", hand_cases())
def test_values_derived_by_hand(kind, case):
    game, max_steps, manager_value, worker_value = hand_cases()[case]
    learner = kind(every=1000) if kind is hg.BestResponder else kind(**EAGER)
    settings = {"episodes": 1500, "max_steps": max_steps}
    pair = hg.train(game, manager=hg.Frozen(parity_goals(game)), worker=learner, **settings).pair
    np.testing.assert_allclose(pair.worker_q[0, 0, 0], worker_value, rtol=1e-6)
    if kind is not hg.AllGoalsQ:
        pair = hg.train(game, manager=learner, worker=hg.Frozen(), **settings).pair
        np.testing.assert_allclose(pair.manager_q[0], manager_value, rtol=1e-6)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_manager_credits_the_goal_that_it_chose(engine):
    """Goals swap within an epoch of two steps, and each step with goal 1 in force costs 1."""
    options = {"next_goal": [[[1], [0]]], "manager_reward": [[[0], [-1]]]}
    game = with_options(one_state([5], [[0], [0]], period=2), **options)
    run = hg.train(game, 50, 20, manager=hg.QLearning(**EAGER), engine=engine)
    epoch = np.array([5 + 0.9 * 4, 4 + 0.9 * 5])
    np.testing.assert_allclose(run.pair.manager_q[0], epoch + 0.81 * epoch[0] / (1 - 0.81))
    assert set(run.returns) == {100}  # the world's own reward


@pytest.mark.parametrize("max_steps", [3, 4, 5])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_limit_in_mid_epoch_does_not_favour_short_epochs(kind, max_steps):
    """An epoch costs 1 at its first step, and each step ends it with chance 1/2, up to three.

    So its mean discount is 0.9 / 2 + 0.81 / 4 + 0.729 / 4. Keeping every epoch that happens to
    end in time would favour the short ones, and give less than -6.5 in place of -6.05.
    """
    # The state is the side that a coin last showed, and goal 1 says that the cost is paid.
    world = hg.World.from_arrays(np.full((2, 1, 2), 0.5), np.zeros((2, 1)), [0.5, 0.5])
    game = hg.FeudalGame(
        world,
        np.zeros((2, 2, 1)),
        period=3,
        manager_discount=0.9,
        allowed=[[True, False]],
        ends=[[[[True, False]]]],
        next_goal=[[[1]]],
        manager_reward=[[[-1], [0]]],
    )
    manager = kind(step_size=hg.Schedule(1, 20, 1))
    learned = hg.train(game, 200_000, max_steps, manager=manager, worker=hg.Frozen()).pair
    value = -1 / (1 - (0.9 / 2 + 0.81 / 4 + 0.729 / 4))
    np.testing.assert_allclose(learned.manager_q[:, 0], value, atol=0.06)


def test_sarsa_forgets_its_plan_when_an_epoch_does_not_count():
    """Only the first of these one-step epochs counts, so the manager draws anew for the others."""
    game = with_options(one_state([0], np.zeros((50, 1)), period=40), ends=[[[True]]])
    seats = {"manager": hg.Sarsa(**EAGER), "worker": hg.QLearning()}
    pair = hg.train(game, 1, 40, engine="python", **seats).pair
    assert pair.manager_visits.sum() == 1
    assert pair.worker_visits.any(axis=(0, 2, 3)).sum() > 20  # 40 draws give about 28 of 50 goals


def test_the_all_goals_worker_notes_goals_although_its_discount_is_zero():
    game = with_options(ring([1, 2]), worker_horizon="epoch")
    seats = {"manager": hg.Frozen(parity_goals(game)), "worker": hg.AllGoalsQ(step_size=1)}
    agents = hg.train(game, 1, 6, engine="python", **seats).agents
    np.testing.assert_array_equal(agents["worker"].habits, parity_goals(game))


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_tables_approach_the_dense_solvers(mix):
    seed = MIXES.index(mix)
    game = designed(noisy_game(seed), mix, seed)
    oracle, other = Oracle(game), random_pair(game, seed)
    policies = other.manager_policy, other.worker_policy
    for player, kind in (
        ("manager", hg.QLearning),
        ("worker", hg.QLearning),
        ("worker", hg.AllGoalsQ),
    ):
        seats = {"manager": hg.Frozen(other), "worker": hg.Frozen(other), player: kind(**AVERAGING)}
        pair = hg.train(game, 60_000, 11, exploring_starts=True, **seats).pair
        often = pair.visits(game, player) > 3000
        assert often.sum() >= 5
        exact = oracle.best_q(player, *policies)
        np.testing.assert_allclose(pair.q(game, player)[often], exact[often], atol=0.2)


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_engines_agree_with_every_mix(mix):
    seed = MIXES.index(mix)
    game = designed(noisy_game(seed), mix, seed)
    compiled, *others = (hg.train(game, 60, 8, engine=engine) for engine in ENGINES)
    for other in others:
        assert_same(compiled.pair, other.pair)
        np.testing.assert_array_equal(compiled.returns, other.returns)


def seats_of(name):
    learner = SOFT if name == "boltzmann" else make_learner(name)
    return in_both_seats(name, learner)


@pytest.mark.parametrize("name", [*LEARNERS, "boltzmann"])
def test_every_learner_gives_the_same_bits_in_every_engine_and_after_a_checkpoint(name):
    game = designed(noisy_game())

    def trainer(engine):
        return hg.Trainer(game, max_steps=8, engine=engine, exploring_starts=True, **seats_of(name))

    whole = trainer("compiled")
    whole.play(60)
    for engine in ENGINES:
        first, second = trainer(engine), trainer(engine)
        first.play(23)
        restore(second, "run", snapshot(first, "run", {}), "the snapshot")
        second.play(37)
        assert_same(whole.pair(), second.pair())
        np.testing.assert_array_equal(whole.returns, second.returns)


def test_exploring_starts_are_where_the_manager_can_have_a_turn():
    """A lap takes a whole period, so only an early end gives the manager a turn past state 0."""
    game = with_options(ring([1, 2, 4]), ends=by_state(True, False, True))
    pair = hg.train(game, 100, 3, exploring_starts=True).pair
    assert pair.manager_visits.any(axis=1).tolist() == [True, True, False]


def test_the_history_has_the_dense_solvers_values_and_gains():
    game = designed(noisy_game())
    run, oracle = hg.train(game, 40, 8, check_every=20), Oracle(game)
    policies = [run.pair.policy(game, player) for player in ("manager", "worker")]
    for player in ("manager", "worker"):
        value = oracle.from_start(oracle.values(player, *policies), *policies)
        assert getattr(run.history[-1], f"{player}_value") == pytest.approx(value)
        gain = oracle.gains(player, *policies).max()
        assert getattr(run.history[-1], f"{player}_gain_everywhere") == pytest.approx(gain)


@pytest.mark.filterwarnings("error")
def test_a_manager_that_could_never_learn_gets_a_warning():
    game = with_options(ring([1, 2]), ends=[[[True]]])
    with pytest.warns(
        UserWarning, match="max_steps is 2 and the period is 3.*never learn"
    ) as caught:
        run = hg.train(game, 50, 2)
    assert (len(caught), run.pair.manager_visits.sum()) == (1, 0)
    hg.train(game, 1, 3)
    hg.train(game, 1, 2, manager=hg.Frozen())
