"""A recurrent network's weights file: Whh, Wxh, bh, Why and by, each with an optional rate such as Whh_rate.

A gated cell stacks its gates in Whh, Wxh and bh, in PyTorch's order.
"""

from typing import Any

import msgspec
import numpy as np

from gatelab.graph.arrays import Array, frozen
from gatelab.lab.weights import Weights, file_parts, shaped
from gatelab.nn.cells import CELLS
from gatelab.nn.recurrent import Recurrent
from gatelab.text.errors import InputError


class _RecurrentFile(msgspec.Struct):
    Whh: list[list[float]]
    Wxh: list[list[float]]
    bh: list[float]
    Why: list[list[float]]
    by: list[float]
    Whh_rate: float | list[list[float]] = 1.0
    Wxh_rate: float | list[list[float]] = 1.0
    bh_rate: float | list[float] = 1.0
    Why_rate: float | list[list[float]] = 1.0
    by_rate: float | list[float] = 1.0
    activation: str | None = None
    task: str | None = None


def read_recurrent(name: str, content: Any) -> Weights:
    """Whh's shape says which cell it is."""
    file = msgspec.convert(content, _RecurrentFile)
    n = len(file.Whh[0]) if file.Whh else 0
    cell = next((cell for cell in CELLS.values() if n and len(cell.blocks) * n == len(file.Whh)), None)
    if cell is None:
        options = ", ".join(f"{len(cell.blocks)}n × n for {cell.name}" for cell in CELLS.values())
        raise InputError(f"Whh must be {options}, not {len(file.Whh)} × {n}")
    rows = len(file.Whh)
    inputs = max(len(file.Wxh[0]), 1) if file.Wxh else 1
    shapes = {"Whh": (rows, n), "Wxh": (rows, inputs), "bh": (rows,), "Why": (1, n), "by": (1,)}

    def flat(suffix: str) -> Array:
        parts = [shaped(file, "", key + suffix, shape) for key, shape in shapes.items()]
        return frozen(
            np.concatenate([np.column_stack(parts[:3]).ravel(), np.column_stack(parts[3:]).ravel()])
        )

    blocks = (*[(n, n + inputs)] * len(cell.blocks), (1, n))
    activations = (file.activation, None)
    return Weights(name, blocks, flat(""), flat("_rate"), "recurrent", activations, cell.name, task=file.task)


def recurrent_file(network: Recurrent, params: Array, rates: Array) -> dict[str, object]:
    *gates, head = network.layout.blocks
    n = network.units
    stacked = [np.vstack([gate.of(flat) for gate in gates]) for flat in (params, rates)]
    return {
        **file_parts(stacked[0], stacked[1], Whh=slice(n), Wxh=slice(n, -1), bh=-1),
        **file_parts(head.of(params), head.of(rates), Why=slice(-1), by=-1),
        "activation": network.activation.name,
    }
