"""Two pictures, and their key: a network's lines among the inputs, and the rows as its output sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message

from gatelab.analysis.pictures.hidden_space import has_own_axes, hidden_space
from gatelab.analysis.pictures.input_space import Unit, input_space, plane_of_proof
from gatelab.analysis.pictures.picture import UNSEEN, Picture
from gatelab.analysis.surface import Plane
from gatelab.analysis.unit_gates import role
from gatelab.experiments.sweeps.pictures import differences
from gatelab.graph.arrays import Array
from gatelab_tui import labels
from gatelab_tui.drawing.axes import bottom_labels, left_labels, with_axes
from gatelab_tui.drawing.canvas import Line, clipped, shortened, span
from gatelab_tui.drawing.palette import BOLD
from gatelab_tui.drawing.picture import COLOURED, HATCHED, Inks, glyph_of, paint
from gatelab_tui.panels.panel import CursorPanel
from gatelab_tui.state.view import View

Place = tuple[float, float]  # shares of a picture's width and height, from its bottom left
_WIDEST = 3  # columns for each line; a character is about twice as high as wide
_REACH = 2.5  # how many columns from a line the pointer can be and still take hold of it
_WHILE_MOVING = {
    "arrows": "Slide",
    "PgUp PgDn": "Turn",
    "end": "Flip",
    "shift+↑↓": "Steeper",
    "enter": "Keep",
    "esc": "Undo",
}


@dataclass
class Drag(Message):
    """The pointer went down on a unit's line at `start`, and is now at `end`."""

    panel: "PicturePanel"
    unit: Unit
    start: Place
    end: Place
    is_first: bool


