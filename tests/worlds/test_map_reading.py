import textwrap

import numpy as np
import pytest

import hrl_games as hg

MAP = "#####\n#S..#\n#.#G#\n#####\n"
SPACES = {" ": "floor", "w": "wall"}
WALLED = "wwwww\nwS  w\nw wGw\nwwwww\n"
ARENA = "type octile\nheight 3\nwidth 5\nmap\n.T.@.\nGW.O.\n.S...\n"


def drawing(text, **options):
    """The map that was read, with its rows joined by slashes and its starts as `S`."""
    world = hg.World.from_map(text, **options)
    cells = [list(row) for row in world.layout.rows]
    for x, y in world.layout.tiles_of(np.flatnonzero(world.start)):
        cells[y][x] = "S"
    return "/".join(map("".join, cells))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n ..G\n...", "line 2 is indented by ' ' and line 1 by ''"),
        ("S..\n ..G", "line 2 is indented"),
        ("  S..\n..G\n...", "line 1 is indented by '  ' and line 2 by ''"),
        ("\nS..\n    ..G\n    ...", "line 2 is indented"),
        ("\n\tS..\n ..G\n\t...", r"line 3 is indented by ' ' and line 2 by '\\t'"),
        ("S..\n    ...\n     ..G\n    ...", "line 3 is indented"),
        (MAP + "\n" + MAP, "line 6 seems to be in a second map"),
        (MAP + " \nS.G", "line 6 seems"),
        ((MAP + "\n" + MAP).replace("\n", "\n\n"), "line 11 seems"),
        ((MAP + "\n" + MAP).replace("\n", "\r\r\n"), "line 6 seems"),
        (MAP + "\n" + MAP.replace("G", "."), "line 6 seems"),
        ("S.G\n\nG.S", "line 3 seems"),
    ],
)
def test_shifted_rows_and_second_maps_are_refused(text, message):
    with pytest.raises(hg.InputError, match=message):
        hg.World.from_map(text)


def test_two_maps_whose_ends_are_options_are_refused():
    with pytest.raises(hg.InputError, match="line 4 seems to be in a second map"):
        hg.World.from_map("..\n..\n\n..\n..", start=(0, 0), target=(1, 1))


@pytest.mark.parametrize(
    "text",
    [
        MAP.replace("\n", "\r\r\n"),
        MAP.replace("\n", "\n\n"),
        MAP.replace("\n", "\n\n", 1),
        MAP.replace("..#\n", "..#\n\n"),
        textwrap.indent(MAP, "    ").lstrip() + "    ",
    ],
)
def test_blank_lines_that_part_nothing(text):
    assert drawing(text) == "#####/#S..#/#.#G#/#####"


@pytest.mark.parametrize(
    "text",
    [
        WALLED,
        "\ufeff" + WALLED.replace("\n", " \r\n", 2),
        WALLED.replace("\n", "\n\n"),
        "\n" + textwrap.indent(WALLED, "        ") + "    ",
        textwrap.indent(WALLED, "\t"),
        textwrap.indent(WALLED, "    ").lstrip(),
    ],
)
def test_spaces_inside_walls(text):
    assert drawing(text, legend=SPACES) == "#####/#S..#/#.#G#/#####"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  S \nw  G\n", "..S./#..G"),
        ("  S\nw  G\nw", "..S./#..G/#..."),
        (" S \n G ", ".S./.G."),
        ("   \nS G\n   \n", ".../S.G/..."),
        ("S w\n   \nw G", "S.#/.../#.G"),
        ("S    \n    G", "S..../....G"),
        ("\n      S\n    w  G\n    ", "..S./#..G"),
        ("\n    S  G\n    ", "S..G"),
        ("\n      wS\n      w G\n    ", "#S./#.G"),
        ("\t S\n\twG\n", ".S/#G"),
        (" Sw  \nG w\n", ".S#/G.#"),
        ("    \n wS \n wG \n", "..../.#S./.#G."),
    ],
)
def test_spaces_at_the_edge(text, expected):
    assert drawing(text, legend=SPACES) == expected


@pytest.mark.parametrize(
    ("text", "legend", "message"),
    [
        (WALLED, None, "unknown character 'w'.* legend"),
        (WALLED.replace("wS", " wS"), SPACES, "line 2 is indented"),
        (WALLED + "\n" + WALLED, SPACES, "second map"),
        ("\n      S\n       G\n    ", SPACES, "line 2 .* tiles or indentation"),
        ("    S \n     G", SPACES, "tiles or indentation"),
        ("S w\n    w G\n    ", SPACES, "line 2 .* tiles or indentation"),
        ("S w\n\nw G", SPACES, "line 2 is blank"),
        ("SG", "w=wall", "legend must map"),
        ("SG", {"wall": "w"}, "one visible character or a space, got 'wall'"),
        ("SG", {"w": "walls"}, "Did you mean 'wall'"),
        ("SG", {"w": ["wall"]}, "unknown meaning"),
    ],
)
def test_what_a_legend_leaves_in_doubt_is_refused(text, legend, message):
    with pytest.raises(hg.InputError, match=message):
        hg.World.from_map(text, legend=legend)


def test_a_legend_may_redefine_our_characters():
    legend = {"F": ".", "H": "lava", "#": "floor", "G": "S", "S": "target", "é": "mark"}
    assert drawing("GF#\nHéS", legend=legend) == "S../L.G"
    assert hg.World.from_map("GéS", legend=legend).layout.marks == ((1, 0),)


