"""Other libraries' weights, written as JSON lists, as the layers of a gatelab weights file."""

import re
from itertools import pairwise
from typing import Any

from gatelab.lab.weights.sequential import ARRAYS
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import natural_order

Layers = list[dict[str, Any]]

# Keras's list of weights does not say which slope its leaky ReLU had.
KERAS_LEAK = (
    "leaky-relu has a slope of 0.01 below 0, but Keras's leaky_relu has 0.2 and its LeakyReLU layer 0.3; "
    "if yours was given 0.01, write the weights as gatelab's own `layers`"
)
_PYTORCH_LAYERS = {  # by a part of a key's name
    "weight_ih": "an RNN, a GRU or an LSTM",
    "running_mean": "a batch norm",
    "in_proj_weight": "an attention layer",
}
_UNREAD = (_PYTORCH_LAYERS["weight_ih"], _PYTORCH_LAYERS["in_proj_weight"])
_RECURRENT_CELLS = {1: "a SimpleRNN", 3: "a GRU", 4: "an LSTM"}  # by their number of gates


def as_own(content: Any) -> Any:
    """The content of a weights file in gatelab's form. What is in no other known form is left as it is."""
    if isinstance(content, list):
        is_keras = bool(content) and all(isinstance(array, list) for array in content)
        return {"layers": _from_keras(content), "from_keras": True} if is_keras else {"layers": content}
    if isinstance(content, dict):
        state = content.get("state_dict") or content.get("model_state_dict") or content
        if isinstance(state, dict) and any(re.search(r"(^|\.)weight", str(key)) for key in state):
            return _from_pytorch(state)
    return content


def _from_pytorch(state: dict[str, Any]) -> dict[str, Any]:
    """A `state_dict`, whose weights are [to][from] as gatelab's are. Only Linear layers need no text."""
    layers: dict[str, dict[str, Any]] = {}
    needs_text = ""
    for key, array in state.items():
        module, _, part = str(key).rpartition(".")
        kind = _other_pytorch_layer(state, str(key))
        if kind in _UNREAD:
            raise InputError(
                f"{quoted(key)} belongs to {kind}, whose weights must be in gatelab's own `layers`"
            )
        if kind:
            needs_text = needs_text or f"{quoted(key)} belongs to {kind}, so give the layers with --network"
        elif (part, _depth(array)) not in (("weight", 2), ("bias", 1)):
            raise InputError(f"{quoted(key)} is not the weight or the bias of a Linear layer")
        if part != "num_batches_tracked":
            layers.setdefault(module, {})[ARRAYS.get(part, part)] = array
    order = list(layers)
    # Writing JSON with sorted keys puts layer 10 before layer 2.
    if len({re.sub(r"\d+", "0", module) for module in order}) == 1:
        order.sort(key=natural_order)
    return {"layers": [layers[module] for module in order], "needs_text": needs_text}


def _other_pytorch_layer(state: dict[str, Any], key: str) -> str | None:
    """The kind of layer that a key belongs to, if it is not Linear."""
    module, _, part = key.rpartition(".")
    prefix = key.removesuffix(part)
    for name, kind in _PYTORCH_LAYERS.items():
        if prefix + name in state or f"{prefix}{name}_l0" in state:
            return kind
    depth = _depth(state.get(prefix + "weight"))
    if depth == 1:
        return "a norm or a PReLU"
    if depth > 2:
        return "a convolution"
    if "emb" in module.lower() and prefix + "bias" not in state:
        return "an embedding"
    return None


def _from_keras(arrays: list[Any]) -> Layers:
    """`get_weights()` of Dense layers: each kernel, as [from][to], and then its bias if it has one."""
    _check_not_recurrent(arrays)
    layers: Layers = []
    for number, array in enumerate(arrays, 1):
        if _depth(array) == 2:
            if any(not isinstance(row, list) or len(row) != len(array[0]) for row in array):
                raise InputError(f"array {number} has rows of different lengths")
            layers.append({"W": [list(column) for column in zip(*array)]})
        elif _depth(array) == 1 and layers and "b" not in layers[-1]:
            layers[-1]["b"] = array
        else:
            kind = "a convolution or an attention layer" if _depth(array) > 2 else "a batch or layer norm"
            raise InputError(f"array {number} looks like part of {kind}, and only Dense layers can be read")
    return layers


def _check_not_recurrent(arrays: list[Any]) -> None:
    """A cell of n units with g gates has two kernels in a row: inputs × gn, and then n × gn."""
    for number, (kernel, recurrent) in enumerate(pairwise(arrays), 1):
        if _depth(kernel) == _depth(recurrent) == 2 and len(kernel[0]) == len(recurrent[0]):
            gates, rest = divmod(len(recurrent[0]), len(recurrent))
            if gates in _RECURRENT_CELLS and not rest:
                raise InputError(
                    f"arrays {number} and {number + 1} have the shapes of {_RECURRENT_CELLS[gates]}, and "
                    "only Dense layers can be read; if they are Dense, write them as gatelab's own `layers`"
                )


def _depth(array: Any) -> int:
    depth = 0
    while isinstance(array, list) and array:
        array = array[0]
        depth += 1
    return depth
