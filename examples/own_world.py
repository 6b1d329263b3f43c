"""Play the game on a map of your own, and then on a real Minigrid environment."""

import gymnasium

import hrl_games as hg

MAP = """
    ###########
    #S...#....#
    #....*..L.#
    #....#....#
    #.*..#...G#
    ###########
"""

world = hg.World.from_map(MAP, slip=0.1)
game = hg.default_game(world)  # the goals are the target and the two marked tiles
print(hg.check(game, hg.train(game, until="nash.start").pair))

env = gymnasium.make("minigrid:MiniGrid-DoorKey-5x5-v0")  # render_mode="human" shows the play
game = hg.default_game(hg.World.from_gymnasium(env, seed=0))
episode = hg.drive_minigrid(game, hg.train(game).pair, env, seed=0)
for state, goal, action in zip(episode.states, episode.goals, episode.actions, strict=True):
    words = game.world.action_names[action], game.describe_goal(goal), game.world.describe(state)
    print("{:8} for {}, from {}".format(*words))
print(f"Minigrid paid {episode.reward:.3f}")
