import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from hrl_games.core.jit import NO_REFERENCE_COUNTS
from hrl_games.core.machine import bit_length, unsigned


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


def test_a_cached_kernel_sees_an_edit_in_another_file(tmp_path):
    (tmp_path / "outer.py").write_text(
        "from hrl_games.core.jit import kernel\nfrom inner import answer\n"
        "@kernel\ndef run():\n    return answer()\n"
    )
    for value in (1, 22):
        (tmp_path / "inner.py").write_text(
            f"from hrl_games.core.jit import inlined\n@inlined\ndef answer():\n    return {value}\n"
        )
        command = [sys.executable, "-c", "import outer; print(outer.run())"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == value
    assert len(list(tmp_path.rglob("*.nbi"))) == 2
