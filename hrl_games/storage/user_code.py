"""Tell whether the user's own code has changed since it gave a result."""

import importlib
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from hrl_games.storage.code_digest import Variable, digest_of

Digests: TypeAlias = dict[str, str]
"""By `module:Name`. What cannot be imported here has none."""

_before_use: dict[str, str] = {}


@contextmanager
def in_use(names: Iterable[str]) -> Iterator[Digests]:
    """The digests of `names`, which are imported.

    What the code does to itself in this block, such as counting its calls, is no edit.
    """
    digests = digests_of(names)
    try:
        yield digests
    finally:
        for name, before in digests.items():
            _before_use[_digest(name)] = before


def digests_of(names: Iterable[str]) -> Digests:
    found = {name: _digest(name) for name in dict.fromkeys(names)}
    return {name: _before_use.get(each, each) for name, each in found.items() if each}


def edits(old: Mapping[str, Any], new: Digests) -> str | None:
    """In words, what differs between two sets of digests."""
    for name, digest in new.items():
        python = str(old.get(name, digest)).partition(" ")[0]
        if python != sys.implementation.cache_tag:
            return f"the code of {name} ran on another Python, {python}, and cannot be compared"
        if old.get(name, digest) != digest:
            return f"the code of {name} has changed"
    return None


def _digest(name: str) -> str:
    try:
        root = _resolve(name)
    except Exception:  # running it will report that
        return ""
    package = name.partition(":")[0].partition(".")[0]
    return f"{sys.implementation.cache_tag} {digest_of(root, package)}"


def _resolve(name: str) -> Any:
    """The learner or features that `name` stands for, or its environment's maker and options."""
    module, _, member = name.partition(":")
    namespace = vars(importlib.import_module(module))
    with suppress(AttributeError, ValueError):
        found = pkgutil.resolve_name(name)
        if hasattr(found, "bind") or _environment_id(member) is None:
            return Variable(namespace, member) if member in namespace else found
    import gymnasium

    spec = gymnasium.spec(_environment_id(member) or member)
    maker = spec.entry_point
    return [pkgutil.resolve_name(maker) if isinstance(maker, str) else maker, spec.kwargs]


def _environment_id(name: str) -> str | None:
    from hrl_games.worlds.environments import registered_id  # slow to import

    return registered_id(name)
