"""Rows as the maths takes them."""

from functools import cached_property

import numpy as np

from gatelab.graph.arrays import Array, Indices, Mask, across, blank


class Batch:
    """Inputs X and targets y as (units, rows). `matters` is None unless some target does not."""

    def __init__(self, X: Array, y: Array, matters: Mask | None, mean: bool) -> None:
        self.X, self.y, self.matters, self.mean = X, y, matters, mean
        self.size: int = X.shape[1]
        self.share = np.array(1 / self.size if mean else 1.0)  # of one row in the loss

    @classmethod
    def of(cls, inputs: Array, targets: Array, mean: bool = True) -> "Batch":
        """From [row][column] arrays."""
        matters = ~np.isnan(targets.T)
        y = np.ascontiguousarray(np.where(matters, targets.T, 0))
        return cls(np.ascontiguousarray(inputs.T), y, None if matters.all() else matters, mean)

    def take(self, rows: slice | Indices) -> "Batch":
        """Some of the rows. Indices with a run axis give each run its own."""
        matters = None if self.matters is None else self.matters[:, rows]
        return Batch(self.X[:, rows], self.y[:, rows], matters, self.mean)

    def shared(self, params: Array) -> "Batch":
        """For all the runs of `params`. Each gets its own copy of y, since broadcasting is slower."""
        runs, y = params.shape[1:], blank(self.y.shape, params)
        y[...] = across(self.y, runs)
        return Batch(
            across(self.X, runs), y, None if self.matters is None else across(self.matters, runs), self.mean
        )

    def room_for_inputs(self, params: Array) -> Array:
        """Room for X above a row of ones. One copy serves all runs that share X."""
        shape = (len(self.X) + 1, self.size)
        room = np.empty((*shape, 1)) if self.X.shape[2:] == (1,) else blank(shape, params)
        room[-1] = 1
        return room

    @cached_property
    def not_y(self) -> Array:
        return 1 - self.y

    @cached_property
    def minus_y(self) -> Array:
        return -self.y

    @cached_property
    def shares(self) -> Array:
        """Each target's share in the loss, flattened."""
        count = len(self.y) * self.size
        return np.full(count, self.share) if self.matters is None else self.share * self.matters.ravel()
