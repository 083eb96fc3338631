"""The eight levels that every map is drawn in."""

import numpy as np

from gatelab.graph.arrays import Array, quietly

SHADES = "  ░░▒▓██"  # low to high, for where there is no colour; the midpoint falls between ░ and ▒


def levels(values: Array, low: float, high: float) -> list[list[int]]:
    with quietly():
        share = np.nan_to_num((values - low) / (high - low), nan=0.5)
        result: list[list[int]] = np.clip(share * len(SHADES), 0, len(SHADES) - 1).astype(int).tolist()
    return result
