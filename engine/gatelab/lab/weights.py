"""Weights files: {"layers": [{"W": [[…]], "b": […], "activation": …, "W_rate": …, "b_rate": …}, …]}."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from gatelab.data.encoding import Encoding
from gatelab.graph.arrays import Array, frozen
from gatelab.lab.about import Family
from gatelab.lab.columns_file import read_columns
from gatelab.nn.layered import Layered
from gatelab.text.errors import InputError
from gatelab.text.wording import counted

TRANSPOSED = "; it would fit transposed, since W[k][j] is the weight into unit k from unit j"


class _LayerFile(msgspec.Struct, forbid_unknown_fields=True):
    W: list[list[float]]
    b: list[float] | None = None
    activation: str | None = None
    W_skip: list[list[float]] | None = None
    W_rate: float | list[list[float]] = 1.0
    b_rate: float | list[float] = 1.0
    W_skip_rate: float | list[list[float]] = 1.0


class _LayeredFile(msgspec.Struct):
    layers: list[_LayerFile]
    columns: Any = None
    features: tuple[str, ...] = ()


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
    task: str | None = None
    encoding: Encoding | None = None  # of the rows that they were trained on
    features: tuple[str, ...] = ()

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(units for units, _ in self.shapes[:-1])

    @property
    def skip(self) -> bool:
        return bool(self.hidden) and self.shapes[-1][1] > self.hidden[-1]

    def fits_transposed(self, inputs: int, outputs: int) -> bool:
        return _chains([(sources, units) for units, sources in self.shapes]) and (
            (self.shapes[0][0], self.shapes[-1][1]) == (inputs, outputs)
        )

    def settings(self, usual_activation: str) -> dict[str, object]:
        """The settings that the file speaks for."""
        *hidden, output = self.activations or (None,)
        activation = ",".join(name or usual_activation for name in hidden) if any(hidden) else None
        named = {
            "activation": activation,
            "output_activation": output,
            "cell": self.cell,
            "task": self.task,
            "features": self.features,
        }
        return {name: value for name, value in named.items() if value}


def read_layers(name: str, content: Any) -> Weights:
    file = msgspec.convert(content, _LayeredFile)
    if not file.layers:
        raise InputError("it has no layers")
    try:
        weights = _flattened(name, file.layers)
    except InputError as error:
        raise InputError(error.reason + _transposed_hint(file.layers)) from None
    encoding = None if file.columns is None else read_columns(file.columns, weights.shapes[-1][0])
    return replace(weights, encoding=encoding, features=file.features)


def _chains(shapes: list[tuple[int, int]]) -> bool:
    """Does each layer of (units, sources) take the units of the one before?"""
    return all(before[0] == after[1] for before, after in pairwise(shapes))


def _transposed_hint(layers: list[_LayerFile]) -> str:
    """For a file whose shapes do not fit, but would if every W, or just one, were turned over."""
    shapes = [(len(layer.W), len(layer.W[0]) if layer.W else 0) for layer in layers]

    def fit(turned: Container[int]) -> bool:
        tried = [(shape[1], shape[0]) if n in turned else shape for n, shape in enumerate(shapes)]
        biases = all(layer.b is None or len(layer.b) == units for layer, (units, _) in zip(layers, tried))
        return biases and _chains(tried)

    every = range(len(layers))
    trials = [every, *([n] for n in every[:40])]
    return TRANSPOSED if not fit(()) and any(map(fit, trials)) else ""


def _flattened(name: str, layers: list[_LayerFile]) -> Weights:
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
        if layer.b is None:  # no bias is a bias of 0 that never moves
            layer = msgspec.structs.replace(layer, b=[0.0] * units, b_rate=0.0)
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
