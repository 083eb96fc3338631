"""Answers as any part of the JSON that `explain --json` prints, or as PyTorch's or Keras's gradients."""

import re
from collections.abc import Iterator
from decimal import Decimal
from math import isfinite
from typing import Any

import numpy as np

from gatelab.analysis.through_time.unrolled import Unrolled
from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.analysis.worked.terms import Term, TermKind
from gatelab.course.marking.rounding import Answer
from gatelab.graph.arrays import Indices
from gatelab.graph.nodes import shape_text
from gatelab.lab.weights import file_places
from gatelab.nn.layout import Layout
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import natural_order

Path = tuple[str | int, ...]
_BY_ROW: dict[object, TermKind] = {"Z": "Z", "Y": "Y", "delta": "delta"}
_NAME = re.compile(r"(?:(.*?)[./])??(\w+?)(?:_l\d+)?(?::0)?(?:\.grad)?")
_CELL = {"weight_ih": "Wxh", "weight_hh": "Whh", "bias_ih": "bh", "bias_hh": "bh"}
_PYTORCH = {"weight": "W", "bias": "b", **_CELL}
_KERAS = {"kernel": "W", "embeddings": "W", "gamma": "W", "bias": "b", "beta": "b"}
_KERAS_CELL = {"kernel": "Wxh", "recurrent_kernel": "Whh", "bias": "bh"}

Places = dict[str, Indices]  # where the entries of some arrays lie among the parameters


def json_answers(worked: WorkedEpoch, content: object) -> list[Answer]:
    if is_from_a_library(content):
        return list(_gradients(worked, content))
    arrays = file_places(worked.now.model, worked.now.settings.skip)
    true = worked.as_json()
    if worked.now.model.cell and len(worked.now.table) == 1:  # what `rnn explain` prints will do too
        true = Unrolled(worked.now).as_json() | true | {"sequence": worked.now.table.inputs[0].tolist()}
    pairs = _paired(content, true, ())
    return [Answer(_written(path), given, true, _term(path, worked, arrays)) for path, given, true in pairs]


def _gradients(worked: WorkedEpoch, content: Any) -> Iterator[Answer]:
    """A library's gradients, as answers for the first update."""
    layout = worked.now.layout
    gradient = worked[0].trace.gradient
    arrays = content if isinstance(content, dict) else {f"[{n}]": array for n, array in enumerate(content)}
    for key, places in library_places(layout, content).items():
        for path, given, true in _paired(arrays[key], gradient[places].tolist(), (key,)):
            if (index := places.item(*map(int, path[1:]))) >= 0:
                yield Answer(_written(path), given, true, Term(0, "gradient", *layout.place(index)))


def _paired(given: Any, true: Any, path: Path) -> Iterator[tuple[Path, Decimal, float]]:
    """The student's numbers beside the true ones. null, and the end of a list, may be left out."""
    if given is None or isinstance(true, str):
        return
    if hasattr(given, "tolist"):  # an array or a tensor
        given = given.tolist()
    elif hasattr(given, "numpy"):  # TensorFlow's
        given = given.numpy().tolist()
    if isinstance(true, dict) and isinstance(given, dict):
        for key, value in given.items():
            if key not in true:
                raise InputError(f"{_written(path)} has no {quoted(key)}; it has {', '.join(true)}")
            if key not in ("seed", "epoch", "rows"):
                yield from _paired(value, true[key], (*path, key))
    elif isinstance(true, list) and isinstance(given, list) and len(given) <= len(true):
        for n, (value, right) in enumerate(zip(given, true)):
            yield from _paired(value, right, (*path, n))
    elif isinstance(true, float) and _is_number(given):
        yield path, Decimal(str(given)), true
    elif isinstance(true, list):
        raise InputError(f"{_written(path)} must be a list of at most {len(true)}")
    else:
        wanted = "an object" if isinstance(true, dict) else "a finite number"
        raise InputError(f"{_written(path)} must be {wanted}")


def _is_number(given: object) -> bool:
    is_numeric = isinstance(given, int | float | Decimal) and not isinstance(given, bool)
    return is_numeric and isfinite(Decimal(str(given)))


def _written(path: Path) -> str:
    parts = [f"[{part}]" if isinstance(part, int) else f".{part}" for part in path]
    return "".join(parts)[1:] or "the top level"


def _term(path: Path, worked: WorkedEpoch, arrays: list[dict[str, Indices]]) -> Term | None:
    """The term that stands at a path in the JSON, if it is a step of the working."""
    # With batches, `layers` is the first update's and `after` the last's.
    first = 0
    last = len(worked) - 1
    if path[0] == "updates":
        first = last = int(path[1])
        path = path[2:]
    layout = worked.now.layout
    match path:
        case ("loss",) if first == last:
            return Term(first, "loss")
        case ("dWhh" | "dWxh" as key, int(unit), int(source)):
            return Term(0, "gradient", *layout.place(arrays[0][str(key)[1:]].item(unit, source)))
        case ("layers", int(number), key, int(row), *place, int(unit)) if key in _BY_ROW:
            layer = [n for n, block in enumerate(layout.blocks) if not block.goes_on][number]
            kind = _BY_ROW[key] if (_BY_ROW[key], layer) in worked.terms.quantities else "Z"  # no activation
            return Term(first, kind, layer, unit, row, tuple(map(int, place)))
        case ("layers" | "after" as part, int(number), str(key), *entry):
            array = arrays[number].get(key.removeprefix("d") if part == "layers" else key)
            if array is not None:
                weight = layout.place(array.item(*map(int, entry)))
                return Term(first, "gradient", *weight) if part == "layers" else Term(last, "after", *weight)
    return None


