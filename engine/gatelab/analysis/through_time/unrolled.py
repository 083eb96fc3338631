"""One sequence, step by step: how much of the gradient gets back to each time.

Training needs only the gradient's total, in floats. This needs the Jacobians too, and their sizes are the
point even when they are 1e-600. So it takes the network's graph for one time step, gives that each step's
states in turn, and works in wide numbers.

A cell's *memory* is the state that carries the past: c in an LSTM, and otherwise H.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from math import log10
from typing import NamedTuple

import numpy as np

from gatelab.analysis.through_time.evaluator import Value, evaluated
from gatelab.analysis.through_time.wide import Wide, joined, power_of_ten, running_products, wide
from gatelab.graph.arrays import Array
from gatelab.graph.nodes import Node, ordered
from gatelab.graph.scan import Carried
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.cells import plain
from gatelab.nn.network import cell_text, pass_graph
from gatelab.nn.starts import spectral_radius
from gatelab.text.errors import InputError

_AT_ONCE = 50_000  # entries of the Jacobians that are worked out together, so that they stay in the cache


class Trend(NamedTuple):
    kind: str  # vanishing, stable or exploding
    log_rate: float  # log10 of the mean factor per step

    @classmethod
    def of(cls, sizes: Wide, in_all: float = 10, each_step: float = 1.1) -> "Trend":
        """Stable, unless the size changes by the factor `in_all` overall, or by `each_step` per step."""
        total = sizes[0].log10
        steps = len(sizes) - 1
        clear = abs(total) > log10(in_all) or abs(total) / steps > log10(each_step) - 1e-12
        return cls(("vanishing" if total < 0 else "exploding") if clear else "stable", total / steps)

    @property
    def half_life(self) -> float | None:
        """The steps in which it halves, or doubles."""
        return log10(2) / abs(self.log_rate) if abs(self.log_rate) > 1e-12 else None


class Split(NamedTuple):
    """Some steps' factors, and their two parts: numbers with one unit, and 2-norms with more."""

    whole: Wide
    direct: Wide  # the gate that keeps the state, or 0 without one
    rest: Wide  # every path through the weights


