"""A curve as one line of text."""

import numpy as np
from numpy.typing import ArrayLike

BARS = "▁▂▃▄▅▆▇█"


def sparkline(values: ArrayLike) -> str:
    """A bar for each value, from the least to the greatest. One that is not finite is a gap."""
    halves = np.asarray(values, float) / 2  # so that their range cannot overflow
    finite = halves[np.isfinite(halves)]
    low = finite.min(initial=np.inf)
    spread = np.ptp(finite) if finite.size else 0
    return "".join(
        BARS[round((half - low) / (spread or 1) * (len(BARS) - 1))] if np.isfinite(half) else " "
        for half in halves
    )
