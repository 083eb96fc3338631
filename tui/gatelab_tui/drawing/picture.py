"""A picture of a network in characters: shading, lines, the rows, and then names where they fit.

It paints its own pale ground, so it is the same on light and dark.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import pi
from string import ascii_letters

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rich.cells import cell_len
from rich.style import Style

from gatelab.analysis.pictures.picture import MOST_BADGES, UNSEEN, Picture, UnitLine
from gatelab.graph.arrays import Array, Indices
from gatelab_tui.drawing.canvas import clipped
from gatelab_tui.drawing.page import Page, Spot, stroke
from gatelab_tui.drawing.palette import BOLD, DIM, PLAIN

# For each class: its grounds, from unsure to sure, and then the dark colour of its rows.
_CLASSES = (
    ((230, 223, 216), 166),
    ((195, 153, 111), 26),
    ((194, 157, 114), 28),
    ((225, 219, 183), 91),
    ((230, 229, 221), 94),
    ((224, 217, 210), 124),
    ((195, 159, 116), 30),
    ((231, 225, 218), 162),
    ((230, 193, 149), 64),
    ((254, 252, 250), 239),
)
_NEUTRAL = 255
_SHAPES = "○●▲■◆▼△□" + ascii_letters
_HATCHES = (" ", "░", "·", "╱", "▒", "╲", ":", "-", "~", "|")  # each class's ground, where there is no colour


def _colour(number: int) -> str:
    return f"color({number})"


@dataclass(frozen=True)
class Inks:
    coloured: bool
    boundary: Style
    line: Style
    selected: Style
    trail: Style
    proof: Style
    words: Style
    wrong: Style

    def ground(self, number: int, level: int) -> str | None:
        """The colour behind a point of some class, or of none. The levels are 0, 1 and 2."""
        if not self.coloured:
            return None
        return _colour(_NEUTRAL if number < 0 else _CLASSES[number % len(_CLASSES)][0][level])

    def hatch(self, number: int) -> str:
        return " " if self.coloured or number < 0 else _HATCHES[number % len(_HATCHES)]

    def shape(self, number: int) -> str:
        return "·" if number < 0 else _SHAPES[number % len(_SHAPES)]

    def dot(self, number: int) -> Style:
        if not self.coloured:
            return BOLD
        return _DOTS[-1 if number < 0 else number % len(_CLASSES)]

    def badge(self, number: int) -> Style:
        return _BADGES[-1 if number < 0 else number % len(_CLASSES)]


_DOTS = [Style(color=_colour(dark), bold=True) for _, dark in _CLASSES]
_BADGES = [Style(color=_colour(231), bgcolor=_colour(dark), bold=True) for _, dark in _CLASSES]

COLOURED = Inks(
    coloured=True,
    boundary=Style.parse("bold color(16)"),
    line=Style.parse("color(239)"),
    selected=Style.parse("bold color(127)"),
    trail=Style.parse("color(244)"),
    proof=Style.parse("bold color(22)"),
    words=Style.parse("color(235)"),
    wrong=Style.parse("bold color(231) on color(88)"),
)
HATCHED = Inks(
    coloured=False,
    boundary=BOLD,
    line=DIM,
    selected=Style.parse("bold magenta"),
    trail=DIM,
    proof=Style.parse("bold green"),
    words=PLAIN,
    wrong=Style.parse("bold reverse red"),
)


_LEVELS = (0.1, 0.6)  # the strengths at which the shading deepens
_ARROWS = "→↗↑↖←↙↓↘"

RowName = Callable[[int], str]


def paint(picture: Picture, width: int, height: int, inks: Inks, name: RowName, name_all: bool) -> Page:
    """Draw a picture. Rows are named if they are in a proof, or if there are few and `name_all` is set."""
    sheet = Page(width, height)
    _shade(sheet, picture, inks)
    _draw_curves(sheet, picture, inks)
    has_badges = picture.has_few_rows
    if not has_badges:
        _draw_dots(sheet, picture, inks)
    badged = np.isin(picture.dots.rows, picture.proof_rows)
    if has_badges:
        badged |= ~picture.dots.behind
    groups = _by_spot(sheet, picture, np.flatnonzero(badged).tolist())
    for spot, members in groups.items():
        _draw_badge(sheet, picture, inks, spot, members)
    for spot, members in groups.items():
        rows = picture.dots.rows[members].tolist()
        if proved := [row for row in rows if row in picture.proof_rows]:
            _write_beside(sheet, spot, _names(proved, name), inks.proof)
        elif name_all and UNSEEN not in rows:
            _write_beside(sheet, spot, _names(rows, name), inks.words)
    if picture.boundary_name and len(picture.boundary):
        _name_boundary(sheet, picture, inks)
    for line in sorted(picture.lines, key=lambda line: not line.selected):
        if line.selected or not picture.proof_rows:
            _name_line(sheet, line, inks.selected if line.selected else inks.line)
    if len(picture.class_names) > 2 or not picture.has_one_letter_classes:
        _name_regions(sheet, picture, inks)
    _draw_headline(sheet, picture.headline, inks)
    return sheet


def _centres(sheet: Page, picture: Picture) -> tuple[Indices, ...]:
    """Indices into the shading's grid, of the point nearest the middle of each character."""
    height, width = picture.shading.classes.shape
    ups = np.rint((1 - (np.arange(sheet.height) + 0.5) / sheet.height) * (height - 1))
    alongs = np.rint((np.arange(sheet.width) + 0.5) / sheet.width * (width - 1))
    return np.ix_(ups.astype(np.int64), alongs.astype(np.int64))


