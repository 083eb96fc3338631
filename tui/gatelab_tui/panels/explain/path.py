"""The way from a weight to the loss. Values go forward above, and gradients come back below.

w(h1,x1) ──▶ Z(h1) ─σ─▶ h1 ──▶ Z(Y) ─σ─▶ Y ──▶ C
 0.500       0.700     0.668
       × 1       × 0.222
−0.0561 ◀── −0.0561 ◀── −0.253 ◀── …
"""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style

from gatelab.analysis.worked.chain import Branch, Chain, Station
from gatelab.analysis.worked.terms import Phase, Term
from gatelab.graph.arithmetic import Operand, written
from gatelab.text.numerals import numeral
from gatelab.text.wording import listed
from gatelab_tui.drawing.canvas import Line, clipped, left
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, KEY, PLAIN

_GUTTER = 6
_LONGEST_STRETCH = 10


class Rung(NamedTuple):
    """A value on the path, and its link to the next. Unknown numbers keep their room, so nothing moves."""

    name: str
    value: str
    gradient: str
    gradient_name: str = ""
    gate: str = ""  # what makes the next value from this one
    slope: str = ""
    slope_name: str = ""
    has_value: bool = True
    has_gradient: bool = True
    is_current: bool = False  # is it being worked out now?
    is_lit: bool = False  # is its link to the next being used now?
    is_far: bool = False  # are some values left out before the next?

    @property
    def width(self) -> int:
        return max(cell_len(self.name), len(self.value), len(self.gradient))


class Branching(NamedTuple):
    """The end of a path whose last value feeds several others."""

    onward: str  # their names
    heading: str
    paths: Sequence[Sequence[str]]  # a line for each, in parts; the later parts go if there is no room


def width_needed(rungs: Sequence[Rung], fork: Branching | None) -> int:
    return _GUTTER + sum(rung.width for rung in rungs) + sum(_gaps(rungs)) + _fork_width(fork, parts=1)


def _gaps(rungs: Sequence[Rung]) -> list[int]:
    """The room between each rung and the next, for an arrow with its gate on it and for its slope."""
    return [
        max(
            4,
            cell_len(rung.gate)
            + 5
            - (rung.width - cell_len(rung.name) + later.width - cell_len(later.name)) // 2,
            len(rung.slope) + 4 - (rung.width + later.width) // 2,
        )
        for rung, later in pairwise(rungs)
    ]


def _fork_width(fork: Branching | None, parts: int) -> int:
    return 7 + max(cell_len("".join(path[:parts])) for path in fork.paths) if fork else 0


