"""A network, and the whole graph of one pass: forward, the loss, and backward."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod

from gatelab.graph import operations as op
from gatelab.graph.backward import backward
from gatelab.graph.functions import UNITS, copy, counting, sum_over_rows, sum_over_units, with_bias
from gatelab.graph.nodes import ONE, Node, constant, leaf, ordered, unwritten
from gatelab.graph.scan import Carried
from gatelab.nn.activations import Activation, sigmoid
from gatelab.nn.builder import Builder
from gatelab.nn.cells import CELLS, Cell
from gatelab.nn.language import INPUT, LAYERS, Part, spelled, trace
from gatelab.nn.layer import Layer, layer
from gatelab.nn.layout import BIAS, Block, Layout, Names, numbered, output_names
from gatelab.nn.losses import Loss
from gatelab.text.wording import counted

_MOVES = (op.COPY, op.SLICE, op.PLACE, op.PERMUTE, op.RESHAPE, op.REPEAT)
_LINEAR = (op.ADD, op.SUBTRACT, op.NEGATE, op.TOTAL, *_MOVES)
_PRODUCTS = (op.MULTIPLY, op.DOT, op.SUM_OF_PRODUCTS)  # linear in each input, but not in both at once


def stack_text(units: Sequence[int], activations: Sequence[Activation], skip: bool = False) -> str:
    """The text of dense layers, one after another. With `skip`, the input feeds the output layer too."""
    lines = []
    source = INPUT
    for count, f in zip(units, activations):
        lines.append(f"h = {spelled(f)}(dense({source}, {count}))")
        source = "h"
    if skip and lines:
        lines.append(f"join(h, {INPUT})")
    return "; ".join(lines) or INPUT


def cell_text(cell: Cell, units: int, activation: str = "tanh") -> str:
    return f"{cell.name}({INPUT}, {units}{'' if activation == 'tanh' else f', activation={activation}'})"


@dataclass(frozen=True)
class Network:
    """A text, and the output layer that follows its last statement."""

    text: str
    inputs: Names  # at each place
    outputs: int
    output_activation: Activation
    loss: Loss
    places: tuple[int, ...] = ()  # a sequence's length. Its row has each place's inputs in turn.
    image: tuple[int, ...] = ()  # channels, down and across, if the inputs are pixels
    # Then `inputs` are the tokens. A row has the number of one at each place, and so have its targets.
    reads_tokens: bool = False

    @cached_property
    def sample(self) -> "Forward":
        """A training pass over two rows, from which all that follows is read."""
        return _sample(self)

    @property
    def layout(self) -> Layout:
        return self.sample.layout

    @property
    def parameters(self) -> int:
        return sum(block.parameters for block in self.layout.blocks)

    @property
    def hidden(self) -> tuple[int, ...]:
        """How many units each layer has, but for the output layer."""
        return tuple(len(block.units) for block in self.layout.blocks[:-1])

    @property
    def activations(self) -> tuple[Activation, ...]:
        """Each layer's."""
        return tuple(layer.f for layer in self.sample.layers)

    @property
    def file_activations(self) -> list[Activation]:
        """The same, for the layers of a weights file. There a cell is one layer, whose gates are left out."""
        found = []
        for block, f in zip(self.layout.blocks, self.activations):
            if not block.goes_on:
                found.append(f)
            elif f is not sigmoid:
                found[-1] = f
        return found

    @property
    def trains_differently(self) -> bool:
        """Does its pass for training differ from the one for scoring, as with dropout and batch norm?"""
        return bool(self.sample.drifts or self.sample.is_random)

    @cached_property
    def steps(self) -> int:
        """How many time steps it goes through."""
        nodes = ordered(self.sample.output.Y)
        return max((node.scan.steps for node in nodes if isinstance(node, Carried)), default=1)

    @cached_property
    def activity(self) -> int:
        """About how many numbers each row gives. Each part counts by its layers, or by its largest value."""
        layers = dict(zip(self.sample.W, self.sample.layers))
        total = 0
        for part in self.sample.parts:
            in_layers = sum(layers[W].Y.size for W in part.weights)
            total += max(in_layers, *(node.size for node in part.values), 0)
        return total // 2

    @property
    def row_size(self) -> int:
        """The same, with the inputs."""
        return self.activity + self.sample.x.size // 2

    @cached_property
    def uses(self) -> int:
        """How often one row uses a weight, over all the weights: a shared one is used at every place."""
        return sum(layer.W.size * prod(layer.Z.shape[:-2]) for layer in self.sample.layers)

    # What some pictures and explanations need

    @cached_property
    def has_places(self) -> bool:
        """Does it read a sequence, or has any unit an output at each place of an image?"""
        return bool(self.places) or any(part.node.ndim > 2 for part in self.sample.parts)

    @cached_property
    def convolutions(self) -> list[int]:
        """Which of its layers are convolutions."""
        parts = self.sample.parts
        return [self.sample.W.index(part.weights[0]) for part in parts if part.function == "conv"]

    @property
    def reads_each_pixel(self) -> bool:
        """Has a dense layer a weight for each entry of an image, or of a map?"""
        return any(self.sample.flattened.intersection(layer.Y_prev.inputs) for layer in self.sample.layers)

    @cached_property
    def is_stack(self) -> bool:
        """Is it dense layers alone, each feeding the next? The input may feed the output layer too."""
        parts = self.sample.parts[:-1]
        layers = self.sample.layers
        sources = [self.sample.x, *(layer.Y for layer in layers[:-1])]
        dense = parts[:-1] if self.skip else parts
        if self.places or any(part.function != "dense" for part in dense):
            return False
        fed = [layer.Y_prev.inputs[0] for layer in layers]
        return fed[:-1] == sources[:-1] and (self.skip or fed[-1] is sources[-1])

    @property
    def skip(self) -> bool:
        """Does the output layer read the layer before it, and then the input?"""
        *hidden, output = self.sample.layers
        joined = output.Y_prev.inputs[0]
        return (
            bool(hidden) and joined.operation is op.PLACE and joined.inputs == (hidden[-1].Y, self.sample.x)
        )

    @property
    def cell(self) -> Cell | None:
        """Its cell, if all that it has is one that reads a sequence."""
        *parts, _ = self.sample.parts
        return (
            CELLS.get(parts[0].function)
            if len(parts) == 1 and self.places and not self.reads_tokens
            else None
        )

    @cached_property
    def is_linear(self) -> bool:
        """Is the output layer's Z a weighted sum of the inputs, plus a bias, whatever the weights are?"""
        varying = {self.sample.X}
        for node in ordered(self.sample.output.Z):
            varies = [source in varying for source in node.needs]
            if any(varies):
                is_scaling = node.operation in _PRODUCTS and sum(varies) == 1
                is_dividing = node.operation is op.DIVIDE and not varies[1]
                if not (node.operation in _LINEAR or is_scaling or is_dividing):
                    return False
                varying.add(node)
        return True

    @property
    def is_convex(self) -> bool:
        """Has its loss no plateau and no minimum but the lowest?"""
        is_fixed = not self.hidden and not self.trains_differently
        return is_fixed and (self.loss.cancels_slope or self.output_activation.is_linear)

    def __str__(self) -> str:
        """Such as `2-4-1 sigmoid`, `8 GRU units` or `dense ×3, batchnorm, residual`."""
        *hidden, output = self.activations
        if cell := self.cell:
            return counted(self.hidden[0], f"{cell.name.upper() if cell.gated else hidden[0].name} unit")
        if not self.is_stack:
            counts = Counter(filter(None, map(_kind, self.sample.parts)))
            if counts.keys() & {"attention", "transformer"}:  # these go without saying
                counts -= Counter({kind: counts[kind] for kind in ("embed", "layernorm", "residual")})
                counts -= Counter(["dense"])  # the output layer
            return ", ".join(kind + f" ×{count}" * (count > 1) for kind, count in counts.items())
        sizes = "-".join(map(str, (len(self.inputs), *self.hidden, self.outputs)))
        names = [",".join(f.name for f in (hidden if len(set(hidden)) > 1 else hidden[:1]))] if hidden else []
        if output is not sigmoid or not hidden:
            names.append(output.name)
        return f"{sizes} {'/'.join(names)}{' + skip' * self.skip}"


