"""Reading an expression, by recursive descent. The text is never run as Python.

statement = [name "="] sum
sum       = product {("+" | "-") product}
product   = signed {("*" | "/") signed}
signed    = ("+" | "-") signed | power
power     = atom ["^" signed]
atom      = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from gatelab.analysis.circuit.gates import COPY, FUNCTIONS, NEGATE, OPERATORS, OTHER_NAMES, POWER, Gate
from gatelab.text.errors import InputError, quoted
from gatelab.text.values import number
from gatelab.text.wording import counted

MOST_CHARACTERS = 4000
MOST_GATES = 200
MOST_DEPTH = 50  # of brackets, signs and powers inside one another
LONGEST_NAME = 24

NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)|(?P<name>{NAME})|(?P<sign>\*\*|\S)"
)
# As a textbook or a word processor has them
_TYPESET = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/", "²": "^2", "³": "^3", "\n": ";"}
)


class GateCall(NamedTuple):
    gate: Gate
    operands: tuple["Tree", ...]
    text: str  # as it was typed


Tree = GateCall | str | float  # a gate, a name or a number


class Statement(NamedTuple):
    name: str | None
    tree: Tree
    text: str


class _Token(NamedTuple):
    kind: str  # number, name, sign or end
    text: str
    start: int
    end: int


def parse(text: str) -> list[Statement]:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"the expression has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}")
    return _Parser(text.translate(_TYPESET)).statements()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [
            _Token(str(found.lastgroup), found[0].replace("**", "^"), *found.span())
            for found in _TOKEN.finditer(text)
        ]
        self._at = 0
        self._depth = 0
        self._gates = 0

    def statements(self) -> list[Statement]:
        found = []
        while self._peek().kind != "end":
            if self._skip(";"):
                continue
            found.append(self._statement())
            # Before `name =`, a comma or a space ends a statement as well as a semicolon does.
            if self._peek().text == "," and self._is_assignment(1):
                self._skip(",")
            elif self._peek().text not in (";", "") and not self._is_assignment(0):
                raise self._unexpected()
        return found

    def _statement(self) -> Statement:
        start = self._peek().start
        name = None
        if self._is_assignment(0):
            name = self._variable(self._take())
            self._skip("=")
        tree = self._sum()
        gives_a_value = name and isinstance(tree, float)
        if not (isinstance(tree, GateCall) or gives_a_value):
            tree = self._call(COPY, start, tree)
        return Statement(name, tree, self._since(start))

    def _sum(self) -> Tree:
        return self._series(("+", "-"), self._product)

    def _product(self) -> Tree:
        return self._series(("*", "/"), self._signed)

    def _series(self, signs: tuple[str, str], part: Callable[[], Tree]) -> Tree:
        """From the left: a − b − c is (a − b) − c."""
        start = self._peek().start
        tree = part()
        while self._peek().text in signs:
            gate = OPERATORS[self._take().text]
            tree = self._call(gate, start, tree, part())
        return tree

    def _signed(self) -> Tree:
        """Everything that nests comes through here, so this is where depth is counted."""
        self._depth += 1
        if self._depth > MOST_DEPTH:
            raise InputError(f"the expression is nested more deeply than the limit of {MOST_DEPTH}")
        start = self._peek().start
        if self._skip("-"):
            tree = self._signed()
            tree = -tree if isinstance(tree, float) else self._call(NEGATE, start, tree)
        else:
            tree = self._signed() if self._skip("+") else self._power()
        self._depth -= 1
        return tree

    def _power(self) -> Tree:
        start = self._peek().start
        base = self._atom()
        return self._call(POWER, start, base, self._signed()) if self._skip("^") else base

    def _atom(self) -> Tree:
        token = self._peek()
        if token.kind == "number":
            return number(self._take().text)
        if token.kind == "name":
            self._take()
            return self._function(token) if self._skip("(") else self._variable(token)
        if not self._skip("("):
            raise self._unexpected(wanted="a number, a name or (")
        tree = self._sum()
        self._close()
        return tree

    def _function(self, name: _Token) -> Tree:
        gate = _function_called(name.text)
        if not gate:
            raise InputError(
                f"{quoted(name.text)} is not one of the functions {', '.join(FUNCTIONS)}; a product needs a *"
            )
        arguments = [self._sum()]
        while self._skip(","):
            arguments.append(self._sum())
        self._close()
        if (len(arguments) == 1) != (gate.takes == 1):
            raise InputError(f"{name.text} takes {counted(gate.takes, 'input')}, not {len(arguments)}")
        tree = self._call(gate, name.start, *arguments[:2])
        for argument in arguments[2:]:  # max(a, b, c) is max(max(a, b), c)
            tree = self._call(gate, name.start, tree, argument)
        return tree

    def _variable(self, name: _Token) -> str:
        if _function_called(name.text):
            raise InputError(f"{name.text} is a function, so it needs brackets, as in {name.text}(x)")
        if len(name.text) > LONGEST_NAME:
            raise InputError(f"the name {quoted(name.text)} is longer than the limit of {LONGEST_NAME}")
        return name.text

    def _call(self, gate: Gate, start: int, *operands: Tree) -> GateCall:
        self._gates += 1
        if self._gates > MOST_GATES:
            raise InputError(f"the expression has more gates than the limit of {MOST_GATES}")
        return GateCall(gate, operands, self._since(start))

    # Tokens

    def _peek(self, ahead: int = 0) -> _Token:
        at = self._at + ahead
        return self._tokens[at] if at < len(self._tokens) else _Token("end", "", 0, 0)

    def _take(self) -> _Token:
        self._at += 1
        return self._peek(-1)

    def _skip(self, sign: str) -> bool:
        found = self._peek().text == sign
        self._at += found
        return found

    def _close(self) -> None:
        if not self._skip(")"):
            raise self._unexpected(wanted=")" if self._peek().text in (";", "") else "")

    def _is_assignment(self, ahead: int) -> bool:
        return self._peek(ahead).kind == "name" and self._peek(ahead + 1).text == "="

    def _since(self, start: int) -> str:
        """The text from there to the last token taken."""
        return " ".join(self._text[start : self._peek(-1).end].split())

    def _unexpected(self, wanted: str = "") -> InputError:
        token = self._peek()
        before = self._since(0) if self._at else ""
        place = f"after {quoted(before if len(before) <= 24 else '…' + before[-23:])}" if before else "first"
        if wanted:
            found = f", not {quoted(token.text)}" if token.text else ""
            return InputError(f"{wanted} should come {place}{found}")
        hint = "; a product needs a *" if token.kind != "sign" or token.text == "(" else ""
        return InputError(f"{quoted(token.text)} cannot come {place}{hint}")


def _function_called(name: str) -> Gate | None:
    return FUNCTIONS.get(OTHER_NAMES.get(name.lower(), name.lower()))
