import numpy as np
import pytest

import hrl_games as hg
from hrl_games.experiments.paper import timescales
from hrl_games.experiments.paper.timescales import EQUAL, GAMES, SEPARATE, STEP_SIZES
from tests.oracle import Oracle


@pytest.mark.parametrize("title", GAMES)
@pytest.mark.parametrize(("name", "unmet"), [(SEPARATE, {3}), (EQUAL, {3, "4c"})])
def test_the_arms_differ_only_in_assumption_4c(title, name, unmet):
    arguments = timescales.learners(*STEP_SIZES[name])
    audit = hg.audit(GAMES[title](0), max_steps=timescales.SHORT_STEPS, **arguments)
    assumptions = "rule", 1, 2, 3, "4a", "4b", "4c", 5, 6, 7
    assert {each for each in assumptions if audit.status(each) != "met"} == unmet


@pytest.mark.parametrize("seed", range(5))
def test_each_random_game_has_a_pure_equilibrium(seed):
    oracle = Oracle(GAMES["random games"](seed))
    assert any(map(oracle.is_equilibrium_policy, oracle.commitments()))


def test_the_summary_has_the_medians_of_the_last_distances_and_their_ratio():
    def curves(last):
        return {
            (game, name): hg.Distances(np.array([1, 2]), *[np.array([9, factor * last])] * 2)
            for game in GAMES
            for name, factor in ((SEPARATE, 1), (EQUAL, 4))
        }

    row = timescales.summarise_distances([curves(last) for last in (1, 2, 6)])[0]
    assert row["medians"] == {SEPARATE: 2, EQUAL: 8}
    assert row["ratio"] == {"value": 0.25, "low": 0.25, "high": 0.25}
