"""The rows that a network learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, floor, log10

import numpy as np

from gatelab.graph.arrays import Array, Mask, across, frozen
from gatelab.text.errors import InputError


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of inputs and targets, as [row][column]. A target of NaN means "don't care"."""

    name: str
    input_names: tuple[str, ...]
    target_names: tuple[str, ...]
    inputs: Array
    targets: Array
    conflict: str = ""  # two lines of its file that contradict each other

    def __post_init__(self) -> None:
        try:
            inputs, targets = frozen(self.inputs), frozen(self.targets)
        except (TypeError, ValueError):
            raise InputError("inputs and targets must be rows of numbers, each of one length") from None
        rows = len(inputs) if inputs.ndim else 0
        if (inputs.shape, targets.shape) != ((rows, len(self.input_names)), (rows, len(self.target_names))):
            raise InputError("inputs and targets must be [row][column], with a name for each column")
        if not inputs.size or np.isnan(targets).all():
            raise InputError("a table needs a row with an input and a target")
        if not np.isfinite(inputs).all() or np.isinf(targets).any():
            raise InputError("inputs and targets must be finite")
        object.__setattr__(self, "inputs", inputs)
        object.__setattr__(self, "targets", targets)

    def __len__(self) -> int:
        return len(self.inputs)

    @cached_property
    def is_logic(self) -> bool:
        """Is every input 0 or 1?"""
        return bool(((self.inputs == 0) | (self.inputs == 1)).all())

    @property
    def is_cloud(self) -> bool:
        """Too many real-valued rows to read one by one."""
        return len(self) > 16 and not self.is_logic

    def label(self, row: int) -> str:
        """A row by its inputs, such as `01`, or else by its number."""
        if self.is_logic and len(self.input_names) <= 10:
            return "".join(str(int(bit)) for bit in self.inputs[row])
        return f"#{row + 1}"

    @cached_property
    def classes(self) -> tuple[float, float] | None:
        """The low and the high target, or None where the targets are not two-valued."""
        values = set(self.targets[~np.isnan(self.targets)].tolist())
        for low, high in ((0.0, 1.0), (-1.0, 1.0)):
            if values <= {low, high}:
                return low, high
        return (min(values), max(values)) if len(values) == 2 else None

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
        low, high = float(self.inputs[:, column].min()), float(self.inputs[:, column].max())
        if low >= 0 and high <= 1:
            return 0.0, 1.0
        low, high = (low, high) if low < high else (min(low, 0.0), max(high, 0.0))
        unit = 10.0 ** floor(log10(max(high / 2 - low / 2, 1e-300)))
        return (floor(low / unit) * unit, ceil(high / unit) * unit) if 1e-9 < unit < 1e9 else (low, high)

    def bounds(self, like: Array) -> tuple[Array, Array]:
        """The open interval that each output must lie in to be right, shaped like a layer's outputs."""
        targets, low, high = across(self.targets.T, like.shape[2:]), np.empty_like(like), np.empty_like(like)
        low[...] = np.where(targets > self.midpoint, self.midpoint, -np.inf)
        high[...] = np.where(targets < self.midpoint, self.midpoint, np.inf)
        return low, high

    def right(self, Y: Array, bounds: tuple[Array, Array] | None = None) -> Mask:
        """Which rows have all their outputs, given as (units, rows), on the right side of the midpoint."""
        low, high = bounds or self.bounds(Y)
        sided = (low < Y) & (high > Y)
        return np.asarray(sided[0] if len(sided) == 1 else sided.all(axis=0))

    def flipped(self, row: int, output: int) -> "Table":
        if not self.classes:
            raise InputError("only two-valued targets can be flipped")
        targets, (low, high) = self.targets.copy(), self.classes
        targets[row, output] = low if targets[row, output] == high else high
        return replace(
            self, name=self.name.removesuffix(" (edited)") + " (edited)", targets=targets, conflict=""
        )
