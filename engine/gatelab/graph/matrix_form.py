"""A whole node as a formula of matrices, such as ∂f/∂W = ∂f/∂z · xᵀ. It is read from the graph.

A vector is a column. · is the matrix product, or a product with one number, and ⊙ multiplies entry by entry.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add, mul
from typing import NamedTuple, cast

from gatelab.graph import operations as op
from gatelab.graph.arithmetic import numeral
from gatelab.graph.nodes import Name, Node, Region, constant, shape_text
from gatelab.graph.operations import ATOM, PRODUCT, SUM, Syntax
from gatelab.graph.scan import Carried
from gatelab.graph.worked import PRODUCTS, called

_ALL = slice(None)

_TIMES = Syntax(" · ", r" \cdot ", PRODUCT, first=PRODUCT, later=PRODUCT)
_ENTRYWISE = Syntax(" ⊙ ", r" \odot ", PRODUCT, first=PRODUCT, later=PRODUCT)
_TRANSPOSED = Syntax("{}ᵀ", r"{{{}}}^\top", first=ATOM)
_STACKED = Syntax("; ", r";\ ")
_REDUCTIONS = {op.LARGEST: Name("max", r"\max"), op.LENGTH: Name("length", r"\operatorname{length}")}


class MatrixEquation(NamedTuple):
    """A rule, and the shapes that make it fit.

    text:    ∂f/∂W = ∂f/∂z · xᵀ
    shapes:  3×2 = (3×1) · (1×2)
    """

    name: Name
    formula: Name
    shapes: str

    @property
    def text(self) -> str:
        return f"{self.name.text} = {self.formula.text}"


class _Form(NamedTuple):
    text: str
    latex: str
    binding: int = ATOM
    shapes: str = ""  # the same formula in shapes, if any shape changes inside it
    product: str = ""  # which kind it is, since (A · B) ⊙ C needs its brackets


class MatrixForm:
    def __init__(
        self, known: Callable[[Node], Name | None], axes: Sequence[str] = ("rows", "columns")
    ) -> None:
        """`known` gives the nodes that have names, and so are not worked further. `axes` names the last two.

        It is also asked about slices. If it names `W[:, :-1]` and `W[:, -1:]`, then W · [x; 1] is W · x + b.
        """
        self._known = known
        self._axes = axes
        self._circles: set[Node] = set()  # the carried states whose formulas are being written

    def equation(self, node: Node, name: Name | None = None) -> MatrixEquation:
        """How a node is made from known ones. It is called `name`, or else what it is known as."""
        own = self._known(node) or node.name
        # A node may have two names, as when a sum hands its gradient on. Then one is the other's formula.
        form = self._form(node) if own and name and own != name else self._opened(node)
        shapes = " = ".join(filter(None, [shape_text(node.shape), form.shapes]))
        return MatrixEquation(name or own or Name("?", "?"), Name(form.text, form.latex), shapes)

    def _form(self, node: Node) -> _Form:
        if name := self._known(node) or node.name:
            return _Form(*name, binding=PRODUCT if "/" in name.text else ATOM)
        return self._opened(node)

    def _opened(self, node: Node) -> _Form:
        """A node's own formula, even if it has a name."""
        if node.symbol:
            return self._around(called(node.symbol[0]), node.symbol[1])
        if plainer := node.usual_form or self._rewritten(node):
            return self._form(plainer)
        if isinstance(node, Carried):
            return self._carried(node)
        if not node.operation:
            return _number(node.value) if isinstance(node.value, int | float) else _Form(*_word("given"))
        if node.operation in PRODUCTS:
            return self._joined(_TIMES, node.inputs, node, "matrix")
        if node.operation in (*op.VIEWS, *op.HOLDERS):
            return self._arranged(node)
        if node.operation is op.MULTIPLY:
            is_scaling = any(source.size == 1 for source in node.inputs)
            syntax, product = (_TIMES, "") if is_scaling else (_ENTRYWISE, "entrywise")
            return self._joined(syntax, node.inputs, node, product)
        if node.operation is op.ADD and (windows := _overlaid(node)):
            return self._around(called(_word("overlay")), windows)
        if notation := node.operation.notation:
            return self._joined(notation, node.inputs, node, "quotient" * (node.operation is op.DIVIDE))
        return self._reduction(node, _REDUCTIONS.get(node.operation, Name("Σ", r"\sum")))

    def _carried(self, node: Carried) -> _Form:
        if node in self._circles:
            return _Form(*_word("carried"))
        self._circles.add(node)
        form = self._around(_indexed("t+1" if node.scan.reverse else "t−1"), node.after)
        self._circles.remove(node)
        return form

    def _reduction(self, node: Node, sign: Name) -> _Form:
        terms = reduce(mul, node.inputs)
        axes = [axis for axis in range(-terms.ndim, 0) if terms.shape[axis] > node.shape[axis]]
        if not axes:
            return self._form(terms)
        if node.size > 1:
            over = ",".join(dict.fromkeys(self._axes[axis] if axis >= -2 else "places" for axis in axes))
            sign = Name(f"{sign.text}_{over}", rf"{sign.latex}_\text{{{over}}}")
        return self._joined(called(sign), [terms], node)

    def _arranged(self, node: Node) -> _Form:
        assert node.operation
        source = node.inputs[0]
        if _is_transpose(node):
            return self._around(_TRANSPOSED, source) if source.size > 1 else self._form(source)
        if len(node.inputs) > 1:
            parts = self._joined(_STACKED, node.inputs, node)
            return _Form(f"[{parts.text}]", f"[{parts.latex}]")
        if node.operation is not op.PERMUTE and _lengths(node) == _lengths(source):
            return self._form(source)
        if node.operation is op.SLICE:
            return self._around(_indexed(_region_text(node.regions[0], source)), source)
        syntax = called(_word("pad" if node.operation is op.PLACE else node.operation.name))
        if node.operation is op.REPEAT:
            return self._joined(syntax, [source], node) if source.value is None else self._form(source)
        return self._around(syntax, source)

    def _around(self, syntax: Syntax, source: Node) -> _Form:
        """A pattern with one source. Its shapes are shown only if they change inside that source."""
        return self._joined(syntax, [source], source)

    def _joined(self, syntax: Syntax, sources: Sequence[Node], node: Node, product: str = "") -> _Form:
        """The sources in a pattern that gives `node`, each in brackets if it needs them."""
        parts = []
        shapes_change = product == "matrix"
        for place, source in enumerate(sources):
            form = self._form(source)
            is_mixed = product and form.product not in ("", product)
            is_quotient_times = syntax is _TIMES and form.product == "quotient"
            is_loose = form.binding < (syntax.later if place else syntax.first)
            bracket = ("({})" if is_loose or is_mixed or is_quotient_times else "{}").format
            shape = shape_text(source.shape) if "({})" in syntax.text else f"({shape_text(source.shape)})"
            shape = bracket(form.shapes) if form.shapes else shape
            parts.append((bracket(form.text), bracket(form.latex), shape))
            shapes_change |= bool(form.shapes) or (source.size > 1 and source.shape != node.shape)
        text, latex, shapes = map(_filled, (syntax.text, syntax.latex, syntax.text), zip(*parts))
        return _Form(text, latex, syntax.binding, shapes if shapes_change else "", product)

    # The same numbers, as a person would write them

    def _is_open(self, node: Node, *operations: op.Operation) -> bool:
        """Is it made by one of these operations, with no name to hide that?"""
        return node.operation in operations and not (self._known(node) or node.name or node.symbol)

    def _rewritten(self, node: Node) -> Node | None:
        """An equal node that reads more simply, if there is one."""
        if not node.operation:
            return None
        first = node.inputs[0]
        last = node.inputs[-1]
        if node.operation in PRODUCTS:
            return self._by_parts(first, last)
        if _is_transpose(node):
            return self._turned(first)
        # A vector is a column, so one that is used as a row is transposed.
        if node.operation in (op.SLICE, op.PLACE) and first.ndim == 1 and node.shape == (1, first.size):
            return first[:, None].T if first.size > 1 else None
        if node.operation is op.SLICE and self._is_open(first, *PRODUCTS) and first.shape == (1, *node.shape):
            return first.T if node.size > 1 else None
        if node.operation is op.SLICE and node.ndim >= 2 and (axis := _only_cut(node.regions[0])) in (-2, -1):
            terms = self._cut(first, axis, range(first.shape[axis])[cast(slice, node.regions[0][axis])])
            return reduce(add, terms) if terms and terms[0].inputs != (first,) else None
        return self._tidied(node, first, last)

    def _tidied(self, node: Node, first: Node, last: Node) -> Node | None:
        """With a minus or a number in front of its product, and with no 2 − 1 or power of 1."""
        a = self._plain_number(first)
        b = self._plain_number(last)
        if node.operation is op.POWER and b == 1:
            return first
        if node.operation is op.SUBTRACT and a is not None and b is not None:
            return constant(a - b)
        if node.operation is op.MULTIPLY and a is None and b is not None:
            return last * first
        if node.operation is op.NEGATE and self._is_open(first, op.NEGATE):
            return first.inputs[0]
        if node.operation is op.ADD and self._is_open(last, op.NEGATE):
            return first - last.inputs[0]
        if node.operation in (op.MULTIPLY, op.DIVIDE):
            first = (self._is_open(first, op.MULTIPLY, op.DIVIDE) and self._rewritten(first)) or first
            if self._is_open(first, op.NEGATE):
                return -first.inputs[0].apply(node.operation, last)
        return None

    def _plain_number(self, node: Node) -> float | None:
        if self._is_open(node, op.SUBTRACT) and not node.shape:
            node = self._rewritten(node) or node
        is_plain = isinstance(node.value, int | float) and not (node.shape or node.name or self._known(node))
        return float(node.value) if is_plain and node.value is not None else None

    def _turned(self, node: Node) -> Node | None:
        """Its transpose: (Aᵀ)ᵀ = A, and (A · B)ᵀ = Bᵀ · Aᵀ."""
        if self._is_open(node, op.PERMUTE) and _is_transpose(node):
            return node.inputs[0]
        if self._is_open(node, *PRODUCTS):
            return node.inputs[1].T @ node.inputs[0].T
        plainer = self._is_open(node, op.SLICE, op.PLACE) and self._rewritten(node)
        return plainer.T if plainer else None

    def _by_parts(self, A: Node, B: Node) -> Node | None:
        """[W b] · [x; 1] = W · x + b, if those parts have names. A product with ones is a sum."""
        if _is_ones(B) and B.shape[-1] == 1:
            return A.sum(-1)
        if _is_ones(A) and A.shape[-2] == 1:
            return B.sum(-2)
        if not self._is_open(B, op.PLACE) or len(B.inputs) < 2:
            return None
        blocks = [A[..., cut] for *_, cut, _ in B.regions if isinstance(cut, slice) and cut != _ALL]
        if not blocks or not all(map(self._known, blocks)):
            return None
        terms = [W if _is_ones(part) else W @ part for W, part in zip(blocks, B.inputs)]
        return reduce(add, terms)

    def _cut(self, node: Node, axis: int, wanted: range) -> list[Node]:
        """Terms that add up to some rows or columns of a node. The cut goes as far inside as it can."""
        if len(wanted) == node.shape[axis]:
            return [node]
        if self._is_open(node, *PRODUCTS):
            A, B = node.inputs
            if axis == -2:
                return [rows @ B for rows in self._cut(A, axis, wanted)]
            return [A @ columns for columns in self._cut(B, axis, wanted)]
        if self._is_open(node, op.PERMUTE) and _is_transpose(node):
            return [part.T for part in self._cut(node.inputs[0], -3 - axis, wanted)]
        if self._is_open(node, op.ADD) and node.inputs[0].shape == node.inputs[1].shape:
            return [part for term in node.inputs for part in self._cut(term, axis, wanted)]
        if self._is_open(node, op.TOTAL) and node.shape[-2:] == node.inputs[0].shape[-2:]:
            places = [at for at in range(node.ndim - 2) if node.shape[at] == 1]
            return [part.sum(*places) for part in self._cut(node.inputs[0], axis, wanted)]
        if self._is_open(node, op.SLICE) and node.regions[0][-2:] == (_ALL, _ALL):
            return [part[node.regions[0]] for part in self._cut(node.inputs[0], axis, wanted)]
        if self._is_open(node, op.PLACE) and _only_cut(node.regions[0]) == axis:
            spans = [range(node.shape[axis])[cast(slice, region[axis])] for region in node.regions]
            touched = [(source, span) for source, span in zip(node.inputs, spans) if set(span) & set(wanted)]
            if not touched:
                return []
            source, span = touched[0]
            if set(wanted) <= set(span):
                return self._cut(source, axis, range(span.index(wanted[0]), span.index(wanted[-1]) + 1))
        return [node[(..., slice(wanted.start, wanted.stop, wanted.step), _ALL)[: 1 - axis]]]


