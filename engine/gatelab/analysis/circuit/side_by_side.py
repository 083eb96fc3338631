"""Several optimizers' paths down one expression, and its contours."""

from functools import cached_property
from math import isqrt

import numpy as np

from gatelab.analysis.circuit.circuit import Circuit
from gatelab.analysis.circuit.descent import Descent, inputs_in, replay, runs_away
from gatelab.analysis.pictures.contours import NO_SEGMENTS, joined, zero_curve
from gatelab.analysis.pictures.picture import Axis, grid
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.tape import Runs
from gatelab.text.errors import InputError

SIDE_BY_SIDE = ("sgd", "momentum", "adam")
MOST_ON_SHOW = 1000  # steps, on the screen
_EARLY_STEPS = 100  # the axes hold these, so that they stay still as the paths grow
_STEPS_OF_A_RUNAWAY = 10
_LEVELS = np.linspace(0.1, 0.95, 7) ** 2  # the share of the picture that lies below each contour
_MOST_ENTRIES = 4_000_000  # worked out for one picture


class Descents:
    """Optimizers side by side, over the contours of two entries. With only one, the upward axis is the value.

    Curves are short straight pieces, as [segment][end][x or y], from (0, 0) to (1, 1).
    """

    def __init__(self, circuit: Circuit, lr: float, first: int = 0, also: str = "sgd") -> None:
        """The axes are the entry numbered `first` and the next, or the last two. `also` adds an optimizer."""
        if circuit.fault:
            raise InputError(circuit.fault.text)
        self.circuit = circuit
        self.lr = lr
        self._early = min(_EARLY_STEPS, _MOST_ENTRIES // circuit.size)
        names = [entry.name for entry in circuit.input_entries]
        first = max(min(first, len(names) - 2), 0)
        self._noted = range(len(names))[first : first + 2]
        self.names = [*(names[k] for k in self._noted), circuit.result.name]  # of the numbers in a path
        self.is_slice = len(names) > 2  # then the contours hold all other entries at their start
        self.each = {
            name: Descent(circuit.inputs, circuit.outputs, name, lr, self._noted)
            for name in (*SIDE_BY_SIDE, also)
        }

    def path(self, optimizer: str, steps: int) -> Array:
        self.each[optimizer].go_to(steps)
        return np.array(self.each[optimizer].path[: steps + 1])

    def shares(self, places: Array) -> Array:
        """Where the places of a path lie in the picture, clipped if they are very far outside it."""
        return np.column_stack([axis.share(places[:, k]) for k, axis in enumerate(self.axes)]).clip(-1e6, 1e6)

    @cached_property
    def runs_away(self) -> bool:
        """Does plain descent fall faster and faster, as it does where there is no lowest point?"""
        return runs_away(self.path("sgd", self._early))

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        """Axes that hold the start and each early step that is no higher. A diverging path leaves them."""
        early = min(self._early, _STEPS_OF_A_RUNAWAY) if self.runs_away else self._early
        places = np.concatenate([self.path(name, early) for name in self.each])
        places = places[places[:, -1] <= places[0, -1]]
        across, up = (
            Axis.around(name, column.min(), column.max(), 0.25 if np.ptp(column) else 1)
            for name, column in zip(self.names[:2], places.T)
        )
        return Axis(across.name, across.low, across.high), Axis(up.name, up.low, up.high)

    @cached_property
    def contours(self) -> Array:
        side = max(min(isqrt(_MOST_ENTRIES // self.circuit.size), 61), 2)
        xs, ys = grid(side, side)
        start = np.array([entry.value for entry in self.circuit.input_entries])
        w = np.repeat(start[:, None], len(xs), axis=1)
        for k, axis, shares in zip(self._noted, self.axes, (xs, ys)):
            w[k] = axis.at(shares)
        inputs = inputs_in(w, self.circuit.inputs)
        leaves = {self.circuit.inputs[name].node: array for name, array in inputs.items()}
        with quietly():
            (result,) = replay([self.circuit.result.node], leaves, Runs(len(xs)))()
            every = np.broadcast_to(result, (*self.circuit.result.shape, len(xs)))
            values = every.reshape(-1, side, side).sum(axis=0)
            if len(self._noted) == 1:
                return joined(xs[:side], self.axes[1].share(values[0]).clip(-1e6, 1e6))
            finite = values[np.isfinite(values)]
            levels = np.unique(np.quantile(finite, _LEVELS)) if finite.size else finite
            return np.concatenate([NO_SEGMENTS, *(zero_curve(values - level) for level in levels)])
