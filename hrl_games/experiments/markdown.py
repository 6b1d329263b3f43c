"""The form in which studies print their tables."""

from collections.abc import Iterable, Sequence

from tabulate import tabulate


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The cells appear as they are given, so format any numbers first."""
    return tabulate(rows, header, "github", disable_numparse=True)
