"""One step, repeated through time. The step is traced once, and its nodes get a time axis."""

from collections.abc import Callable, Sequence
from functools import cached_property

from gatelab.graph import operations as op
from gatelab.graph.backward import backward
from gatelab.graph.nodes import Node, constant, ordered


class Carried(Node):
    """A scan's state as a step finds it: the first state, or what the step before left."""

    def __init__(self, scan: "Scan", first: Node) -> None:
        super().__init__(None, (), first.shape)
        self.scan = scan
        self.steps = scan.steps


class Scan:
    def __init__(
        self, step: Callable[..., Sequence[Node]], first: Sequence[Node], steps: int, reverse: bool = False
    ) -> None:
        """`step` takes the states before a time step, and gives those after it."""
        self.first = first
        self.steps = steps
        self.reverse = reverse
        self.before = [Carried(self, state) for state in first]
        self.after = list(step(*self.before))

    @cached_property
    def body(self) -> list[Node]:
        """The nodes that must wait for the step before. All others can be done for every step at once."""
        waiting: dict[Node, None] = dict.fromkeys(self.before)
        for node in ordered(*self.after):
            if any(source in waiting for source in node.inputs):
                waiting[node] = None
        return list(waiting)

    def last(self, state: int) -> Node:
        """One of the states, after the last step."""
        node = _timeless(op.LAST, self.after[state])
        node.rule = lambda d: self._through_time(state, d)
        return node

    def _through_time(self, state: int, d_last: Node) -> list[tuple[Node, Node]]:
        """Backpropagation through time is the chain rule for one step, scanned from the end to the start."""
        gradients: dict[Node, Node] = {}

        def step_back(*d_after: Node) -> list[Node]:
            gradients.update(backward(dict(zip(self.after, d_after))))
            return [gradients[before] for before in self.before]

        ends = [d_last if n == state else constant(0, first.shape) for n, first in enumerate(self.first)]
        Scan(step_back, ends, self.steps, reverse=True)
        # Every step uses the same weights, so their gradient is the sum of the steps' shares.
        weights = [node for node in gradients if not (node.operation or node.steps)]
        return [(W, _timeless(op.OVER_TIME, gradients[W])) for W in weights]


def _timeless(operation: op.Operation, source: Node) -> Node:
    node = Node(operation, (source,), source.shape)
    node.steps = 0
    return node