def _kind(part: Part) -> str:
    """A part in one word, or none for plain arithmetic. A residual adds a value to one that is made of it."""
    if part.function == "+":
        earlier, later = sorted(part.node.inputs, key=lambda node: node.number)
        return "residual" if earlier in ordered(later) else ""
    return part.function if part.function in LAYERS else ""


class Forward:
    """A network's forward pass over some rows."""

    def __init__(self, network: Network, rows: int, is_training: bool, places: int = 0) -> None:
        """Lines of text that are all short need only the first few `places`."""
        net = Builder(is_training)
        net.longest = prod(network.places)
        if network.reads_tokens:
            self.X = leaf((places or net.longest, rows))  # as the table has it
            self.x = net.tokens = net.name(unwritten(_one_hot(self.X, len(network.inputs))), network.inputs)
        else:
            self.X = leaf((net.longest * len(network.inputs), rows))
            self.x = net.name(self.X.reshaped(*network.places, len(network.inputs), rows), network.inputs)
        self.image = _as_image(net, self.x, network.image) if network.image else None
        last, self.parts = trace(network.text, net, self.image or self.x)
        last = net.flat(last)

        # Text has a target at every place. Any other sequence has one, which is due after its last place.
        due = last[-1] if last.ndim == 3 and not network.reads_tokens else last
        W = net.weights(Block(output_names(network.outputs), (*net.units(last), BIAS)))
        self.output = layer(network.output_activation, W, with_bias(due))
        Y = net.add(self.output)
        text = f"Y = {spelled(network.output_activation)}(dense(…, {network.outputs}))"
        self.parts.append(Part("dense", text, Y, [W], [Y]))
        self.answers = _likeliest(self.output.Z) if network.reads_tokens else Y  # to set beside the targets

        self.layout = Layout(list(net.blocks.values()))
        self.W = list(net.blocks)
        self.layers: list[Layer] = [net.layers[W] for W in self.W]
        self.values = net.values
        self.flattened = set(net.flattened.values())  # the images that are read as one long row
        self.drifts = net.drifts
        self.seed = net.seed
        self.updates = net.updates
        self.is_random = net.draws > 0


