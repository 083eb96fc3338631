"""Extra inputs made from the table's own: products, squares and sines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from gatelab.data.selection import column_list
from gatelab.graph.arrays import Array, quietly
from gatelab.text.errors import InputError, quoted

MOST_INPUTS = 32  # of a table that features are made from


class Feature(NamedTuple):
    group: str
    name: str
    of: tuple[int, ...]  # the inputs that it is made from


@dataclass(frozen=True)
class Features:
    """The inputs that a network sees: the table's, and then those added."""

    given: tuple[str, ...]
    added: tuple[Feature, ...]

    @classmethod
    def chosen(cls, inputs: tuple[str, ...], choices: tuple[str, ...]) -> "Features":
        if choices and len(inputs) > MOST_INPUTS:
            raise InputError(f"features can be added to at most {MOST_INPUTS} inputs, not {len(inputs)}")
        possible = list(_possible(inputs)) if choices else []
        added: set[Feature] = set()
        for choice in choices:
            found = {f for f in possible if _key(choice) in ("all", f.group, f.group + "s", _key(f.name))}
            if not found:
                such = ", ".join({feature.group: feature.name for feature in reversed(possible)}.values())
                raise InputError(
                    f"{quoted(choice)} is not one of products, squares, sines, all, or such as {such}"
                )
            added |= found
        return cls(inputs, tuple(feature for feature in possible if feature in added))

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.given, *(feature.name for feature in self.added))

    def __call__(self, points: Array) -> Array:
        """[point][input] → [point][input or feature]"""
        with quietly():
            made = [
                np.sin(points[:, f.of[0]]) if f.group == "sine" else points[:, f.of].prod(axis=1)
                for f in self.added
            ]
        return np.column_stack([points, *made]) if made else points


def feature_list(value: Any) -> tuple[str, ...]:
    return tuple(name for name in column_list(value) if name != "none")


def _possible(names: tuple[str, ...]) -> Iterator[Feature]:
    for i, j in combinations(range(len(names)), 2):
        yield Feature("product", f"{names[i]}·{names[j]}", (i, j))
    yield from (Feature("square", f"{name}²", (i, i)) for i, name in enumerate(names))
    yield from (Feature("sine", f"sin({name})", (i,)) for i, name in enumerate(names))


def _key(name: str) -> str:
    """x1*x2, x1·x2 and x1x2 are one feature, as are x1^2 and x1²."""
    return re.sub(r"[\s*·×()]", "", name.lower().replace("**2", "²").replace("^2", "²"))
