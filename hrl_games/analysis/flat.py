"""The world without the hierarchy: what one agent that chose every action could earn."""

from hrl_games.analysis.engine.model import (
    dynamics_of,
    flat_problem,
    mean_reward,
    reachable_states,
    require_world,
)
from hrl_games.core.arrays import discount_factor
from hrl_games.worlds.world import World


def flat_optimum(world: World, discount: float = 0.95) -> float:
    """The optimal discounted value from the start distribution (Eq. 1)."""
    discount = discount_factor("discount", discount)
    dynamics = dynamics_of(require_world(world))
    problem = flat_problem(dynamics, mean_reward(world, world.reward[None, None]), discount)
    return float(world.start @ problem.solve(reachable_states(dynamics, world.start, 1)[0]))
