"""Logic gates as truth tables: by name, by output column, or by expression."""

import re
from functools import lru_cache

import numpy as np

from gatelab.data.logic import Formula
from gatelab.data.table import Table
from gatelab.graph.arrays import Array
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import plain

# Each gate's output column, for the rows 00, 01, 10, 11.
GATES = {"XOR": "0110", "AND": "0001", "OR": "0111", "NAND": "1110", "NOR": "1000", "XNOR": "1001"}
MOST_INPUTS = 10


@lru_cache
def gate_table(gate: str) -> Table:
    """The table's name is the gate's usual spelling, and reads back as the same gate."""
    text = " ".join(plain(gate).split())
    column = GATES.get(text.upper(), text.replace(" ", ""))
    if re.fullmatch("[01-]+", column):
        return _from_column(column)
    if re.fullmatch(r"\w*", text):
        others = "an output column such as 01101001, or an expression such as 'a xor (b and not c)'"
        raise InputError(f"{quoted(gate)} is not a gate; choose from {', '.join(GATES)}, {others}")
    formula = Formula(text)
    inputs = _combinations(len(formula.names))
    return Table(text, formula.names, ("y",), inputs, formula.column(inputs > 0)[:, None].astype(float))


def column_of(table: Table) -> str:
    """The output column of a gate's table, with - for each row that it leaves out."""
    bits = {int(table.label(row), 2): str(int(target)) for row, target in enumerate(table.targets[:, 0])}
    return "".join(bits.get(row, "-") for row in range(2 ** len(table.input_names)))


def _from_column(column: str) -> Table:
    count = len(column).bit_length() - 1
    if len(column) != 2**count or count == 0:
        raise InputError(
            f"an output column has 2, 4, 8, 16, … digits, and {quoted(column)} has {len(column)}"
        )
    name = next((name for name, bits in GATES.items() if bits == column), column)
    rows = [row for row, bit in enumerate(column) if bit != "-"]
    targets = np.array([float(column[row]) for row in rows])[:, None]
    return Table(name, tuple(f"x{k + 1}" for k in range(count)), ("y",), _combinations(count)[rows], targets)


def _combinations(count: int) -> Array:
    if not 1 <= count <= MOST_INPUTS:
        raise InputError(f"a gate has 1 to {MOST_INPUTS} inputs, not {count}")
    return (np.arange(2**count)[:, None] >> np.arange(count)[::-1] & 1).astype(float)
