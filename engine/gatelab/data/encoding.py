"""How a file's columns become the numbers that a network sees, and how its outputs turn back."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gatelab.data.sheet import Column, distinct
from gatelab.data.targets import Classes, Kind, Quantity
from gatelab.graph.arrays import Array, quietly


@dataclass(frozen=True)
class Code:
    """How one column is encoded. A number x becomes (x − centre) / spread, and a word a 1 among 0s."""

    name: str
    words: tuple[str, ...] = ()
    centre: float = 0.0
    spread: float = 1.0
    mean: float | None = None  # of the training rows, where it stands in for a missing number
    place: int = 0  # its number among the file's columns, for a file with no header; 0 if it is not known
    unit: str = ""  # of its numbers, if the file gave one

    @property
    def is_scaled(self) -> bool:
        return self.centre != 0 or self.spread != 1

    def scaled(self, x: Array) -> Array:
        with quietly():
            return (x - self.centre) / self.spread

    def unscaled(self, x: Array) -> Array:
        with quietly():
            return x * self.spread + self.centre


@dataclass(frozen=True)
class Encoding:
    """The codes of the columns that are used. A target's words are its classes."""

    inputs: tuple[Code, ...]
    targets: tuple[Code, ...]
    kind: Kind = field(default_factory=Quantity)
    image: tuple[int, ...] = ()  # channels, down and across, if the inputs are pixels

    @property
    def input_codes(self) -> tuple[Code, ...]:
        """The code behind each of the network's inputs. A column of words is behind several."""
        return tuple(code for code in self.inputs for _ in code.words or [code.name])

    @property
    def input_names(self) -> tuple[str, ...]:
        """A name for each input. A column `sky` of words gives `sky=clear`, `sky=grey` and so on."""
        groups = ([f"{code.name}={word}" for word in code.words] or [code.name] for code in self.inputs)
        return tuple(distinct(name for group in groups for name in group))

    @property
    def target_names(self) -> tuple[str, ...]:
        names = tuple(code.name for code in self.targets)
        return self.kind.names if isinstance(self.kind, Classes) else names

    @property
    def is_as_written(self) -> bool:
        """Does the network see every column just as the file has it?"""
        codes = self.inputs + self.targets
        return not any(code.is_scaled or code.words or code.mean is not None for code in codes)

    @property
    def is_scaled(self) -> bool:
        return any(code.is_scaled for code in self.inputs + self.targets)

    def scaled_inputs(self, inputs: Array) -> Array:
        """[row][input], from the file's own units to what the network sees."""
        return _each(Code.scaled, self.input_codes, inputs)

    def scaled_targets(self, targets: Array) -> Array:
        return _each(Code.scaled, self.targets, targets)

    def inputs_in_units(self, inputs: Array) -> Array:
        """[row][input], from what the network sees to the file's own units."""
        return _each(Code.unscaled, self.input_codes, inputs)

    def outputs_in_units(self, outputs: Array) -> Array:
        return _each(Code.unscaled, self.targets, outputs)

    def input_columns(self, inputs: Array) -> list[Column]:
        """The file's columns again, from unscaled [row][input]. A word that sets no input is a gap."""
        columns = []
        first = 0
        for code in self.inputs:
            block = inputs[:, first : first + (len(code.words) or 1)]
            first += block.shape[1]
            values = np.where(block.any(axis=1), block.argmax(axis=1), np.nan) if code.words else block[:, 0]
            columns.append(Column(code.name, values, code.words, unit=code.unit))
        return columns


def _each(convert: Callable[[Code, Array], Array], codes: tuple[Code, ...], rows: Array) -> Array:
    """Convert each column by its code."""
    if not any(code.is_scaled for code in codes):
        return rows
    converted = np.empty(rows.shape)
    for k, code in enumerate(codes):
        converted[..., k] = convert(code, rows[..., k])
    return converted
