"""Logic gates as truth tables: by name, by output column, or by an expression such as `a xor b`."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gatelab.data.table import Table
from gatelab.graph.arrays import Array, Mask
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import natural_order, plain

# Each gate's output column, for the rows 00, 01, 10, 11.
GATES = {"XOR": "0110", "AND": "0001", "OR": "0111", "NAND": "1110", "NOR": "1000", "XNOR": "1001"}
MOST_INPUTS = 10

_SYMBOLS = {"not": "! ~ ¬", "and": "& && * · ∧", "xor": "^ ⊕", "or": "| || + ∨"}
_WORDS = {symbol: word for word, symbols in _SYMBOLS.items() for symbol in symbols.split()}
# Each operator's precedence and meaning.
_BINARY: dict[str, tuple[int, Callable[[Mask, Mask], Mask]]] = {
    "and": (3, lambda a, b: a & b),
    "nand": (3, lambda a, b: ~(a & b)),
    "xor": (2, lambda a, b: a ^ b),
    "xnor": (2, lambda a, b: ~(a ^ b)),
    "or": (1, lambda a, b: a | b),
    "nor": (1, lambda a, b: ~(a | b)),
}
_CONSTANTS = {"0": False, "false": False, "1": True, "true": True}


@lru_cache
def gate_table(gate: str) -> Table:
    """A gate's truth table. Its name is the gate's usual spelling, and reads back as the same gate."""
    text = " ".join(plain(gate).split())
    column = GATES.get(text.upper(), re.sub("[ ,]", "", text))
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
        raise InputError(f"an output column has 2, 4, 8, … digits, and {quoted(column)} has {len(column)}")
    name = next((name for name, bits in GATES.items() if bits == column), column)
    rows = [row for row, bit in enumerate(column) if bit != "-"]
    targets = np.array([float(column[row]) for row in rows])[:, None]
    return Table(name, tuple(f"x{k + 1}" for k in range(count)), ("y",), _combinations(count)[rows], targets)


def _combinations(count: int) -> Array:
    if not 1 <= count <= MOST_INPUTS:
        raise InputError(f"a gate has 1 to {MOST_INPUTS} inputs, not {count}")
    return (np.arange(2**count)[:, None] >> np.arange(count)[::-1] & 1).astype(float)


class Formula:
    """A Boolean expression, which is parsed and never run as code.

    Its inputs are its names in alphabetical order, with x2 before x10. Letter case does not matter.
    """

    def __init__(self, text: str) -> None:
        self._postfix: list[str] = []
        spellings: dict[str, str] = {}
        waiting: list[str] = []
        wants_value = True
        for typed in re.findall(r"\w+|&&|\|\||\S", text):
            token = _WORDS.get(typed, typed.lower())
            is_value = token in _CONSTANTS or (token.isidentifier() and token not in (*_BINARY, "not"))
            if wants_value and is_value:
                spellings.setdefault(token, typed)
                self._postfix.append(token)
                wants_value = False
            elif wants_value and token in ("not", "("):
                waiting.append(token)
            elif not wants_value and token in _BINARY:
                self._release(waiting, _BINARY[token][0])
                waiting.append(token)
                wants_value = True
            elif not wants_value and token == ")" and "(" in waiting:
                self._release(waiting, 0)
                waiting.pop()
            else:
                wanted = "an input" if wants_value else f"one of {', '.join(_BINARY)}"
                raise InputError(f"in {quoted(text)}, {quoted(typed)} stands where {wanted} should")
        if wants_value or "(" in waiting:
            missing = "an input" if wants_value else "its closing bracket"
            raise InputError(f"{quoted(text)} ends without {missing}")
        self._release(waiting, 0)
        self._inputs = sorted(spellings.keys() - _CONSTANTS, key=lambda name: (natural_order(name), name))
        self.names = tuple(spellings[name] for name in self._inputs)

    def _release(self, waiting: list[str], precedence: int) -> None:
        """Move to the postfix those waiting operators that bind at least so tightly. `not` always does."""
        while waiting and waiting[-1] != "(":
            if waiting[-1] != "not" and _BINARY[waiting[-1]][0] < precedence:
                return
            self._postfix.append(waiting.pop())

    def column(self, inputs: Mask) -> Mask:
        """Its value for each row of `inputs`."""
        stack: list[Mask] = []
        for token in self._postfix:
            if token in _BINARY:
                stack.append(_BINARY[token][1](stack.pop(), stack.pop()))
            elif token == "not":
                stack.append(~stack.pop())
            elif token in _CONSTANTS:
                stack.append(np.full(len(inputs), _CONSTANTS[token]))
            else:
                stack.append(inputs[:, self._inputs.index(token)])
        return stack[0]
