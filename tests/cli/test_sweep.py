from pathlib import Path

from PIL import Image, PngImagePlugin

import hrl_games as hg
from tests.experiments.samples import contents

SMALL = "sweep --world random --episodes 3 --max-steps 5 --seeds 2"


def test_a_grid_from_flags_and_its_pictures(cli):
    status, out, _ = cli(f"{SMALL} --seed 5 --grid game.rule=on,enter --grid game.period=1,2")
    rows = hg.open_sweep("runs/sweep-001").rows
    assert (status, "Runs: 8." in out) == (0, True)
    assert "relative_gap" in out
    assert [(row["game.rule"], row["game.period"], row["seed"]) for row in rows] == [
        (rule, period, seed) for rule in ("on", "enter") for period in (1, 2) for seed in (5, 6)
    ]
    assert cli("sweep runs/sweep-001 --seeds 3 --json").json["runs"] == 12
    paths = cli("plot runs/sweep-001 --metric worker_gain --out pictures").out.split()
    assert sorted(map(Path, paths)) == sorted(Path("pictures").iterdir())
    assert [Path(path).name for path in paths] == ["heat-worker_gain.png", "learning.png"]


def test_a_failed_run_sets_the_exit_status(cli):
    status, out, err = cli(f"{SMALL} --grid worker.step_size=0.5,2")
    assert (status, "failed" in out) == (1, True)
    assert "2 of 4 runs failed" in err
    assert "step_size must be at most 1" in err


def test_every_picture_of_a_run(cli):
    cli("run --world random --episodes 9 --max-steps 5 --check-every 3 --no-pictures --out a")
    names = [Path(path).name for path in cli("plot a").out.split()]
    assert names == ["learning.png", "policy.png", "gaps.png", "gains.png", "episode.gif"]
    assert "Did you mean 'gains'" in cli("plot a --only gain").err


def test_plot_replaces_only_its_own_pictures(cli):
    line = "run --world random --episodes 9 --max-steps 5 --no-pictures"
    cli(f"{line} --out a"), cli(f"{line} --seed 1 --out b")
    plot, path = "--only learning --only episode --out figures", Path("figures/learning.png")
    assert cli(f"plot a {plot}").status == 0
    first = path.read_bytes()
    cli("resume a --episodes 60 --no-pictures")
    assert cli(f"plot a {plot}").status == 0
    assert path.read_bytes() != first
    with Image.open("figures/episode.gif") as episode:
        assert (episode.n_frames, episode.info["duration"]) == (6, 200)

    def refused(source):
        before = contents(path.parent)
        status, _, err = cli(f"plot {source} {plot}")
        return (status, "learning.png" in err, contents(path.parent)) == (2, True, before)

    assert refused("b")
    with Image.open(path) as image:  # an editor that keeps the comment
        (text := PngImagePlugin.PngInfo()).add_text("comment", image.info["comment"])
        image.putpixel((0, 0), (1, 2, 3, 255))
        image.save(path, pnginfo=text)
    assert refused("a")
    path.write_text("my own")
    assert refused("a")