def _filled(pattern: str, parts: Sequence[str]) -> str:
    return pattern.format(*parts) if "{}" in pattern else pattern.join(parts)


def _word(text: str) -> Name:
    return Name(text, r"\operatorname{" + text.replace("_", r"\_") + "}")


def _indexed(index: str) -> Syntax:
    return Syntax(f"{{}}[{index}]", f"{{}}[{index}]".replace("−", "-"), first=ATOM)


def _number(value: float) -> _Form:
    return _Form(numeral(value, 6, False), numeral(value, 6, True), SUM if value < 0 else ATOM)


def _lengths(node: Node) -> list[int]:
    return [size for size in node.shape if size > 1]


def _only_cut(region: Region) -> int:
    """The axis, counted from the end, if a region is a slice of just one. Otherwise it is 0."""
    cuts = [axis for axis in range(-len(region), 0) if region[axis] != _ALL]
    return cuts[0] if len(cuts) == 1 and isinstance(region[cuts[0]], slice) else 0


def _is_transpose(node: Node) -> bool:
    *places, rows, columns = range(max(node.ndim, 2))
    return node.operation is op.PERMUTE and node.axes == (*places, columns, rows)


def _is_ones(node: Node) -> bool:
    return _is_ones(node.inputs[0]) if _is_transpose(node) else node.unwritten and node.value == 1