def _one_hot(tokens: Node, count: int) -> Node:
    """Each token's number as a 1 among 0s."""
    return tokens[:, None].apply(op.EQUAL, counting(leaf((count, 1)), UNITS))


def _likeliest(Z: Node) -> Node:
    """The number of the token with the largest Z, at each place."""
    places, _, rows = Z.shape
    is_largest = Z.apply(op.EQUAL, Z.largest(UNITS))
    return copy((is_largest * counting(Z, UNITS)).largest(UNITS).reshaped(places, rows))


def _as_image(net: Builder, x: Node, shape: tuple[int, ...]) -> Node:
    image = x.reshaped(*shape, x.shape[-1]).permuted(1, 2, 0, 3)
    net.flattened[image] = x
    return net.name(image, numbered("channel", shape[0]) if shape[0] > 1 else ("pixel",))


@lru_cache(maxsize=64)
def _sample(network: Network) -> Forward:
    return Forward(network, rows=2, is_training=True)


class PassGraph(Forward):
    """The forward pass, the loss, and every gradient."""

    def __init__(
        self,
        network: Network,
        rows: int,
        is_training: bool,
        mean: bool,
        has_dont_cares: bool,
        places: int = 0,
    ) -> None:
        super().__init__(network, rows, is_training, places)
        outputs = network.outputs
        y = leaf(self.answers.shape)
        matters = unwritten(leaf(y.shape)) if has_dont_cares else ONE  # 0 for a don't-care
        self.row_leaves = [self.X, y, matters] if has_dont_cares else [self.X, y]  # a batch's arrays
        K = _count("K", outputs if mean and network.loss.over_outputs else 1)
        N = _count("N", rows if mean else 1)
        if network.reads_tokens:  # the mean is over the places that are predicted
            N = matters.repeated(y.shape).sum(0, 1).named("N") if mean else ONE
            y = _one_hot(y, outputs)
            matters = (
                unwritten(matters[:, None]).named("matters").repeated(y.shape) if has_dont_cares else ONE
            )
        self.y = y
        self.matters = matters
        C_each = matters * network.loss.of(self.output, y)
        C_place = sum_over_units(C_each)
        self.C_row = (C_place.sum(0)[0] if network.reads_tokens else C_place) / K
        self.C = sum_over_rows(self.C_row) / N
        self._C_each = C_each
        self._K = K
        self._N = N

    @cached_property
    def gradients(self) -> dict[Node, Node]:
        """The rows' losses are followed back as they are, from ∂C_row/∂C_each, and averaged at the end."""
        return backward({self._C_each: ONE / self._K})

    @property
    def row_sums(self) -> list[Node]:
        return [self.gradients[W] for W in self.W]

    @cached_property
    def dW(self) -> list[Node]:
        return [_divided(total, self._N) for total in self.row_sums]


def _divided(total: Node, N: Node) -> Node:
    """As a node that is computed, so that it can be written straight into the gradient's array."""
    if N is not ONE:
        share = 1 / N if N.value is None else constant(1 / N.value)  # multiplying by 1/N is quicker
        return (total * share).written_as(total / N, always=True)
    return total if total.operation is op.OVER_ROWS else copy(total)


def _count(symbol: str, count: int) -> Node:
    return constant(count).named(symbol) if count > 1 else ONE


pass_graph = lru_cache(maxsize=64)(PassGraph)
