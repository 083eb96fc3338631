"""A phase's rules in matrix form, such as ∂C/∂W⁽¹⁾ = (δ⁽¹⁾ · xᵀ) / N. A column is a row of the table."""

from gatelab.analysis.worked.terms import Key, Phase, Terms
from gatelab.graph import operations as op
from gatelab.graph.matrix_form import MatrixEquation, MatrixForm
from gatelab.graph.nodes import Name, Node
from gatelab.graph.scan import Carried

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Matrices:
    """A matrix is named by its symbol or its units' letter, with the number of its forward phase raised."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._graph = terms.graph
        self._form = MatrixForm(self._known, axes=("units", "rows"))

    def equations(self, phase: Phase, layer: int) -> list[MatrixEquation]:
        """A phase's rules. For the gradients they are one `layer`'s, and the update has none."""
        if phase.kind == "gradient":
            return [self._gradient(layer, columns) for columns in self._groups(layer)]
        found = []
        for key, (node, *_) in self._terms.quantities.items():
            if isinstance(node, Carried) and node.first.value is None:  # a gradient that goes back in time
                name = _plain(f"at the last step, {self._name(key).text}")
                if phase == Phase("delta", self._terms.parts[key[1]]):
                    found.append(self._form.equation(node.first, name))
        for key in self._terms.steps.get(phase, []):
            found.append(self._form.equation(self._terms.quantities[key].node, self._name(key)))
        return found

    def _groups(self, layer: int) -> list[slice]:
        """A block's learned columns: those from each source, such as a cell's h and x, and its bias."""
        block = self._graph.layout.blocks[layer]
        sources = self._graph.layers[layer].Y_prev
        if sources.operation is op.PLACE and len(sources.inputs) == 3:
            return [cut for *_, cut, _ in sources.regions if isinstance(cut, slice)]
        learned = len(block.sources) - len(block.statistics)
        return [slice(0, learned), slice(len(block.sources), None)][: 1 + block.has_bias]

    def _gradient(self, layer: int, columns: slice) -> MatrixEquation:
        mean = self._graph.dW[layer].usual_form
        total = self._graph.row_sums[layer][:, columns]
        name = _plain("∂C/∂" + self._weights(layer, columns).text)
        return self._form.equation(total / mean.inputs[1] if mean else total, name)

    def _known(self, node: Node) -> Name | None:
        graph = self._graph
        if key := self._terms.keys.get(node):
            return self._name(key)
        if node in graph.W:
            return self._weights(graph.W.index(node), slice(None))
        if node.operation is op.SLICE and node.inputs[0] in graph.W:
            units, *_, columns = node.regions[0]
            if units == slice(None) and isinstance(columns, slice):
                return self._weights(graph.W.index(node.inputs[0]), columns)
        if node.operation is op.HASH:
            return _plain("random")
        names = {graph.y: _plain("y"), graph.matters: _plain("matters")}
        return names.get(node) if node.value is None else None

    def _name(self, key: Key) -> Name:
        kind, layer = key
        node, units, symbol, is_gradient = self._terms.quantities[key]
        if kind in ("input", "row loss", "loss"):
            return _plain("x" if kind == "input" else units[0])
        if node is self._graph.output.Y:
            return _plain("Y")
        marks = self._marks(layer) if symbol in ("Z", "δ") else self._number(layer)
        return _plain("∂C/∂" * is_gradient + (symbol or _letter(units[0])) + marks)

    def _weights(self, layer: int, columns: slice) -> Name:
        """Some columns of a block: its bias, all its weights, or those from one source."""
        block = self._graph.layout.blocks[layer]
        chosen = block.columns[columns]
        marks = self._marks(layer)
        if block.has_bias and chosen[-1] == block.columns[-1]:
            sources = self._weights(layer, slice(columns.start, -1)).text if chosen[1:] else ""
            return _plain(f"[{sources} b{marks}]" if sources else f"b{marks}")
        if len(chosen) == 1 and self._graph.layers[layer].Y_prev.operation is not op.PLACE:
            return _plain(chosen[0] + marks)  # such as a norm's scale, which is no weight from a source
        return _plain(f"W{marks}" if chosen == block.sources else f"W{marks}[{_letter(chosen[0])}]")

    def _marks(self, layer: int) -> str:
        """What follows W, b, Z or δ: the phase's number, after the units' letter for a gate or the like."""
        part = self._graph.parts[self._terms.calls[self._terms.parts[layer]]]
        letter = f"_{_letter(self._graph.layout.blocks[layer].units[0])}" if len(part.weights) > 1 else ""
        return letter + self._number(layer)

    def _number(self, layer: int) -> str:
        return f"⁽{self._terms.parts[layer] + 1}⁾".translate(_RAISED)


def _letter(unit: str) -> str:
    return unit.rstrip("0123456789") or unit


def _plain(text: str) -> Name:
    """These are only shown on the screen, so they need no LaTeX."""
    return Name(text, text)
