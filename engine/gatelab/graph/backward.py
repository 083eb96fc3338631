"""The chain rule. This is all of backpropagation, for every network and every loss."""

from collections.abc import Iterable, Mapping

from gatelab.graph.nodes import Node, ordered


def backward(known: Mapping[Node, Node], shortcuts: bool = True) -> dict[Node, Node]:
    """From ∂C/∂ some nodes, ∂C/∂ every node that they are made from. Each gradient is itself a node.

    Without `shortcuts`, it ignores rules such as σ′ = Y·(1 − Y), and goes through every operation.
    """
    gradients = dict(known)
    for node in reversed(ordered(*known)):
        if node not in gradients:
            continue
        for source, share in _shares(node, gradients[node], shortcuts):
            # Where a value is used more than once, the paths add.
            gradients[source] = gradients[source] + share if source in gradients else share
    return gradients


def _shares(node: Node, d: Node, shortcuts: bool) -> Iterable[tuple[Node, Node]]:
    """One link of the chain: d times the local derivative, for each thing that the node is made from."""
    if node.rule and shortcuts:
        return node.rule(d)
    if node.operation and node.operation.back:
        return zip(node.inputs, node.operation.back(d, node, *node.inputs))
    return ()
