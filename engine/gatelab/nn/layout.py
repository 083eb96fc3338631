"""All of a network's parameters lie in one flat array, as named blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gatelab.graph.arrays import Array, Mask, read_only
from gatelab.text.errors import InputError, quoted

BIAS = "bias"


@dataclass(frozen=True)
class Block:
    """A weight matrix: a row for each unit, a column for each source, and the bias as the last column."""

    units: tuple[str, ...]
    sources: tuple[str, ...]
    start: int = 0

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.sources, BIAS)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.units), len(self.sources) + 1

    @property
    def stop(self) -> int:
        return self.start + self.shape[0] * self.shape[1]

    def index(self, unit: int, column: int) -> int:
        return self.start + unit * self.shape[1] + column

    def of(self, flat: Array) -> Array:
        """This block's part of parameters, gradients or rates, as a view."""
        return flat[self.start : self.stop].reshape(*self.shape, *flat.shape[1:])


class Matrix(NamedTuple):
    """Some columns of a block, which a network multiplies by as one."""

    block: Block
    columns: slice = slice(None)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.block.units), len(self.block.columns[self.columns])

    def of(self, flat: Array) -> Array:
        return self.block.of(flat)[:, self.columns]


class Place(NamedTuple):
    block: int
    unit: int
    column: int


class Layout:
    """Where each parameter lies in the flat array, and its name: `h1.x2` is the weight into h1 from x2."""

    def __init__(self, *matrices: tuple[tuple[str, ...], tuple[str, ...]]) -> None:
        self.blocks: list[Block] = []
        self.size = 0
        for units, sources in matrices:
            self.blocks.append(Block(units, sources, self.size))
            self.size = self.blocks[-1].stop

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return [block.shape for block in self.blocks]

    @cached_property
    def units(self) -> dict[str, tuple[int, int]]:
        """Each unit's block, and its row in that block."""
        return {name: (n, k) for n, block in enumerate(self.blocks) for k, name in enumerate(block.units)}

    @cached_property
    def is_bias(self) -> Mask:
        marks = np.zeros(self.size)
        for block in self.blocks:
            block.of(marks)[:, -1] = 1
        return read_only(marks > 0)

    @property
    def is_weight(self) -> Array:
        """1 for a weight, and 0 for a bias."""
        return np.where(self.is_bias, 0.0, 1.0)

    def place(self, index: int) -> Place:
        number, block = next((n, block) for n, block in enumerate(self.blocks) if index < block.stop)
        return Place(number, *divmod(index - block.start, block.shape[1]))

    def nearest(self, block: int, unit: int, column: int) -> int:
        """The index of a place, or of the nearest that the block has."""
        units, columns = self.blocks[block].shape
        return self.blocks[block].index(max(0, min(unit, units - 1)), max(0, min(column, columns - 1)))

    def name(self, index: int) -> str:
        number, unit, column = self.place(index)
        return f"{self.blocks[number].units[unit]}.{self.blocks[number].columns[column]}"

    def select(self, which: str | int | Sequence[int]) -> list[int]:
        """The indices meant by `biases`, `layer2`, indices, or a name with `*` allowed for either half."""
        layers = {f"layer{n}": block for n, block in enumerate(self.blocks, 1)}
        if isinstance(which, str) and which in layers:
            found = list(range(layers[which].start, layers[which].stop))
        elif isinstance(which, str):
            unit, _, source = (f"*.{BIAS}" if which == "biases" else which).partition(".")
            found = [
                block.index(k, j)
                for block in self.blocks
                for k, unit_name in enumerate(block.units)
                if unit in (unit_name, "*")
                for j, source_name in enumerate(block.columns)
                if source in (source_name, "*")
            ]
        else:
            found = np.atleast_1d(which).tolist()
        if not found or not all(type(index) is int and 0 <= index < self.size for index in found):
            raise InputError(
                f"there is no parameter {quoted(which)}; they run from {self.name(0)} (0) "
                f"to {self.name(self.size - 1)} ({self.size - 1})"
            )
        return found


def output_names(count: int) -> tuple[str, ...]:
    return ("Y",) if count == 1 else tuple(f"Y{k + 1}" for k in range(count))


def hidden_names(count: int, first: int = 1, letter: str = "h") -> tuple[str, ...]:
    return tuple(f"{letter}{k}" for k in range(first, first + count))
