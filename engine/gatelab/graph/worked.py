"""One entry of a node, as the arithmetic that gives it. There is no second formula: this reads the graph."""

from collections.abc import Callable, Sequence
from math import inf, isclose, prod

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.arithmetic import SUM_OF_ROWS, Apply, Expression, Operand, evaluate, written
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.entries import Entry, Index, located
from gatelab.graph.nodes import Name, Node, Shape
from gatelab.graph.operations import Operation, Syntax

# What an unwritten factor becomes. They are told apart from a written 1 or 0 by identity.
_ONE = Operand(1.0)
_NOTHING = Operand(0.0)

PRODUCTS = (op.DOT, op.OVER_ROWS)
_SUMS = (*PRODUCTS, op.TOTAL, op.SUM_OF_PRODUCTS)


class Worked:
    """Reads formulas from a graph, as far back as the entries that have names."""

    def __init__(
        self,
        known: Callable[..., Expression | None],
        values: Callable[[Node], Array],
        most_terms: float = inf,
        operands: dict[Entry, Expression] | None = None,
    ) -> None:
        """`known(node, *index)` gives the entries that have names, and so are not worked further.

        `values` gives a node's whole array. A sum of more than `most_terms` has its middle gathered into one.
        `operands` keeps the numbers found so far, since the same ones come up in line after line.
        """
        self._known = known
        self._values = values
        self._most = most_terms
        self._operands = {} if operands is None else operands

    def formula(self, node: Node, *index: int) -> Expression:
        """How an entry is made from known ones."""
        found = located(node, index, lambda other, *at: other is not node and self._known(other, *at))
        if not found:
            return _NOTHING
        if found[0] is not node:
            return self.entry(found[0], *found[1])
        index = found[1]
        if node.symbol:
            name, argument = node.symbol
            inside = self.entry(argument, *index)
            if node.operation is op.AT_LEAST:  # 1 or 0 by the other entries too, so no function of this one
                whole = Name(*(f"{name[latex]}({written(inside, None, latex)})" for latex in (False, True)))
                return Operand(self._values(node).item(index), whole)
            return Apply(Operation(name.text, notation=called(name)), [inside], self._computed(node, index))
        if node.usual_form and node.always_usual:
            return self.entry(node.usual_form, *index)
        computed = self._computed(node, index)
        if node.usual_form:
            # The usual form can lose every digit, as ln(1 − Y) does once Y rounds to 1.
            usual = self.entry(node.usual_form, *index)
            if isclose(evaluate(usual), evaluate(computed), rel_tol=1e-11):
                return usual
        return computed

    def entry(self, node: Node, *index: int) -> Expression:
        """An entry by its name if it has one, and otherwise by its formula."""
        if known := self._operands.get((node, index)):
            return known
        entry = self._entry(node, index)
        if isinstance(entry, Operand):
            self._operands[node, index] = entry
        return entry

    def _entry(self, node: Node, index: Index) -> Expression:
        if not (found := located(node, index, self._known)):
            return _NOTHING
        node, index = found
        if node.value is not None:
            value = node.value[index] if isinstance(node.value, np.ndarray) else node.value
            operand: Expression = Operand(float(value), node.name)
        elif known := self._known(node, *index):
            operand = known
        elif node.unwritten:
            operand = Operand(self._values(node).item(index), node.name)
        else:
            return self.formula(node, *index)
        if node.unwritten and isinstance(operand, Operand) and operand.value in (0, 1):
            return _ONE if operand.value else _NOTHING
        return operand

    def term(self, total: Node, *index: int) -> Expression:
        """One of the terms that add up to an entry of a matrix product. The last index says which."""
        *places, i, j, k = index
        A, B = total.inputs
        return _simplified(op.MULTIPLY, [self.entry(A, *places, i, k), self.entry(B, *places, k, j)])

    def _computed(self, node: Node, index: Index) -> Expression:
        if node.operation in _SUMS:
            return self._sum(node, index)
        if node.operation and node.operation.notation:
            return _simplified(node.operation, [self.entry(source, *index) for source in node.inputs])
        if node.operation is op.LARGEST and not node.name:
            return self._largest(node, index)
        return Operand(self._values(node).item(index), node.name)

    def _largest(self, node: Node, index: Index) -> Expression:
        """Of too many entries, the largest is shown, then the first few, and the largest of the rest."""
        values = self._term_values(node, index)
        order = np.argsort(values < values.max(), kind="stable").tolist()
        count = len(order) if len(order) <= max(self._most, 4) else int(self._most) - 1
        terms = [self._term(node, index, k) for k in sorted(order[:count])]
        if rest := order[count:]:
            terms.append(gathered(len(rest), values[rest].max()))
        if len(terms) == 1:
            return terms[0]
        syntax = called(Name("max", r"\max"), len(terms))
        return Apply(Operation("largest", lambda *numbers: max(numbers), notation=syntax), terms)

    def _sum(self, total: Node, index: Index) -> Expression:
        last = prod(_group(total)) - 1
        if last < self._most:
            terms = [self._term(total, index, k) for k in range(last + 1)]
        else:  # the first terms that are not 0 are shown, any that outweighs all the others, and the last
            values = self._term_values(total, index)[:last]
            with quietly():
                is_minor = np.abs(values) <= np.abs(values).sum() / 2
                shown, rest = np.split(np.lexsort((is_minor, values == 0)), [int(self._most) - 2])
                terms = [self._term(total, index, k) for k in [*sorted(shown.tolist()), last]]
                if values[rest].any() or not any(term is _NOTHING for term in terms):
                    terms.insert(-1, gathered(len(rest), values[rest].sum()))
        # Names leave the row out, so the terms of a sum over the rows all read the same.
        is_whole = total.operation is not op.DOT and not any(term is _NOTHING for term in terms)
        is_over_rows = is_whole and written(terms[0], None) == written(terms[-1], None)
        return _simplified(SUM_OF_ROWS if is_over_rows else op.ADD, terms)

    def _term(self, total: Node, index: Index, k: int) -> Expression:
        if total.operation in PRODUCTS:
            return self.term(total, *index, k)
        at = np.add(index, np.unravel_index(k, _group(total))).tolist()
        factors = [self.entry(source, *at) for source in total.inputs]
        return factors[0] if len(factors) == 1 else _simplified(op.MULTIPLY, factors)

    def _term_values(self, total: Node, index: Index) -> Array:
        """Each term of a sum or a maximum, from the arrays: there may be thousands."""
        arrays = [self._values(source) for source in total.inputs]
        group: tuple[int | slice, ...]
        if total.operation in PRODUCTS:
            A, B = arrays
            arrays = [A[..., :, None, :], B.swapaxes(-1, -2)[..., None, :, :]]
            group = (*index, slice(None))
        else:
            group = tuple(slice(None) if size > 1 else at for at, size in zip(index, _group(total)))
        factors = [array[group].ravel() for array in np.broadcast_arrays(*arrays)]
        with quietly():
            return np.asarray(np.prod(factors, axis=0))


