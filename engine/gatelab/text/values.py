"""Kinds of value: each reads typed text or a Python value, and refuses what is out of range."""

import math
import re
from collections.abc import Collection, Iterable
from typing import Any

from gatelab.text.errors import InputError, check_limit, quoted
from gatelab.text.numerals import exact


def number(value: Any) -> float:
    """A finite number. Text may have a decimal comma or a typographic minus."""
    if isinstance(value, str) and "," in value and re.fullmatch(r"\s*[-+−]?[1-9]\d{0,2},\d{3}\s*", value):
        raise InputError(
            f"the comma in {quoted(value)} could mark decimals or thousands; use a point or none"
        )
    try:
        result = float(value.replace("−", "-").replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{quoted(value)} is not a number") from None
    if not math.isfinite(result):
        raise InputError(f"{quoted(value)} is not a finite number")
    return result


class Number:
    def __init__(self, least: float = 0, most: float = math.inf) -> None:
        self.least = least
        self.most = most

    def __call__(self, value: Any) -> float:
        result = number(value)
        if not self.least <= result <= self.most:
            bound = f"at least {self.least:g}" if result < self.least else f"at most {self.most:g}"
            raise InputError(f"must be {bound}, not {exact(result)}")
        return result


class Whole:
    def __init__(self, least: int = 0, most: int = 10**15) -> None:
        self.least = least
        self.most = most

    def __call__(self, value: Any) -> int:
        result = number(value)
        if not result.is_integer() or not self.least <= result <= self.most:
            raise InputError(
                f"must be a whole number from {self.least} to {self.most:,}, not {quoted(value)}"
            )
        return int(result)


class Choice:
    def __init__(self, options: Collection[str]) -> None:
        self._options = options

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(self._options)

    def __call__(self, value: Any) -> str:
        typed = str(value).strip().lower()
        for choice in (typed, typed.replace("_", "-")):  # a written network has leaky_relu
            if choice in self._options:
                return choice
        raise InputError(f"{quoted(value)} is not one of {', '.join(self.options)}")


class ChoiceList(Choice):
    """One choice, or several with commas between. If they are all the same, they are one."""

    def __call__(self, value: Any) -> str:
        choices = [Choice.__call__(self, part) for part in _parts(value, r"[\s,]+")]
        return ",".join(choices if len(set(choices)) > 1 else choices[:1]) or super().__call__(value)


class Switch(Choice):
    def __init__(self) -> None:
        super().__init__(("off", "on"))

    def __call__(self, value: Any) -> Any:
        return value if isinstance(value, bool) else super().__call__(value) == "on"


class Sizes:
    """The units in each hidden layer: `4`, `4,3`, or `0` for none."""

    def __init__(self, layers: int, units: int, optional: bool = True) -> None:
        self.layers = layers
        self.units = units
        self.optional = optional

    def __call__(self, value: Any) -> tuple[int, ...]:
        parts = _parts(value, r"[\s,]+")
        if self.optional and len(parts) == 1 and number(parts[0]) == 0:
            return ()
        check_limit(len(parts), self.layers, "hidden layers")
        return tuple(map(Whole(1, self.units), parts or [0] * (not self.optional)))


class Numbers:
    def __init__(self, most: int) -> None:
        self.most = most

    def __call__(self, value: Any) -> tuple[float, ...]:
        parts = _parts(value, r"\s*[,;]\s*|\s+")
        if not 0 < len(parts) <= self.most:
            raise InputError(f"takes 1 to {self.most:,} numbers, not {len(parts):,}")
        return tuple(map(number, parts))


def limits(value: Any) -> tuple[float, float]:
    parts = _parts(value, r",?\s+")
    if len(parts) != 2:
        raise InputError(f"takes two numbers with a space between, low then high, not {quoted(value)}")
    low, high = map(number, parts)
    if low > high:
        raise InputError(f"the low limit {exact(low)} is above the high limit {exact(high)}")
    return low, high


def _parts(value: Any, separator: str) -> list[Any]:
    """The items of a list, which as text may be in brackets."""
    if isinstance(value, str):
        return re.split(separator, value.strip().strip("[](), "))
    return list(value) if isinstance(value, Iterable) else [value]