def test_a_start_and_a_target_replace_those_drawn():
    assert drawing("S.G\nS.G", start=[1, 0], target=(0, 1)) == ".S./G.."
    assert drawing("S.G", target=(1, 0)) == "SG."


@pytest.mark.parametrize("text", [ARENA, "\ufeff" + ARENA.replace("\n", "\r\n")])
def test_a_movingai_map(text, tmp_path):
    assert drawing(text, start=(0, 0), target=(4, 0)) == "S#.#G/.#.#./....."
    (path := tmp_path / "arena.map").write_bytes(text.encode())
    world = hg.load_world(path, start=[0, 0], target=[2, 0])
    assert hg.flat_optimum(world, 0.5) == pytest.approx(0.5**5)  # down 2, across 2, up 2
    world = hg.load_world(path, start=[0, 0], target=[2, 0], legend={"W": "floor"})
    assert hg.flat_optimum(world, 0.5) == pytest.approx(0.5**3)
    path.write_text(MAP)
    assert hg.load_world(path).n_states == 5


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ARENA, {"start": None}, "no start; give the option start"),
        (ARENA, {"target": None}, "no target; give the option target"),
        (ARENA, {"start": (1, 1)}, r"start \(1, 1\) is on a wall"),
        (ARENA, {"target": (0, 3)}, "outside the 5 x 3 map"),
        (ARENA, {"target": (0, 0)}, r"target \(0, 0\) is on the start"),
        (ARENA, {"start": "0,0"}, "must be a tile"),
        (ARENA.replace(".S", ".T"), {}, r"unreachable .* \(4, 0\)"),
        (ARENA.replace("height 3", "height 4"), {}, "height 4, but 3 rows"),
        (ARENA.replace("width 5", "width 4"), {}, "line 5 has 5 tiles"),
        (ARENA.replace("octile", "hex"), {}, "type octile"),
        (ARENA.replace("W", "L"), {}, "line 6, column 2: unknown character 'L'"),
    ],
)
def test_faults_of_a_movingai_map_are_named(text, options, message):
    with pytest.raises(hg.InputError, match=message):
        hg.World.from_map(text, **{"start": (0, 0), "target": (4, 0)} | options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (MAP + MAP, {}),
        (MAP + "#####\n" + MAP, {}),
        ((MAP + MAP).replace("G", "."), {"target": (2, 1)}),
        (WALLED + WALLED, {"legend": SPACES}),
        (WALLED + "wwww\nwSGw\nwwww", {"legend": SPACES}),
    ],
)
def test_maps_that_meet_wall_to_wall_are_refused(text, options):
    with pytest.raises(hg.InputError, match="line [56] seems to begin a second map"):
        hg.World.from_map(text, **options)


@pytest.mark.parametrize(
    "picture",
    [
        "#####/#####/#S.S#/#.G.#/#####/#####",
        "#####/#S.G#/#####/#G.S#/#####",
        "#####/#S.G#/##.##/##.##/#S.G#/#####",
        "#####/#S.G#/#####/#####/#...#/#####",
        "S.G../.###./.###./..G.S",
        "..#####./###...#./#S..G.##/###....#/..######",
        "####../#S.###/#...G#/#..###/####..",
        "######/#S..##/#...#./#..G##/#....#/######",
        ".###./#S..#/#...#/#..G#/.###.",
        "..#../.#S#./#...#/.#G#./..#..",
        "#####/#S..#/.#.#./#..G#/#####",
        "##.../#S#../#..#./#...#/#..#./#G#../##...",
        "######/#S...#/#.#..#/#...G./######",
        "S.#../..#../.#.../...G#",
    ],
)
def test_thick_walls_several_starts_and_real_outlines(picture):
    text = picture.replace("/", "\n")
    assert drawing(text) == picture
    spaced = text.replace(".", " ")
    assert drawing(spaced, legend=SPACES) == picture
    assert drawing("\n".join(map(str.rstrip, spaced.split("\n"))), legend=SPACES) == picture


@pytest.mark.parametrize(
    ("picture", "line"),
    [
        ("wwwwww/ wS   w/w w  w/w   G /wwwwww", 2),
        (" wwwwww/wS   w/w w  w/w   G /wwwwww", 1),
        ("wwwwww/wS  w/w w  w/w   Gw/wwwwww", 2),
        ("wwwwww/wS   w/w w   w/w   Gw/wwwwww", 3),
        ("wwwwww/wS  w/w   w/w   Gw/wwwwww", 3),
        ("wwwwww/wS   w/w w  w/w   Gw/wwwww", 5),
        ("wwwww/wS  Gw/wwwww", 2),
        ("wwww/w  w/w w/w  w/wS wwww/w    Gw/wwwwwww", 3),
    ],
)
def test_a_row_out_of_line_with_the_wall_is_refused(picture, line):
    with pytest.raises(hg.InputError, match=f"line {line} ends at column .* stray space"):
        hg.World.from_map(picture.replace("/", "\n"), legend=SPACES)


def test_uneven_indentation_asks_for_a_legend_only_if_there_is_none():
    with pytest.raises(hg.InputError, match="say which in legend"):
        hg.World.from_map(MAP.replace("#S", " #S"))
    with pytest.raises(
        hg.InputError, match="rows alike; if those spaces are tiles, draw them as '.'$"
    ):
        hg.World.from_map(WALLED.replace("wS", " wS"), legend=SPACES)