def _shade(sheet: Page, picture: Picture, inks: Inks) -> None:
    classes, strength = picture.shading
    centres = _centres(sheet, picture)
    # One number for each pair of a class and a level, so that each is looked up once.
    kinds = 3 * classes[centres] + np.digitize(strength[centres], _LEVELS)
    grounds = {kind: inks.ground(kind // 3, kind % 3) for kind in set(kinds.ravel().tolist())}
    hatches = {kind: inks.hatch(kind // 3) for kind in grounds}
    sheet.grounds = [[grounds[kind] for kind in line] for line in kinds.tolist()]
    if not inks.coloured:
        sheet.glyphs = [[hatches[kind] for kind in line] for line in kinds.tolist()]
        sheet.inks = [[DIM] * sheet.width for _ in range(sheet.height)]


def _draw_curves(sheet: Page, picture: Picture, inks: Inks) -> None:
    size = sheet.width, sheet.height
    if len(picture.trails):
        sheet.trace(stroke(picture.trails, *size, dashed=True), inks.trail)
    others = [line.segments for line in picture.lines if not line.selected]
    if others:
        sheet.trace(stroke(np.concatenate(others), *size), inks.line)
    for segments in (picture.boundary, picture.curve):
        if len(segments):
            sheet.trace(stroke(segments, *size, thick=True), inks.boundary, merge=False)
    for line in picture.lines:
        if line.selected:
            sheet.trace(stroke(line.segments, *size), inks.selected, merge=False)
    if len(picture.proof):
        sheet.trace(stroke(picture.proof, *size), inks.proof, merge=False)


def _draw_dots(sheet: Page, picture: Picture, inks: Inks) -> None:
    """One character for each row of many. Those that crowd on a thick curve take turns with it."""
    dots = picture.dots
    few_wrong = np.count_nonzero(dots.wrong) <= MOST_BADGES
    spots = sheet.spots(dots.places)
    classes = dots.classes.tolist()
    wrong = dots.wrong.tolist()
    unseen = (dots.rows == UNSEEN).tolist()
    # Of the rows in one character, a wrong one is shown before a right one, and a trained one before others.
    least_first = np.lexsort((dots.rows != UNSEEN, dots.wrong)).tolist()
    shown = {tuple(spots[dot]): dot for dot in least_first}
    glyphs = {number: glyph_of(picture, inks, number) for number in set(classes)}
    on_curve: set[Spot] = set()
    for (column, line), dot in sorted(shown.items()):
        marked = wrong[dot] and few_wrong
        if sheet.inks[line][column] is inks.boundary and sheet.dots[line, column] and not marked:
            if on_curve & {(column - 1, line), (column, line - 1)}:
                continue
            on_curve.add((column, line))
        number = classes[dot]
        faint = inks.coloured and unseen[dot]
        sheet.glyphs[line][column] = "✗" if marked else "·" if faint else glyphs[number]
        sheet.inks[line][column] = inks.dot(number)


def _by_spot(sheet: Page, picture: Picture, dots: list[int]) -> dict[Spot, list[int]]:
    """Group rows by where their badges go. Rows whose badges would overlap share one."""
    groups: dict[Spot, list[int]] = {}
    for dot in dots:
        column, line = sheet.spot(*picture.dots.places[dot])
        column = max(1, min(column, sheet.width - 2))
        near = (spot for spot in groups if spot[1] == line and abs(spot[0] - column) < 3)
        groups.setdefault(next(near, (column, line)), []).append(dot)
    return groups


def _draw_badge(sheet: Page, picture: Picture, inks: Inks, spot: Spot, members: list[int]) -> None:
    column, line = spot
    dots = picture.dots
    classes = set(dots.classes[members].tolist())
    number = classes.pop() if len(classes) == 1 else -1
    glyph = "◐" if classes else glyph_of(picture, inks, number)
    if inks.coloured:
        sheet.write(column - 1, line, "▐ ▌", inks.dot(number))
        sheet.write(column, line, glyph, inks.badge(number))
    else:
        sheet.write(column - 1, line, f" {glyph} ", BOLD)
    if dots.wrong[members].any() and not (picture.headline or picture.proof_rows):
        sheet.write(column + 1, line, "✗", inks.wrong)


def glyph_of(picture: Picture, inks: Inks, number: int) -> str:
    """A class's mark: its name if that is one letter, unless two shapes tell the classes apart better."""
    is_clearer = len(picture.class_names) > 3 or (inks.coloured and picture.has_few_rows)
    is_named = is_clearer and picture.has_one_letter_classes and number >= 0
    return picture.class_names[number] if is_named else inks.shape(number)


def _names(rows: list[int], name: RowName) -> str:
    return " ".join(map(name, rows)) if len(rows) <= 2 else f"{len(rows)} rows"


def _write_beside(sheet: Page, spot: Spot, text: str, ink: Style) -> None:
    column, line = spot
    length = cell_len(text)
    centred = max(0, min(column - length // 2, sheet.width - length))
    options = [(centred, line + 1), (centred, line - 1), (column + 3, line), (column - 2 - length, line)]
    for of_lines in (True, False):
        for option in options:
            if sheet.is_free(*option, length, of_lines):
                sheet.write(*option, text, ink)
                return


def _name_line(sheet: Page, line: UnitLine, ink: Style) -> None:
    """Name a unit's line near one end, with an arrow towards the side on which the unit fires.

    The name goes beside the line if there is room, and otherwise across it.
    """
    beside = []
    across = []
    for x, y in _from_the_ends(line.segments):
        angle = line.uphill(x, y)
        text = line.name if line.Z is None else line.name + _ARROWS[round(angle / (pi / 4)) % 8]
        column, row = sheet.spot(x, y)
        centred = max(0, min(column - len(text) // 2, sheet.width - len(text)))
        if pi / 3 < abs(angle) < 2 * pi / 3:
            beside.append((centred, row - 1 if angle > 0 else row + 1, text))
        else:
            beside.append((column + 2 if abs(angle) < pi / 2 else column - len(text) - 1, row, text))
        across.append((centred, row, text))
    for options, of_lines in ((beside[:8], True), (across, False)):
        for column, row, text in options:
            if sheet.is_free(column, row, len(text), of_lines):
                sheet.write(column, row, text, ink)
                return


def _name_boundary(sheet: Page, picture: Picture, inks: Inks) -> None:
    """Name the boundary. The name lies across the line, so that it is not taken for a row's."""
    text = picture.boundary_name
    for x, y in _from_the_ends(picture.boundary):
        column, row = sheet.spot(x, y)
        column = max(0, min(column - len(text) // 2, sheet.width - len(text)))
        if sheet.is_free(column, row, len(text), of_lines=False):
            sheet.write(column, row, text, inks.boundary)
            return


def _from_the_ends(segments: Array) -> list[list[float]]:
    """Some places along a line, the nearest to the picture's edge first."""
    middles = segments.mean(axis=1)
    order = np.argsort(-np.abs(middles - 0.5).max(axis=1), kind="stable")
    places: list[list[float]] = middles[order[:: max(1, len(order) // 12)]].tolist()
    return places


def _name_regions(sheet: Page, picture: Picture, inks: Inks) -> None:
    """Write each class's name in its own region, clear of the rows and the lines."""
    classes = picture.shading.classes[_centres(sheet, picture)]
    taken = sheet.written | (sheet.dots > 0)
    taken[0, : cell_len(picture.up.name) + 2] = True  # where a long name of the upward axis goes
    for column, line in sheet.spots(picture.dots.places):
        taken[line, max(0, column - 1) : column + 2] = True
    for number in np.unique(classes[classes >= 0]).tolist()[:10]:
        text = clipped(picture.class_names[number], 12) if picture.class_names else ""
        if not text or cell_len(text) > sheet.width:
            continue
        clear = (classes == number) & ~taken
        lines, columns = np.nonzero(sliding_window_view(clear, cell_len(text), axis=1).all(axis=2))
        if len(lines):
            # The furthest from the centre, where the rows are least likely to come.
            best = np.hypot(columns + (cell_len(text) - sheet.width) / 2, 2 * lines - sheet.height).argmax()
            sheet.write(int(columns[best]), int(lines[best]), text, inks.dot(number))


def _draw_headline(sheet: Page, headline: str, inks: Inks) -> None:
    lines = [clipped(line, sheet.width) for line in headline.splitlines()]
    for number, text in enumerate(lines, (sheet.height - len(lines)) // 2):
        sheet.write((sheet.width - cell_len(text)) // 2, number, text, inks.boundary)
