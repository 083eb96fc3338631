"""Numbers beyond a float's range, such as 0.5^2000: a mantissa, and a power of two kept apart."""

from math import floor, frexp, log10
from typing import Any, NamedTuple

import numpy as np

from gatelab.graph.arrays import Array, quietly
from gatelab.text.numerals import short

_NOTHING = -1e307  # the power of an array of zeros, below that of any number


class Wide(NamedTuple):
    """mantissa × 2^power. Scaling by powers of two is exact, so within range it rounds as floats do."""

    mantissa: Array
    power: float = 0

    def tidy(self) -> "Wide":
        largest = float(np.abs(self.mantissa).max())
        if not largest:
            return Wide(self.mantissa, _NOTHING)
        shift = frexp(largest)[1]
        return Wide(np.ldexp(self.mantissa, -shift), max(self.power + shift, _NOTHING / 2))

    def over(self, power: float) -> Array:
        """The mantissa that it has with another power. `over(0)` is the plain float, which may overflow."""
        return np.ldexp(self.mantissa, int(max(-3000, min(self.power - power, 3000))))

    def plus(self, other: "Wide") -> "Wide":
        power = max(self.power, other.power)
        return Wide(self.over(power) + other.over(power), power).tidy()

    def dot(self, other: "Wide") -> "Wide":
        return Wide(self.mantissa @ other.mantissa, self.power + other.power).tidy()

    def times(self, other: "Wide") -> "Wide":
        return Wide(self.mantissa * other.mantissa, self.power + other.power).tidy()

    @property
    def size(self) -> "Wide":
        """Its length, or with its sign if it is a single number."""
        single = self.mantissa.size == 1
        return Wide(
            self.mantissa.reshape(()) if single else np.array(np.linalg.norm(self.mantissa)), self.power
        )

    @property
    def log10(self) -> float:
        size = abs(float(self.size.mantissa))
        return log10(size) + self.power * log10(2) if size else -np.inf

    def text(self, digits: int = 4) -> str:
        size, exponent = self.size, self.log10
        if abs(exponent) < 300 or not size.mantissa:
            return short(float(size.over(0)), digits)
        return "-" * bool(size.mantissa < 0) + power_text(exponent, digits)

    def as_json(self) -> Any:
        """Nested lists. Where a float cannot hold one of them, all are strings such as "8.7e-603"."""
        with quietly():
            plain = self.over(0)
        if (np.isfinite(plain) & ((np.abs(plain) > 1e-307) | (self.mantissa == 0))).all():
            return plain.tolist()
        whole, fraction = divmod(self.power * log10(2), 1)
        texts = (f"{part:.10e}".split("e") for part in np.ravel(self.mantissa * 10**fraction).tolist())
        numbers = [f"{digits}e{int(decades) + int(whole)}" for digits, decades in texts]
        return np.array(numbers).reshape(self.mantissa.shape).tolist()


def power_text(exponent: float, digits: int = 4) -> str:
    """10^exponent."""
    if abs(exponent) < 300 or exponent == -np.inf:
        return short(10**exponent, digits)
    if abs(exponent) > 1e9:
        return f"10^{short(exponent, 3)}"
    mantissa, _, carry = f"{10 ** (exponent % 1):.{digits - 1}e}".partition("e")
    return f"{short(float(mantissa), digits)}e{floor(exponent) + int(carry)}"


def wide(values: Array | float) -> Wide:
    return Wide(np.asarray(values, float)).tidy()
