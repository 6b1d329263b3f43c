"""OpenSpiel's Q-learner as the manager, beside our worker. Needs the `openspiel` extra."""

from open_spiel.python.rl_tools import LinearSchedule

import hrl_games as hg
from hrl_games.adapters.openspiel import OpenSpielLearner

game = hg.gallery_game("nash_and_stackelberg")
manager = OpenSpielLearner(step_size=0.05, epsilon_schedule=LinearSchedule(1, 0.05, 5000))
run = hg.train(game, episodes=100, max_steps=200, manager=manager)
print(hg.check(game, run.pair))
