"""A network's forward pass as a PyTorch function, written from the graph's operations."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.nodes import Node, Region, Shape, ordered
from gatelab.graph.scan import Carried, Scan
from gatelab.graph.worked import PRODUCTS
from gatelab.nn.network import Forward, Network
from gatelab.text.wording import plain

_ROWS = 1_000_003  # a prime, so that any number which depends on the rows can be told by dividing


def function(name: str, network: Network) -> str:
    lines = [f"# {plain(network.text)}", "rows = X.shape[1]  # X is (inputs, rows)"]
    if network.trains_differently:
        lines += ["if training:", *_indented(_Writer(Forward(network, _ROWS, is_training=True)).lines())]
    lines += _Writer(Forward(network, _ROWS, is_training=False)).lines()
    return "\n".join([f"def {name}(W, X, training, seed, updates):", *_indented(lines)])


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return ("    " + line for line in lines)


class _Writer:
    def __init__(self, graph: Forward) -> None:
        self._graph = graph
        self._nodes = ordered(graph.output.Y, *graph.drifts.values())
        self._variables = {graph.X: "X", graph.seed: "seed", graph.updates: "updates"}
        self._variables |= {W: f"W[{n}]" for n, W in enumerate(graph.W)}
        self._names: dict[Node, str] = {}  # of the nodes that are to get a variable
        readers = Counter(source for node in self._nodes for source in _sources(node))
        for node in self._nodes:
            if node in graph.values or (readers[node] > 1 and node.size > 1):
                self._names[node] = f"a{len(self._names) + 1}"
        for n, layer in enumerate(graph.layers, 1):
            self._names |= {layer.Y: f"Y{n}", layer.Z: f"Z{n}"}

    def lines(self) -> Iterator[str]:
        for node in self._nodes:
            if isinstance(node, Carried) and node not in self._variables:
                yield from self._loop(node.scan)
            elif node in self._names:
                yield from self._assignment(node)
        output = self._graph.output
        drifts = [f"{self._graph.W.index(W)}: {self._code(node)}" for W, node in self._graph.drifts.items()]
        yield f"return {self._code(output.Z)}, {self._code(output.Y)}, {{{', '.join(drifts)}}}"

    def _assignment(self, node: Node) -> Iterator[str]:
        if node not in self._variables:
            name = self._names.setdefault(node, f"b{len(self._names) + 1}")
            yield f"{name} = {self._code(node)}"
            self._variables[node] = name

    def _loop(self, scan: Scan) -> Iterator[str]:
        """Inside the loop, each variable holds one time step. After it, the first state has them all."""
        outside = [source for node in scan.body for source in _sources(node) if source not in scan.body]
        each_step = [node for node in dict.fromkeys(outside) if node.ndim == 3]
        for node in each_step:
            yield from self._assignment(node)
        whole = dict(self._variables)
        states = [f"state{n}" for n in range(1, len(scan.states) + 1)]
        yield f"{', '.join(states)} = {', '.join(self._code(state.first) for state in scan.states)}"
        yield "steps = []"
        yield f"for t in range({scan.steps}):"
        self._variables |= {node: f"{whole[node]}[t]" for node in each_step} | dict(zip(scan.states, states))
        for node in scan.body:
            if node in self._names:
                yield from _indented(self._assignment(node))
        yield f"    {', '.join(states)} = {', '.join(self._code(state.after) for state in scan.states)}"
        yield f"    steps.append({states[0]})"
        self._variables |= whole
        yield f"{self._code(scan.states[0].after)} = torch.stack(steps)"

    def _code(self, node: Node, needs: int = 0) -> str:
        """A node as Python, in brackets if it binds less tightly than `needs`.

        A single number is bare beside an operator, and otherwise a tensor.
        """
        if node in self._variables:
            return self._variables[node]
        if node.value is not None:
            return _constant(node, is_bare=needs > 0)
        if node.torch:
            formula, z = node.torch
            code = re.sub(r"\bz\b", self._code(z, op.ATOM), formula)
            return f"({code})" if needs and not code.startswith("torch.") else code
        assert node.operation
        pattern = node.operation.torch
        if node.operation is op.PLACE and len(node.inputs) == 1:
            pattern = "padded({}, {shape}, numpy.s_[{region}])"
        syntax = node.operation.notation
        if syntax and syntax.binding < op.ATOM:  # an operator, which binds in Python as it does in print
            binding = syntax.binding
        elif node.operation in PRODUCTS:
            binding = op.PRODUCT
        else:
            is_method = node.operation in (op.SLICE, op.PERMUTE, op.RESHAPE)
            inputs = [self._code(source, op.ATOM if is_method else 0) for source in node.inputs]
            return pattern.format(*inputs, parts=", ".join(inputs), **_details(node))
        # Python works from the left. a + (b + c) keeps its brackets, since the order changes the rounding.
        first, *later = node.inputs
        first_needs = max(binding, syntax.first if syntax else 0)
        code = pattern.format(self._code(first, first_needs), *(self._code(x, binding + 1) for x in later))
        if not needs and not node.shape:
            return f"torch.tensor({code})"
        return f"({code})" if binding < needs else code


def _sources(node: Node) -> tuple[Node, ...]:
    return node.inputs if node.torch is None else (node.torch[1],)


def _details(node: Node) -> dict[str, object]:
    """What a pattern may ask for besides its inputs. Axes count from the end, so time can be left out."""
    region = node.regions[-1] if node.regions else ()
    return {
        "shape": _shape(node.shape),
        "axes": node.axes,
        "reduced": [axis for axis in range(-node.ndim, 0) if node.shape[axis] == 1],
        "region": _region(region),
        "axis": next((n - len(region) for n, choice in enumerate(region) if choice != slice(None)), None),
    }


def _constant(node: Node, is_bare: bool) -> str:
    if isinstance(node.value, np.ndarray):
        is_counting = np.array_equal(node.value.ravel(), np.arange(node.size))
        if not is_counting:
            return f"torch.tensor({node.value.tolist()})"
        return f"torch.arange({_number(node.size)}).double().reshape({_shape(node.shape)})"
    assert node.value is not None
    if node.shape:
        return f"torch.full({_shape(node.shape)}, {float(node.value)!r})"
    if not is_bare:
        return f"torch.tensor({float(node.value)!r})"
    number = _number(node.value)
    return f"({number})" if re.search("^-| ", number) else number


def _number(value: float) -> str:
    times, rest = divmod(value, _ROWS)
    if rest or not 0 < times < 1e8:
        return repr(value)
    return "rows" if times == 1 else f"{int(times)} * rows"


def _shape(shape: Shape) -> str:
    return f"[{', '.join(map(_number, shape))}]"


def _region(region: Region) -> str:
    def written(choice: int | slice | None) -> str:
        if not isinstance(choice, slice):
            return str(choice)
        ends = ["" if end is None else str(end) for end in (choice.start, choice.stop, choice.step)]
        return ":".join(ends).removesuffix(":")

    return ", ".join(map(written, region))
