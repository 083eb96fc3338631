"""Weights files: {"layers": [{"W": [[…]], "b": […], "activation": …, "W_rate": …, "b_rate": …}, …]}."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from gatelab.graph.arrays import Array, frozen
from gatelab.lab.about import Family
from gatelab.nn.layered import Layered
from gatelab.text.errors import InputError
from gatelab.text.wording import counted


class _LayerFile(msgspec.Struct, forbid_unknown_fields=True):
    W: list[list[float]]
    b: list[float]
    activation: str | None = None
    W_skip: list[list[float]] | None = None
    W_rate: float | list[list[float]] = 1.0
    b_rate: float | list[float] = 1.0
    W_skip_rate: float | list[list[float]] = 1.0


class _LayeredFile(msgspec.Struct):
    layers: list[_LayerFile]


@dataclass(frozen=True, eq=False)
class Weights:
    """Parameters and rates as flat arrays, with each block's (units, sources)."""

    name: str
    shapes: tuple[tuple[int, int], ...]
    params: Array
    rates: Array
    family: Family = "layered"
    activations: tuple[str | None, ...] = ()  # those that the file names, ending with the output's
    cell: str | None = None

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(units for units, _ in self.shapes[:-1])

    @property
    def skip(self) -> bool:
        return bool(self.hidden) and self.shapes[-1][1] > self.hidden[-1]

    def settings(self, usual_activation: str) -> dict[str, object]:
        """The settings that the file speaks for."""
        *hidden, output = self.activations or (None,)
        activation = ",".join(name or usual_activation for name in hidden) if any(hidden) else None
        named = {"activation": activation, "output_activation": output, "cell": self.cell}
        return {name: value for name, value in named.items() if value}


def read_layers(name: str, content: Any) -> Weights:
    layers = msgspec.convert(content, _LayeredFile).layers
    if not layers:
        raise InputError("it has no layers")
    shapes: list[tuple[int, int]] = []
    params: list[Array] = []
    rates: list[Array] = []
    for number, layer in enumerate(layers, 1):
        units = len(layer.W)
        sources = len(layer.W[0]) if layer.W else 0
        if not sources:
            raise InputError(f"layer {number}'s W is empty")
        if shapes and sources != shapes[-1][0]:
            raise InputError(
                f"the layers do not chain: layer {number} takes {counted(sources, 'input')}, "
                f"but layer {number - 1} has {counted(shapes[-1][0], 'unit')}"
            )
        parts: dict[str, tuple[int, ...]] = {"W": (units, sources)}
        if layer.W_skip is not None:
            if number < len(layers) or not shapes:
                raise InputError(f"layer {number} has a W_skip, which only an output after hidden layers can")
            parts["W_skip"] = (units, shapes[0][1])
            sources += shapes[0][1]
        parts["b"] = (units,)
        shapes.append((units, sources))
        for suffix, flat in (("", params), ("_rate", rates)):
            columns = [
                shaped(layer, f"layer {number}'s ", key + suffix, shape) for key, shape in parts.items()
            ]
            flat.append(np.column_stack(columns).ravel())
    activations = tuple(layer.activation for layer in layers)
    return Weights(
        name,
        tuple(shapes),
        frozen(np.concatenate(params)),
        frozen(np.concatenate(rates)),
        "layered",
        activations,
    )


def shaped(part: msgspec.Struct, owner: str, key: str, shape: tuple[int, ...]) -> Array:
    value = getattr(part, key)
    where = owner + key
    try:
        array = np.full(shape, value) if isinstance(value, float) else np.array(value)
    except ValueError:
        raise InputError(f"{where} has rows of different lengths") from None
    if array.shape != shape:
        wanted, found = (" × ".join(map(str, size)) for size in (shape, array.shape))
        raise InputError(f"{where} must hold {wanted} numbers, not {found}")
    if not np.isfinite(array).all():
        raise InputError(f"{where} must hold finite numbers")
    if key.endswith("rate") and (array < 0).any():
        raise InputError(f"{where} must not be negative")
    return array


def columns_by_key(network: Layered, layer: int) -> dict[str, slice | int]:
    """Where W, b and any W_skip lie in a layer's block."""
    if network.skip and layer == len(network.hidden):
        return {"W": slice(network.hidden[-1]), "b": -1, "W_skip": slice(network.hidden[-1], -1)}
    return {"W": slice(-1), "b": -1}


def layers_of(network: Layered, params: Array, rates: Array) -> list[dict[str, object]]:
    """The `layers` of a weights file."""
    return [
        file_parts(block.of(params), block.of(rates), **columns_by_key(network, layer))
        | {"activation": f.name}
        for layer, (block, f) in enumerate(zip(network.layout.blocks, network.activations))
    ]


def file_parts(values: Array, rates: Array, **columns: slice | int) -> dict[str, object]:
    """Rates are left out where they are all 1."""
    parts = {key: values[:, at].tolist() for key, at in columns.items()}
    return parts | {
        f"{key}_rate": rates[:, at].tolist() for key, at in columns.items() if (rates[:, at] != 1).any()
    }
