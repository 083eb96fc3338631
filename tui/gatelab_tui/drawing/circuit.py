"""A circuit in characters, for the Graph screen and for `gatelab graph`.

Each value is written on its wire, with its gradient beneath, and an array as its shape.
A value that is used more than once is drawn once, and wherever it is used a wire starts from its name.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from rich.cells import cell_len

from gatelab.analysis.circuit.steps import Steps
from gatelab.analysis.circuit.wiring import Point, Wire
from gatelab.graph.arrays import Array
from gatelab.graph.nodes import shape_text
from gatelab.text.numerals import MINUS, exact, numeral

Role = Literal["wire", "name", "gate", "value", "gradient", "slope"]


class Lettering(NamedTuple):
    x: int
    y: int
    text: str
    role: Role
    point: Point  # the gate, or the value on the wire
    wire: Wire | None = None  # None for a gate, and for the wire that ends a tree


class Spacing(NamedTuple):
    pitch: int  # lines from one input to the next
    names: bool = True  # are unnamed gates given theirs, such as g1?
    slopes: bool = True
    stretch: int = 0  # extra wire on each side of a value
    raised: bool = False  # does a value go above its wire where it can, so that the wire can be short?


def fitting(steps: Steps, digits: int, width: int, height: int, most_stretch: int = 6) -> "CircuitDrawing":
    """The fullest drawing that fits, or else the tightest."""
    wires = [wire for point in steps.circuit.reached if not point.has_arrays for wire in point.wires]
    slopes = {wire: steps.slope(wire).result.value for wire in wires if wire.source.varies}
    tightest = CircuitDrawing(steps, slopes, digits, Spacing(2, names=False, slopes=False, raised=True))
    if tightest.width > width:
        return tightest
    pitch = next((pitch for pitch in (4, 3) if tightest.height // 2 * pitch - pitch + 2 <= height), 2)
    stretched = [Spacing(pitch, stretch=stretch) for stretch in range(most_stretch, -1, -1)]
    for spacing in (*stretched, Spacing(pitch, slopes=False), Spacing(pitch, names=False, slopes=False)):
        drawing = CircuitDrawing(steps, slopes, digits, spacing)
        if drawing.width <= width:
            return drawing
    return CircuitDrawing(steps, slopes, digits, tightest.spacing._replace(pitch=pitch))


def value_text(value: float, digits: int) -> str:
    """A number without added zeros, so that 3 and 0.5 stay as they are."""
    return min(numeral(value, digits), _typeset(value), key=len)


def _on_wire(array: Array, digits: int) -> str:
    """A number, or else the array's shape."""
    return f"[{shape_text(array.shape)}]" if array.ndim else value_text(float(array), digits)


def _typeset(value: float) -> str:
    return exact(value + 0.0).replace("-", MINUS)


class _End(NamedTuple):
    """Where a wire leaves what has been drawn."""

    x: int
    y: int
    is_clear_above: bool = False
    overhang: int = 0  # how far a label may reach back over the gate


