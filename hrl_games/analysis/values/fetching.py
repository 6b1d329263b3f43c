"""Fetch from memory what `epoch_matrix` is about to read. This changes no result.

One epoch's steps each wait for the last, and in a large world each waits for memory too. The same
step of many epochs can be fetched at once.
"""

from hrl_games.compiled.jit import inlined
from hrl_games.compiled.machine import prefetch, unsigned
from hrl_games.core.arrays import Floats, Ints
from hrl_games.game.backup import Dynamics, Indices

CACHED_STATES = 2**15
"""A smaller world stays in the processor's cache."""
BATCH = 64
_CLOCKS = 3


@inlined
def fetch_epochs(
    dynamics: Dynamics,
    manager: Floats,
    policy: Floats,
    choice: Indices,
    first: int,
    mass: Floats,
    ended: Floats,
    queue: Ints,
) -> None:
    """The first steps from `BATCH` states from `first` on, as far as `queue` [4, N] has room.

    It guesses that goals stay and that epochs last the whole period.
    """
    n_goals, period, n_states = choice.shape
    offsets, n_actions = dynamics.offsets, (len(dynamics.offsets) - 1) // n_states
    goals, states, row_goals, rows = queue[0], queue[1], queue[2], queue[3]
    count, room = 0, len(goals)
    for goal in range(n_goals):
        for origin in range(first, min(first + BATCH, n_states)):
            if count < room:
                goals[count], states[count] = goal, origin
                count += manager[goal, origin] != 0
    for clock in range(min(period, _CLOCKS)):
        found = 0
        for place in range(count if policy.size else 0):
            for action in range(n_actions):
                prefetch(policy[unsigned(goals[place]), clock, action], states[place])
        for place in range(count):
            goal, state = unsigned(goals[place]), unsigned(states[place])
            for action in range(n_actions if policy.size else 1):
                if found < room:
                    taken = action if policy.size else int(choice[goal, clock, state])
                    row_goals[found], rows[found] = goal, taken * n_states + state
                    found += policy[goal, clock, action, state] != 0 if policy.size else 1
        for place in range(found):
            prefetch(dynamics.weight, offsets[unsigned(rows[place])])
            prefetch(dynamics.target, offsets[unsigned(rows[place])])
        count = 0
        for place in range(found):
            row = unsigned(rows[place])
            for outcome in range(offsets[row], offsets[row + 1]):
                arrival = dynamics.target[outcome]
                prefetch(ended if clock == period - 1 else mass[1 - (clock & 1)], arrival)
                if count < room:
                    goals[count], states[count] = row_goals[place], arrival
                    count += 1
