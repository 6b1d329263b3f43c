"""docs/api.md lists each public name, with the parameters that it really takes."""

import ast
import inspect
import operator
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parent.parent / "docs" / "api.md").read_text("utf-8")
ROWS = dict(re.findall(r"^\| `([\w.]+)(\(.*?\))?` \|", PAGE, re.MULTILINE))


@pytest.mark.parametrize(
    "package", ["hrl_games", "hrl_games.adapters.openspiel", "hrl_games.analysis.theory"]
)
def test_every_export_is_listed_with_its_parameters(package):
    module = pytest.importorskip(package)
    assert set(module.__all__) - set(ROWS) == set()
    for name, written in ROWS.items():
        if name.partition(".")[0] in module.__all__ and written not in ("", "(...)"):
            arguments = ast.parse(f"def f{written}: ...").body[0].args
            listed = {node.arg for node in ast.walk(arguments) if isinstance(node, ast.arg)}
            real = inspect.signature(operator.attrgetter(name)(module)).parameters
            assert listed == set(real), name
