"""Ordinary objects as agents, called from the compiled loop."""

import gc
import signal
import subprocess
import sys
import traceback
import tracemalloc

import numpy as np
import pytest

import hrl_games as hg
from examples.new_learner import Hysteretic
from hrl_games.training import trainer as trainer_module
from tests.games import noisy_game, ring
from tests.training.test_engines import assert_same
from tests.training.test_user_learners import CallsPython, Plain, Replays

GAME = ring([1, 2])
SEATINGS = [["manager"], ["worker"], ["manager", "worker"]]


class Witness(Plain):
    """Notes all that it is given, with the types, and draws in every method that may."""

    def __init__(self, with_path=False):
        self.with_path, self.log = with_path, []

    def start_episode(self, episode):
        self.log.append(episode)

    def act(self, observation, rng):
        self.log.append(observation)
        self.rng = rng
        return rng.choice(np.flatnonzero(self.seat.allowed[observation]))

    def learn(self, transition, rng):
        self.log.append((transition, rng.random()))
        super().learn(transition, rng)


def options_game():
    ends = np.arange(3)[None, :, None, None] == np.arange(4) % 3
    return hg.FeudalGame(
        hg.random_game(4, n_actions=3, seed=1).world,
        hg.OnGoal([0, 1, 2]),
        period=3,
        allowed=~np.eye(4, 3, dtype=bool),
        ends=ends,
        next_goal=np.array([1, 2, 0])[None, :, None],
        manager_reward=-0.1 * ends,
        worker_horizon="epoch",
    )


@pytest.mark.parametrize("game", [noisy_game(), options_game()])
@pytest.mark.parametrize(
    ("players", "with_path"), [*((p, False) for p in SEATINGS), (["manager"], True)]
)
def test_the_agents_see_what_they_see_in_python(game, players, with_path):
    hybrid, python = (
        hg.Trainer(game, max_steps=7, engine=engine, **{p: Witness(with_path) for p in players})
        for engine in ("auto", "python")
    )
    hybrid.play_steps(103)  # pauses within an episode
    hybrid.play_steps(97)
    python.play_steps(200)
    assert hybrid.engine == "hybrid"
    assert_same(hybrid.pair(), python.pair())
    np.testing.assert_array_equal(hybrid.returns, python.returns)
    for player in players:
        assert repr(hybrid.agents[player].log) == repr(python.agents[player].log)
        assert hybrid.agents[player].rng is hybrid.rngs[player]


@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize("method", ["start_episode", "act", "learn"])
@pytest.mark.parametrize("kind", [IndexError, StopIteration, SystemExit])
def test_an_exception_arrives_whole_with_its_line(player, method, kind):
    error, agent = kind("mine"), Plain()
    trainer = hg.Trainer(GAME, **{player: agent})
    trainer.play(1)

    def fail(*_):
        raise error

    setattr(agent, method, fail)
    with pytest.raises(kind) as caught:
        trainer.play(1)
    assert caught.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].line == "raise error"
    delattr(agent, method)
    trainer.play(2)
    assert trainer.episodes == 3


def test_ctrl_c_stops_an_episode():
    agent = Witness()
    agent.learn = lambda *_: signal.raise_signal(signal.SIGINT)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            hg.train(GAME, worker=agent)
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(agent.log) == 2  # the episode's start, and one action


@pytest.mark.parametrize("player", ["manager", "worker"])
@pytest.mark.parametrize("action", [2, -1, -2, 2**70, 1.0, None, "1", np.ones(1, int), np.True_])
def test_an_illegal_action_gets_the_same_words(player, action):
    def message(engine):
        agent = Plain()
        agent.act = lambda *_: action
        with pytest.raises(hg.LearnerError, match=f"the {player}'s act returned") as caught:
            hg.train(GAME, 1, engine=engine, **{player: agent})
        return str(caught.value)

    assert message("auto") == message("python")


@pytest.mark.parametrize("action", [True, np.uint8(1), np.array(1)])
def test_any_integer_is_an_action(action):
    agent = Witness()
    agent.act = lambda *_: action
    hg.train(GAME, steps=1, worker=agent)
    assert agent.log[-1][0].action == 1


def test_calls_leak_nothing():
    manager = Plain()
    manager.with_path = True
    trainer = hg.Trainer(hg.four_rooms(period=1), manager=manager, worker=Plain)
    trainer.play(1)
    shared = trainer.rngs["worker"], trainer.rngs["manager"], manager
    counts = list(map(sys.getrefcount, shared))
    tracemalloc.start()
    try:
        trainer.play_steps(10_000)
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 10_000 * sys.getsizeof(0.0) / 2  # less than one number for every other step
    # Numba itself keeps a reference to each generator for each chunk.
    assert list(map(sys.getrefcount, shared)) == pytest.approx(counts, abs=300)


def test_a_users_tuple_is_compiled_once_the_run_is_long(monkeypatch):
    monkeypatch.setattr(trainer_module, "PATIENT_STEPS", 95)
    seats = {"manager": Plain, "worker": Hysteretic}
    trainer = hg.Trainer(GAME, max_steps=10, **seats)
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
    try:
        trainer.play(10)
    finally:
        sys.setprofile(None)
    assert calls.count(Hysteretic.act.__code__) == 100
    trainer.play(20)
    assert trainer._arrangement.in_python == ("manager",)
    assert_same(trainer.pair(), hg.train(GAME, 30, 10, engine="python", **seats).pair)


def test_a_tuple_that_does_not_compile_stays_in_python(monkeypatch):
    monkeypatch.setattr(trainer_module, "PATIENT_STEPS", 10)
    run = hg.train(GAME, 3, 10, manager=Plain, worker=CallsPython)
    assert "and the worker's does not compile: Untyped global name 'helper'" in run.engine_reason
    assert run.pair.worker_q.flat[0] == 1


def test_a_wrong_index_is_laid_at_the_right_door(monkeypatch):
    monkeypatch.setattr(trainer_module, "PATIENT_STEPS", 0)
    with pytest.raises(hg.LearnerError, match=r"^the worker's learner Replays used an index"):
        hg.train(GAME, 1, manager=Plain, worker=Replays(None, 0, 10**9))
    manager = Plain()
    manager.act = lambda *_: [][0]
    with pytest.raises(IndexError, match="list index"):
        hg.train(GAME, 1, manager=manager, worker=Replays(None, 0, 0))


ELSEWHERE = """
import hrl_games as hg

class Another:
    bind = lambda self, seat: self
    start_episode = learn = policy = lambda *_: None
    act = lambda *_: 0

trainer = hg.Trainer(hg.random_game(2), manager=Another, worker=Another)
trainer.play(1)
print(sum(trainer._play.func.stats.cache_hits.values()))
"""


def test_a_new_process_with_another_learner_compiles_nothing():
    hg.VectorSeatEnv(GAME, "worker", 2)  # which modules a process has loaded must not matter
    hg.train(hg.random_game(2), 1, manager=Plain, worker=Plain)
    assert subprocess.check_output([sys.executable, "-c", ELSEWHERE]).strip() == b"1"