class CircuitDrawing:
    """Where every part of a circuit goes. Unknown numbers keep their room, so nothing moves between steps."""

    def __init__(self, steps: Steps, slopes: dict[Wire, float], digits: int, spacing: Spacing) -> None:
        self.spacing = spacing
        self._steps = steps
        self._slopes = slopes
        self._digits = digits
        self._marks: list[Lettering] = []
        self._next_line = 0
        self._indent = max(map(cell_len, steps.circuit.inputs), default=0)
        for point in steps.circuit.gates:
            if len(point.uses) != 1:
                self._tree(point)
        self.width = max(mark.x + cell_len(mark.text) for mark in self._marks)
        self.height = self._next_line - spacing.pitch + 2

    def marks(self, number: int) -> Iterator[Lettering]:
        """What shows once the step of that number is done. Later marks go over earlier ones."""
        steps = self._steps
        for mark in self._marks:
            match mark.role:
                case "value":
                    shows = steps.has_value(mark.point, number)
                case "gradient" | "slope" if mark.wire:
                    shows = steps.has_share(mark.wire, number)
                case "gradient":
                    shows = steps.has_gradient(mark.point, number)
                case _:
                    shows = True
            if shows:
                yield mark

    def as_text(self) -> list[str]:
        """The circuit as plain lines, with every step done."""
        lines = [[" "] * self.width for _ in range(self.height)]
        for x, y, text, *_ in self.marks(len(self._steps.all)):
            lines[y][x : x + cell_len(text)] = _cells(text)
        return ["".join(line).rstrip() for line in lines]

    def _tree(self, point: Point) -> None:
        start = self._gate(point)
        end = start.x + self._length(point, None, start)
        self._wire(point, None, start, end)
        self._marks.append(Lettering(end, start.y, "▶", "wire", point))
        self._marks.append(Lettering(end + 2, start.y, point.name, "name", point))

    def _gate(self, point: Point) -> _End:
        symbol, wires = _face(point)
        starts = [self._source(wire) for wire in wires]
        overhang = len(symbol) // 2 if len(wires) == 1 else 0
        left = max(
            start.x + self._length(wire.source, wire, start, overhang) for wire, start in zip(wires, starts)
        )
        line = (starts[0].y + starts[-1].y) // 2
        middle = left + len(symbol) // 2
        for wire, start in zip(wires, starts):
            self._wire(wire.source, wire, start, left)
            if start.y != line:
                corner = "─" * (middle - left) + ("╮" if start.y < line else "╯")
                self._marks.append(Lettering(left, start.y, corner, "wire", wire.source, wire))
                for y in range(min(start.y, line) + 1, max(start.y, line)):
                    self._marks.append(Lettering(middle, y, "│", "wire", wire.source, wire))
        self._marks.append(Lettering(left, line, symbol, "gate", point))
        return _End(left + len(symbol), line, len(wires) > 1 or starts[0].is_clear_above, overhang)

    def _source(self, wire: Wire) -> _End:
        point = wire.source
        if _is_inline(point):
            return self._gate(point)
        line = self._next_line
        self._next_line += self.spacing.pitch
        indent = max(self._indent - cell_len(point.name), 0)
        self._marks.append(Lettering(indent, line, point.name, "name", point, wire))
        return _End(indent + cell_len(point.name) + 1, line)

    def _wire(self, point: Point, wire: Wire | None, start: _End, end: int) -> None:
        name, value, gradient, slope = self._labels(point, wire)
        self._marks.append(Lettering(start.x, start.y, "─" * (end - start.x), "wire", point, wire))
        if self._is_raised(start):
            x = start.x - start.overhang + 1
            self._marks.append(Lettering(x, start.y - 1, name.lstrip(), "name", point, wire))
            self._marks.append(
                Lettering(x + cell_len(name.lstrip()), start.y - 1, value, "value", point, wire)
            )
            self._marks.append(Lettering(x, start.y + 1, gradient, "gradient", point, wire))
            return
        x = start.x + 1 + self.spacing.stretch
        value_at = x + cell_len(name.rstrip())
        under = max(start.x, value_at + 1 + len(value) - len(gradient))
        self._marks.append(Lettering(x, start.y, name, "name", point, wire))
        self._marks.append(Lettering(value_at, start.y, f" {value} ", "value", point, wire))
        self._marks.append(Lettering(under, start.y + 1, gradient, "gradient", point, wire))
        self._marks.append(Lettering(under + len(gradient), start.y + 1, slope, "slope", point, wire))

    def _length(self, point: Point, wire: Wire | None, start: _End, overhang: int = 0) -> int:
        """The least length of a wire with room for its labels, which may `overhang` the gate at its end."""
        name, value, gradient, slope = self._labels(point, wire)
        if self._is_raised(start):
            widest = max(cell_len(name.lstrip() + value), len(gradient))
            return max(widest + 1 - start.overhang - overhang, 2)
        stretch = self.spacing.stretch
        to_value_end = stretch + cell_len(name.rstrip() + value) + 2
        return max(to_value_end + 2 + stretch, max(to_value_end, len(gradient)) + len(slope) + 1)

    def _is_raised(self, start: _End) -> bool:
        return self.spacing.raised and start.is_clear_above

    def _labels(self, point: Point, wire: Wire | None) -> tuple[str, str, str, str]:
        has_name = wire and _is_inline(point) and (point.is_named or self.spacing.names)
        value = _on_wire(point.value, self._digits)
        gradient = _on_wire(wire.share if wire else point.gradient, self._digits) if point.varies else ""
        slope = ""
        if self.spacing.slopes and wire in self._slopes and point.varies:
            slope = f" ◀ × {value_text(self._slopes[wire], self._digits)}"
        return f" {point.name} " if has_name else "", value, gradient, slope


def _is_inline(point: Point) -> bool:
    return point.gate is not None and len(point.uses) == 1


def _face(point: Point) -> tuple[str, list[Wire]]:
    """A gate's symbol, and the wires to draw. A constant beside another input goes inside: (1 +)."""
    assert point.gate
    symbol = point.gate.symbol
    wires = point.wires
    constants = [wire for wire in wires if not (wire.source.gate or wire.source.varies or wire.source.shape)]
    if len(wires) == 2 and len(constants) == 1:
        source = constants[0].source
        constant = source.name or _typeset(float(source.value))
        symbol = f"{constant} {symbol}" if constants[0] is wires[0] else f"{symbol} {constant}"
        wires = [wire for wire in wires if wire not in constants]
    return f"({symbol})", wires


def _cells(text: str) -> list[str]:
    """A wide letter is followed by an empty cell."""
    return [cell for letter in text for cell in [letter, ""][: cell_len(letter)]]