class Ladder:
    """Draws a path's rungs: names and values above, and slopes and gradients below."""

    def __init__(self, rungs: Sequence[Rung], fork: Branching | None, width: int, roomy: bool) -> None:
        """A `roomy` one also names each slope and each gradient."""
        self._rungs = rungs
        self._fork = fork
        self._roomy = roomy
        self._going_back = any(rung.has_gradient for rung in rungs)
        self._back = 5 if roomy else 3  # the line of the gradients
        self._sheet = Page(width, self._back + 1 + roomy)

        spare = width - width_needed(rungs, fork) + _fork_width(fork, parts=1) - _fork_width(fork, parts=2)
        stretch = max(0, min(spare // max(len(rungs) - 1, 1), _LONGEST_STRETCH))
        advances = [rung.width + gap + stretch for rung, gap in zip(rungs, _gaps(rungs))]
        self._lefts = list(accumulate(advances, initial=_GUTTER))

    def lines(self) -> list[Line]:
        self._sheet.write(0, 1, "value", DIM)
        self._sheet.write(0, self._back - 1, "slope", DIM)
        self._sheet.write(0, self._back, "grad", DIM)
        for number in range(len(self._rungs)):
            self._draw_rung(number)
        for number in range(len(self._rungs) - 1):
            self._draw_link(number)
        if self._fork:
            self._draw_fork(self._fork)
        return self._sheet.lines()[: None if self._going_back else 2]

    def _span(self, number: int, text: str) -> tuple[int, int]:
        """Where some text starts and ends, in the middle of a rung."""
        start = self._lefts[number] + (self._rungs[number].width - cell_len(text)) // 2
        return start, start + cell_len(text)

    def _put(self, number: int, line: int, text: str, style: Style) -> None:
        self._sheet.write(self._span(number, text)[0], line, text, style)

    def _draw_rung(self, number: int) -> None:
        rung = self._rungs[number]
        self._put(number, 0, rung.name, BOLD if rung.has_value else DIM)
        if rung.has_value:
            self._put(number, 1, rung.value, CURSOR if rung.is_current and not self._going_back else PLAIN)
        else:
            self._put(number, 1, "?", DIM)
        if rung.has_gradient:
            self._put(number, self._back, rung.gradient, CURSOR if rung.is_current else BOLD)
            if self._roomy and cell_len(rung.gradient_name) <= rung.width + 3:
                self._put(number, self._back + 1, rung.gradient_name, DIM)
        else:
            self._put(number, self._back, "?", DIM)

    def _draw_link(self, number: int) -> None:
        rung = self._rungs[number]
        later = self._rungs[number + 1]

        start = self._span(number, rung.name)[1] + 1
        length = self._span(number + 1, later.name)[0] - 1 - start
        is_lit = rung.is_lit and not self._going_back
        shaft = rung.gate.center(length - 1, _stroke(is_lit, rung.is_far))
        self._sheet.write(start, 0, shaft + "▶", KEY if is_lit else DIM)

        start = self._span(number, rung.gradient)[1] + 1
        length = self._span(number + 1, later.gradient)[0] - 1 - start
        is_lit = rung.is_lit and self._going_back
        arrow = "◀" + _stroke(is_lit, rung.is_far) * (length - 1)
        self._sheet.write(start, self._back, arrow, KEY if is_lit else DIM)
        if rung.has_gradient:
            middle = (sum(self._span(number, "")) + sum(self._span(number + 1, ""))) // 4
            self._centre(middle, self._back - 1, f"× {rung.slope}", KEY if rung.is_lit else PLAIN)
            if self._roomy:
                self._centre(middle, self._back - 2, rung.slope_name, DIM)

    def _centre(self, middle: int, line: int, text: str, style: Style) -> None:
        start = middle - cell_len(text) // 2
        if self._sheet.is_free(start, line, cell_len(text)):
            self._sheet.write(start, line, text, style)

    def _draw_fork(self, fork: Branching) -> None:
        sheet = self._sheet
        last = self._rungs[-1]
        x = self._lefts[-1] + last.width + 1
        if not last.has_gradient:
            onward = f"{last.gate.center(len(last.gate) + 2, '─')}▶ {fork.onward}"
            sheet.write(x, 0, clipped(onward, max(sheet.width - x, 0)), DIM)
            return
        style = KEY if last.is_lit else DIM
        top = self._back + 1 - len(fork.paths)
        sheet.write(x, self._back, "◀━━" if last.is_lit else "◀──", style)
        room = sheet.width - x - 6
        parts = 2 if _fork_width(fork, parts=2) - 7 <= room else 1
        if top > 0 and len(fork.heading) <= room:
            sheet.write(x + 6, top - 1, fork.heading, BOLD if last.is_lit else DIM)
        for line, path in enumerate(fork.paths, top):
            joint = "┻" if line == self._back else "┏" if line == top else "┣"
            sheet.write(x + 3, line, joint, style)
            sheet.write(x + 4, line, " " if line == top else "+", BOLD)
            sheet.write(x + 6, line, left("".join(path[:parts]), max(room, 0)), PLAIN)


def _stroke(is_lit: bool, is_far: bool) -> str:
    return "╌" if is_far else "━" if is_lit else "─"


MOST_PATHS = 4  # that are drawn where the way forks
_LONGEST_NAME = 11


class ChainPath:
    """What the ladder shows in a phase: the chain's numbers, as far as the epoch has got."""

    def __init__(self, chain: Chain, phase: Phase, digits: int, width: int) -> None:
        self._chain = chain
        self._phase = phase
        self._terms = chain.explanation.terms
        self._digits = digits
        self._width = width
        self._rungs: list[Rung] = []
        self._fork: Branching | None = None

    def follow(self, *weights: tuple[Term, int], through: Term) -> None:
        """Start from the first weight whose way shows the unit being worked, or else from that unit.

        Each weight is given as a Z and a column.
        """
        for Z, column in weights:
            shown = self._lay_out(self._chain.stations(Z, column), Z)
            if any(term and term._replace(kind=through.kind) == through for term, *_ in shown):
                return
        has_gradient = through.kind == "Z" or ("dY", through.layer) in self._terms.quantities
        self._rungs = []
        self._fork = None
        if has_gradient:
            self._lay_out(self._chain.stations_from(through), through)

    def lines(self, roomy: bool) -> list[Line]:
        if not self._rungs or width_needed(self._rungs, self._fork) > self._width:
            return []
        return Ladder(self._rungs, self._fork, self._width, roomy).lines()

    def _lay_out(self, stations: list[Station], Z: Term) -> list[Station]:
        """Make the rungs, and return the stations that fit. One link to the loss stands for the rest."""
        rungs = [self._rung(station, station.term or Z) for station in stations]
        self._fork = None if stations[-1].slope else self._fork_at(stations[-1].term or Z)
        self._rungs = rungs if self._fork else [*rungs, self._loss(Z)]
        count = len(stations)
        while width_needed(self._rungs, self._fork) > self._width and count > 2:
            count = count if self._fork else max(count - 2, 2)
            last = stations[count - 1]
            leap = rungs[count - 1]._replace(
                gate="", slope=self._number(last.gradient), slope_name=self._name(last.gradient), is_far=True
            )
            self._rungs = [*rungs[: count - 1], leap, self._loss(Z)]
            self._fork = None
        return stations[:count]

    def _rung(self, station: Station, term: Term) -> Rung:
        """A station's rung. A weight has no term, so it is given that of its Z."""
        kind, part = self._phase
        name = self._name(station.value)
        is_weight = station.term is None
        is_Z = not is_weight and term.kind == "Z"
        depth = self._terms.parts[term.layer]
        now = -1 if part is None else part
        is_here = not is_weight and depth == now
        ends = station.slope is not None and self._name(station.slope).startswith("∂C/")
        gate = ""
        if is_Z and not ends and not (f := self._terms.graph.layers[term.layer].f).is_linear:
            gate = f.symbol.text if f.symbol else f.name
        match kind:
            case "forward":
                # A weight, and the unit before, lead into this layer's Z.
                is_lit = depth + (not is_weight and not gate) == now
            case "loss":
                is_lit = ends
            case _:
                is_lit = is_here or kind == "gradient"
        return Rung(
            name=name if len(name) <= _LONGEST_NAME else _letters(name),
            value=self._number(station.value),
            gradient=("δ " if is_Z else "") + self._number(station.gradient),
            gradient_name=self._name(station.gradient),
            gate=gate,
            slope=self._number(station.slope) if station.slope else "",
            slope_name=self._name(station.slope) if station.slope else "",
            has_value=kind != "forward" or is_weight or depth <= now,
            has_gradient=kind in ("gradient", "update")
            or (kind == "delta" and not is_weight and depth >= now),
            is_current=is_weight
            if kind == "gradient"
            else is_here and (kind == "forward" or is_Z or ("Z", term.layer) not in self._terms.quantities),
            is_lit=is_lit,
        )

    def _loss(self, Z: Term) -> Rung:
        kind = self._phase.kind
        losses = self._chain.explanation.update.losses
        return Rung(
            name="Σ C_row" if self._terms.ties_rows else "C",
            value=numeral(losses.sum() if self._terms.ties_rows else losses[Z.at], self._digits),
            gradient="1",
            gradient_name="∂C/∂C",
            has_value=kind != "forward",
            has_gradient=kind not in ("forward", "loss"),
            is_current=kind == "loss",
        )

    def _fork_at(self, value: Term) -> Branching:
        branches = self._chain.branches(value)
        shares = max(len(self._number(branch.share)) for branch in branches)
        slopes = max((len(self._number(branch.slope)) for branch in branches if branch.slope), default=0)
        gradients = max(
            (len(self._number(branch.gradient)) for branch in branches if branch.gradient), default=0
        )
        paths = [self._path(branch, shares, slopes, gradients) for branch in branches]
        onward = [
            re.sub(r"^∂C/∂|^δ\((.*?)\)", r"\1", self._name(branch.gradient))
            for branch in branches
            if branch.gradient
        ]
        is_whole = len(onward) == len(branches)
        names = listed(list(dict.fromkeys(onward))) if is_whole else " ".join([*onward[:1], "…"])
        return Branching(names, f"{len(paths)} paths add" if is_whole else "the paths add", paths)

    def _path(self, branch: Branch, shares: int, slopes: int, gradients: int) -> list[str]:
        share = self._number(branch.share).rjust(shares)
        if not (branch.slope and branch.gradient):
            return [f"{share}   {self._name(branch.share) if branch.share.name else ''}"]
        slope = self._number(branch.slope).rjust(slopes)
        gradient = self._number(branch.gradient).rjust(gradients)
        return [f"{share} = {slope} × {gradient}", f"  {self._name(branch.gradient)}"]

    def _name(self, operand: Operand) -> str:
        return self._chain.explanation.now.table.by_class(written(operand, None))

    def _number(self, operand: Operand) -> str:
        return numeral(operand.value, self._digits)


def _letters(name: str) -> str:
    """A long name without its brackets, such as w or score. The panel's title has the whole of it."""
    return re.split(r"[(\[]", name)[0][:_LONGEST_NAME]
