"""Array conventions.

Activity is held as (units, rows) and weights as (units, sources). Any array may carry one more, trailing,
axis of runs, so that the same equations train one network or thousands.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Item = TypeVar("Item", bound=np.generic)
Product = Callable[[Array, Array, Array], object]

# Beside a tiny array, converting a Python float costs half as much again as the operation itself.
ZERO, ONE = np.array(0.0), np.array(1.0)

# Overflow is part of the subject. It is reported as divergence, never as a warning.
quietly = partial(np.errstate, all="ignore")


def matrix_product(params: Array) -> Product:
    """The function (A, B, out) that writes A·B into `out`, for arrays laid out as `params` is."""
    if params.ndim == 1:
        return np.ndarray.dot
    return _stacked_product if _is_stacked(params) else _interleaved_product


def _is_stacked(params: Array) -> bool:
    """Stacked runs lie one after another in memory. Interleaved ones lie number by number."""
    return params.ndim == 2 and params.flags.f_contiguous


def _stacked_product(A: Array, B: Array, out: Array) -> None:
    np.matmul(A.transpose(2, 0, 1), B.transpose(2, 0, 1), out.transpose(2, 0, 1))


def _interleaved_product(A: Array, B: Array, out: Array) -> None:
    if B.shape[2] == 1:  # the inputs, which all runs share
        np.matmul(B[:, :, 0].T, A, out)
    else:
        np.einsum("ijr,jkr->ikr", A, B, out=out)


def blank(shape: tuple[int, ...], like: Array) -> Array:
    """An array still to be written, with the runs of the parameters `like`, and laid out as they are."""
    if _is_stacked(like):
        return np.moveaxis(np.empty((like.shape[1], *shape)), 0, -1)
    return np.empty((*shape, *like.shape[1:]))


def transposed(matrix: Array) -> Array:
    return matrix.swapaxes(0, 1)


def across(array: NDArray[Item], runs: tuple[int, ...]) -> NDArray[Item]:
    """A view of `array` that every run shares."""
    return array[..., None] if runs else array


def frozen(array: Array) -> Array:
    """A read-only copy."""
    copy = np.array(array, dtype=np.float64)
    copy.flags.writeable = False
    return copy
