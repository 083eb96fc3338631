"""The rows that a network learns from."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from gatelab.data.encoding import Code, Encoding
from gatelab.data.sheet import DONT_CARE, Column, Sheet
from gatelab.data.targets import CLOSE, UNDECIDED, Classes, Kind, Quantity, Tokens, kind_of, r_squared
from gatelab.graph.arrays import Array, Indices, Mask, frozen, quietly
from gatelab.nn.layout import numbered, output_names
from gatelab.text.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """Inputs and targets as the network sees them, as [row][column]. A target of NaN means "don't care".

    The methods that judge outputs take Y as a layer holds it: (units, rows).
    """

    name: str
    input_names: tuple[str, ...]
    target_names: tuple[str, ...]
    inputs: Array
    targets: Array
    conflict: str = ""  # two lines of its file that contradict each other
    given_kind: Kind | None = None  # without one, the targets' values decide
    given_encoding: Encoding | None = None  # without one, the columns are as written
    notes: tuple[str, ...] = ()  # a line or two on what was read from its file
    left_out: tuple[int, ...] = ()  # the lines of its file that were not used
    lines: Array | None = None  # where each row was in its file, or in the table that it was taken from
    unscaled: tuple[Array, Array] | None = None  # the file's own inputs and targets, if either is scaled
    is_target_guessed: bool = False  # was it chosen only for being the last column?

    def __post_init__(self) -> None:
        try:
            inputs = frozen(self.inputs)
            targets = frozen(self.targets)
        except (TypeError, ValueError):
            raise InputError("inputs and targets must be rows of numbers, each of one length") from None
        rows = len(inputs) if inputs.ndim else 0
        if (inputs.shape, targets.shape) != ((rows, len(self.input_names)), (rows, len(self.target_names))):
            raise InputError("inputs and targets must be [row][column], with a name for each column")
        if self.lines is not None and self.lines.shape != (rows,):
            raise InputError("a table needs one line for each row")
        if self.unscaled and [part.shape for part in self.unscaled] != [inputs.shape, targets.shape]:
            raise InputError("a table needs its file's value for each cell")
        if not inputs.size or np.isnan(targets).all():
            raise InputError("a table needs a row with an input and a target")
        if not np.isfinite(inputs).all() or np.isinf(targets).any():
            raise InputError("inputs and targets must be finite")
        object.__setattr__(self, "inputs", inputs)
        object.__setattr__(self, "targets", targets)

    @classmethod
    def numbered(cls, name: str, inputs: Array, targets: Array) -> "Table":
        """A table whose columns have the textbook's names: x1, x2, … and y, or y1, y2, …"""
        target_names = tuple(map(str.lower, output_names(targets.shape[1])))
        return cls(name, numbered("x", inputs.shape[1]), target_names, inputs, targets)

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def file_inputs(self) -> Array:
        """The inputs as the file has them. Undoing the scaling would turn a 0 into 9e-16."""
        return self.file_rows(slice(None))

    def file_rows(self, rows: slice | Indices) -> Array:
        """Some rows' inputs, as the file has them."""
        return self.unscaled[0][rows] if self.unscaled else self.encoding.inputs_in_units(self.inputs[rows])

    @property
    def file_targets(self) -> Array:
        """The targets as the file has them."""
        if self.unscaled and any(code.is_scaled for code in self.encoding.targets):
            return self.unscaled[1]
        return self.encoding.outputs_in_units(self.targets)

    @cached_property
    def is_logic(self) -> bool:
        """Is every input 0 or 1?"""
        return bool(((self.inputs == 0) | (self.inputs == 1)).all())

    @property
    def is_cloud(self) -> bool:
        """Has it too many real-valued rows to read one by one?"""
        return len(self) > 16 and not self.is_logic

    def label(self, row: int) -> str:
        """A row by its inputs, such as `01`, or else by its number."""
        if self.is_logic and len(self.input_names) <= 10:
            return "".join(str(int(bit)) for bit in self.inputs[row])
        return f"#{row + 1}"

    def row_name(self, row: int) -> str:
        """A row's name for a reader: `1,1`, since `11` looks like eleven."""
        label = self.label(row)
        return label if label.startswith("#") else ",".join(label)

    @property
    def output_labels(self) -> tuple[str, ...]:
        """The output units' names, to be read. With a unit for each class, digit 4's is `Y(4)`."""
        if isinstance(self.kind, Classes):
            return tuple(f"Y({name})" for name in self.class_names)
        count = len(self.tokens.labels if self.tokens else self.target_names)
        return ("Y",) if count == 1 else tuple(f"Y{k + 1}" for k in range(count))

    @cached_property
    def _class_by_output(self) -> dict[str, str]:
        """Maps names such as `Y5` to `Y(4)` and `y5` to `y(4)`, unless an input has that name."""
        classes = self.class_names if isinstance(self.kind, Classes) else ()
        named = {f"{Y}{k}": f"{Y}({name})" for Y in "Yy" for k, name in enumerate(classes, 1)}
        return {output: label for output, label in named.items() if output not in self.input_names}

    def by_class(self, text: str, written: Callable[[str], str] = str) -> str:
        """A text for a reader, with each class's output named by its class and not by its number."""
        if not (named := self._class_by_output):
            return text
        return re.sub(r"\b[Yy]\d+\b", lambda Y: written(named[Y[0]]) if Y[0] in named else Y[0], text)

    def by_number(self, text: str) -> str:
        """The reverse of `by_class`, for a name that was typed."""
        for output, label in self._class_by_output.items():
            text = text.replace(label, output)
        return text

    @cached_property
    def kind(self) -> Kind:
        return self.given_kind or kind_of(self.targets)

    @cached_property
    def encoding(self) -> Encoding:
        if self.given_encoding:
            return replace(self.given_encoding, kind=self.kind)
        return Encoding(tuple(map(Code, self.input_names)), tuple(map(Code, self.target_names)), self.kind)

    @property
    def image(self) -> tuple[int, ...]:
        """Channels, down and across, if the inputs are pixels."""
        return self.given_encoding.image if self.given_encoding else ()

    @property
    def tokens(self) -> Tokens | None:
        """Its alphabet, if the rows are text."""
        return self.kind if isinstance(self.kind, Tokens) else None

    @cached_property
    def classes(self) -> tuple[float, float] | None:
        """The low and the high target, or None where the targets are a quantity."""
        return None if isinstance(self.kind, Quantity) else (self.kind.low, self.kind.high)

    @property
    def class_names(self) -> tuple[str, ...]:
        """The classes, if each row has exactly one. A quantity has none, nor have several yes/no outputs."""
        return self.kind.names if isinstance(self.kind, Classes) or len(self.target_names) == 1 else ()

    @cached_property
    def span(self) -> tuple[float, float]:
        """The range that outputs are drawn on."""
        return self.classes or (float(np.nanmin(self.targets)), float(np.nanmax(self.targets)))

    @property
    def midpoint(self) -> float:
        return self.span[0] / 2 + self.span[1] / 2

    @property
    def centre(self) -> Array:
        """The middle of each input's range."""
        return np.array([low / 2 + high / 2 for low, high in map(self.limits, range(len(self.input_names)))])

    def limits(self, column: int) -> tuple[float, float]:
        """An input's range: 0 to 1 where that holds every row, and otherwise the rows' own, rounded."""
        low = float(self.inputs[:, column].min())
        high = float(self.inputs[:, column].max())
        if low >= 0 and high <= 1:
            return 0.0, 1.0
        if low == high:
            low = min(low, 0.0)
            high = max(high, 0.0)
        unit = 10.0 ** floor(log10(max(high / 2 - low / 2, 1e-300)))
        return (floor(low / unit) * unit, ceil(high / unit) * unit) if 1e-9 < unit < 1e9 else (low, high)

    @cached_property
    def _sides(self) -> Array:
        return self.targets.T if self.tokens else np.sign(self.targets.T - self.midpoint)

    def margins(self, Y: Array) -> Array:
        """How far each row is on the right side. Y may have further axes, such as runs."""
        sides = np.expand_dims(self._sides, tuple(range(2, Y.ndim)))
        return self.kind.margins(Y, sides)

    def right(self, Y: Array) -> Mask:
        return self.margins(Y) > self.kind.tie

    def accuracy(self, Y: Array) -> Array:
        """The share of the rows that is right, or for text of the predicted places. Y may have more axes."""
        if not self.tokens:
            return np.asarray(self.right(Y).mean(axis=0))
        return np.asarray((self.targets == Y.T).sum(axis=(-1, -2)) / np.isfinite(self.targets).sum())

    def tied(self, Y: Array) -> Mask:
        """Which rows are too close to call: three decimals do not show which side they are on."""
        return np.abs(self.margins(Y)) <= CLOSE * self.kind.tie

    def marks(self, Y: Array) -> list[str]:
        """For each row ✓, ✗, or = for a tie. Rows of a quantity have none."""
        if not self.classes:
            return [""] * len(self)
        return list(np.select([self.tied(Y), self.right(Y)], ["=", "✓"], "✗").tolist())

    def errors(self, Y: Array) -> Array:
        """Each row's largest distance from a target."""
        with quietly():
            return np.asarray(np.nan_to_num(np.abs(Y - self.targets.T)).max(axis=0))

    def worst_first(self, Y: Array) -> Indices:
        """The rows that are not right, and then the others, each with the largest error first."""
        return np.lexsort((-self.errors(Y), self.right(Y)))

    @cached_property
    def true_classes(self) -> Indices:
        """Each row's class, as a place in `class_names`."""
        return self.predicted(self.targets.T)

    def predicted(self, Y: Array) -> Indices:
        """The class that each column of Y picks, or UNDECIDED. They need not be this table's rows."""
        return self.kind.predicted(Y)

    def confusion(self, Y: Array) -> Indices:
        """Counts of rows, as [true class][predicted class]. A tie counts for the closest wrong class."""
        count = len(self.class_names)
        true = self.true_classes
        predicted = self.predicted(Y)
        rivals = np.where(self._sides > 0, -np.inf, Y).argmax(axis=0) if len(Y) > 1 else 1 - true
        predicted = np.where(predicted == UNDECIDED, rivals, predicted)
        return np.bincount(true * count + predicted, minlength=count**2).reshape(count, count)

    def r2(self, Y: Array) -> float | None:
        """The share of the targets' variance that the outputs explain, or None if they do not vary."""
        return r_squared(Y, self.targets.T)

    @property
    def sheet(self) -> Sheet:
        """The table as a file's columns again, in their own units and words."""
        columns = self.encoding.input_columns(self.file_inputs)
        codes = self.encoding.targets
        if codes[0].words or isinstance(self.kind, Classes):
            name = codes[0].name if codes[0].words else "class"
            targets = [Column(name, self.true_classes.astype(float), self.class_names)]
        else:
            values = np.nan_to_num(self.file_targets, nan=DONT_CARE)
            targets = list(map(Column, self.target_names, values.T))
        return Sheet(self.name, (*columns, *targets), np.arange(1.0, len(self) + 1), marked=len(targets))

    def flipped(self, row: int, output: int) -> "Table":
        """A copy with one two-valued target flipped, or with the row moved to the next class."""
        targets = self.targets.copy()
        if isinstance(self.kind, Quantity | Tokens):
            raise InputError("only two-valued targets and classes can be flipped")
        if isinstance(self.kind, Classes):
            targets[row] = np.roll(targets[row], 1)
        else:
            is_high = targets[row, output] == self.kind.high
            targets[row, output] = self.kind.low if is_high else self.kind.high
        name = self.name.removesuffix(" (edited)") + " (edited)"
        return replace(self, name=name, targets=targets, conflict="")


class Problem(NamedTuple):
    """The rows to train on, and any that are held back to test on."""

    table: Table
    test: Table | None
