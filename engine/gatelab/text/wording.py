"""Names, counts and lists as text."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key")


def plain(value: object) -> str:
    """A user's text with nothing in it that a terminal would obey."""
    if (text := str(value)).isprintable():
        return text
    return "".join(char if char.isprintable() else " " if char.isspace() else "?" for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """To one decimal. It is 0.0% only for none, and 100.0% only for all."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def listed(items: Sequence[str], most: int = 4) -> str:
    """`a`, `a and b`, `a, b and c`, or `a, b, c and 5 more`."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Cells as lines of right-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  " + "  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items under each key, in the order in which they come."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def natural_order(name: str) -> str:
    """A key for sorting names, which puts x2 before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
