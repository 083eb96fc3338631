"""The numbers of an update, and their names. A term is one entry of a named node of the graph.

A name such as `δ(h2)[9][#3]` is the symbol and the unit, then any place, and then the row.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, product
from typing import Literal, NamedTuple

import numpy as np

from gatelab.data.table import Table
from gatelab.graph.entries import Index
from gatelab.graph.nodes import Name, Node, ordered, shape_text
from gatelab.nn.cells import CELLS
from gatelab.nn.language import Part
from gatelab.nn.layout import BIAS, Block, Layout, span
from gatelab.nn.network import PassGraph
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import counted

# Z is a weighted sum and delta its gradient. Y is any other value, and dY its gradient.
TermKind = Literal[
    "input", "Z", "Y", "row loss", "loss", "dY", "delta",
    "gradient", "penalised", "memory", "second memory", "after",
]  # fmt: skip
Key = tuple[TermKind, int]  # a term's kind and layer, which say what node it is in

_WEIGHT = re.compile(r"w\( *(\w+) *, *(.+?) *\)|b\( *(\w+) *\)")
_GREEK = {"δ": r"\delta", "μ": r"\mu", "σ²": r"\sigma^2"}
_LATEX = str.maketrans(
    {char: "\\" + char for char in "#%&_{}"}
    | {char: rf"\char{ord(char)}{{}}" for char in "\\^~$<>`|[]*"}  # these mean something to Markdown too
)


class Term(NamedTuple):
    """One number of an epoch."""

    update: int
    kind: TermKind
    layer: int = 0  # the values that are no layer's Z or Y are numbered on after the layers
    unit: int = 0
    at: int = 0  # a row of the batch, or a column of the weights
    place: Index = ()  # in a sequence or an image

    @property
    def key(self) -> Key:
        return self.kind, self.layer

    @property
    def entry(self) -> Index:
        return *self.place, self.unit, self.at


class Phase(NamedTuple):
    kind: Literal["forward", "loss", "delta", "gradient", "update"]
    part: int | None = None  # of the network, counted from the input; None where it covers them all


def escaped(text: str) -> str:
    """Text with LaTeX's special characters made harmless."""
    return text.translate(_LATEX)


def label(text: str) -> Name:
    return Name(text, rf"\text{{{escaped(text)}}}")


def symbol_of(symbol: str, *labels: str) -> Name:
    """Such as δ(h1), or with no symbol h1."""
    text, latex = label(",".join(labels))
    if not symbol:
        return Name(text, latex)
    head = _GREEK.get(symbol, symbol if len(symbol) == 1 else label(symbol).latex)
    return Name(f"{symbol}({text})", f"{head}_{{{latex}}}")


def weight_name(block: Block, unit: int, column: int) -> Name:
    if column == len(block.sources):
        return symbol_of("b", block.units[unit])
    return symbol_of("w", block.units[unit], block.sources[column])


def gradient_name(name: Name) -> Name:
    return Name(f"∂C/∂{name.text}", rf"\partial C/\partial {name.latex}")


def bracketed(name: Name, text: str) -> Name:
    return Name(f"{name.text}[{text}]", f"{name.latex}[{label(text).latex}]")


def placed(name: Name, place: Index) -> Name:
    """Places are counted from 1."""
    return bracketed(name, ",".join(str(k + 1) for k in place)) if place else name


class Quantity(NamedTuple):
    """A node whose entries have names."""

    node: Node
    units: Sequence[str]
    symbol: str = ""
    is_gradient: bool = False  # of what has that symbol

    def name(self, unit: int, place: Index = ()) -> Name:
        name = placed(symbol_of(self.symbol, self.units[unit]), place)
        return gradient_name(name) if self.is_gradient else name


