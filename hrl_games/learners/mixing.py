"""What the agents that learn a mixed policy beside their table have in common."""

from hrl_games.core.arrays import Floats, Ints
from hrl_games.learners.protocol import read_only
from hrl_games.learners.q_learning import QAgent


class Mixing:
    """Methods for a `NamedTuple` whose `core` learns the table, and whose policy is `chances`."""

    core: QAgent
    chances: Floats

    def start_episode(self, episode: int) -> None:
        self.core.start_episode(episode)

    def give_the_rest(self, row: int, best: int) -> None:
        """Give the action `best` all the probability that the others in `row` do not hold."""
        self.chances[row, best], others = 0.0, 0.0
        for action in range(self.core.table.width()):
            others += self.chances[row, action]
        self.chances[row, best] = max(1 - others, 0.0)

    def q_table(self) -> Floats:
        return self.core.q_table()

    def policy(self) -> Floats:
        return read_only(self.chances)

    def visits(self) -> Ints:
        return self.core.visits()
