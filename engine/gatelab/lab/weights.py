"""Weights files: {"layers": [{"W": [[…]], "b": […], "W_rate": …, "b_rate": …}, …]}.

For the recurrent model: {"Whh": [[…]], "Wxh": [[…]], "bh": […], "Why": [[…]], "by": […]}, each with its rate.
"""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gatelab.data.table import Table
from gatelab.graph.arrays import Array, frozen
from gatelab.nn.layout import Layout
from gatelab.text.errors import InputError
from gatelab.text.reading import read_text
from gatelab.text.wording import counted, plain


class _Layer(msgspec.Struct, forbid_unknown_fields=True):
    W: list[list[float]]
    b: list[float]
    W_rate: float | list[list[float]] = 1.0
    b_rate: float | list[float] = 1.0


class _File(msgspec.Struct):
    layers: list[_Layer]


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


@dataclass(frozen=True, eq=False)
class Weights:
    """Parameters and rates as flat arrays, with each layer's (units, sources)."""

    name: str
    shapes: tuple[tuple[int, int], ...]
    params: Array
    rates: Array
    recurrent: bool = False

    def hidden_sizes(self, table: Table, inputs: int, recurrent: bool) -> tuple[int, ...]:
        if recurrent != self.recurrent:
            raise InputError(
                f"{self.name} must hold {'Whh, Wxh, bh, Why and by' if recurrent else 'layers, not Whh'}"
            )
        sizes = {
            "input": (self.shapes[0][1], inputs),
            "output": (self.shapes[-1][0], len(table.target_names)),
        }
        for what, (mine, needed) in sizes.items():
            if mine != needed and not recurrent:
                raise InputError(f"{self.name} has {counted(mine, what)}, but {table.name} has {needed}")
        return tuple(units for units, _ in self.shapes[:-1])


def as_weights(source: Any) -> Weights:
    """Weights from a file's path, from its content as a dict, or from its list of layers."""
    if isinstance(source, Weights):
        return source
    name = plain(source) if isinstance(source, str | PathLike) else "given weights"
    text = read_text(Path(source)) if isinstance(source, str | PathLike) else None
    try:
        if text is None:
            content = msgspec.to_builtins(source, enc_hook=lambda array: np.asarray(array, float).tolist())
        else:
            content = msgspec.json.decode(text)
        if isinstance(content, dict) and "Whh" in content:
            return _recurrent(name, msgspec.convert(content, _RecurrentFile))
        return _flattened(
            name, msgspec.convert({"layers": content} if isinstance(content, list) else content, _File).layers
        )
    except (ValueError, TypeError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{name}: {plain(error)}") from None


def _recurrent(name: str, file: _RecurrentFile) -> Weights:
    n = len(file.Whh)
    shapes = {"Whh": (n, n), "Wxh": (n, 1), "bh": (n,), "Why": (1, n), "by": (1,)}

    def flat(suffix: str) -> Array:
        parts = [_shaped(file, "", key + suffix, shape) for key, shape in shapes.items()]
        return frozen(
            np.concatenate([np.column_stack(parts[:3]).ravel(), np.column_stack(parts[3:]).ravel()])
        )

    return Weights(name, ((n, n + 1), (1, n)), flat(""), flat("_rate"), recurrent=True)


def _flattened(name: str, layers: list[_Layer]) -> Weights:
    if not layers:
        raise InputError("it has no layers")
    shapes: list[tuple[int, int]] = []
    params, rates = [], []
    for number, layer in enumerate(layers, 1):
        units, sources = len(layer.W), len(layer.W[0]) if layer.W else 0
        if not sources:
            raise InputError(f"layer {number}'s W is empty")
        if shapes and sources != shapes[-1][0]:
            raise InputError(
                f"the layers do not chain: layer {number} takes {counted(sources, 'input')}, "
                f"but layer {number - 1} has {counted(shapes[-1][0], 'unit')}"
            )
        shapes.append((units, sources))
        W, W_rate = (_shaped(layer, f"layer {number}'s ", key, (units, sources)) for key in ("W", "W_rate"))
        b, b_rate = (_shaped(layer, f"layer {number}'s ", key, (units,)) for key in ("b", "b_rate"))
        params.append(np.column_stack([W, b]).ravel())
        rates.append(np.column_stack([W_rate, b_rate]).ravel())
    return Weights(name, tuple(shapes), frozen(np.concatenate(params)), frozen(np.concatenate(rates)))


def _shaped(part: msgspec.Struct, owner: str, key: str, shape: tuple[int, ...]) -> Array:
    value, where = getattr(part, key), owner + key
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


def layers_of(layout: Layout, params: Array, rates: Array) -> list[dict[str, object]]:
    """The `layers` of a weights file."""
    return [_parts(block.of(params), block.of(rates), W=slice(-1), b=-1) for block in layout.blocks]


def recurrent_weights(layout: Layout, params: Array, rates: Array) -> dict[str, object]:
    cell, head = ((block.of(params), block.of(rates)) for block in layout.blocks)
    return _parts(*cell, Whh=slice(-2), Wxh=slice(-2, -1), bh=-1) | _parts(*head, Why=slice(-1), by=-1)


def _parts(values: Array, rates: Array, **columns: slice | int) -> dict[str, object]:
    """Rates are left out where they are all 1."""
    parts = {key: values[:, at].tolist() for key, at in columns.items()}
    return parts | {
        f"{key}_rate": rates[:, at].tolist() for key, at in columns.items() if (rates[:, at] != 1).any()
    }
