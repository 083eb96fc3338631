"""Which gate a hidden unit acts as."""

from functools import lru_cache
from itertools import permutations

import numpy as np

from gatelab.data.table import Table
from gatelab.lab.snapshot import Snapshot


def role(now: Snapshot, layer: int, unit: int) -> str | None:
    """Such as `acts as OR`, or `is always on`."""
    gate = acts_as(now, layer, unit)
    return gate and f"{'is always' if gate in ('on', 'off') else 'acts as'} {gate}"


def can_fire(now: Snapshot, layer: int) -> bool:
    """Has each of a layer's units one Z for a row, and does it switch on where that is 0?

    Not in a cell or a convolution, nor where a norm or a sum comes before the activation.
    """
    nodes = now.model.sample.layers[layer]
    has_activation = nodes.Y is not nodes.Z or nodes is now.model.sample.layers[-1] or now.model.is_stack
    return has_activation and nodes.Z.ndim == 2


def acts_as(now: Snapshot, layer: int, unit: int) -> str | None:
    """The gate's bare name, if no row is near the unit's threshold. A constant unit is `on` or `off`."""
    if not can_fire(now, layer):
        return None
    trace = now.scoring.layers[layer]
    if not trace.f.cornered and not np.abs(trace.Z[unit]).min() >= 1:
        return None
    fires = trace.Y[unit] > 0 if trace.f.cornered else trace.Z[unit] > 0
    return _gates(now.table).get(fires.tobytes())


@lru_cache(maxsize=4)
def _gates(table: Table) -> dict[bytes, str]:
    """Names by output column, for a table that has every combination of its inputs."""
    bits = table.inputs.T > 0.5
    names = table.input_names
    if not (table.is_logic and len(names) <= 10 and len(np.unique(table.inputs, axis=0)) == 2 ** len(names)):
        return {}
    ones = bits.sum(axis=0)
    columns = [(ones >= 0, "on"), (ones < 0, "off")]
    for column, name in zip(bits, names):
        columns += [(column, name), (~column, f"NOT {name}")]
    for column, name, opposite in (
        (ones == len(names), "AND", "NAND"),
        (ones > 0, "OR", "NOR"),
        (ones % 2 == 1, "XOR", "XNOR"),
        (2 * ones > len(names), "majority", "NOT majority"),
    ):
        columns += [(column, name), (~column, opposite)]
    for (a, first), (b, second) in permutations(zip(bits, names), 2):
        pairs = {"AND": a & b, "OR": a | b, "NAND": ~(a & b), "NOR": ~(a | b)}
        pairs |= {"AND NOT": a & ~b, "OR NOT": a | ~b}
        columns += [(column, f"{first} {word} {second}") for word, column in pairs.items()]
    return {column.tobytes(): name for column, name in reversed(columns)}  # the first name wins
