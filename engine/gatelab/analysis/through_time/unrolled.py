"""One sequence, step by step: how much of the gradient gets back to each time.

Training needs only the gradient's total, in floats. This needs the Jacobians too, and their sizes are the
point even when they are 1e-600, so it follows the same equations in wide numbers.
"""

from functools import cached_property, reduce
from itertools import accumulate
from math import log, log10
from typing import NamedTuple

import numpy as np

from gatelab.analysis.through_time.wide import Wide, wide
from gatelab.graph.arrays import quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.activations import sigmoid
from gatelab.nn.recurrent import Recurrent
from gatelab.nn.recurrent_starts import spectral_radius
from gatelab.nn.trace import activated
from gatelab.text.errors import InputError


class Trend(NamedTuple):
    kind: str  # vanishing, stable or exploding
    log_rate: float  # log10 of the mean factor per step

    @classmethod
    def of(cls, sizes: list[Wide]) -> "Trend":
        """By a tenfold change over the whole sequence, or a tenth on each step of a short one."""
        total, steps = sizes[0].log10, len(sizes) - 1
        clear = abs(total) > 1 or abs(total) / steps > log10(1.1) - 1e-12
        return cls(("vanishing" if total < 0 else "exploding") if clear else "stable", total / steps)

    @property
    def half_life(self) -> float | None:
        """The steps in which it halves, or doubles."""
        return log10(2) / abs(self.log_rate) if abs(self.log_rate) > 1e-12 else None


class Unrolled:
    """Lists run over t = 0..T, or over the steps t = 1..T. Vectors are columns."""

    def __init__(self, now: Snapshot, row: int = 0) -> None:
        if not isinstance(now.model, Recurrent):
            raise InputError("only a recurrent model can be unrolled")
        n, (cell, head) = now.model.units, (block.of(now.params) for block in now.layout.blocks)
        self.x, self.target, self.T = (
            now.table.inputs[row],
            now.table.targets.item(row),
            now.table.inputs.shape[1],
        )
        self.tanh = now.model.activation.name == "tanh"
        self.Whh, self._Why = wide(cell[:, :n]), wide(head[:, :n])
        self.H, self.slopes = [wide(np.zeros((n, 1)))], list[Wide]()
        with quietly():
            drives = {
                x: wide(cell[:, [n]]).times(wide(x)).plus(wide(cell[:, [-1]])) for x in set(self.x.tolist())
            }
            for x in self.x.tolist():
                self._step(self.Whh.dot(self.H[-1]).plus(drives[x]))
            self._finish(self._Why.dot(self.H[-1]).plus(wide(head[:, n:])))

    def _step(self, Z: Wide) -> None:
        if not self.tanh or Z.power < -60:  # there tanh(Z) is Z to the last digit
            self.H.append(Z)
            self.slopes.append(Wide(np.ones_like(Z.mantissa)))
            return
        plain = Z.over(0)
        self.H.append(wide(np.tanh(plain)))
        # tanh′ = 4e^(−2|Z|) / (1 + e^(−2|Z|))², where 1 − H² would round to 0.
        falls = np.minimum(2 * np.abs(plain), 1e300)
        halvings = int(falls.min() / log(2))
        self.slopes.append(
            Wide(4 * np.exp(np.minimum(halvings * log(2) - falls, 1)) / (1 + np.exp(-falls)) ** 2, -halvings)
        )

    def _finish(self, Z: Wide) -> None:
        z = np.clip(Z.over(0), -1e300, 1e300)
        self.output = activated(sigmoid, z).item()
        wrongly = Z.times(wide((z.item() > 0) - self.target))  # all of the loss, once Z is large
        self.loss = wrongly.plus(wide(np.log1p(np.exp(-np.abs(z))))).size

    @cached_property
    def factors(self) -> list[Wide]:
        """∂H_t/∂H_(t−1) = f′(Z_t)·Whh, for each step."""
        return [slope.times(self.Whh) for slope in self.slopes]

    @cached_property
    def _jacobians(self) -> list[Wide]:
        """∂H_T/∂H_t"""
        return _products(self.factors)

    @cached_property
    def left(self) -> list[Wide]:
        """‖∂H_T/∂H_t‖: how much of the gradient is left at each time."""
        return norms(self._jacobians)

    @cached_property
    def predicted(self) -> list[Wide]:
        """‖Whh^(T−t)‖: the same with f′ left out, as the note has it."""
        return norms(_products([self.Whh] * self.T)) if self.tanh else self.left

    @cached_property
    def dH(self) -> list[Wide]:
        last = self._Why.times(wide(self.output - self.target))
        return [Wide(row.mantissa.T, row.power) for row in map(last.dot, self._jacobians)]

    @cached_property
    def _deltas(self) -> list[Wide]:
        return [slope.times(dH) for slope, dH in zip(self.slopes, self.dH[1:])]

    @cached_property
    def dWhh_steps(self) -> list[Wide]:
        return [delta.dot(Wide(H.mantissa.T, H.power)) for delta, H in zip(self._deltas, self.H)]

    @cached_property
    def dWxh_steps(self) -> list[Wide]:
        return [delta.times(wide(x)) for delta, x in zip(self._deltas, self.x)]

    @cached_property
    def dWhh(self) -> Wide:
        return reduce(Wide.plus, self.dWhh_steps)

    @cached_property
    def dWxh(self) -> Wide:
        return reduce(Wide.plus, self.dWxh_steps)

    @cached_property
    def radius(self) -> Wide:
        return Wide(np.array(spectral_radius(self.Whh.mantissa)), self.Whh.power)

    @cached_property
    def singular(self) -> Wide:
        """Whh's largest singular value."""
        return norms([self.Whh])[0]

    @property
    def trend(self) -> Trend:
        return Trend.of(self.left)

    def as_json(self) -> dict[str, object]:
        def each(values: list[Wide], flat: bool = False) -> list[object]:
            return [Wide(v.mantissa[:, 0] if flat else v.mantissa, v.power).as_json() for v in values]

        return {
            "loss": self.loss.as_json(),
            "output": self.output,
            "H": each(self.H, flat=True),
            "dH": each(self.dH, flat=True),
            "jacobian_norm": each(self.left),
            "log10_jacobian_norm": [size.log10 for size in self.left],
            "linear_prediction": each(self.predicted),
            "dWhh_steps": each(self.dWhh_steps),
            "dWxh_steps": each(self.dWxh_steps),
            "dWhh": self.dWhh.as_json(),
            "dWxh": self.dWxh.as_json(),
            "spectral_radius": self.radius.as_json(),
            "largest_singular_value": self.singular.as_json(),
            "verdict": self.trend.kind,
            "log10_rate": self.trend.log_rate,
            "half_life": self.trend.half_life,
        }


def norms(matrices: list[Wide]) -> list[Wide]:
    """2-norms."""
    sizes = np.linalg.svd(np.array([matrix.mantissa for matrix in matrices]), compute_uv=False)[:, 0]
    return [Wide(np.array(size), matrix.power) for size, matrix in zip(sizes, matrices)]


def _products(factors: list[Wide]) -> list[Wide]:
    """The product of the factors after each time t = 0..T."""
    identity = Wide(np.eye(len(factors[0].mantissa)))
    return list(accumulate(reversed(factors), Wide.dot, initial=identity))[::-1]
