"""Numbers beyond a float's range, such as 0.5^2000: a mantissa, and a power of two kept apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import floor, frexp, inf, log, log10
from typing import Any

import numpy as np

from gatelab.graph.arrays import Array, Mask, quietly
from gatelab.text.numerals import short

_FARTHEST = 1e305  # powers go no further than this
_NOTHING = -1e306  # the power of 0, below that of any number
_NEGLIGIBLE = -60  # below this power, x² is lost beside x
_MATRIX = (-2, -1)  # the axes of one matrix; any before them is time


@dataclass(frozen=True, eq=False)
class Wide:
    """An array of mantissa × 2^power. Scaling by two is exact, so within range it rounds as floats do.

    Make one with `wide`. Indexing works as it does for any array.
    """

    mantissa: Array
    power: Array

    def __len__(self) -> int:
        return len(self.mantissa)

    def __getitem__(self, where: Any) -> "Wide":
        return Wide(self.mantissa[where], self.power[where])

    def __iter__(self) -> Iterator["Wide"]:
        return map(Wide, self.mantissa, self.power)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mantissa.shape

    @property
    def mT(self) -> "Wide":
        """Each matrix transposed, by numpy's name for that."""
        return Wide(self.mantissa.swapaxes(*_MATRIX), self.power.swapaxes(*_MATRIX))

    def spread(self, shape: tuple[int, ...]) -> "Wide":
        """Repeated to fit a shape."""
        return Wide(np.broadcast_to(self.mantissa, shape), np.broadcast_to(self.power, shape))

    # As floats

    def over(self, power: Array | float) -> Array:
        """The mantissas that it has with another power."""
        shift = np.minimum(np.maximum(self.power - power, -3000), 3000)
        return np.ldexp(self.mantissa, shift.astype(np.int32))

    @property
    def floats(self) -> Array:
        """The numbers as floats, with 0 or infinity for those that do not fit."""
        with quietly():
            return self.over(0)

    @property
    def fits(self) -> Mask:
        """Which of the numbers a float can hold."""
        return np.asarray((np.abs(self.power) < 1020) | (self.mantissa == 0))

    def levelled(self, axis: int | tuple[int, ...] = _MATRIX) -> tuple[Array, Array]:
        """Mantissas, and one power for all of them along an axis: that of the largest."""
        power = self.power.max(axis, keepdims=True)
        return self.over(power), power

    def narrowed(self) -> "Array | Wide":
        """As floats, if they can hold all of it."""
        return self.floats if self.fits.all() else self

    # Arithmetic

    def __neg__(self) -> "Wide":
        return Wide(-self.mantissa, self.power)

    def __add__(self, other: "Wide") -> "Wide":
        power = np.maximum(self.power, other.power)
        return wide(self.over(power) + other.over(power), power)

    def __sub__(self, other: "Wide") -> "Wide":
        return self + -other

    def __mul__(self, other: "Wide") -> "Wide":
        return wide(self.mantissa * other.mantissa, self.power + other.power)

    def __truediv__(self, other: "Wide") -> "Wide":
        return wide(self.mantissa / other.mantissa, self.power - other.power)

    def __matmul__(self, other: "Wide") -> "Wide":
        """A product with one column is done term by term: a state of 1e-600 may stand beside the bias's 1."""
        if other.shape[-1] == 1:
            return (self * other.mT).sum(-1)[..., None]
        A, row_powers = self.levelled(-1)
        B, column_powers = other.levelled(-2)
        return wide(A @ B, row_powers + column_powers)

    def sum(self, axis: int) -> "Wide":
        mantissa, power = self.levelled(axis)
        return wide(mantissa.sum(axis), power.squeeze(axis))

    def exp(self) -> "Wide":
        """e^x = e^(x − k·ln 2) × 2^k, with a k that leaves little of x."""
        x = np.clip(self.floats, -1e300, 1e300)
        k = np.where(np.abs(x) < 700, 0, np.floor(x / log(2)))
        rest = np.where(k == 0, x, np.clip(x - k * log(2), 0, 1))
        return wide(np.exp(rest), k)

    def tanh(self) -> "Wide":
        return _where(self.power < _NEGLIGIBLE, self, wide(np.tanh(self.floats)))

    def log_add_exp(self, other: "Wide") -> "Wide":
        """ln(e^a + e^b) = max(a, b) + ln(1 + e^−|a − b|)"""
        gap = self - other
        small = Wide(-np.abs(gap.mantissa), gap.power).exp()
        extra = _where(small.power < _NEGLIGIBLE, small, wide(np.log1p(small.floats)))
        return _where(gap.mantissa > 0, self, other) + extra

    # Sizes

    @property
    def norms(self) -> "Wide":
        """Each matrix's 2-norm: the most that it stretches any vector."""
        mantissa, power = self.levelled()
        return wide(np.linalg.svd(mantissa, compute_uv=False)[..., 0].astype(float), power[..., 0, 0])

    @property
    def lengths(self) -> "Wide":
        """Each matrix's length as a vector. One that holds a single number keeps its sign."""
        if self.shape[-2:] == (1, 1):
            return self[..., 0, 0]
        mantissa, power = self.levelled()
        return wide(np.linalg.norm(mantissa, axis=_MATRIX), power[..., 0, 0])

    @property
    def size(self) -> "Wide":
        """The whole array's length as a vector."""
        return Wide(self.mantissa.reshape(-1, 1), self.power.reshape(-1, 1)).lengths

    @property
    def logs(self) -> Array:
        """log10 of each number's size."""
        with quietly():
            return np.asarray(np.log10(np.abs(self.mantissa)) + self.power * log10(2))

    @property
    def log10(self) -> float:
        return float(self.size.logs)

    # As text

    def text(self, digits: int = 4) -> str:
        return self.size.texts(digits)[0]

    def texts(self, digits: int = 4) -> list[str]:
        """One for each number."""
        columns = (np.ravel(column).tolist() for column in (self.floats, self.logs, self.mantissa < 0))
        return [
            short(value, digits) if abs(exponent) < 300 else "-" * is_negative + power_text(exponent, digits)
            for value, exponent, is_negative in zip(*columns)
        ]

    def as_json(self) -> Any:
        """Nested lists. Where a float cannot hold one of them, all are strings such as "8.7e-603"."""
        return self[None].each_as_json()[0]

    def each_as_json(self) -> list[Any]:
        """`as_json` for each time step on its own."""
        lists: list[Any] = self.floats.tolist()
        unfit = np.flatnonzero(~self.fits.reshape(len(self), -1).all(axis=1))
        for t, strings in zip(unfit.tolist(), self[unfit]._strings()):
            lists[t] = strings
        return lists

    def _strings(self) -> Any:
        decades, fraction = np.divmod(np.where(self.mantissa == 0, 0, self.logs), 1)
        digits = np.sign(self.mantissa) * 10**fraction
        strings = map("{:.10f}e{:.0f}".format, digits.ravel().tolist(), decades.ravel().tolist())
        return np.array(list(strings), object).reshape(self.shape).tolist()


