"""Whether the gradient vanishes, holds or explodes on its way back through time."""

from math import log10
from typing import NamedTuple

from gatelab.analysis.through_time.wide import Wide


class Trend(NamedTuple):
    kind: str  # vanishing, stable or exploding
    log_rate: float  # log10 of the mean factor per step

    @classmethod
    def of(cls, sizes: Wide, in_all: float = 10, each_step: float = 1.1) -> "Trend":
        """Stable unless it changes by the one factor over the sequence, or by the other on each step."""
        total = sizes[0].log10
        steps = len(sizes) - 1
        clear = abs(total) > log10(in_all) or abs(total) / steps > log10(each_step) - 1e-12
        return cls(("vanishing" if total < 0 else "exploding") if clear else "stable", total / steps)

    @property
    def half_life(self) -> float | None:
        """The steps in which it halves, or doubles."""
        return log10(2) / abs(self.log_rate) if abs(self.log_rate) > 1e-12 else None
