"""The world without the hierarchy: what one agent that chose every action could earn."""

from hrl_games.analysis.values.model import (
    flat_problem,
    mean_magnitude,
    mean_reward,
    reachable_states,
    require_world,
)
from hrl_games.core.arrays import discount_factor
from hrl_games.game.backup import world_dynamics
from hrl_games.worlds.world import World


def flat_optimum(world: World, discount: float = 0.95) -> float:
    """The optimal discounted value from the start distribution (Eq. 1)."""
    discount = discount_factor("discount", discount)
    dynamics = world_dynamics(require_world(world))
    reward = world.reward[None, None]
    rewards = mean_reward(world, reward), mean_magnitude(world, reward)
    problem = flat_problem(dynamics, *rewards, discount)
    return float(world.start @ problem.solve(reachable_states(dynamics, world.start, 1)[0]))