def _overlaid(total: Node) -> Node | None:
    """The array whose parts a sum puts back in their places, as the gradient of sliding windows does."""
    wholes = set()
    waiting = [total]
    while waiting:
        node = waiting.pop()
        if node.operation is op.ADD:
            waiting += node.inputs
        elif node.operation is op.PLACE:
            while node.operation in (op.PLACE, op.SLICE, op.RESHAPE) and len(node.inputs) == 1:
                node = node.inputs[0]
            wholes.add(node)
        else:
            return None
    return wholes.pop() if len(wholes) == 1 else None


def _region_text(region: Region, whole: Node) -> str:
    """A slice's index, counted from 1, with both ends included."""
    texts = []
    for choice, size in zip([choice for choice in region if choice is not None], whole.shape):
        entries = range(1, size + 1)
        chosen = entries[choice] if isinstance(choice, slice) else [entries[choice]]
        step = f"{chosen[1]}, " if len(chosen) > 2 and chosen[1] - chosen[0] > 1 else ""
        is_run = chosen[-1] - chosen[0] == len(chosen) - 1
        span = f"{chosen[0]}:{chosen[-1]}" if is_run else f"({chosen[0]}, {step}…, {chosen[-1]})"
        texts.append(":" if len(chosen) == size else str(chosen[0]) if len(chosen) == 1 else span)
    return ", ".join(texts)