def is_from_a_library(content: object) -> bool:
    """Is it gradients under a library's names, or a plain list of arrays as Keras gives them?"""
    if isinstance(content, dict):
        parts = (_NAME.fullmatch(str(key)) for key in content)
        return any(part and part[2] in _PYTORCH | _KERAS | _KERAS_CELL for part in parts)
    return isinstance(content, list | tuple) and bool(content) and all(map(_shape, content))


def library_places(layout: Layout, content: Any) -> Places:
    """The places of each array in the content. Layers are matched by their shapes and their order."""
    if not isinstance(content, dict):
        return _in_order(layout, content)
    modules: dict[str, dict[str, str]] = {}
    for key in content:
        if not (found := _NAME.fullmatch(str(key))):
            raise InputError(f"{quoted(key)} is not the name of a parameter in PyTorch or Keras")
        modules.setdefault(found[1] or "", {})[key] = found[2]
    order = list(modules)
    if len({re.sub(r"\d+", "0", module) for module in order}) == 1:  # sorted keys put 10 before 2
        order.sort(key=natural_order)

    places: Places = {}
    free = list(layout.arrays)
    for module in order:
        names = modules[module]
        is_keras = any("/" in key or part not in _PYTORCH for key, part in names.items())
        theirs = [_in_keras(layer) if is_keras else _in_pytorch(layer) for layer in free]
        shapes = {part: _shape(content[key]) for key, part in names.items() if content[key] is not None}
        fitting = [n for n, layer in enumerate(theirs) if shapes.items() <= _shapes(layer).items()]
        if not fitting:
            given = " and ".join(f"{part} {shape_text(shape)}" for part, shape in shapes.items())
            raise InputError(f"no layer of this network fits {quoted(module)}, which has {given}")
        if fitting[1:] and len(order) < len(layout.arrays):
            raise InputError(f"{quoted(module)} could be more than one layer; give every layer, in order")
        layer = theirs[fitting[0]]
        places |= {key: layer[part] for key, part in names.items() if part in shapes}
        del free[fitting[0]]
    return places


def _in_order(layout: Layout, arrays: list[Any]) -> Places:
    """The places of a list of arrays. It is Keras's, unless only PyTorch's shapes fit it."""
    for arranged in (_in_keras, _in_pytorch):
        ours = [at for layer in layout.arrays for at in _each_once(arranged(layer))]
        if [at.shape for at in ours] == list(map(_shape, arrays)):
            return {f"[{n}]": at for n, at in enumerate(ours)}
    shapes = ", ".join(shape_text(at.shape) for layer in layout.arrays for at in _each_once(_in_keras(layer)))
    raise InputError(f"a list of Keras's gradients for this network has the shapes {shapes}")


def _each_once(layer: Places) -> list[Indices]:
    """A layer's arrays, without the repeats where several names stand for one."""
    first: dict[int, Indices] = {}
    for at in layer.values():
        first.setdefault(int(at.max()), at)
    return list(first.values())


def _in_pytorch(layer: Places) -> Places:
    """A layer under PyTorch's names. The candidate's part of a GRU's second bias is −1, to skip it."""
    places = {part: layer[key] for part, key in _PYTORCH.items() if key in layer}
    if _gates(layer) == 3:
        places["bias_hh"] = np.where(np.arange(len(layer["bh"])) < 2 * layer["Whh"].shape[1], layer["bh"], -1)
    return places


def _in_keras(layer: Places) -> Places:
    """A layer under Keras's names. Its kernels are [from][to], and its GRU has the update gate first."""
    if _gates(layer) == 3:
        r, z, n = np.split(np.arange(len(layer["bh"])), 3)
        layer = {key: at[np.concatenate([z, r, n])] for key, at in layer.items()}
    names = _KERAS_CELL if _gates(layer) else _KERAS
    places = {part: layer[key] for part, key in names.items() if key in layer}
    return {part: at.T if "kernel" in part else at for part, at in places.items() if at.ndim <= 2}


def _gates(layer: Places) -> int:
    return len(layer["Whh"]) // int(layer["Whh"].shape[1]) if "Whh" in layer else 0


def _shapes(layer: Places) -> dict[str, tuple[int, ...]]:
    return {part: at.shape for part, at in layer.items()}


def _shape(array: Any) -> tuple[int, ...]:
    if hasattr(array, "shape"):
        return tuple(array.shape)
    shape = []
    while isinstance(array, list) and array:
        shape.append(len(array))
        array = array[0]
    return tuple(shape)
