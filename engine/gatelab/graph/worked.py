"""One entry of a node, as the arithmetic that gives it. There is no second formula: this reads the graph."""

from collections.abc import Callable, Sequence
from math import inf, isclose

from gatelab.graph import operations as op
from gatelab.graph.arithmetic import SUM_OF_ROWS, Apply, Expression, Operand, evaluate
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.nodes import Name, Node
from gatelab.graph.operations import Operation, Syntax
from gatelab.graph.plan import rows_of_parts

# What an unwritten factor becomes. They are told apart from a written 1 or 0 by identity.
_ONE = Operand(1.0)
_NOTHING = Operand(0.0)


class Worked:
    def __init__(
        self,
        known: Callable[[Node, int, int], Operand | None],
        values: Callable[[Node], Array],
        most_terms: float = inf,
    ) -> None:
        """`known` gives the entries that have names, and so are not worked further: leaves, at least.

        `values` gives a node's whole array. A sum of more than `most_terms` has its middle gathered into one.
        """
        self._known = known
        self._values = values
        self._most = most_terms

    def formula(self, node: Node, i: int, j: int) -> Expression:
        """How an entry is made from known ones."""
        node, i, j = _located(node, i, j)
        if node.symbol:
            name, argument = node.symbol
            function = Operation(name.text, notation=Syntax(name.text + "({})", name.latex + "({})"))
            return Apply(function, [self.entry(argument, i, j)], meaning=self._computed(node, i, j))
        if node.usual_form and node.always_usual:
            return self.entry(node.usual_form, i, j)
        computed = self._computed(node, i, j)
        if node.usual_form:
            # The usual form can lose every digit, as ln(1 − Y) does once Y rounds to 1.
            usual = self.entry(node.usual_form, i, j)
            if isclose(evaluate(usual), evaluate(computed), rel_tol=1e-11):
                return usual
        return computed

    def entry(self, node: Node, i: int, j: int) -> Expression:
        """An entry by its name if it has one, and otherwise by its formula."""
        node, i, j = _located(node, i, j)
        operand = Operand(float(node.value), node.name) if node.value is not None else self._known(node, i, j)
        if operand is None:
            return self.formula(node, i, j)
        if node.unwritten and operand.value in (0, 1):
            return _ONE if operand.value else _NOTHING
        return operand

    def term(self, product: Node, i: int, j: int, k: int) -> Expression:
        """One of the terms that add up to an entry of a matrix product."""
        A, B = product.inputs
        return _simplified(op.MULTIPLY, [self.entry(A, i, k), self.entry(B, k, j)])

    def _computed(self, node: Node, i: int, j: int) -> Expression:
        if node.operation in (op.DOT, op.OVER_ROWS):
            return self._sum(node, i, j)
        if node.operation and node.operation.notation:
            return _simplified(node.operation, [self.entry(source, i, j) for source in node.inputs])
        return Operand(self._values(node).item(i, j), node.name)

    def _sum(self, product: Node, i: int, j: int) -> Expression:
        count = product.inputs[0].shape[1]
        shown = count - 1 if count <= self._most else int(self._most) - 2
        terms = [self.term(product, i, j, k) for k in range(shown)]
        if gathered := range(shown, count - 1):
            name = f"({len(gathered):,} more)"
            terms.append(Operand(self._total(product, i, j, gathered), Name(name, rf"\text{{{name}}}")))
        terms.append(self.term(product, i, j, count - 1))
        return _simplified(SUM_OF_ROWS if product.operation is op.OVER_ROWS else op.ADD, terms)

    def _total(self, product: Node, i: int, j: int, terms: range) -> float:
        if product.operation is op.DOT:
            return sum(evaluate(self.term(product, i, j, k)) for k in terms)
        A, B = map(self._values, product.inputs)  # there may be thousands of rows
        with quietly():
            return float(A[i, terms] @ B[terms, j])


def _located(node: Node, i: int, j: int) -> tuple[Node, int, int]:
    """Where an entry really is, behind any stacking, slicing, transposing and repeating."""
    i = i if node.shape[0] > 1 else 0
    j = j if node.shape[1] > 1 else 0
    if node.operation is op.TRANSPOSE:
        return _located(node.inputs[0], j, i)
    if node.operation is op.ROWS:
        return _located(node.inputs[0], node.rows.start + i, j)
    if node.operation is op.STACK:
        part, rows = next((part, rows) for part, rows in rows_of_parts(node) if i < rows.stop)
        return _located(part, i - rows.start, j)
    return node, i, j


def _simplified(operation: Operation, operands: Sequence[Expression]) -> Expression:
    """Without the factors that nobody writes."""
    if operation is op.MULTIPLY:
        a, b = operands
        if a is _NOTHING or b is _NOTHING:
            return _NOTHING
        return b if a is _ONE else a if b is _ONE else Apply(operation, operands)
    if operation is op.ADD or operation is SUM_OF_ROWS:
        terms = [operand for operand in operands if operand is not _NOTHING]
        return Apply(operation, terms) if len(terms) > 1 else terms[0] if terms else _NOTHING
    return Apply(operation, operands)
