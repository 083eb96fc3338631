"""The Graph screen's panels: the circuit, its values, and the arithmetic of the present step."""

from dataclasses import dataclass
from functools import lru_cache
from textwrap import wrap

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab.analysis.circuit.quantities import Quantity
from gatelab.analysis.circuit.steps import CircuitStep, Steps
from gatelab.analysis.circuit.wiring import Point
from gatelab.graph.arrays import Array
from gatelab.graph.entries import Index
from gatelab_tui.drawing.canvas import Line, left, nearest, right, shortened, span
from gatelab_tui.drawing.circuit import Lettering, fitting, value_text
from gatelab_tui.drawing.equations import Equation, with_shapes
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, KEY, PLAIN
from gatelab_tui.panels.panel import Cursor, Scrolling, Showing

_HEAVY = str.maketrans("─│╮╯", "━┃┓┛")
_GRADIENT = Style(color="magenta", bold=True)  # not blue or orange, which stand for signs
_fitting = lru_cache(maxsize=2)(fitting)


@dataclass(frozen=True)
class CircuitView:
    steps: Steps
    number: int  # of the step on show
    selected: int  # among the entries of the points
    digits: int
    points: list[Point]  # those whose entries are listed

    @property
    def step(self) -> CircuitStep:
        return self.steps.all[self.number]

    @property
    def entry(self) -> Quantity | None:
        """The selected entry, if there are any."""
        rest = self.selected
        for point in self.points:
            if rest < point.value.size:
                return Quantity(point, tuple(map(int, np.unravel_index(rest, point.shape))))
            rest -= point.value.size
        return None

    @property
    def rows(self) -> list[range]:
        """The numbers of the entries on each line. A vector takes one line."""
        rows = [range(0)]
        for point in self.points:
            height, width = np.atleast_2d(point.value).shape
            for _ in range(height):
                rows.append(range(rows[-1].stop, rows[-1].stop + width))
        return rows[1:]

    def number_of(self, point: Point, at: Index = ()) -> int:
        before = sum(other.value.size for other in self.points[: self.points.index(point)])
        return before + (int(np.ravel_multi_index(at, point.shape)) if at else 0)

    def moved(self, dx: int, dy: int) -> int:
        """The number of the entry that is so far from the selected one."""
        rows = self.rows or [range(1)]
        line = next(line for line, row in enumerate(rows) if self.selected in row)
        row = rows[nearest(line + dy, len(rows))]
        return row[nearest(self.selected - rows[line].start + dx, len(row))]

    @property
    def is_at_fault(self) -> bool:
        return bool(self.steps.circuit.fault) and self.number == len(self.steps.all) - 1


