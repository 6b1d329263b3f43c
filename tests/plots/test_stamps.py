"""A stamp marks a picture as one folder's own, and changes nothing that is seen."""

import io

from PIL import Image, ImageSequence

import hrl_games as hg
from hrl_games.plots.episode import episode_gif
from hrl_games.plots.stamps import is_stamped, stamped


def frames(gif):
    with Image.open(io.BytesIO(gif)) as image:
        return [frame.convert("RGB").tobytes() for frame in ImageSequence.Iterator(image)]


def test_a_stamped_gif_keeps_its_frames_and_fits_only_its_source(tmp_path):
    game = hg.random_game()
    gif = episode_gif(game, hg.train(game, 1).pair, steps=3)
    (path := tmp_path / "episode.gif").write_bytes(stamped(gif, tmp_path))
    assert frames(path.read_bytes()) == frames(gif)
    assert is_stamped(path, tmp_path)
    assert not is_stamped(path, tmp_path / "other")
