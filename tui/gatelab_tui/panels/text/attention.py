"""Attention: where one place looks, every head's whole map, and what each head tends to look at."""

import re
from math import floor, isfinite, log10

import numpy as np
from rich.cells import cell_len

from gatelab.analysis.heads import Head, habits, heads
from gatelab.analysis.pictures.text import mark
from gatelab.analysis.worked.terms import Term, terms_of
from gatelab.course.viewpoint import Viewpoint
from gatelab.graph.arrays import Array
from gatelab.text.numerals import MINUS
from gatelab_tui.drawing.canvas import Cells, Line, Meter, aligned, left, nearest, right, span, upright_bars
from gatelab_tui.drawing.image import beside, image_lines
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, PLAIN
from gatelab_tui.panels.panel import CursorPanel, ScrollingText
from gatelab_tui.state.view import View


def share_text(share: float) -> str:
    return "1.0" if share >= 0.995 else f"{share:.2f}".removeprefix("0")


class SequencePanel(CursorPanel):
    """A panel about the selected sequence. Left and right select a place, and up and down a head."""

    @property
    def head(self) -> Head:
        every = heads(self.view.reading.trace.graph)
        return every[max(len(every) - 1 - self.viewpoint.heads_back, 0)]

    def action_move(self, dx: int, dy: int) -> None:
        count = len(heads(self.view.now.model.sample))
        self.viewpoint.heads_back = nearest(nearest(self.viewpoint.heads_back, count) - dy, count)
        self.select_place(self.view.query + dx)

    def select_place(self, place: int) -> None:
        last = len(self.view.reading.labels) - 1
        self.viewpoint.steps_back = last - nearest(place, last + 1)
        self.select()