class Unrolled:
    """The first index is the time t = 0..T, or else the step: step t lies at t − 1. Vectors are columns."""

    def __init__(self, now: Snapshot, row: int = 0, without_gates: bool = False) -> None:
        model = now.model
        if not (cell := model.cell):
            raise InputError("only a network that is one cell can be unrolled; `explain` follows any network")
        self._source = now, row
        self.units = model.hidden[0]
        weights = [block.of(now.params) for block in model.layout.blocks]
        self.Whh = wide(weights[cell.blocks.index(cell.candidate)][:, : self.units])  # or the candidate's
        if without_gates:
            weights = [weights[cell.blocks.index(cell.candidate)], weights[-1]]
            cell = plain
            model = replace(model, text=cell_text(cell, self.units))
        self.model = model
        self.cell = cell
        self.T = model.steps
        self.x = now.table.inputs[row]
        self.target = now.table.targets.item(row)
        self._inputs = self.x.reshape(self.T, -1, 1)

        # The graph of one step takes the states `before`, and the gradients `arriving` at the new ones.
        graph = self.graph = pass_graph(replace(model, places=(1,)), 1, True, False, False)
        carried = [node for node in ordered(*graph.dW) if isinstance(node, Carried)]
        self.before, self.arriving = carried[: len(cell.states)], carried[len(cell.states) :]
        self._weights = dict(zip(graph.W, weights))
        self.states = dict(zip(cell.states, self._forward()))
        self.H = self.states["H"]
        self.memory = self.states[cell.states[-1]]

        output = graph.output
        given: dict[Node, Value] = {**self._weights, self.before[0].after: self.H[-1]}
        given[graph.y] = np.array([[self.target]])
        wanted = (output.Y, graph.C_row, graph.gradients[output.Z], self.arriving[0].first)
        Y, loss, error, self._dH_T = map(wide, evaluated(wanted, given))
        self.Y = Y.size
        self.output = self.Y.floats.item()
        self.loss = loss.size
        self.error = error.size  # δ at the output, which is Y − y

    @cached_property
    def ungated(self) -> "Unrolled":
        """The plain cell that is left when the gates are taken away, on the same sequence."""
        return Unrolled(*self._source, without_gates=True)

    # Forward

    def _forward(self) -> list[Wide]:
        after = tuple(state.after for state in self.before)
        given: dict[Node, Value] = dict(self._weights)
        history: list[list[Value]] = [[np.zeros((self.units, 1)) for _ in after]]
        for x in self._inputs:
            given[self.graph.x] = x
            given.update(zip(self.before, history[-1]))
            history.append([H.narrowed() if isinstance(H, Wide) else H for H in evaluated(after, given)])
        return [_in_time(values) for values in zip(*history)]

    def values(self, nodes: Iterable[Node], steps: slice, *arriving: Value) -> list[Wide]:
        """Any nodes of the graph at some steps, given the gradients that reach those steps' new states."""
        given: dict[Node, Value] = {**self._weights, self.graph.x: self._inputs[steps]}
        given.update(zip(self.before, (state[:-1][steps].narrowed() for state in self.states.values())))
        given.update(zip(self.arriving, arriving))
        return [wide(value) for value in evaluated(tuple(nodes), given)]

    def _pieces(self) -> list[slice]:
        size = max(1, _AT_ONCE // (self.units * len(self.states)) ** 2)
        return [slice(first, min(first + size, self.T)) for first in range(0, self.T, size)]

    @cached_property
    def _gates(self) -> dict[str, Wide]:
        gates = [layer.Y for layer in self.graph.layers[:-1]]
        pieces = [self.values(gates, steps) for steps in self._pieces()]
        return {letter: joined(values)[..., 0] for letter, values in zip(self.cell.blocks, zip(*pieces))}

    @cached_property
    def gates(self) -> dict[str, Array]:
        """The gates and the candidate, by their letters, as [step][unit]. A plain cell has none."""
        return {letter: values.floats for letter, values in self._gates.items()} if self.cell.gated else {}

    # One step back

    def _jacobians(self, steps: slice) -> tuple[Wide, Wide]:
        """For each step, two matrices that act on the gradients arriving at its new states.

        The first gives the old states' gradients. The second gives the new memory's whole gradient, of which
        an LSTM's c gets a part through the new H. The chain rule is linear in the gradient, so sending back
        the identity gives these matrices.
        """
        identity = np.eye(self.units * len(self.states))
        wanted = [self.graph.gradients[node] for node in (*self.before, self.before[-1].after)]
        results = self.values(wanted, steps, *np.split(identity, len(self.states)))
        shape = (len(self._inputs[steps]), self.units, len(identity))
        *to_before, to_memory = (result.spread(shape) for result in results)
        return joined(to_before, -2), to_memory

    def _by_time(self, steps: slice) -> tuple[Wide, Wide]:
        """Like `_jacobians`, but the second matrix is for the memory before each step, not after it."""
        n = self.units
        to_before, to_memory = self._jacobians(slice(max(steps.start - 1, 0), steps.stop))
        if steps.start:
            return to_before[1:], to_memory[:-1]
        at_time_0 = wide(np.eye(n * len(self.states))[None, -n:])  # H_0 does not come from c_0
        return to_before, joined([at_time_0, to_memory[:-1]])

    def _to_memory(self, to_memory: Wide, gradients: Wide) -> Wide:
        """The memory's whole gradient, from those that arrive at the states. With one state, that is it."""
        return gradients if len(self.states) == 1 else to_memory @ gradients

    def factors(self, steps: slice) -> Wide:
        """∂memory_t/∂memory_(t−1), for some steps. In a plain cell it is f′(Z_t)·Whh."""
        to_before, to_memory = self._by_time(steps)
        return self._to_memory(to_memory, to_before[..., -self.units :]).mT

    def split(self, steps: slice) -> Split:
        whole = self.factors(steps)
        sizes = _sizes(whole)
        if not self.cell.keeps:
            return Split(sizes, wide(np.zeros(len(sizes))), sizes)
        kept = self._gates[self.cell.keeps][steps]
        direct = kept[..., None] * wide(np.eye(self.units))
        mantissa, power = kept.levelled(1)
        return Split(sizes, wide(mantissa.max(axis=1), power[:, 0]), _sizes(whole - direct))

    @cached_property
    def splits(self) -> Split:
        """Every step's factor, and its two parts."""
        return Split(*map(joined, zip(*map(self.split, self._pieces()))))

    def slope(self, step: int) -> Wide:
        """f′(Z) in a plain cell, at the step that leads to the time `step`."""
        δ = self.graph.gradients[self.graph.layers[0].Z]
        return self.values([δ], slice(step - 1, step), np.ones((1, self.units, 1)))[0][0]

    # All the way back

    @cached_property
    def _way_back(self) -> tuple[Wide, Wide, Wide]:
        """For each time: what is left, the gradients arriving at the states, and all of the memory's."""
        n = self.units
        at_end = joined([self._dH_T, wide(np.zeros((n * (len(self.states) - 1), 1)))])
        to_memory = self._jacobians(slice(self.T - 1, self.T))[1]
        pieces = [(wide(np.ones(1)), at_end[None], self._to_memory(to_memory, at_end[None]))]
        from_end = wide(np.eye(len(at_end)))[None]
        for steps in reversed(self._pieces()):
            to_before, to_memory = self._by_time(steps)
            from_end = running_products(to_before, from_end[0])
            left = self._to_memory(to_memory, from_end[..., -n:]).norms
            gradients = from_end @ at_end
            pieces.append((left, gradients, self._to_memory(to_memory, gradients)))
        left, gradients, d_memory = map(joined, zip(*reversed(pieces)))
        return left, gradients, d_memory

    @property
    def left(self) -> Wide:
        """‖∂memory_T/∂memory_t‖: how much of the gradient is left at each time."""
        return self._way_back[0]

    @cached_property
    def ratios(self) -> Wide:
        """For each step, what going back over it multiplies `left` by. It is 0 once nothing is left."""
        later = self.left[1:]
        return self.left[:-1] / (later + wide(np.where(later.mantissa == 0, 1.0, 0.0)))

    @property
    def dH(self) -> Wide:
        """∂C/∂H_t"""
        return self._way_back[1][:, : self.units]

    @property
    def d_memory(self) -> Wide:
        """∂C/∂c_t, where c is an LSTM's state, by every path."""
        return self._way_back[2]

    def gradients_at(self, steps: slice) -> list[Wide]:
        """The gradient that later steps, or the output, send to each of these steps' new states."""
        n = self.units
        gradients = self._way_back[1][1:][steps]
        return [gradients[:, k * n : (k + 1) * n] for k in range(len(self.states))]

    @cached_property
    def predicted(self) -> Wide:
        """The linear prediction of what is left, from Whh alone, or from the direct path alone.

        That is ‖Whh^(T−t)‖ in a plain cell, and in a gated one the best unit's product of its keeping gates.
        """
        if self.cell.keeps:
            logs = self._gates[self.cell.keeps].logs
            return power_of_ten(np.append(logs[::-1].cumsum(axis=0).max(axis=1)[::-1], 0))
        if self.model.activations[0].is_linear:
            return self.left
        every_step = self.Whh.spread((self.T, *self.Whh.shape))
        products = wide(np.eye(self.units))[None]
        pieces = [wide(np.ones(1))]
        for steps in reversed(self._pieces()):
            products = running_products(every_step[steps], products[0])
            pieces.append(products.norms)
        return joined(pieces[::-1])

    @property
    def trend(self) -> Trend:
        """Gates are meant to forget a little, so it takes more for them to count as vanishing."""
        return Trend.of(self.left, in_all=100, each_step=1.5) if self.cell.gated else Trend.of(self.left)

    # The weights

    @cached_property
    def _shares(self) -> Wide:
        """What each step adds to the gradient of [Whh | Wxh | bh], with the gates stacked."""
        pieces = []
        for steps in self._pieces():
            arriving = [gradient.narrowed() for gradient in self.gradients_at(steps)]
            pieces.append(joined(self.values(self.graph.row_sums[:-1], steps, *arriving), -2))
        return joined(pieces)

    @property
    def dWhh_steps(self) -> Wide:
        return self._shares[..., : self.units]

    @property
    def dWxh_steps(self) -> Wide:
        return self._shares[..., self.units : -1]

    @cached_property
    def dWhh(self) -> Wide:
        return self.dWhh_steps.sum(0)

    @cached_property
    def dWxh(self) -> Wide:
        return self.dWxh_steps.sum(0)

    @cached_property
    def radius(self) -> Wide:
        mantissa, power = self.Whh.levelled()
        return wide(spectral_radius(mantissa), power.item())

    @cached_property
    def singular(self) -> Wide:
        """Whh's largest singular value."""
        return self.Whh.norms

    def as_json(self) -> dict[str, object]:
        result: dict[str, object] = {
            "loss": self.loss.as_json(),
            "output": self.Y.as_json() if np.isinf(self.output) else self.output,
            **{name.upper(): state[..., 0].each_as_json() for name, state in self.states.items()},
            "dH": self.dH[..., 0].each_as_json(),
            **{f"d{name.upper()}": self.d_memory[..., 0].each_as_json() for name in self.cell.states[1:]},
            "jacobian_norm": self.left.each_as_json(),
            "log10_jacobian_norm": self.left.logs.tolist(),
            "linear_prediction": self.predicted.each_as_json(),
            "dWhh_steps": self.dWhh_steps.each_as_json(),
            "dWxh_steps": self.dWxh_steps.each_as_json(),
            "dWhh": self.dWhh.as_json(),
            "dWxh": self.dWxh.as_json(),
            "spectral_radius": self.radius.as_json(),
            "largest_singular_value": self.singular.as_json(),
            "verdict": self.trend.kind,
            "log10_rate": self.trend.log_rate,
            "half_life": self.trend.half_life,
        }
        if self.cell.gated:
            result["gates"] = {letter: values.tolist() for letter, values in self.gates.items()}
            result["factor"] = {part: sizes.each_as_json() for part, sizes in self.splits._asdict().items()}
            result["ungated_jacobian_norm"] = self.ungated.left.each_as_json()
        return result


unrolled = lru_cache(maxsize=2)(Unrolled)  # the findings and the panels share one for each side of a race


def _sizes(matrices: Wide) -> Wide:
    return matrices.lengths if matrices.shape[-1] == 1 else matrices.norms


def _in_time(values: tuple[Value, ...]) -> Wide:
    if any(isinstance(value, Wide) for value in values):
        return joined([wide(value)[None] for value in values])
    return wide(np.array(values))