class Terms:
    """Which terms a pass has, in which order, and what they are called."""

    def __init__(self, graph: PassGraph) -> None:
        self.graph = graph
        self.quantities: dict[Key, Quantity] = {}
        self.steps: dict[Phase, list[Key]] = {}  # what each phase works out, in order
        self.copies: dict[Key, Key] = {}  # a sum hands its gradient on as it is, so two may share a node
        self.keys: dict[Node, Key] = {}  # the nodes that formulas show by name
        self.parts: dict[int, int] = {}  # the part that each layer, or other value, is worked in
        self.calls: list[int] = []  # and the call of the network's text that each part comes from
        forward = self._add_values()
        self._add(Phase("loss"), ("row loss", 0), Quantity(graph.C_row, ["C_row"]))
        self._add(Phase("loss"), ("loss", 0), Quantity(graph.C, ["C"]))
        self._add_gradients(forward)
        self.phases = [*self.steps, Phase("gradient"), Phase("update")]

    def _add(self, phase: Phase | None, key: Key, quantity: Quantity) -> None:
        """Give a node's entries names. With no phase they get no line, and formulas spell them out."""
        self.quantities[key] = quantity
        if quantity.node in self.keys:
            self.copies[key] = self.keys[quantity.node]
        if phase:
            self.steps.setdefault(phase, []).append(key)
            self.keys.setdefault(quantity.node, key)

    def _add_values(self) -> list[Key]:
        """Add the inputs and the values of the forward pass, and give the keys of those values."""
        graph = self.graph
        calls = {node: n for n, call in enumerate(graph.parts) for node in call.values}
        layer_spans = {span(block.units) for block in graph.layout.blocks}
        parts: dict[tuple[int, object], int] = {}
        in_layers: dict[Node, Key] = {layer.Y: ("Y", n) for n, layer in enumerate(graph.layers)}
        in_layers |= {layer.Z: ("Z", n) for n, layer in enumerate(graph.layers)}
        taken: set[tuple[str, str]] = set()
        found = []
        for number, (node, units, symbol) in enumerate(graph.values.values(), len(graph.layers)):
            names = {(symbol, unit) for unit in units}
            if node not in calls and node not in in_layers:
                self.quantities["input", number] = Quantity(node, units)
                self.keys[node] = "input", number
            elif node in in_layers or names.isdisjoint(taken):  # a join only repeats earlier values
                call = calls.get(node, len(graph.parts) - 1)
                piece = span(units) if span(units) in layer_spans else node
                part = parts.setdefault((call, _is_split(graph.parts[call]) and piece), len(parts))
                key = in_layers.get(node, ("Y", number))
                self._add(Phase("forward", part), key, Quantity(node, units, symbol))
                self.parts[key[1]] = part
                found.append(key)
            taken |= names
        self.calls = [call for call, _ in parts]
        return found

    def _add_gradients(self, forward: list[Key]) -> None:
        """Add the gradient of each value that depends on some weight."""
        graph = self.graph
        moved = set(graph.W)
        for node in ordered(graph.C):
            if not moved.isdisjoint(node.needs):
                moved.add(node)
        for kind, layer in reversed(forward):
            part = self.parts[layer]
            node, units, symbol, _ = self.quantities[kind, layer]
            if node not in graph.gradients or node not in moved:
                continue
            gradient = graph.gradients[node]
            if kind == "Z":
                self._add(Phase("delta", part), ("delta", layer), Quantity(gradient, units, "δ"))
            else:  # that of a layer's Y is worked as part of its δ
                phase = Phase("delta", part) if layer >= len(graph.layers) else None
                self._add(phase, ("dY", layer), Quantity(gradient, units, symbol, is_gradient=True))

    def title(self, phase: Phase) -> str:
        if phase.part is None:
            return {"loss": "Loss", "gradient": "Gradients", "update": "Update"}[phase.kind]
        calls = [self.graph.parts[call] for call in self.calls]
        _, units, symbol, _ = self.quantities[self.steps[Phase("forward", phase.part)][-1]]
        if phase.part == len(calls) - 1:
            name = "output"
        elif all(call.function == "dense" for call in calls):
            name = "hidden" if len(calls) == 2 else f"hidden {phase.part + 1}"
        elif _is_split(calls[phase.part]):
            name = f"{symbol} {span(units)}".strip()
        else:
            name = f"{calls[phase.part].function} {span(units)}"
        return f"{'Forward' if phase.kind == 'forward' else 'δ'}: {name}"

    def has_rows(self, key: Key) -> bool:
        """Is there one such term for each row? A batch's mean and a weight are the same for all rows."""
        is_activity = key in self.quantities and key[0] != "loss"
        return is_activity and self.quantities[key].node.shape[-1] == self.graph.X.shape[-1]

    @cached_property
    def ties_rows(self) -> bool:
        """Does one row's loss depend on the other rows?"""
        return not all(self.has_rows(key) for key in self.quantities if key[0] == "Y")

    def nearest(self, term: Term) -> Term:
        """The entry of its node that is nearest to it. With no place given, it takes the last."""
        *places, units, rows = self.quantities[term.key].node.shape
        wanted = (*term.place, *places[len(term.place) :])
        place = tuple(min(k, size - 1) for k, size in zip(wanted, places))
        return term._replace(unit=min(term.unit, units - 1), at=min(term.at, rows - 1), place=place)

    def beside(self, term: Term, phase: Phase) -> list[Term]:
        """The terms that a phase works out for the same unit, place and row as this one."""
        return [self.nearest(term._replace(kind=kind, layer=layer)) for kind, layer in self.steps[phase]]

    def of_phase(self, phase: Phase, update: int = 0) -> Iterator[Term]:
        """A phase's terms, by row, then place, then unit. The way back starts from the last place."""
        for shape, alike in groupby(self.steps[phase], lambda key: self.quantities[key].node.shape):
            *sizes, units, rows = shape
            groups = [list(keys) for _, keys in groupby(alike, lambda key: self.quantities[key].units)]
            places = list(np.ndindex(*sizes))[:: -1 if phase.kind == "delta" else 1]
            for row, place, keys, unit in product(range(rows), places, groups, range(units)):
                yield from (Term(update, *key, unit, row, place) for key in keys)

    # From a name back to its term

    @cached_property
    def by_name(self) -> dict[str, Term]:
        """Each term by its name, leaving out its place and its row."""
        return {
            quantity.name(unit).text: Term(0, *key, unit)
            for key, quantity in self.quantities.items()
            for unit in range(len(quantity.units))
        }

    def parse(self, text: str, table: Table) -> Term:
        """The term with this name, in a pass over the whole table. d may be typed for ∂, and delta for δ."""
        name = re.sub(r"^delta\(", "δ(", re.sub("^dC/d", "∂C/∂", text.strip()))
        layout = self.graph.layout
        if weight := re.fullmatch(r"(∂C/∂|new )([wb]\(.*\))", name):
            place = layout.place(parameter_named(layout, weight[2]))
            return Term(0, "after" if weight[1] == "new " else "gradient", *place)
        brackets: list[str] = []
        while name not in self.by_name and (ending := re.fullmatch(r"(.+?) *\[([^\[]*)\]", name)):
            name = ending[1]
            brackets.insert(0, ending[2])
        term = self._named(name)
        sizes = self.quantities[term.key].node.shape[:-2]
        if sizes:
            term = term._replace(place=_place_named(name, brackets.pop(0) if brackets else "", sizes))
        if self.has_rows(term.key):
            term = term._replace(at=_row_named(table, brackets.pop(0) if brackets else None))
        if brackets:
            raise InputError(f"{quoted(text)} has a bracket too many: {name} needs no [{brackets[0]}]")
        return term

    def _named(self, name: str) -> Term:
        if name not in self.by_name:
            name = re.sub(r"\( *(.*?) *\)", r"(\1)", name)
        if name in self.by_name:
            return self.by_name[name]
        unit = re.sub(r".*\((.*)\)|∂C/∂", r"\1", name)
        if name == f"Z({unit})" and unit in self.by_name and self.by_name[unit].kind == "Z":
            return self.by_name[unit]  # it has no activation
        values = [quantity for (kind, _), quantity in self.quantities.items() if kind in ("Z", "Y")]
        units = dict.fromkeys(unit for value in values for unit in value.units)
        if unit not in units:
            raise InputError(f"there is no unit {quoted(unit)}; there are {_some(units)}")
        its = [other for other in self.by_name if other in (unit, f"∂C/∂{unit}") or f"({unit})" in other]
        raise InputError(f"there is no {quoted(name)}; {unit} has {', '.join(its)}")