def running_products(matrices: Wide, last: Wide) -> Wide:
    """For each of some square matrices, its product with all that come after it, and then with `last`."""
    mantissas, powers = matrices.levelled()
    product, last_power = last.levelled()
    power = last_power.item()
    for k in reversed(range(len(matrices))):
        product = mantissas[k] @ product
        shift = frexp(np.abs(product).max())[1]
        mantissas[k] = product = np.ldexp(product, -shift)
        powers[k] = power = max(power + powers.item(k) + shift, -_FARTHEST)
    return wide(mantissas, powers)


def wide(values: Wide | Array | float, power: Array | float = 0.0) -> Wide:
    """values × 2^power. A wide number stays as it is."""
    if isinstance(values, Wide):
        return values
    mantissa, shift = np.frexp(values)
    within_reach = np.minimum(np.maximum(power + shift, -_FARTHEST), _FARTHEST)
    return Wide(mantissa, np.where(mantissa == 0, _NOTHING, within_reach))


def power_of_ten(exponents: Array | float) -> Wide:
    whole, fraction = np.divmod(np.clip(exponents, -1e300, 1e300) / log10(2), 1)
    return wide(2**fraction, whole)


def joined(parts: Sequence[Wide], axis: int = 0) -> Wide:
    mantissa = np.concatenate([part.mantissa for part in parts], axis)
    return Wide(mantissa, np.concatenate([part.power for part in parts], axis))


def _where(condition: Mask, chosen: Wide, otherwise: Wide) -> Wide:
    mantissa = np.where(condition, chosen.mantissa, otherwise.mantissa)
    return Wide(mantissa, np.where(condition, chosen.power, otherwise.power))


def power_text(exponent: float, digits: int = 4) -> str:
    """10^exponent as text."""
    if abs(exponent) < 300 or exponent == -inf:
        return short(10**exponent, digits)
    if abs(exponent) > 1e9:
        return f"10^{short(exponent, 3)}"
    mantissa, _, carry = f"{10 ** (exponent % 1):.{digits - 1}e}".partition("e")
    return f"{short(float(mantissa), digits)}e{floor(exponent) + int(carry)}"
