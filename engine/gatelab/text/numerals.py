"""Numbers as text.

Screens and figures follow one rule: a few digits, and one `Notation` for numbers that are read together, so
that their points are in line. `numeral` writes a number that stands alone, and `short` one in a sentence.
"""

from dataclasses import dataclass
from math import isfinite, isnan

import numpy as np
from numpy.typing import ArrayLike

DIGITS = 4  # as in 10.15, 1.010 and 0.566
MOST_DIGITS = 15
MINUS = "−"

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Notation:
    """How a column of numbers is written. Calling it writes one of them, in exactly `width` characters.

    >>> write = Notation.of([0.5, -1.25, 1e-9])
    >>> write(0.5), write(-1.25), write(1e-9)
    (' 0.500', '−1.250', '≈0    ')

    Where the numbers are very large or very small they share a `factor`, which the caller must show.
    """

    largest: float
    power: int  # of the ten that every number is to be multiplied by
    decimals: int
    width: int

    @classmethod
    def of(cls, values: ArrayLike, digits: int = DIGITS, scale: float = 0, signed: bool = True) -> "Notation":
        """The largest of `values` gets the digits, and the others get the same decimals.

        `scale` is the size that they are judged against even when all are smaller, such as 1 for a
        sigmoid's outputs. A `signed` column keeps room for a minus, so that it holds still when one comes.
        """
        numbers = np.asarray(values, float)
        finite = numbers[np.isfinite(numbers)]
        largest = max(float(np.abs(finite).max(initial=0)), scale)
        exponent = _exponent(largest, digits)
        power = 0 if -2 <= exponent < max(digits, 4) else exponent
        whole_digits = max(exponent - power, 0) + 1
        decimals = max(digits - whole_digits, 0) + (exponent == -2)
        has_sign = signed or bool((numbers < 0).any())
        width = max(has_sign + whole_digits, 2 * (not decimals)) + bool(decimals) + decimals
        return cls(largest, power, decimals, width)

    @property
    def factor(self) -> str:
        """Such as `×10⁻⁴`, or nothing."""
        return power_of_ten(self.power) if self.power else ""

    def __call__(self, value: float) -> str:
        if not isfinite(value):
            return self._whole(_not_finite(value))
        if value == 0:
            return self._whole("0")
        text = f"{_shifted(value, -self.power):.{self.decimals}f}"
        if float(text) == 0:
            return self._whole("≈0")
        return text.replace("-", MINUS).rjust(self.width)

    def _whole(self, text: str) -> str:
        """Text that ends where the point would be."""
        before_point = self.width - self.decimals - bool(self.decimals)
        return text.rjust(before_point).ljust(self.width)


def numeral(value: float, digits: int = DIGITS) -> str:
    """A number that stands alone, such as `0.668`, `−0.0561`, `12.50` or `4.39e-6`. It is never padded."""
    if not isfinite(value):
        return _not_finite(value)
    if value == 0:
        return "0"
    figures = max(digits - 1, 1)  # of a number below 1, whose leading 0 counts as a digit
    exponent = _exponent(value, digits)
    if 0 <= exponent < max(digits, 4):
        text = f"{abs(value):.{max(digits - 1 - exponent, 0)}f}"
    elif -3 <= exponent < 0:
        text = f"{abs(value):.{figures - 1 - min(_exponent(value, figures), -1)}f}"
    else:
        text = scientific(abs(value), figures - 1)
    return MINUS + text if value < 0 else text


def power_of_ten(power: int) -> str:
    """Such as `×10⁻⁴`."""
    return "×10" + str(power).translate(_RAISED)


def _exponent(value: float, digits: int) -> int:
    """The power of ten of the first figure, once `value` is rounded: 9.9999 becomes 10.00."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def _shifted(value: float, places: int) -> float:
    """value × 10^places. It goes through text, since 10^places itself may be beyond a float's range."""
    if not places:
        return value
    mantissa, _, exponent = f"{value:.17e}".partition("e")
    return float(f"{mantissa}e{int(exponent) + places}")


def _not_finite(value: float) -> str:
    return "?" if isnan(value) else f"{MINUS}∞" if value < 0 else "∞"


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0").replace("e-0", "e-")


def scientific(value: float, decimals: int, sign: str = "") -> str:
    mantissa, _, exponent = f"{value:{sign}.{decimals}e}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def fitted(value: float, width: int, decimals: int, sign: str = "+") -> str:
    """`value`, rightly rounded, in exactly `width` characters, which must be at least 7.

    It has `decimals` decimals where that fits and shows two figures, so that columns line up.
    A gradient of 3e-9 is not shown as 0: its size is often the lesson.
    """
    if not isfinite(value):
        return ("?" if isnan(value) else "-∞" if value < 0 else "+∞").rjust(width)
    value += 0.0  # no negative zero
    if value == 0 or abs(value) >= 10 ** max(1 - decimals, -5):
        for places in range(decimals, -1, -1):
            if len(text := f"{value:{sign}.{places}f}") <= width:
                return text.rjust(width)
    options = (scientific(value, places, sign) for places in range(decimals, -1, -1))
    return next(text for text in options if len(text) <= width).rjust(width)


def short(value: float, digits: int = 4) -> str:
    """`value` to some significant digits, for a sentence."""
    if not isfinite(value):
        return "too large"
    rounded = float(f"{value + 0.0:.{digits}g}")
    if 1e-4 <= abs(rounded) < 1e6 or rounded == 0:
        return repr(rounded).removesuffix(".0")
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    return f"{float(mantissa):.{digits}g}e{int(exponent)}"
