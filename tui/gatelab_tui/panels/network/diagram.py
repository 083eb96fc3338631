"""The network as a diagram: which units fit, the selected row's values, and the path that is being worked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab.analysis.once import once
from gatelab.graph.arrays import Array
from gatelab.nn.layout import BIAS
from gatelab.text.numerals import Notation, numeral
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, left, nearest, shortened, window
from gatelab_tui.drawing.network import Edge, Face, Gap, NetworkDrawing, Spot, UnitColumn, Words, width_needed
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, PLAIN, Palette
from gatelab_tui.panels.panel import CursorPanel
from gatelab_tui.state.view import View

SELECTED = Style(bold=True, underline=True)
_GREY = Style(color="color(245)", dim=True)


def in_line(values: Array, digits: int, scale: float = 0, signed: bool = True) -> list[str]:
    """A column of numbers. With no heading to hold a shared factor, tiny ones have their own exponents."""
    write = Notation.of(values, digits, scale, signed)
    if not write.factor:
        return [write(value) for value in values.tolist()]
    texts = [numeral(value, digits) for value in values.tolist()]
    return [text.rjust(max(map(len, texts))) for text in texts]


class Columns:
    """The diagram's columns. Column n holds the sources of layer n and its bias, and the last the outputs."""

    def __init__(self, view: View, palette: Palette, height: int, shows_cursor: bool) -> None:
        self.height = height
        self._view = view
        self._palette = palette
        self._blocks = view.now.layout.blocks
        self._place = view.place
        self._kind = view.phase.kind if view.phase else None
        self._cursor = CURSOR if shows_cursor else SELECTED
        self._unlit = DIM if view.phase else PLAIN  # for words off the path, which must still be easy to read
        self.last = len(self._blocks)

    def names(self, number: int) -> Sequence[str]:
        return self._blocks[number].sources if number < self.last else self._view.now.table.output_labels

    def count(self, number: int) -> int:
        return len(self.names(number))

    def is_unit(self, number: int, index: int) -> bool:
        """Is it a unit? Otherwise it is an input, which a skip connection brings to a later column too."""
        return number > 0 and index < len(self._blocks[number - 1].units)

    def pitch(self, number: int) -> int:
        """The lines from one face to the next. A bias needs none under it."""
        count = self.count(number)
        if number == self.last:
            return max(self.height // count, 1)
        return max(min((self.height - 1) // count, self.height // (count + 1) + 1), 1)

    def is_crowded(self, number: int) -> bool:
        return self.pitch(number) == 1 and len(self.lines(number)) > 1

    @once
    def lines(self, number: int) -> dict[int, int]:
        """The line of each face that is in sight."""
        count = self.count(number)
        has_bias = number < self.last and self.height > 1
        place = self._place
        focus = {place.block: min(place.column, count - 1), place.block + 1: place.unit}.get(number, 0)
        room = self.height - has_bias
        indices = [*window(focus - room // 2, focus, room, count), *[count] * has_bias]
        pitch = self.pitch(number)
        top = (self.height - 1 - pitch * (len(indices) - 1)) // 2
        return {index: top + pitch * at for at, index in enumerate(indices)}

    def room_under(self, number: int) -> int:
        last_line = max(line for index, line in self.lines(number).items() if index < self.count(number))
        return min(self.pitch(number), self.height - last_line) - 1


class FaceForm(NamedTuple):
    longest_name: int = 12
    stacked: bool = False  # is a value under its name, and not beside it?
    far_values: bool = True  # do the columns away from the selection have theirs?


class Faces(Columns):
    """What is written for each input and unit: its name, value, δ and target."""

    @once
    def faces(self, number: int, form: FaceForm, bias_style: Style | None) -> UnitColumn:
        """A column's units, and then its bias if there is a style for one."""
        lines = self.lines(number)
        indices = [index for index in lines if index < self.count(number)]
        names = shortened([self.names(number)[index] for index in indices], form.longest_name)
        nearest = self._place.block + (self._kind == "delta")
        is_near = form.far_values or nearest <= number <= nearest + 1
        values = self._values(number, indices) if is_near else [""] * len(indices)
        deltas = self._deltas(number, indices) if is_near else [None] * len(indices)
        names = [left(name, max(map(cell_len, names))) if not form.stacked else name for name in names]
        faces = {
            index: self._face(number, index, name, value, delta, form)
            for index, name, value, delta in zip(indices, names, values, deltas)
        }
        # The same width is kept in every phase, so that the columns stay where they are.
        beside = [] if form.stacked else values
        if self.room_under(number) == 0:
            beside = [*beside, *(delta.text for delta in deltas if delta)]
        widest = max(map(len, beside), default=0)
        width = max(map(cell_len, names)) + bool(widest) + widest
        bias = self.count(number)
        if bias in lines and bias_style is not None:
            faces[bias] = Face(lines[bias], Words(BIAS, bias_style))
            width = max(width, len(BIAS))
        return UnitColumn(faces, width)

    def _face(
        self, number: int, index: int, name: str, value: str, delta: Words | None, form: FaceForm
    ) -> Face:
        is_unit = self.is_unit(number, index)
        style = self._face_style(number, index)
        if value and is_unit and self._kind == "forward" and number - 1 > self._place.block:
            value = "?".center(len(value))
        under = []
        if form.stacked and value:
            under.append(Words(value.strip(), BOLD if style is self._cursor else style))
            value = ""
        room = self.room_under(number)
        is_back = self._kind == "gradient" or (self._kind == "delta" and number - 1 >= self._place.block)
        if delta and is_back and room == 0:
            value = delta.text
        elif delta and is_back:
            under = [*under, delta][-room:]
        words = Words(f"{name} {value}" if value else name, style)
        face = Face(self.lines(number)[index], words, under)
        if number < self.last:
            return face._replace(before=" skip " if number and not is_unit else "")
        target = Words(self._target(index), BOLD if self._kind == "loss" else PLAIN)
        if room > form.stacked + bool(self._kind):
            return face._replace(under=[*under, target])
        return face._replace(after=target._replace(text=f" {target.text}"))

    def _values(self, number: int, indices: list[int]) -> list[str]:
        layers = self._view.trace.layers
        layer = layers[number].Y_prev if number < self.last else layers[-1].Y
        values = layer[indices, self._view.batch_row]
        if number == 0 and self._view.now.table.is_logic and np.isin(values, (0, 1)).all():
            return [str(int(value)) for value in values]
        return in_line(values, self._view.digits, scale=1, signed=False)

    def _deltas(self, number: int, indices: list[int]) -> list[Words | None]:
        units = [index for index in indices if self.is_unit(number, index) and self._kind]
        delta = self._view.trace.layers[number - 1].delta
        deltas = delta[units, self._view.batch_row] if units else np.zeros(0)
        texts = in_line(deltas, self._view.digits)
        words = [
            Words(f"δ {text}", self._palette.signed(delta, 1e-3, 0.1)) for text, delta in zip(texts, deltas)
        ]
        return [*words, *[None] * (len(indices) - len(units))]

    def _target(self, output: int) -> str:
        target = self._view.now.table.targets.item(self._view.row, output)
        if np.isnan(target):
            return "target any"
        return f"target {int(target) if target in (0, 1) else numeral(target, self._view.digits)}"

    def _face_style(self, number: int, index: int) -> Style:
        layer, unit, column = self._place
        if (number - 1, index) == (layer, unit):
            return self._cursor
        if number == layer and self._kind in ("forward", "update"):
            return BOLD
        if number == layer and self._kind == "gradient" and index == column:
            return BOLD
        if number > layer + 1 and self._kind in ("delta", "gradient") and self.is_unit(number, index):
            return BOLD
        return DIM if self._kind == "forward" and number > layer + 1 else PLAIN


_EDGES_PER_LINE = 2  # of a gap; beyond that only the strongest of those that are not lit are drawn


class Edges(Columns):
    """Which edges are drawn, which are lit, and which have their weights written."""

    @once
    def wires(self, layer: int, fans: bool, is_labelled: bool) -> Gap:
        going_back = self._kind in ("delta", "gradient")
        edges = self._edges(layer)
        if not fans and len(self._blocks[layer].units) > 1:  # a wire that edges share has no one sign
            edges = [edge._replace(style=PLAIN) if edge.rank == 1 else edge for edge in edges]
        if not is_labelled:
            without_bias = [edge for edge in edges if edge.source < self.count(layer)]
            return Gap(without_bias, fans, going_back=going_back)
        is_outward = self.is_outward(layer)
        if is_outward:
            edges = [edge for edge in edges if edge.source < self.count(layer)]
            chosen = [edge for edge in edges if edge.source == self._place.unit]
        else:
            chosen = [edge for edge in edges if edge.unit == self._focus(layer)]
        labels = dict(zip(chosen, self._labels(layer, chosen)))
        width = max(len(label.text) for label in labels.values())
        edges = [edge._replace(label=labels.get(edge)) for edge in edges]
        return Gap(edges, fans, width, not is_outward, going_back)

    def labelled(self, columns: range, most: int) -> list[int]:
        """The layers whose weights are written: those being worked first, and then any with only one unit."""
        layer = self._place.block
        wanted = {"delta": [layer + 1, layer], "gradient": [layer, layer + 1]}.get(self._kind or "", [layer])
        wanted += [n for n, block in enumerate(self._blocks) if len(block.units) == 1]
        return [n for n in dict.fromkeys(wanted) if n in columns[:-1]][:most]

    def is_outward(self, layer: int) -> bool:
        """Are the weights to write those out of the selected unit, and not those into one unit?"""
        is_next = layer == self._place.block + 1 and self._kind in ("delta", "gradient")
        return is_next and len(self._blocks[layer].units) > 1

    def is_bias_lit(self, layer: int) -> bool:
        return self._rank(layer, self._focus(layer), self.count(layer)) > 0

    def _focus(self, layer: int) -> int:
        """The unit whose weights a layer shows."""
        return self._place.unit if layer == self._place.block else 0

    def _labels(self, layer: int, edges: Sequence[Edge]) -> list[Words]:
        view = self._view
        block = self._blocks[layer]
        indices = [block.index(edge.unit, edge.source) for edge in edges]
        weights = (view.update.before if view.update else view.now.params)[indices]
        if view.update and self._kind == "update" and layer == self._place.block:
            texts = in_line(np.concatenate([weights, view.update.after[indices]]), view.digits, scale=0.1)
            texts = [f"{old} → {new}" for old, new in zip(texts, texts[len(edges) :])]
        else:
            signs = ["×" if edge.source < len(block.sources) else " " for edge in edges]
            texts = [sign + text for sign, text in zip(signs, in_line(weights, view.digits, scale=0.1))]
        labels = []
        for text, index, edge in zip(texts, indices, edges):
            style = edge.style if edge.rank else self._unlit
            if index == view.parameter:
                style = self._cursor if self._kind in (None, "gradient", "update") else style + SELECTED
            labels.append(Words(text, style))
        return labels

    def _rank(self, layer: int, unit: int, source: int) -> int:
        """How an edge is lit: 2 on the path being worked, 1 where that spreads out, and 0 off it."""
        place = self._place
        is_into = (layer, unit) == place[:2]
        is_selected = is_into and source == place.column
        match self._kind:
            case None:
                return 2 if is_selected else 1
            case "forward" | "update":
                return 2 * is_into
            case "loss":
                return 0
        if layer <= place.block:
            return 2 * (is_selected and self._kind == "gradient")
        if layer == place.block + 1:
            return 2 * (source == place.unit)
        return int(self.is_unit(layer, source))

    @once
    def _edges(self, layer: int) -> list[Edge]:
        W = self._view.trace.layers[layer].W
        focus = self._focus(layer)
        bias = self.count(layer)
        units = [unit for unit in self.lines(layer + 1) if self.is_unit(layer + 1, unit)]
        pairs = [
            (unit, source) for unit in units for source in self.lines(layer) if source < bias or unit == focus
        ]
        pairs.sort(key=lambda pair: abs(W.item(pair)))
        strongest = set(pairs[-_EDGES_PER_LINE * max(self.height, 8) :])
        is_focused = layer == self._place.block or len(units) == 1
        edges = []
        for unit, source in pairs:
            weight = W.item(unit, source)
            rank = self._rank(layer, unit, source)
            if rank == 2 or (is_focused and unit == focus) or (unit, source) in strongest:
                dashed = weight < 0 and not self._palette.fills and not self._kind
                edges.append(Edge(source, unit, self._edge_style(weight, rank), rank, dashed))
        return edges

    def _edge_style(self, weight: float, rank: int) -> Style:
        if rank == 0:
            return _GREY if self._palette.fills else DIM
        if rank == 1:
            return self._palette.signed(weight, 1, 4)
        return self._palette.side(weight > 0) + BOLD if weight else BOLD


class Roominess(NamedTuple):
    """One way to fit the diagram into its panel."""

    columns: range
    labelled: int  # how many gaps have their weights written
    fans: bool  # may edges fan out, which takes more width than one upright wire?
    faces: FaceForm


class NetworkMap(Faces, Edges):
    """The whole diagram. Many forms may be tried before one fits, so their common parts are made once."""

    def fitted(self, width: int) -> Roominess:
        """The fullest way to draw it that fits, with as many columns as can be."""
        count = self.last + 1
        for shown in range(min(count, 8), 1, -1):
            first = self._view.place.block - (shown - 2) // 2
            start = max(0, min(first, count - shown))
            *fuller, tightest = self._forms(range(start, start + shown))
            if self._fits(tightest, width):
                return next((form for form in fuller if self._fits(form, width)), tightest)
        return tightest._replace(labelled=0, faces=FaceForm(4, tightest.faces.stacked))

    def _forms(self, columns: range) -> Iterator[Roominess]:
        """The ways to draw some columns, from the fullest to the tightest."""
        can_stack = min(self.pitch(number) for number in columns) >= 2
        counts = dict.fromkeys(min(most, len(columns) - 1) for most in (8, 2, 1))
        if self._view.phase:
            choices = [(labelled, fans) for labelled in counts for fans in (True, False)]
        else:  # on Train the weights have a panel of their own, so each edge's colour matters more
            choices = [(labelled, fans) for fans in (True, False) for labelled in (*counts, 0)]
        for labelled, fans in choices:
            yield Roominess(columns, labelled, fans, FaceForm())
            yield Roominess(columns, labelled, fans, FaceForm(7, can_stack))
        yield Roominess(columns, labelled, False, FaceForm(7, can_stack, far_values=False))

    def _fits(self, form: Roominess, width: int) -> bool:
        return width_needed(*self.parts(form)) < width

    def parts(self, form: Roominess) -> tuple[list[UnitColumn], list[Gap]]:
        columns = [self.column(number, form) for number in form.columns]
        return columns, [self.gap(layer, form) for layer in form.columns[:-1]]

    def left_out(self, form: Roominess) -> int:
        """How many inputs and units are not drawn."""
        drawn = sum(index < self.count(n) for n in form.columns for index in self.lines(n))
        return sum(map(self.count, range(self.last + 1))) - drawn

    def column(self, number: int, form: Roominess) -> UnitColumn:
        """A column in some form. Its bias is drawn only if its layer's weights are written."""
        bias_style = None
        if self._is_labelled(number, form) and not self.is_outward(number):
            bias_style = PLAIN if self.is_bias_lit(number) else self._unlit
        return self.faces(number, form.faces, bias_style)

    def gap(self, layer: int, form: Roominess) -> Gap:
        is_crowded = self.is_crowded(layer) or self.is_crowded(layer + 1)
        return self.wires(layer, form.fans and not is_crowded, self._is_labelled(layer, form))

    def _is_labelled(self, layer: int, form: Roominess) -> bool:
        return layer in self.labelled(form.columns, form.labelled)


class Diagram(CursorPanel):
    LEGEND = {
        "(h1 0.5)": "a unit, and its output on the selected row",
        "×0.7": "a weight: blue if positive, orange if negative",
    }
    _spots: Sequence[Spot] = ()
    _first_layer = 0

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        network = NetworkMap(view, self.palette, height, shows_cursor=bool(view.phase) or self.has_focus)
        form = network.fitted(width)
        drawing = NetworkDrawing(*network.parts(form), width - 1, height)
        self._spots = drawing.spots
        self._first_layer = form.columns.start
        self.entitle(_title(view), self._subtitle(network.left_out(form)))
        return drawing.sheet.lines()

    def _subtitle(self, left_out: int) -> str:
        if left_out:
            return f"{left_out:,} more: the arrows reach them"
        if self.view.phase:
            return ""
        return "blue +  orange −" if self.palette.fills else "solid +  dashed −"

    def action_move(self, dx: int, dy: int) -> None:
        place = self.view.place
        units = list(self.view.now.layout.units.values())
        layer, unit = units[nearest(units.index(place[:2]) + dy, len(units))]
        self.select_weight(layer, unit, place.column + dx)

    def point(self, x: int, y: int, twice: bool) -> None:
        layout = self.view.now.layout
        for spot in self._spots:
            layer = self._first_layer + spot.gap
            if x in spot.xs and y == spot.line and spot.unit < len(layout.blocks[layer].units):
                self.select_weight(layer, spot.unit, spot.source, edit=twice)


def _title(view: View) -> str:
    table = view.now.table
    title = f"Network, row {labels.row(table, view.row)}"
    if len(table.class_names) > 2 or any(code.words for code in table.encoding.targets):
        title += f" ({table.class_names[table.true_classes[view.row]]})" if table.class_names else ""
    return title + (", scaled" if table.encoding.is_scaled else "")
