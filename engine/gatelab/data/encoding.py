"""How a file's columns become the numbers that a network sees, and how its outputs turn back."""

from dataclasses import dataclass, field

import numpy as np

from gatelab.data.sheet import Column
from gatelab.data.targets import Kind, Quantity
from gatelab.graph.arrays import Array, quietly


@dataclass(frozen=True)
class Code:
    """One column. A number x becomes (x − centre) / spread, and a word becomes a 1 among 0s."""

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

    @property
    def input_codes(self) -> tuple[Code, ...]:
        """The code behind each of the network's inputs. A column of words is behind several."""
        return tuple(code for code in self.inputs for _ in code.words or [code.name])

    @property
    def is_as_written(self) -> bool:
        """Does the network see every column just as the file has it?"""
        codes = self.inputs + self.targets
        return not any(code.is_scaled or code.words or code.mean is not None for code in codes)

    @property
    def is_scaled(self) -> bool:
        return any(code.is_scaled for code in self.inputs + self.targets)

    def inputs_in_units(self, inputs: Array) -> Array:
        """[row][input], from what the network sees to the file's own units."""
        return _unscaled(self.input_codes, inputs)

    def input_columns(self, inputs: Array) -> list[Column]:
        """The file's own columns again, from [row][input]. A word that sets no input is a gap."""
        columns = []
        first = 0
        for code in self.inputs:
            block = inputs[:, first : first + (len(code.words) or 1)]
            first += block.shape[1]
            if code.words:
                values = np.where(block.any(axis=1), block.argmax(axis=1), np.nan)
            else:
                values = code.unscaled(block[:, 0])
            columns.append(Column(code.name, values, code.words, unit=code.unit))
        return columns

    def outputs_in_units(self, outputs: Array) -> Array:
        """[row][output], for outputs or targets."""
        return _unscaled(self.targets, outputs)


def written_inputs(encoding: Encoding, inputs: Array) -> list[list[str] | list[float]]:
    """Each column's words or numbers, from [row][input]."""
    return [
        list(map(column.text, column.values)) if column.words else column.values.tolist()
        for column in encoding.input_columns(inputs)
    ]


def _unscaled(codes: tuple[Code, ...], rows: Array) -> Array:
    if not any(code.is_scaled for code in codes):
        return rows
    return np.stack([code.unscaled(rows[..., k]) for k, code in enumerate(codes)], axis=-1)
