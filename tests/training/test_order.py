import pytest

import hrl_games as hg
from tests.games import ring


class Recorder:
    def __init__(self, log):
        self.log = log

    def bind(self, seat):
        self.seat = seat
        return self

    def start_episode(self, episode):
        pass

    def act(self, observation, rng):
        self.log.append(f"{self.seat.player[0]} acts")
        return 0

    def learn(self, transition, rng):
        self.log.append(f"{self.seat.player[0]} learns")

    def policy(self):
        return [[1, 0]] * self.seat.n_observations


STEP = ["w acts", "w learns"]
EPOCH = [*STEP, *STEP, "w acts", "m learns", "m acts", "w learns"]


@pytest.mark.parametrize("engine", ["python", "aec"])
@pytest.mark.parametrize(
    ("game", "max_steps", "expected"),
    [
        (ring([1, 2]), 3, EPOCH),  # the last goal is picked, and never learned from
        (ring([1, 2]), 4, [*EPOCH, *STEP]),  # the unfinished epoch teaches the manager nothing
        (ring([1, 2], True), 9, [*STEP, "w acts", "m learns", "w learns"]),
        (ring([1, 2, 3], True), 3, [*STEP, *STEP, "w acts", "m learns", "w learns"]),
    ],
)
def test_order(game, max_steps, expected, engine):
    log = []
    players = {"manager": Recorder(log), "worker": Recorder(log)}
    hg.train(game, episodes=1, max_steps=max_steps, engine=engine, **players)
    assert log == ["m acts", *expected]
