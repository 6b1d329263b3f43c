"""Which statements of a module's source decide each of its variables.

A value that a module computes, such as `time.time()` or `numpy.vectorize(f)`, may differ from run
to run, or hide what it holds. The statements that compute it do neither.
"""

import ast
import dataclasses
import dis
import marshal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from logging import Logger
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class ModuleSource:
    """A module's top-level statements, compiled one by one, by the variables that they affect."""

    def __init__(self, text: bytes) -> None:
        self._setting: dict[str, list[CodeType]] = defaultdict(list)
        self._changing: dict[str, list[CodeType]] = defaultdict(list)
        self._handing_on: dict[str, list[CodeType]] = defaultdict(list)
        tree = _without_docstrings(ast.parse(text))
        for statement in _statements(tree.body):
            self._index(statement)
        assigned = list(_assignments(tree))
        self._literal = {name for name, value in assigned if _is_literal(value)}
        self._records = {name for name, value in assigned if _is_literal_call(value)}
        self._computed = {name for name, _ in assigned} - self._literal

    def computes(self, name: str, value: Any) -> bool:
        """Whether the source stands for `value`, which is a variable, an attribute or a default.

        Code and literals stand for themselves, so that they count as they were loaded or set since.
        """
        record = name in self._records and dataclasses.is_dataclass(value)
        code = isinstance(value, FunctionType | type | ModuleType)
        return name in self._computed and not (record or code)

    def statements(self, name: str, value: Any) -> list[CodeType]:
        """Those that set the variable `name`, or that may change its `value` in place."""
        if name in self._literal and not callable(value):
            return []
        fixed = isinstance(value, ModuleType | Logger | Path)
        changing = [] if fixed else self._changing[name]
        handing_on = self._handing_on[name] if isinstance(value, np.ndarray) else []
        return [*self._setting[name], *changing, *handing_on]

    def _index(self, statement: ast.stmt) -> None:
        code = compile(ast.unparse(statement), "", "exec", dont_inherit=True)
        steps = list(instructions(code))
        stored = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"}
        for name in stored | {step.argval for step in steps if step.opname == "STORE_GLOBAL"}:
            self._setting[name].append(code)
        changed: list[ast.expr] = []
        handed_on: list[ast.expr] = []
        for node in ast.walk(statement):
            match node:
                case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                    changed.append(node)
                case ast.Expr(ast.Call(function, arguments)):  # `table.update(...)`, `fill(table)`
                    changed.append(function)
                    handed_on += arguments
                case ast.FunctionDef() | ast.ClassDef():  # `@function.register`
                    changed += [getattr(each, "func", each) for each in node.decorator_list]
        changed = [node for node in changed if not isinstance(node, ast.Name)]
        for index, nodes in ((self._changing, changed), (self._handing_on, handed_on)):
            for name in globals_read(steps).keys() & map(_variable_of, nodes):
                index[name].append(code)


def source_of(namespace: dict[str, Any]) -> ModuleSource | None:
    """A module's source. It is read once for each import, since the file may be edited later."""
    spec, kept = namespace.get("__spec__"), namespace.get("__hrl_games_source__")
    if kept is None or kept[0] is not spec:
        kept = namespace["__hrl_games_source__"] = spec, _read(namespace)
    source: ModuleSource | None = kept[1]
    return source


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of `code`, and of the functions and classes in it."""
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from instructions(step.argval)
        elif step.opname not in ("NOP", "EXTENDED_ARG"):
            yield step


def globals_read(steps: list[dis.Instruction]) -> dict[str, None]:
    return {step.argval: None for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}


def _read(namespace: dict[str, Any]) -> ModuleSource | None:
    """`None` for a notebook, and for a file that is known to be no longer what was imported."""
    if "get_ipython" in namespace or not str(file := namespace.get("__file__")).endswith(".py"):
        return None
    with suppress(OSError, SyntaxError, ValueError, EOFError, RecursionError):
        text = Path(str(file)).read_bytes()
        cached = getattr(namespace.get("__spec__"), "cached", None)
        if cached and not sys.dont_write_bytecode and Path(cached).exists():
            loaded = marshal.loads(Path(cached).read_bytes()[16:])  # after the header of PEP 552
            versions = loaded, compile(text, "", "exec", dont_inherit=True)
            old, new = ([(s.opname, s.argval) for s in instructions(each)] for each in versions)
            if old != new:
                return None
        return ModuleSource(text)
    return None


def _without_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return tree


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Each alone, so that the rest of a script's main block or of an import makes no difference."""
    for node in body:
        if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
            yield from _statements(node.body + node.orelse)
        elif isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [each], node.level) for each in node.names)
        else:
            yield node


def _assignments(node: ast.AST) -> Iterator[tuple[str, ast.AST | None]]:
    """Each name that gets a value outside any function's body, with its expression if any."""
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            for target, part in zip(targets, values, strict=True):
                yield from _assignments(ast.Assign([target], part))
        case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
            yield from ((name, value) for name, _ in _assignments(target))
        case ast.Name(name, ast.Store()):
            yield name, None
        case ast.alias(name, other):
            yield other or name, None
        case ast.FunctionDef(args=given) | ast.AsyncFunctionDef(args=given) | ast.Lambda(given):
            names = [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]
            pairs = zip(names[::-1], [*given.defaults, *given.kw_defaults][::-1], strict=False)
            yield from ((name, value) for name, value in pairs if value)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _assignments(child)


def _is_literal(value: ast.AST | None) -> bool:
    computing = ast.Name | ast.Call | ast.Starred
    return value is not None and not any(isinstance(each, computing) for each in ast.walk(value))


def _is_literal_call(value: ast.AST | None) -> bool:
    return isinstance(value, ast.Call) and all(map(_is_literal, [*value.args, *value.keywords]))


def _variable_of(node: ast.expr) -> str | None:
    """`table`, for `table["a"].b`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
