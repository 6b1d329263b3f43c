"""How near each learner ends to an equilibrium, where it must mix and where it need not.

    python -m benchmarks.mixing

It prints Markdown tables. All tuning used seeds from 1000 up, for the games and for the runs.
"""

import itertools

import numpy as np

import hrl_games as hg
from benchmarks.worlds import header, row

SHAPES = (2, 2, 2), (3, 2, 2), (4, 2, 2), (3, 3, 2), (3, 2, 3)
"""States, goals and actions."""


def tuned(kind: type, step_size: tuple, epsilon: tuple, **settings: object) -> hg.QLearning:
    exploration = hg.EpsilonGreedy(hg.Schedule(*epsilon))
    return kind(step_size=hg.Schedule(*step_size), exploration=exploration, optimism=1, **settings)


LEARNERS = {
    "FictitiousPlay": (hg.FictitiousPlay(), hg.FictitiousPlay()),
    "WolfPHC": (hg.WolfPHC(), hg.WolfPHC()),
    "WolfPHC, tuned": (
        tuned(hg.WolfPHC, (0.46, 30, 0.7), (0.57, 66, 1), policy_step=hg.Schedule(0.022, 30, 1)),
        tuned(hg.WolfPHC, (0.66, 30, 0.7), (0.65, 47, 1), policy_step=hg.Schedule(0.017, 30, 1)),
    ),
    "QLearning": (hg.QLearning(), hg.QLearning()),
    "QLearning, tuned": (
        tuned(hg.QLearning, (0.26, 0.11, 0.56), (0.41, 390, 0.61)),
        tuned(hg.QLearning, (0.69, 0.75, 0.45), (0.58, 280, 1.1)),
    ),
}


def generated(pure: bool, each: int) -> list[hg.FeudalGame]:
    """The first `each` random games of every shape that have a pure equilibrium, or have none."""
    games = []
    for shape in SHAPES:
        drawn = (hg.random_game(*shape, seed=seed) for seed in range(1000))
        games += itertools.islice((g for g in drawn if bool(hg.pure_equilibria(g)) == pure), each)
    return games


def repaid(game: hg.FeudalGame, manager: float, worker: float, shift: float) -> hg.FeudalGame:
    """The gallery's `game` with each player's rewards shifted, and then multiplied."""
    world = game.world
    moves = np.zeros((world.n_states, world.n_actions, world.n_states))
    np.add.at(moves, (*np.divmod(world.row, world.n_actions), world.next_state), world.probability)
    return hg.FeudalGame(
        hg.World.from_arrays(moves, manager * (world.expected_reward + shift), world.start),
        worker * (game.worker_reward + shift),
        period=game.period,
        manager_discount=game.manager_discount,
        worker_discount=game.worker_discount,
    )


def compare(title: str, games: list[hg.FeudalGame], names: list[str], episodes: int = 5000) -> None:
    """One run on each of `games`, with its place in the list as the seed."""
    for name in names:
        manager, worker = LEARNERS[name]
        results = []
        for seed, game in enumerate(games):
            pair = hg.train(game, episodes, manager=manager, worker=worker, seed=seed).pair
            found = hg.Checker(game).examine(pair)
            results.append([*map(found.relative_gap, ("start", "everywhere")), found.value.manager])
        *gaps, values = np.transpose(results)
        cells = (f"{(g <= 0.01).sum()}, {np.median(g):.2%}, {g.max():.2%}" for g in gaps)
        row(title, len(games), name, *cells, f"{values.mean():.3g}")


def main() -> None:
    gallery, mixer = hg.gallery_game("no_pure_equilibrium"), ["FictitiousPlay"]
    scopes = (f"{scope}: within 1%, median, worst" for scope in ("start", "everywhere"))
    header("games", "runs", "learner", *scopes, "manager's mean value")
    compare("no_pure_equilibrium", [gallery] * 100, list(LEARNERS))
    without = generated(False, 10)
    compare("random, no pure equilibrium", without, list(LEARNERS))
    compare("no_pure_equilibrium, 50,000 episodes", [gallery] * 10, mixer, 50_000)
    compare("rewards times 1000 and 0.001", [repaid(gallery, 1e3, 1e-3, 0)] * 20, mixer)
    compare("rewards less 4", [repaid(gallery, 1, 1, -4)] * 20, mixer)
    compare("random, a pure equilibrium", generated(True, 10), [*mixer, "QLearning"])
    compare("Four Rooms", [hg.four_rooms()] * 100, [*mixer, "QLearning"])


if __name__ == "__main__":
    main()