terms_of = lru_cache(maxsize=16)(Terms)


def _is_split(call: Part) -> bool:
    """Does a call get several phases, one for each of its layers and for each value between them?

    A cell stays whole, since its layers are worked in turn at every time step.
    """
    return len(call.weights) > 1 and call.function not in CELLS


def unit_named(layout: Layout, unit: str) -> tuple[int, int]:
    """A unit's block, and its row in that block."""
    if unit not in layout.units:
        raise InputError(f"there is no unit {quoted(unit)}; there are {_some(layout.units)}")
    return layout.units[unit]


def parameter_named(layout: Layout, name: str) -> int:
    """By a name such as `w(h1,x2)`, `b(h1)` or `h1.x2`."""
    if match := _WEIGHT.fullmatch(name):
        name = f"{match[1] or match[3]}.{match[2] or BIAS}"
    unit, _, source = name.strip('"').partition(".")
    number, row = unit_named(layout, unit)
    block = layout.blocks[number]
    if source not in block.columns:
        raise InputError(f"{unit} has no weight from {quoted(source)}; it has {_some(block.columns)}")
    return block.index(row, block.columns.index(source))


def _place_named(name: str, text: str, sizes: Index) -> Index:
    numbers = [int(part) if re.fullmatch(" *[0-9]{1,9} *", part) else 0 for part in text.split(",")]
    if len(numbers) != len(sizes) or not all(1 <= k <= size for k, size in zip(numbers, sizes)):
        last = ",".join(map(str, sizes))
        places = shape_text(sizes)
        raise InputError(f"{name} has {places} places; give one before the row, as in {name}[{last}]")
    return tuple(k - 1 for k in numbers)


def _row_named(table: Table, name: str | None) -> int:
    """By its inputs, such as `01`, or else by its number from 1, such as `#2`, `row 2` or `2`."""
    if name is None:
        if len(table) > 1:
            raise InputError(f"say which row, as in [{table.label(len(table) - 1)}] after the name")
        return 0
    bits = re.sub("[ ,]", "", name)
    number = re.fullmatch("(?:#|row)?([0-9]{1,9})", name.replace(" ", ""))
    if table.is_logic and len(bits) == len(table.input_names) and set(bits) <= set("01"):
        rows = np.flatnonzero((table.inputs == list(map(int, bits))).all(axis=1))
        if len(rows):
            return int(rows[0])
    elif number and 1 <= int(number[1]) <= len(table):
        return int(number[1]) - 1
    ends = f"[{table.label(0)}] to [{table.label(len(table) - 1)}]"
    raise InputError(f"there is no row {quoted(name)}; the table has {counted(len(table), 'row')}, {ends}")


def _some(names: Collection[str]) -> str:
    names = list(names)
    return ", ".join(names if len(names) <= 6 else [*names[:3], "…", *names[-2:]])