class Looks(SequencePanel):
    """Where one place looks: its row of the attention map, as numbers and as bars."""

    name_in_help = "Looks"
    LEGEND = {
        "score": "this place's query · that place's key, over √d",
        "share": "softmax of the scores; later places are masked",
        "←→ ↑↓ enter": "choose the place; the head; type your own sequence",
    }
    _columns = (0, 1)  # where the first begins, and how wide each is

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        head = self.head
        rows = {
            "score": view.reading.pairs(head, "masked")[view.query],
            "share": view.reading.pairs(head)[view.query],
        }
        return self._table(head, rows, int(rows["share"].argmax()), width, height)

    def _table(self, head: Head, rows: dict[str, Array], key: int, width: int, height: int) -> list[Line]:
        """A column for each place, with `key` in sight. Any lines to spare go to the shares' bars."""
        view = self.view
        labels = view.reading.labels
        margin = max(map(len, ["token", *rows]))
        step = max(4, min((width - margin) // len(labels), 7))
        self._columns = margin, step
        room = (width - margin) // step
        self.across = range(view.query + 1 - room, 0)  # the query stays in sight too, if it can
        shown = self.follow_across(key, room, len(labels))
        whose = f'"{mark(labels[view.query])}" at place' if view.now.table.tokens else "place"
        title = f"Where {whose} {view.query + 1} looks: {head.name}"
        self.entitle(title, view.row_name)

        lines = [[span(left("token" if view.now.table.tokens else "place", margin), DIM)]]
        for place in shown:
            style = CURSOR if place == view.query else BOLD if place < view.query else DIM
            text = mark(labels[place])
            lines[0] += [span(" " * (step - cell_len(text) - 1)), span(text, style), span(" ")]
        for name, values in rows.items():
            texts = list(map(share_text, values)) if name == "share" else _fitted(values, step - 1)
            lines.append([span(left(name, margin), DIM)])
            for place in shown:
                style = DIM if place > view.query else PLAIN
                if place == key:
                    style = CURSOR if view.phase and name == list(rows)[-1] else BOLD
                lines[-1] += [span(right("", step - len(texts[place]))), span(texts[place], style)]
        if "share" in rows:
            for blocks in upright_bars(rows["share"][shown], height - len(lines)):
                text = " " * margin + "".join((block * 3).rjust(step) for block in blocks)
                lines.append([span(text, self.palette.side(True))])
        return lines

    def point(self, x: int, y: int, twice: bool) -> None:
        margin, step = self._columns
        if x >= margin:
            self.select_place(self.across.start + (x - margin) // step)


def _fitted(values: Array, width: int) -> list[str]:
    """Numbers with as many decimals as each has room for. In a narrow column, 0.4 is written .4."""
    texts = []
    for value in values:
        options = [f"{value:.{decimals}f}" for decimals in (2, 1, 0)[width < 5 :]]
        options = [
            re.sub(r"^-(?=[0.]+$)", "", text).replace("-", MINUS).replace("inf", "∞") for text in options
        ]
        options = [re.sub(r"\b0\.", ".", text) if width < 4 else text for text in options]
        texts.append(next((text for text in options if len(text) <= width), "…"))
    return texts


def head_of_phase(view: View) -> Head | None:
    """On Explain, the selected head of the layer whose attention this phase works."""
    assert view.phase
    graph = view.trace.graph
    node, _, symbol, _ = terms_of(graph).quantities[view.term.key]
    its = [head for head in heads(graph) if head.nodes.get(symbol) is node]
    if not its or view.phase.part is None:
        return None
    return its[view.term.unit * len(its) // node.shape[-2] if node.ndim == 3 else view.term.place[1]]


def term_in_sequence(view: View, term: Term, viewpoint: Viewpoint) -> Term:
    """A term moved to the selected place, and if it is about two places, to the selected head and key."""
    node = terms_of(view.trace.graph).quantities[term.key].node
    head = next((head for head in heads(view.trace.graph) if node in head.nodes.values()), None)
    if not head or node.ndim == 3:
        return term._replace(place=(view.query,))
    count = node.shape[1]
    number = count - 1 - viewpoint.heads_back % count
    shares = view.trace[head.nodes["share"]][view.query, number, :, term.at]
    key = int(shares.argmax()) if viewpoint.key is None else min(viewpoint.key, len(view.reading.labels) - 1)
    return term._replace(place=(view.query, number), unit=key)


class PhaseLooks(Looks):
    """Where one place looks, on Explain: the steps so far, or on the way back the step's gradient."""

    LEGEND = {
        "qk": "this place's query · that place's key",
        "∂C/∂": "the gradient of this row's loss, in the unit shown",
        "←→ ↑↓": "choose the key to work (or the mix's unit); the place",
        "page up, down": "choose the head",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        head = head_of_phase(view)
        assert head and view.phase
        node, _, symbol, _ = terms_of(view.trace.graph).quantities[view.term.key]
        length = len(view.reading.labels)

        def row_of(array: Array) -> Array:
            return array[view.query, head.number, :length, view.batch_row]

        rows = {name: row_of(view.trace[its]) for name, its in head.nodes.items() if its.ndim == 4}
        if symbol == "mix":
            V = view.trace.graph.values[head.nodes["value"]]
            values = view.trace[V.node][:length, view.term.unit, view.batch_row]
            rows = {"share": rows["share"], V.units[view.term.unit]: values}
            return self._table(head, rows, int(rows["share"].argmax()), width, height)
        if view.phase.kind == "delta":
            gradient = row_of(view.trace[view.trace.graph.gradients[node]])
            largest = np.abs(gradient).max()
            power = floor(log10(largest)) - 1 if largest > 1e-300 and isfinite(largest) else 0
            rows = {symbol: rows[symbol], f"∂C/∂ ×1e{power}": gradient / 10.0**power}
        else:
            rows = dict(list(rows.items())[: list(rows).index(symbol) + 1][1 - height :])
        return self._table(head, rows, view.term.unit, width, height)

    def action_move(self, dx: int, dy: int) -> None:
        view = self.view
        if dx and len(view.term.place) == 1:
            self.viewpoint.unit = max(0, view.term.unit + dx)
        elif dx:
            self.viewpoint.key = nearest(view.term.unit + dx, len(view.reading.labels))
        self.select_place(view.query + dy)

    def action_page(self, direction: int) -> None:
        if head := head_of_phase(self.view):
            self.viewpoint.heads_back = (self.viewpoint.heads_back - direction) % head.nodes["share"].shape[1]
            self.select()


class HeadMaps(SequencePanel):
    """Each head's map: a line for each query, or for two if room is short, and a column for each key."""

    LEGEND = {
        "a line": "one place's shares: the brighter, the more",
        "·": "masked: no place sees a later one",
        "←→ ↑↓": "choose the place; the head",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        every = heads(view.reading.trace.graph)
        marks = [mark(label) if view.now.table.tokens else label[-1] for label in view.reading.labels]
        together = 1 if len(marks) <= height - 2 else 2  # queries on a line
        margin = 2 * together + 1
        count = min(len(marks), (width - margin) // 2)
        keys = range(max(view.query + 1 - count, 0), max(view.query + 1, count))
        room = max(margin + 2 * count + 2, len(self.head.name) + margin + 2)
        self.follow_across(every.index(self.head), (width + 2) // room, len(every))
        total = -(-len(marks) // together)
        self.follow_down(view.query // together, height - 2, total)
        self.entitle(f"Attention: {view.row_name}", "· masked")

        blocks = []
        for head in every[self.across.start : self.across.stop]:
            shares = view.reading.pairs(head)[:, keys]
            pixels = image_lines(shares.repeat(2, axis=1).repeat(2 // together, axis=0), 1, self.palette)
            lines = [
                [span(" " * margin), span(head.name, BOLD if head == self.head else DIM)],
                [span(" " * margin + "".join(left(marks[key], 2) for key in keys), DIM)],
            ]
            for y in self.down:
                queries = range(y * together, min((y + 1) * together, len(marks)))
                names = [span(left(marks[q], 2), CURSOR if q == view.query else PLAIN) for q in queries]
                seen = max(0, min(queries.stop - keys.start, count))
                gap = span(" " * (margin - 2 * len(queries)))
                lines.append([*names, gap, *pixels[y][: 2 * seen], span("· " * (count - seen), DIM)])
            blocks.append(lines)
        return beside(blocks, [room] * len(blocks))


class Heads(ScrollingText):
    LEGEND = {
        "a → b": "the mean share of a's attention that goes to b",
        "even": "what a head gives if it looks at every place alike",
    }

    def content(self, width: int) -> tuple[str, list[Line]]:
        def row(head: str, share: float) -> Cells:
            return [
                span(f"  {head}", DIM),
                Meter(share, self.palette.side(True)),
                span(share_text(share), BOLD),
            ]

        found = habits(self.view.now)
        lines: list[Line] = []
        for name, shares in found.shares.items():
            lines += aligned([[span(name), span(f"even: {share_text(found.even[name])}", DIM)]], "*>", width)
            lines += aligned([row(*pair) for pair in shares.items()], "<*>", width)
        return f"Heads, on {found.rows}", lines
