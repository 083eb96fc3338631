"""Other libraries' weights, written as JSON lists, as the layers of a gatelab weights file."""

import re
from typing import Any

from gatelab.text.errors import InputError, quoted

Layers = list[dict[str, Any]]


def as_own(content: Any) -> Any:
    """The content of a weights file in gatelab's form. What is in no other known form is left as it is."""
    if isinstance(content, list):
        is_keras = bool(content) and all(isinstance(array, list) for array in content)
        return {"layers": _from_keras(content) if is_keras else content}
    if isinstance(content, dict):
        state = content.get("state_dict") or content.get("model_state_dict") or content
        if isinstance(state, dict) and any(re.search(r"(^|\.)weight", str(key)) for key in state):
            return {"layers": _from_pytorch(state)}
    return content


def _from_pytorch(state: dict[str, Any]) -> Layers:
    """A `state_dict` of Linear layers, whose weights are [to][from] as gatelab's are."""
    layers: dict[str, dict[str, Any]] = {}
    for key, array in state.items():
        module, _, part = str(key).rpartition(".")
        if (part, _depth(array)) not in (("weight", 2), ("bias", 1)):
            raise InputError(f"{quoted(key)} is not the weight or the bias of a Linear layer")
        layers.setdefault(module, {})["W" if part == "weight" else "b"] = array
    order = list(layers)
    # Writing JSON with sorted keys puts layer 10 before layer 2.
    if len({re.sub(r"\d+", "0", module) for module in order}) == 1:
        order.sort(key=lambda module: re.sub(r"\d+", lambda digits: digits[0].zfill(9), module))
    return [layers[module] for module in order]


def _from_keras(arrays: list[Any]) -> Layers:
    """`get_weights()` of Dense layers: each kernel, as [from][to], and then its bias if it has one."""
    layers: Layers = []
    for number, array in enumerate(arrays, 1):
        if _depth(array) == 2:
            if any(not isinstance(row, list) or len(row) != len(array[0]) for row in array):
                raise InputError(f"array {number} has rows of different lengths")
            layers.append({"W": [list(column) for column in zip(*array)]})
        elif _depth(array) == 1 and layers and "b" not in layers[-1]:
            layers[-1]["b"] = array
        else:
            raise InputError(f"array {number} is not the kernel or the bias of a Dense layer")
    return layers


def _depth(array: Any) -> int:
    depth = 0
    while isinstance(array, list) and array:
        array = array[0]
        depth += 1
    return depth