class CircuitMap(Cursor, Showing[CircuitView]):
    """The circuit. One that is too large scrolls to follow the step, or with the arrows."""

    name_in_help = "Circuit"
    LEGEND = {
        "(+) (×)": "a gate: one operation on the wires that enter it",
        "on a wire": "its value, and beneath that its gradient",
    }
    _followed: CircuitStep | None = None
    _shift = (0, 0)  # from the panel to the drawing
    _marks: list[Lettering] = []

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        drawing = _fitting(view.steps, view.digits, width, height)
        self._marks = list(drawing.marks(view.number))
        if view.step != self._followed:
            self._followed = view.step
            self._move_to(*self._corner_for(view, width, height))
        self.follow_across(self.across.start, width, drawing.width)
        self.follow_down(self.down.start, height, drawing.height)
        self._shift = (
            self.across.start - max(width - drawing.width, 0) // 2,
            self.down.start - max(height - drawing.height, 0) // 2,
        )
        what = "shapes" if view.steps.circuit.has_arrays else "values"
        note = "" if self.more else f"{what} on the wires, gradients beneath"
        self.entitle(view.steps.circuit.formula, note)

        sheet = Page(width, height)
        for mark in self._marks:
            if mark.y in self.down:
                self._write(sheet, mark, view)
        return sheet.lines()

    def _corner_for(self, view: CircuitView, width: int, height: int) -> tuple[int, int]:
        """The top left of the part to show. It moves only if the step's gate is near an edge or beyond."""
        if view.step.kind == "inputs":
            return 0, 0
        role = "name" if view.step.kind == "add" else "gate"
        mark = next(mark for mark in self._marks if mark.point is view.step.point and mark.role == role)
        x = self.across.start
        y = self.down.start
        if not x + width // 4 <= mark.x < x + width * 3 // 4:
            x = mark.x - width // 2
        if not y + 2 <= mark.y < y + height - 3:
            y = mark.y - height // 2
        return x, y

    def _write(self, sheet: Page, mark: Lettering, view: CircuitView) -> None:
        x = mark.x - self._shift[0]
        text = mark.text
        is_lit = _is_lit(mark, view.step)
        if mark.role == "wire":  # unlike a number, it may be cut at the edge
            text = text[max(-x, 0) : max(sheet.width - x, 0)]
            text = text.translate(_HEAVY) if is_lit else text
            x = max(x, 0)
        sheet.write(x, mark.y - self._shift[1], text, self._style(mark, view, is_lit))

    def _style(self, mark: Lettering, view: CircuitView, is_lit: bool) -> Style:
        is_forward = view.step.kind == "forward"
        match mark.role:
            case "gate" if is_lit:
                return BAD + CURSOR if view.is_at_fault else CURSOR
            case "name" if view.entry and mark.point is view.entry.point:
                return BOLD + Style(underline=True)
            case "gate" | "name":
                return BOLD if mark.point.is_named or mark.role == "gate" else PLAIN
            case "value":
                return CURSOR if is_lit and is_forward and mark.point is view.step.point else BOLD
            case "gradient":
                return _GRADIENT + CURSOR if is_lit else _GRADIENT
        return KEY if is_lit else DIM

    def _move_to(self, x: int, y: int) -> None:
        self.across = range(x, 0)
        self.down = range(y, 0)

    def action_move(self, dx: int, dy: int) -> None:
        if self.more:
            self._move_to(self.across.start + 8 * dx, self.down.start + 2 * dy)
            self.redraw()
        elif dy:
            self.select(self.view.moved(0, dy))

    def point(self, x: int, y: int, twice: bool) -> None:
        view = self.view
        for mark in self._marks:
            is_hit = mark.y == y + self._shift[1] and 0 <= x + self._shift[0] - mark.x < cell_len(mark.text)
            if is_hit and mark.point in view.points:
                self.select(view.number_of(mark.point), edit=twice)
                return


def _is_lit(mark: Lettering, step: CircuitStep) -> bool:
    """Is a mark part of what a step reads or works out?"""
    is_own = mark.point is step.point
    leads_in = mark.wire is not None and mark.wire.target is step.point
    match step.kind:
        case "forward":
            return is_own or leads_in
        case "back":
            return leads_in or (is_own and mark.role == "gate")
        case "start" | "add":
            return is_own and mark.role != "gate"
    return False


