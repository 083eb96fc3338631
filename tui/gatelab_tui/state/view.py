"""What every panel of a screen draws from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gatelab import Snapshot
from gatelab.analysis.pictures.text import Reading, reading
from gatelab.analysis.worked.epoch import Update
from gatelab.analysis.worked.terms import Phase, Term
from gatelab.graph.arrays import Indices
from gatelab.nn.layout import Place
from gatelab.nn.trace import Trace
from gatelab.text.numerals import DIGITS
from gatelab_tui import labels

_NO_TERM = Term(0, "input")


@dataclass(frozen=True)
class View:
    """A snapshot, and the parameter and the row that the user has selected in it."""

    now: Snapshot
    parameter: int = 0
    row: int = 0
    digits: int = DIGITS
    pinned: int | None = None
    steps_back: int = 0  # time steps from a sequence's end
    typed: str = ""  # a text that takes the selected row's place in the panels for text
    sides: Sequence[Snapshot] = ()  # in a race, A and B
    active: int = 0  # and which of them is being edited
    proof: bool = False  # are the proof's rows marked on the pictures?
    update: Update | None = None  # on Explain, the batch and the phase being worked
    phase: Phase | None = None
    term: Term = _NO_TERM  # and the selected entry of the value that the phase is about

    @property
    def is_edited(self) -> bool:
        """Is this the network that the keys edit? A race's other side is not, and nor is a sweep's run."""
        return bool(self.sides) and self.now is self.sides[self.active]

    @property
    def trace(self) -> Trace:
        return self.update.trace if self.update else self.now.trace_at(self.row)[0]

    @property
    def rows(self) -> Indices:
        """The table's rows that the trace covers."""
        if self.update:
            return self.update.rows
        return np.array([self.row]) if self.now.setup.is_large else np.arange(len(self.now.table))

    @property
    def batch_row(self) -> int:
        """The selected row's place among the trace's rows."""
        return int((self.rows == self.row).argmax())

    @property
    def row_name(self) -> str:
        row = f"row {labels.row(self.now.table, self.row)}"
        is_unseen = self.now.setup.is_lookup and not self.update
        return "your sequence" if self.typed else "unseen " * is_unseen + row

    @property
    def reading(self) -> Reading:
        """The selected sequence."""
        return reading(self.now, self.row, self.typed, is_steady=not self.update)

    @property
    def query(self) -> int:
        """The selected place in the selected sequence."""
        return max(len(self.reading.labels) - 1 - self.steps_back, 0)

    @property
    def place(self) -> Place:
        return self.now.layout.place(self.parameter)

    @property
    def output(self) -> int:
        """The output to show where there is room for only one: the selected one, or else the first."""
        return self.place.unit if self.place.block == len(self.now.layout.blocks) - 1 else 0
