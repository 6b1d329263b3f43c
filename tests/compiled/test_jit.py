import json
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

import hrl_games as hg
from hrl_games.compiled.cache import keep_on_disk
from hrl_games.compiled.jit import NO_REFERENCE_COUNTS
from hrl_games.compiled.machine import as_index, bit_length, power, unsigned


def test_the_private_option_still_turns_reference_counting_off():
    def allocate():  # possible only with reference counts
        return np.ones(3).sum()

    assert numba.njit(allocate)() == 3
    with pytest.raises(numba.TypingError):
        numba.njit(allocate, **NO_REFERENCE_COUNTS)()


def test_machine_helpers_agree_with_python():
    compiled = numba.njit(lambda number: (bit_length(number), unsigned(number)))
    for number in (0, 1, 2, 3, 1023, 1024, 2**62):
        assert compiled(number) == (number.bit_length(), number)


def test_only_integers_are_indices():
    compiled = numba.njit(lambda number: as_index(number))
    for number, expected in ((3, 3), (np.uint8(3), 3), (3.0, -1), (None, -1)):
        assert compiled(number) == as_index(number) == expected


def test_a_power_has_the_same_bits_compiled_and_not():
    compiled = numba.njit(lambda base, exponent: (base**exponent, power(base, exponent)))
    for exponent in (*range(40), 0x10000, 0x10001):
        assert compiled(0.9999, exponent) == (power(0.9999, exponent),) * 2


def test_a_cached_kernel_sees_an_edit_in_another_file(tmp_path):
    (tmp_path / "outer.py").write_text(
        "from hrl_games.compiled.jit import kernel\nfrom inner import answer\n"
        "@kernel\ndef run():\n    return answer()\n"
    )
    for value in (1, 22):
        (tmp_path / "inner.py").write_text(
            "from hrl_games.compiled.jit import inlined\n"
            f"@inlined\ndef answer():\n    return {value}\n"
        )
        command = [sys.executable, "-c", "import outer; print(outer.run())"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == value
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def double(number):
    return 2 * number


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """Makes `double` as a new process would find it, with its cache in `tmp_path`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def make():
        keep_on_disk(dispatcher := numba.njit(double))
        return dispatcher

    return make


def with_a_byte_changed(content, other):
    place = content.index(b"double")  # inside a name, so that the pickle still loads
    return content[:place] + b"t" + content[place + 1 :]


DAMAGE = {
    "empty": lambda content, other: b"",
    "truncated": lambda content, other: content[: len(content) // 2],
    "garbage": lambda content, other: np.random.default_rng(0).bytes(len(content)),
    "one byte": with_a_byte_changed,
    "swapped": lambda content, other: other,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_file_is_compiled_again_and_mended(afresh, tmp_path, damage):
    def hits():
        dispatcher = afresh()
        assert (dispatcher(3), dispatcher(0.25)) == (6, 0.5)
        return sum(dispatcher.stats.cache_hits.values())

    assert hits() == 0
    files = {path: path.read_bytes() for path in tmp_path.rglob("*.nb?")}
    for (path, content), other in zip(files.items(), reversed(files.values()), strict=True):
        path.write_bytes(DAMAGE[damage](content, other))
    assert (hits(), hits()) == (0, 2)


def test_a_full_cache_folder_ends_nothing_and_keeps_no_scraps(afresh, tmp_path):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        answer = afresh()(3)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert answer == 6
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


UNCOMPILED = """
import json, hrl_games as hg
game = hg.random_game(3, 2)
runs = [hg.train(game, 5, 9, engine=engine) for engine in ("auto", "compiled", "python", "aec")]
print(json.dumps({
    "engines": [[run.engine, run.engine_reason] for run in runs],
    "tables": [run.pair.worker_q.tolist() for run in runs],
    "optimum": hg.flat_optimum(hg.World.from_map("S..G"), 0.5),
    "gain": hg.check(game, runs[0].pair).nash.start.worker_gain,
}))
"""


def test_everything_runs_with_numba_disabled():
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", UNCOMPILED]
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    found = json.loads(subprocess.check_output(command, env=environment))
    assert found["engines"][:2] == [["python", "NUMBA_DISABLE_JIT is set"]] * 2
    assert found["optimum"] == pytest.approx(0.5**2)  # the third step pays 1
    game = hg.random_game(3, 2)
    pair = hg.train(game, 5, 9).pair
    assert found["tables"] == [pair.worker_q.tolist()] * 4
    assert found["gain"] == pytest.approx(hg.check(game, pair).nash.start.worker_gain)
