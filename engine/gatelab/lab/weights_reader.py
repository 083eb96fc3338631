"""Weights from wherever a user has them."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from gatelab.lab.foreign_weights import as_own
from gatelab.lab.layered_weights import read_layers
from gatelab.lab.recurrent_weights import read_recurrent
from gatelab.lab.weights import Weights
from gatelab.text.errors import InputError
from gatelab.text.reading import read_text
from gatelab.text.wording import plain


def as_weights(source: Any) -> Weights:
    """From a file's path, from its content as a dict, from its list of layers, or from PyTorch or Keras."""
    if isinstance(source, Weights):
        return source
    name = plain(source) if isinstance(source, str | PathLike) else "given weights"
    text = read_text(Path(source)) if isinstance(source, str | PathLike) else None
    try:
        content = msgspec.to_builtins(source, enc_hook=_as_lists) if text is None else _parsed(text)
        if isinstance(content, dict) and {"format", "version"} <= content.keys() and "layers" not in content:
            raise InputError("it is a saved experiment; `gatelab export --save-weights` writes its weights")
        if isinstance(content, dict) and "Whh" in content:
            return read_recurrent(name, content)
        return read_layers(name, as_own(content))
    except (ValueError, TypeError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{name}: {plain(error)}") from None


def _parsed(text: str) -> Any:
    """These files are typed by hand, so a slip is named by its line."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"it is not JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        ) from None


def _as_lists(array: Any) -> Any:
    """numpy's arrays and PyTorch's tensors."""
    if not hasattr(array, "tolist"):
        raise TypeError(f"a {type(array).__name__} is not an array of numbers")
    return array.tolist()
