"""A NumPy .npz file of an array of inputs and an array of targets."""

import io
import re
import zipfile
from math import prod
from typing import Any

import numpy as np

from gatelab.data.readers.columns import word_column
from gatelab.data.sheet import MOST_CELLS, Column, Sheet, check_size
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import listed, plain

_TARGETS = re.compile(r"(?i)(^|_)(y|labels?|targets?|class(es)?)($|_)")


def read_npz(name: str, content: bytes, part: str = "train") -> Sheet:
    """The file's columns. Of several pairs, such as x_train, y_train, x_test and y_test, `part` picks one."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > 9 * MOST_CELLS:
                raise InputError(f"it has more than the limit of {MOST_CELLS:,} cells")
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            keys = file.files if len(file.files) <= 2 else [key for key in file.files if part in key.lower()]
            if len(keys) != 2:
                found = listed([quoted(key) for key in file.files]) or "nothing"
                raise InputError(f"it must hold inputs and targets, such as X and y, but it has {found}")
            has_test = part == "train" and any("test" in key.lower() for key in set(file.files) - set(keys))
            arrays = {key: np.asarray(file[key]) for key in keys}
    except InputError:
        raise
    except Exception as error:  # zipfile, its codecs and numpy's parser of headers raise a dozen kinds
        raise InputError(f"it is not an .npz file of plain arrays: {plain(error)}") from None
    first, second = sorted(keys, key=lambda key: (bool(_TARGETS.search(key)), -arrays[key].size))
    X = arrays[first]
    y = arrays[second]
    if not (X.ndim and y.ndim and X.size and y.size) or len(X) != len(y):
        raise InputError(f"{quoted(first)} and {quoted(second)} must have rows, and equally many")
    check_size(len(X), prod(X.shape[1:]) + prod(y.shape[1:]))
    if X.ndim == 4 and X.shape[3] <= 4 < X.shape[1]:  # the channels come last, as in Keras
        X = X.transpose(0, 3, 1, 2)
    inputs = [_column(first, values) for values in X.reshape(len(X), -1).T]
    targets = [_column(second, values) for values in y.reshape(len(y), -1).T]
    notes = ("To score its test arrays, give the same file to --test.",) * has_test
    return Sheet(name, (*inputs, *targets), np.arange(1.0, len(X) + 1), marked=len(targets), notes=notes)


def _column(key: str, values: Any) -> Column:
    if values.dtype.kind in "US":
        cells = (np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values).tolist()
        return word_column(cells, {cell: plain(cell) for cell in cells})
    if values.dtype.kind not in "biuf" or np.isinf(values).any():
        raise InputError(f"{quoted(key)} must hold finite numbers, or words")
    return Column("", values.astype(float))