class PicturePanel(CursorPanel):
    name_in_help = "Picture"
    takes_key: Callable[[str], bool] | None = None  # while a line is held, it is offered each key first
    _picture: Picture | None = None
    _body = Region()
    _gutter = 2
    _grabbed: tuple[Unit, Place] | None = None
    _has_dragged = False

    def __init__(self, source: Callable[[], View]) -> None:
        super().__init__(source)
        self.styles.padding = 0

    def picture(self, size: tuple[int, int]) -> Picture:
        raise NotImplementedError

    def movable(self, picture: Picture) -> dict[Unit, Array]:
        """The lines that the pointer can take hold of."""
        raise NotImplementedError

    def hint(self) -> str:
        """For the frame's lower edge. In a race, a side's first picture says how that side differs."""
        view = self.view
        own = [panel for panel in self.area.placed if panel.prefix == self.prefix]
        rivals = [now for now in view.sides if now is not view.now and own[:1] == [self]]
        return "".join(differences(view.now, rival) for rival in rivals)

    def own_keys(self) -> dict[str, str]:
        return _WHILE_MOVING if self.takes_key else {}

    def legend(self) -> dict[str, str]:
        return picture_legend(self._picture, self.inks) if self._picture else {}

    @property
    def selected(self) -> Unit | None:
        return self.view.place[:2] if self.view.is_edited else None

    @property
    def inks(self) -> Inks:
        return COLOURED if self.palette.fills else HATCHED

    def draw(self, width: int, height: int) -> list[Line]:
        rows = max(1, height - 1)
        has_key = width >= KEY_WIDTH + 2 * rows + 8 and rows >= 8
        room = width - KEY_WIDTH * has_key
        columns = self._columns(room, rows)
        picture = self.picture((2 * columns + 1, 2 * rows + 1))
        ticks = picture.up.ticks(max(3, rows // 3))
        self._gutter = max([2, *(len(label) for _, label in ticks)]) if ticks else 0
        columns = self._columns(room, rows)
        margin = (room - self._gutter - 1 - columns) // 2
        self._picture = picture
        self._body = Region(margin + self._gutter + 1, 0, columns, rows)

        table = self.view.now.table
        names_all = isinstance(self, HiddenSpace)
        sheet = paint(picture, columns, rows, self.inks, partial(labels.row, table), names_all)
        up_name = clipped(f"↑{picture.up.name}", columns)
        is_free = sheet.is_free(0, 0, cell_len(up_name), of_lines=False)
        if is_free and cell_len(picture.up.name) > self._gutter:
            sheet.write(0, 0, up_name, self.inks.words)
        gutter = left_labels(ticks, picture.up.name, self._gutter, rows)
        lines = sheet.lines()
        if has_key:
            for line, entry in zip(lines, picture_key(self.view, picture, self.inks)):
                line += [span("  "), *entry]
        bottom = bottom_labels(picture.across.ticks(max(3, columns // 9)), picture.across.name, columns)
        key = "" if has_key else short_key(picture, self.inks, width - 4)
        note = self.hint() or picture.note or key
        self.entitle(picture.title, note)
        return with_axes(lines, gutter, bottom, margin)

    def _columns(self, room: int, rows: int) -> int:
        return max(4, min(room - self._gutter - 2, _WIDEST * rows))

    # Keys

    def on_key(self, event: events.Key) -> None:
        if self.takes_key and self.takes_key(event.key):
            event.stop()
            event.prevent_default()

    def on_blur(self) -> None:
        self.takes_key = None

    # The pointer

    def point(self, x: int, y: int, twice: bool) -> None:
        if self._picture is None or self._has_dragged:
            return
        place = self._place(x, y)
        dots = self._picture.dots
        distances = np.where(dots.rows == UNSEEN, np.inf, self._distances(dots.places, place))
        unit = self._line_at(place)
        if unit and distances.min() > 1.5:
            self.select_weight(*unit, 0)
        else:
            self.select(row=int(dots.rows[distances.argmin()]))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        place = self._place(*event.get_content_offset_capture(self))
        unit = self._line_at(place)
        self._grabbed = (unit, place) if unit else None
        self._has_dragged = False
        if unit:
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._grabbed:
            unit, start = self._grabbed
            end = self._place(*event.get_content_offset_capture(self))
            if end != start or self._has_dragged:
                self.post_message(Drag(self, unit, start, end, is_first=not self._has_dragged))
                self._has_dragged = True

    def on_mouse_up(self) -> None:
        self._grabbed = None
        self.release_mouse()

    def _place(self, x: int, y: int) -> Place:
        body = self._body
        return (x - body.x + 0.5) / max(body.width, 1), 1 - (y + 0.5) / max(body.height, 1)

    def _distances(self, places: Array, place: Place) -> Array:
        """How far some places are from one, in columns. A line of text is as high as two of them."""
        return np.asarray(np.hypot(*((places - place) * (self._body.width, 2 * self._body.height)).T))

    def _line_at(self, place: Place) -> Unit | None:
        lines = self.movable(self._picture) if self._picture else {}
        distances = {
            unit: self._distances(segments[:, 0], place).min(initial=np.inf)
            for unit, segments in lines.items()
        }
        near = [unit for unit, distance in distances.items() if distance <= _REACH]
        return min(near, key=lambda unit: (unit != self.selected, distances[unit]), default=None)


class InputSpace(PicturePanel):
    """The output over two inputs. With more, it is a slice through the selected row; arrows pick its axes."""

    _axes = (0, 1)

    @property
    def plane(self) -> Plane:
        table = self.view.now.table
        across, up = self._axes if max(self._axes) < len(table.input_names) else (0, 1)
        plane = Plane(table, across, up, self.view.row)
        return plane_of_proof(self.view.now, plane, self.view.output) if self.view.proof else plane

    def picture(self, size: tuple[int, int]) -> Picture:
        view = self.view
        return input_space(view.now, self.plane, self.selected, size, view.proof, bool(self.takes_key))

    def movable(self, picture: Picture) -> dict[Unit, Array]:
        layout = self.view.now.layout
        if len(layout.blocks) == 1:
            return {(0, self.view.output): picture.boundary}
        return {layout.units[line.name]: line.segments for line in picture.lines if line.Z is not None}

    def hint(self) -> str:
        can_pick = self.has_focus and not self.takes_key and len(self.view.now.table.input_names) > 2
        return "arrows pick the axes" if can_pick else super().hint()

    def action_move(self, dx: int, dy: int) -> None:
        axes = self.plane.axes
        count = len(self.plane.table.input_names)
        if count > 2:
            moved = 0 if dx else 1
            step = 1 if dx + dy > 0 else -1
            taken = (axes[moved] + step) % count == axes[1 - moved]
            axes[moved] = (axes[moved] + step * (1 + taken)) % count
            self._axes = axes[0], axes[1]
            self.redraw()


class HiddenSpace(PicturePanel):
    def picture(self, size: tuple[int, int]) -> Picture:
        return hidden_space(self.view.now, self.selected, size)

    def movable(self, picture: Picture) -> dict[Unit, Array]:
        now = self.view.now
        return {(len(now.layout.blocks) - 1, self.view.output): picture.boundary} if has_own_axes(now) else {}

    def legend(self) -> dict[str, str]:
        has_own = has_own_axes(self.view.now)
        axes = (
            "the hidden units' outputs" if has_own else "across is the output's sum; up only spreads the rows"
        )
        return super().legend() | {"axes": axes}


KEY_WIDTH = 32


def short_key(picture: Picture, inks: Inks, width: int) -> str:
    """A key to the classes for the frame's edge, unless they are drawn as their own names."""
    glyphs = _glyphs(picture, inks)
    if glyphs == list(picture.class_names):
        return ""
    room = (width + 2) // max(len(glyphs), 1) - 4
    names = shortened(picture.class_names, room) if room > 2 else picture.class_names
    text = "  ".join(f"{glyph} {name}" for glyph, name in zip(glyphs, names))
    return text if len(text) <= width else ""


def picture_legend(picture: Picture, inks: Inks) -> dict[str, str]:
    """For the help: the marks that the picture has."""
    glyphs = " ".join(_glyphs(picture, inks)[:3]) or inks.shape(1)
    is_fit = len(picture.curve)
    entries = [
        (glyphs, "a row, marked by its target; ✗ if answered wrongly", picture.class_names),
        (glyphs, "a row of the table", not picture.class_names),
        ("·", "a row that is kept back to test on", inks.coloured and UNSEEN in picture.dots.rows),
        ("shading", "the network's answer there", (picture.shading.classes >= 0).any()),
        ("⠶⠶⠶ thick", "the boundary, where the answer changes", len(picture.boundary)),
        ("⠶⠶⠶ thick", "the network's output", is_fit),
        ("⠒⠒⠒ h1→", "where h1's sum is 0; it fires on the arrow's side", picture.lines and not is_fit),
        ("⠒⠒⠒ h1", "what unit h1 adds to the output", picture.lines and is_fit),
        ("purple", "the selected unit", inks.coloured and any(line.selected for line in picture.lines)),
        ("⠂⠂⠂", "the way that a row has come", len(picture.trails)),
    ]
    return {mark: meaning for mark, meaning, is_there in entries if is_there}


def picture_key(view: View, picture: Picture, inks: Inks) -> list[Line]:
    """A key to all the marks, to stand beside a large picture."""
    entries: list[tuple[str, Style, str, object]] = []
    for number, (glyph, name) in enumerate(zip(_glyphs(picture, inks)[:12], picture.class_names)):
        ink = inks.badge(number) if inks.coloured else BOLD
        entries.append((f" {glyph} ", ink, f"target {name}" if glyph == name else name, True))
    entries += [
        (" ✗ ", inks.wrong, "on the wrong side", picture.class_names),
        (" · ", inks.words, "kept back to test on", inks.coloured and UNSEEN in picture.dots.rows),
        ("⠶⠶⠶", inks.boundary, f"boundary {picture.boundary_name}", len(picture.boundary)),
        ("⠶⠶⠶", inks.boundary, "the output", len(picture.curve)),
        ("⠂⠂⠂", inks.trail, "the way a row came", len(picture.trails)),
    ]
    for line in picture.lines:
        gate = role(view.now, *view.now.layout.units[line.name])
        meaning = f"{line.name} {gate}" if gate else f"{line.name}: Z = 0"
        if line.Z is None:
            meaning = f"what {line.name} adds, centred"
        entries.append(("⠒⠒⠒", inks.selected if line.selected else inks.line, meaning, True))
    has_sides = any(line.Z is not None for line in picture.lines)
    entries.append((" → ", inks.words, "the side that fires", has_sides))
    ground = Style(bgcolor=inks.ground(-1, 0))
    return [
        [span(sample, ground + ink), span(" " + clipped(meaning, KEY_WIDTH - 6))]
        for sample, ink, meaning, is_there in entries
        if is_there
    ]


def _glyphs(picture: Picture, inks: Inks) -> list[str]:
    numbers = range(len(picture.class_names))
    return [glyph_of(picture, inks, number) for number in numbers]
