"""Each loss C of one output on one row, beside the output δ = ∂C/∂Z that it gives."""

from collections.abc import Callable
from typing import NamedTuple

from numpy import logaddexp, multiply, square, subtract

from gatelab.graph.arrays import Array
from gatelab.nn.batch import Batch
from gatelab.nn.layer import Layer


def log_loss(output: Layer, batch: Batch) -> Array:
    """−y·ln Y − (1 − y)·ln(1 − Y), as ln(e^((1 − y)·Z) + e^(−y·Z)), which stays exact when Y saturates."""
    first, second = output.spare
    logaddexp(multiply(batch.not_y, output.Z, first), multiply(batch.minus_y, output.Z, second), first)
    return first


def log_delta(output: Layer, batch: Batch) -> None:
    """δ = Y − y: the sigmoid's slope cancels."""
    subtract(output.Y, batch.y, output.delta)


def squared_loss(output: Layer, batch: Batch) -> Array:
    """½(Y − y)²"""
    return square(output.Y - batch.y) / 2


def squared_delta(output: Layer, batch: Batch) -> None:
    """δ = (Y − y)·f′(Z)"""
    output.f.slope(output.Y, output.slope)
    multiply(output.Y - batch.y, output.slope, output.delta)


class Loss(NamedTuple):
    name: str
    each: Callable[[Layer, Batch], Array]
    derivative: Callable[[Layer, Batch], None]

    def delta(self, output: Layer, batch: Batch) -> None:
        """A target that does not matter sends no error back."""
        self.derivative(output, batch)
        if batch.matters is not None:
            output.delta *= batch.matters

    def total(self, output: Layer, batch: Batch) -> Array:
        """Summed over outputs and averaged over rows: one number for each run."""
        total: Array = batch.shares.dot(self.each(output, batch).reshape(output.flat))
        return total


LOSSES = {
    loss.name: loss
    for loss in (Loss("log", log_loss, log_delta), Loss("squared", squared_loss, squared_delta))
}

# Rosenblatt's rule, W ← W − η·(Y − y)·x, is this δ for a step unit. It is not the gradient of anything.
ROSENBLATT = Loss("rosenblatt", squared_loss, log_delta)
