"""One episode of a pair with no exploration, as positions or as a GIF."""

import io
import math
from pathlib import Path

from hrl_games.core.arrays import instance, whole_number
from hrl_games.core.files import write_file
from hrl_games.core.random import stream
from hrl_games.game import rules
from hrl_games.game.game import PLAYERS, FeudalGame
from hrl_games.game.pair import Pair
from hrl_games.game.screen import Screen, shown_goal

GIF_STEPS, MOST_FRAMES = 60, 1000
_LEAST_WIDTH, _MOST_HEIGHT, _CAPTION_HEIGHT = 400, 1024, 22


def play_episode(game: FeudalGame, pair: Pair, steps: int, seed: int = 0) -> list[rules.Position]:
    """The position before each of the worker's moves, with its goal, and then the last one."""
    game, pair = instance("game", game, FeudalGame), instance("pair", pair, Pair)
    manager, worker = (pair.policy(game, player) for player in PLAYERS)
    played, rng = rules.interpreted(rules.make_rules(game, steps)), stream(seed, "world")
    position, positions = rules.begin(played, rng), []
    while not rules.is_over(played, position):
        if rules.needs_goal(position):
            position = rules.assign(position, rng.choice(game.n_goals, p=manager[position.state]))
        positions.append(position)
        action = rng.choice(game.n_actions, p=worker[position[:3]])
        position = rules.advance(played, position, action, rng)
    return [*positions, position]


def save_episode_gif(
    game: FeudalGame, pair: Pair, path: str | Path, *, steps: int = GIF_STEPS, seed: int = 0
) -> None:
    """Draw an episode's first `steps` steps, with the current goal and the reward so far."""
    write_file(path, episode_gif(game, pair, steps, seed))


def episode_gif(game: FeudalGame, pair: Pair, steps: int, seed: int = 0) -> bytes:
    from PIL import Image, ImageDraw, ImageOps

    screen, frames, total = Screen(game, "rgb_array"), [], 0.0
    episode = play_episode(game, pair, whole_number("steps", steps, 1, MOST_FRAMES), seed)
    for position in episode:
        total += position.last_reward
        waiting = position is episode[-1] and rules.needs_goal(position)
        image = Image.fromarray(screen.show(position, waiting))  # type: ignore[arg-type]
        zoom = min(math.ceil(_LEAST_WIDTH / image.width), max(1, _MOST_HEIGHT // image.height))
        image = ImageOps.scale(image, zoom, Image.Resampling.NEAREST)
        frame = ImageOps.expand(image, (0, 0, max(0, _LEAST_WIDTH - image.width), _CAPTION_HEIGHT))
        _, goal = shown_goal(game, position, waiting)
        caption = f"step {position.steps}   reward {total:.4g}   {goal}"
        ImageDraw.Draw(frame).text((6, image.height + 3), caption, fill="white", font_size=14)
        frames.append(frame.quantize(method=Image.Quantize.FASTOCTREE))
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=200, loop=0)
    return file.getvalue()
