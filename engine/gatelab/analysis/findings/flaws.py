"""What is wrong with a set-up that shows before any training. The app asks again for every frame."""

from functools import lru_cache

import numpy as np

from gatelab.analysis.findings import fit
from gatelab.analysis.separability import Contradiction, separate
from gatelab.data.sheet import Sheet
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.setup import Setup
from gatelab.nn import starts
from gatelab.nn.activations import Activation
from gatelab.nn.cells import CELLS
from gatelab.nn.layout import Layout

SMALL_START = 0.3  # as multiples of a glorot start's size
LARGE_START = 4
TOO_DEEP = 4  # hidden layers that each shrink the gradient
PLAIN_REACH = 18  # the time steps that a plain cell can be trusted to bridge, from a good start


def start_size(layout: Layout, params: Array) -> float:
    """The weights' size as a multiple of a glorot start's, in a typical layer."""
    sizes = []
    for block in layout.blocks:
        W = block.of(params)[:, :-1]
        # A uniform draw from ±L has a mean size of L/2.
        usual = starts.LIMITS["glorot"](len(block.sources), len(block.units)) / 2
        sizes.append(np.abs(W).mean() / usual)
    with quietly():
        return float(np.exp(np.log(sizes).mean()))


@lru_cache(maxsize=4)
def _drawn_size(setup: Setup) -> float:
    return start_size(setup.model.layout, setup.start(setup.seed))


def has_fixed_start(setup: Setup) -> bool:
    """Does every seed draw the same weights?"""
    if limits := setup.settings.lim:
        return limits[0] == limits[1]
    return setup.settings.init not in starts.LIMITS


def has_poor_start(setup: Setup) -> bool:
    """Is it rather small, rather large, all of one sign, or the same every time?"""
    if limits := setup.settings.lim:
        low, high = limits
        return low * high >= 0 or not 2 * SMALL_START < _drawn_size(setup) < LARGE_START / 2
    return has_fixed_start(setup)


def has_hopeless_start(setup: Setup) -> bool:
    """Is it so poor that it would stop an otherwise good run? A single layer can start anywhere near 0."""
    if setup.settings.weights or not has_poor_start(setup):
        return False
    low, high = setup.settings.lim or (0, 0)
    is_too_alike = low * high > 0 or has_fixed_start(setup) or _drawn_size(setup) < SMALL_START
    return _drawn_size(setup) > LARGE_START or (is_too_alike and bool(setup.settings.nnum))


def can_die(f: Activation) -> bool:
    """A unit such as ReLU has no slope while it is off."""
    return bool(np.isfinite(f.span[0])) and not f.saturates


def has_slopeless_layer(setup: Setup) -> bool:
    return any(f.steepest == 0 for f in setup.model.activations[:-1])


def has_slopeless_output(setup: Setup) -> bool:
    """Rosenblatt's rule needs no slope."""
    return setup.model.activations[-1].steepest == 0 and not setup.rosenblatt


def is_too_deep(setup: Setup) -> bool:
    return sum(f.steepest < 1 for f in setup.model.activations[:-1]) >= TOO_DEEP


def is_linear(setup: Setup) -> bool:
    """Linear hidden layers add up to one layer."""
    return all(f.is_linear for f in setup.model.activations[:-1])


def is_one_unit_wide(setup: Setup) -> bool:
    """Such a chain of units, none of which ever turns back down, draws one line as a single unit does."""
    only_rise = all(f.saturates or f.cornered or f.is_linear for f in setup.model.activations)
    return set(setup.settings.nnum) == {1} and only_rise and not setup.settings.skip


def contradiction(setup: Setup) -> tuple[int, Contradiction] | None:
    """An output, and the rows that prove that no line gives it."""
    # Where the largest of several outputs wins, no class needs a line of its own.
    if len(setup.table.class_names) > 2:
        return None
    for output in range(len(setup.table.target_names)):
        if isinstance(found := separate(setup.table, setup.features, output), Contradiction):
            return output, found
    return None


def needs_a_bend(setup: Setup) -> bool:
    """Does a line fall far short? No line separates noisy rows, but one may do as well as any network."""
    if fit.is_sample(setup.table):
        return fit.poor_plane(setup.table, setup.features) is not None
    return contradiction(setup) is not None


def has_bottleneck(setup: Setup) -> bool:
    """Does everything pass through one unit, where that is too little?"""
    if 1 not in setup.settings.nnum or setup.settings.skip:
        return False
    return len(setup.table.class_names) > 2 or needs_a_bend(setup)


def unreached_target(setup: Setup) -> tuple[float, float] | None:
    """The target that is furthest beyond the output's reach, and the limit that it lies beyond."""
    low, high = setup.table.span
    lowest, highest = setup.model.activations[-1].span
    target, limit = (high, highest) if high - highest > lowest - low else (low, lowest)
    if lowest <= target <= highest or abs(target - limit) < 0.05 * fit.spread(setup.table):
        return None
    return target, float(limit)


@lru_cache(maxsize=2)
def unscaled_column(setup: Setup) -> tuple[str, float, float] | None:
    """A file's column that is far from the size that a network expects, with its least and largest value."""
    table = setup.table
    if not isinstance(setup.settings.data, Sheet) or table.encoding.is_scaled:
        return None
    columns = list(zip(table.input_names, table.inputs.T))
    if not table.classes and not setup.model.activations[-1].saturates:
        columns += zip(table.target_names, table.targets.T)
    columns = [(name, np.nan_to_num(values)) for name, values in columns]  # a don't-care is no size at all
    ranges = [(name, float(values.min()), float(values.max())) for name, values in columns]
    name, low, high = max(ranges, key=lambda column: max(-column[1], column[2]))
    if max(-low, high) > 20:
        return name, low, high
    # Nothing is too large, but the inputs may all be too close together.
    name, low, high = max(ranges[: len(table.input_names)], key=lambda column: column[2] - column[1])
    return (name, low, high) if 0 < high - low < 0.05 else None


def is_gated(setup: Setup) -> bool:
    return CELLS[setup.settings.cell].gated


def is_too_long(setup: Setup) -> bool:
    return setup.model.steps > PLAIN_REACH and not is_gated(setup)