def gathered(count: int, value: float) -> Operand:
    """One number that stands for the terms that are not shown."""
    name = f"({count:,} more)"
    return Operand(float(value) + 0.0, Name(name, rf"\text{{{name}}}"))


def called(name: Name, count: int = 1) -> Syntax:
    """How a function of so many arguments is written."""
    arguments = f"({', '.join(['{}'] * count)})"
    return Syntax(name.text + arguments, name.latex.replace("{", "{{").replace("}", "}}") + arguments)


def _group(total: Node) -> Shape:
    """The shape of the terms that make up one entry."""
    if total.operation in PRODUCTS:
        return total.inputs[0].shape[-1:]
    every_term = np.broadcast_shapes(*(source.shape for source in total.inputs))
    return tuple(size // kept for size, kept in zip(every_term, total.shape))


def _simplified(operation: Operation, operands: Sequence[Expression]) -> Expression:
    """Without the factors that nobody writes."""
    if operation is op.COPY:
        return operands[0]
    if operation is op.MULTIPLY:
        a, b = operands
        if a is _NOTHING or b is _NOTHING:
            return _NOTHING
        return b if a is _ONE else a if b is _ONE else Apply(operation, operands)
    if operation is op.ADD or operation is SUM_OF_ROWS:
        terms = [operand for operand in operands if operand is not _NOTHING]
        return Apply(operation, terms) if len(terms) > 1 else terms[0] if terms else _NOTHING
    return Apply(operation, operands)
