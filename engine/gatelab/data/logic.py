"""Boolean expressions such as `a xor (b and not c)`. They are parsed here, and never run as code."""

import re
from collections.abc import Callable

import numpy as np

from gatelab.graph.arrays import Mask
from gatelab.text.errors import InputError, quoted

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


class Formula:
    """Its inputs are its names in alphabetical order, with x2 before x10. Letter case does not matter."""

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
            raise InputError(
                f"{quoted(text)} ends without {'an input' if wants_value else 'its closing bracket'}"
            )
        self._release(waiting, 0)
        self._inputs = sorted(
            spellings.keys() - _CONSTANTS, key=lambda name: re.sub(r"\d+", _padded, name) + " " + name
        )
        self.names = tuple(spellings[name] for name in self._inputs)

    def _release(self, waiting: list[str], precedence: int) -> None:
        while (
            waiting and waiting[-1] != "(" and (waiting[-1] == "not" or _BINARY[waiting[-1]][0] >= precedence)
        ):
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


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(9)