class Inputs(Cursor, Showing[CircuitView]):
    """Each value beside its gradient, a row of a matrix to a line. With arrays, the gates' values follow."""

    LEGEND = {"gradient": "how fast the result rises with it; ? is not yet known"}
    _grid = (0, 1)  # where the values start, and the width of each

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        title = "Values" if any(point.gate for point in view.points) else "Inputs"
        if not view.points:
            self.entitle(title)
            return [[span("There are none.", DIM)]]
        rows = view.rows
        line = next(line for line, row in enumerate(rows) if view.selected in row)
        self.follow_down(line, height - 1, len(rows))
        owners = [(point, k) for point in view.points for k in range(len(np.atleast_2d(point.value)))]
        labels = dict(zip(view.points, shortened([point.name for point in view.points], max(width // 4, 3))))
        names = max(map(cell_len, labels.values()))

        def texts(array: Array, k: int, is_known: bool) -> list[str]:
            row = np.atleast_2d(array)[k].tolist()
            return [value_text(value, view.digits) if is_known else "?" for value in row]

        steps = view.steps
        listed = owners[self.down.start : self.down.stop]
        values = [texts(point.value, k, steps.has_value(point, view.number)) for point, k in listed]
        gradients = [texts(point.gradient, k, steps.has_gradient(point, view.number)) for point, k in listed]
        room, gradient_room = (
            max(len(text) for row in part for text in row) + 1 for part in (values, gradients)
        )
        most = max(map(len, values))
        fitting = (width - names - 1) // (room + gradient_room)
        across = self.follow_across(view.selected - rows[line].start, fitting, most)
        room = max(room, 6 // len(across))
        self._grid = (names, room)
        rest = max(width - 1 - names - room * len(across), 0)
        gradient_room = max(gradient_room, min(rest // len(across), 9))
        self.entitle(title)

        header = right("value", room * len(across))
        header += right("gradient", min(gradient_room * len(across) + 1, rest))
        lines = [[span(" " * names + header, DIM)]]
        for number, (point, k), own, rates in zip(self.down, listed, values, gradients):
            is_first = k == 0 or number == self.down.start
            lines.append([span(left(labels[point] if is_first else "", names), DIM if k else BOLD)])
            for column in across:
                text = own[column] if column < len(own) else ""
                is_selected = text and rows[number][column] == view.selected
                lines[-1] += [span(" "), span(right(text, room - 1), CURSOR if is_selected else PLAIN)]
            shown = rates[across.start : across.stop] if point.varies else []
            lines[-1].append(span(" " + "".join(right(text, gradient_room) for text in shown), _GRADIENT))
        return lines

    def action_move(self, dx: int, dy: int) -> None:
        self.select(self.view.moved(dx, dy))

    def point(self, x: int, y: int, twice: bool) -> None:
        for row in self.view.rows[self.down.start + y - 1 :][: bool(y)]:
            start, room = self._grid
            column = self.across.start + max(x - start, 0) // room % len(self.across)
            self.select(row[min(column, len(row) - 1)], edit=twice)


def _array_lines(view: CircuitView, width: int) -> list[Line]:
    """A step's rules for arrays. The selected array's comes first, with its entry's arithmetic beneath."""
    rules = [rule for rule, _ in view.steps.rules(view.step)]
    entry = view.entry
    sources = [wire.source for wire in view.step.point.wires if wire.source.varies]
    if entry and view.step.kind == "back" and entry.point is sources[-1]:
        rules.reverse()
    parts = [with_shapes(_wrapped_rule(rule.text, width), rule.shapes, width) for rule in rules]
    if entry and (entry.at or rules) and (latest := view.steps.latest(entry, view.number)):
        parts.insert(1, Equation.of(latest, view.digits, is_main=True).lines(width))
    return [line for part in parts for line in part]


def _wrapped_rule(text: str, width: int) -> list[Line]:
    return [[span(line, BOLD)] for line in wrap(text, max(width, 8), subsequent_indent="    ")]


class GateWorking(Scrolling, Showing[CircuitView]):
    def content(self, width: int) -> tuple[str, list[Line]]:
        view = self.view
        step = view.step
        equations = [Equation.of(part, view.digits) for part in view.steps.working(step)]
        lines = [line for equation in equations for line in equation.lines(width)]
        if step.kind == "inputs":
            lines = [[span("Press . for the first gate.")]]
        elif view.steps.circuit.has_arrays:
            lines += _array_lines(view, width)
        name = step.point.name
        title = {
            "inputs": "Start",
            "forward": f"Forward: {name} = {step.point.text}",
            "start": "Back: the start",
            "back": f"Back through {name} = {step.point.text}",
            "add": f"Back: the paths to {name}",
        }[step.kind]
        self.tip = f"step {view.number} of {len(view.steps.all) - 1}"
        return title, lines
