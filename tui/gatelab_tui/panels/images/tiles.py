"""What the panels for images share, and the easel, which moves a picture or draws one."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np
from rich.cells import cell_len
from textual import events
from textual.binding import Binding
from textual.geometry import Region

from gatelab import Snapshot
from gatelab.analysis.pictures.images import Box, Drawing, Tile, class_name, maps, picture_tile
from gatelab.graph.entries import Index
from gatelab.nn.layout import Place
from gatelab.nn.trace import Trace
from gatelab.text.numerals import short
from gatelab_tui.drawing.canvas import Line, bar, clipped, left, length, nearest, span
from gatelab_tui.drawing.image import beside, fitting_side, image_lines
from gatelab_tui.drawing.palette import BAD, BOLD, GOOD, PLAIN
from gatelab_tui.key_table import Key, binding
from gatelab_tui.panels.panel import CursorPanel
from gatelab_tui.state.view import View

ANSWER_WIDTH = 18
GAP = 2  # columns between tiles


class ImagePanel(CursorPanel):
    _regions: Sequence[tuple[Region, float]] = ()  # where each tile of the row lies, and its pixels' side

    @property
    def drawing(self) -> Drawing:
        return self.viewpoint.drawing.on(self.view.row)

    def change_drawing(self, **changes: object) -> None:
        self.viewpoint.drawing = replace(self.drawing, **changes)  # type: ignore[arg-type]
        self.select()

    @property
    def target(self) -> str:
        """The picture's class, unless it has been drawn on."""
        drawing = self.drawing
        return "" if drawing.strokes or drawing.is_wiped else class_name(*drawing.source(self.view.now))

    @property
    def picture_name(self) -> str:
        drawing = self.drawing
        table, row = drawing.source(self.view.now)
        if drawing.strokes or drawing.is_wiped:
            return "your drawing"
        name = "picture" if table is self.view.now.table else "unseen picture"
        return f"{name} {table.label(row)}" + ", moved" * bool(drawing.down or drawing.across)

    def row_of_tiles(
        self, tiles: Sequence[Tile], width: int, height: int, under: dict[int, list[Line]] | None = None
    ) -> tuple[list[list[Line]], list[int]]:
        """Each tile as a block of lines, as large as fits, with any lines `under` it; and their widths."""
        under = {n: [[span(tile.note)]] for n, tile in enumerate(tiles) if tile.note} | (under or {})
        shapes = [tile.shares.shape[-2:] for tile in tiles]
        least = [max([cell_len(tile.title), *map(length, under.get(n, []))]) for n, tile in enumerate(tiles)]
        tallest = [
            fitting_side(down, 1, width, height - 1 - len(under.get(n, [])))
            for n, (down, _) in enumerate(shapes)
        ]
        tallest = [min(its, max(tallest[0], 2)) for its in tallest]  # so that a map matches its picture
        for most in (4, 3, 2, 1, 0.75, 0.5, 0.25):
            # A filter has few pixels, so they stay large enough to see.
            sides = [min(its, max(most, 2 * (across <= 5))) for its, (_, across) in zip(tallest, shapes)]
            images = [ceil(across * side) for side, (_, across) in zip(sides, shapes)]
            widths = [max(pair) + GAP for pair in zip(images, least)]
            if sum(widths) <= width:
                break
        blocks = []
        regions = []
        for n, tile in enumerate(tiles):
            lines = image_lines(tile.shares, sides[n], self.palette, tile.is_signed, tile.box)
            blocks.append([[span(tile.title, BOLD)], *lines, *under.get(n, [])])
            regions.append((Region(sum(widths[:n]), 1, images[n], len(lines)), sides[n]))
        self._regions = regions
        return blocks, widths

    def pixel_at(self, x: int, y: int) -> tuple[int, Index] | None:
        """Which tile of the row lies at a point, and which of its pixels."""
        for number, (region, side) in enumerate(self._regions):
            if region.contains(x, y):
                return number, (int(2 * (y - region.y) / side), int((x - region.x) / side))
        return None

    def answer(self, title: str, now: Snapshot, trace: Trace, width: int, height: int) -> list[Line]:
        """The outputs for one picture, with a bar for each class. If not all fit, the largest."""
        table = now.table
        Y = trace.answers
        values = table.encoding.outputs_in_units(Y.T)[0]
        is_classes = len(table.class_names) == len(Y)
        names = table.class_names if is_classes else table.output_labels
        label = min(max(map(cell_len, names)), 8) + 1
        pick = int(table.predicted(Y)[0]) if table.class_names else -1
        heading = [span(clipped(title, width), BOLD)]
        if pick >= 0:
            name = table.class_names[pick]
            is_right = name == self.target
            mark, style = ("", BOLD) if not self.target else (" ✓", GOOD) if is_right else (" ✗", BAD)
            heading = [span(f"{title}: ", BOLD), span(name + mark, style)]
        lines = [heading]
        for unit in sorted(np.argsort(-values, kind="stable")[: height - 1].tolist()):
            style = BOLD if is_classes and unit == pick else PLAIN
            lines.append([span(left(names[unit], label), style)])
            if is_classes:
                size = bar(Y.item(unit), min(width - label - 6, 24))
                lines[-1] += [span(f"{values[unit]:4.2f} ", style), span(size, self.palette.side(True))]
            else:
                lines[-1].append(span(short(values[unit], self.view.digits)))
        return lines


def selected_filter(view: View) -> Place:
    """The selected weight if it is a convolution's, and otherwise the first filter's first."""
    layers = view.now.model.convolutions
    return view.place if view.place.block in layers else Place(layers[0], 0, 0)


_STROKE = 0.25  # of the full brightness, for + and -


class Easel(ImagePanel):
    LEGEND = {
        "arrows": "move the picture, or the pen; the run never changes",
        "enter": "takes up the pen [ ], then flips its pixel; esc ends",
        "mouse": "left draws, and right drags; backspace wipes it all",
    }
    BINDINGS = [
        binding(Key.RAISE, f"brighten({_STROKE})"),
        binding(Key.LOWER, f"brighten(-{_STROKE})"),
        Binding("backspace,delete", "wipe", show=False),
        Binding("escape", "put_down", show=False),
    ]
    _pen: Index | None = None
    _ink = 1.0  # what a drag paints
    _dragged_from: Index | None = None

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        sides = view.sides or [view.now]
        letters = ["A", "B"] if len(sides) > 1 else [""]
        traces = [self.drawing.trace(now) for now in sides]
        title = f"Picture: {self.target}" if self.target else "Picture"
        tiles = [picture_tile(title, view.now.table, self.drawing.pixels(view.now))]
        if self._pen:
            self._pen = self._inside(self._pen)
            tiles[0] = tiles[0]._replace(box=Box.around(self._pen))
        for letter, now, trace in zip(letters, sides, traces):
            for layer in now.model.convolutions[:1]:  # the filter that finds most in this picture
                unit = int(trace.layers[layer].Y.max(axis=(0, 1)).argmax())
                tile = maps(trace, layer).tile(unit)
                whose = f"{letter}'s map" if letter else "Map"
                tiles.append(tile._replace(title=f"{whose} {tile.title}"))
        blocks, widths = self.row_of_tiles(tiles, width - ANSWER_WIDTH * len(sides), height)
        each = (width - sum(widths)) // len(sides)
        answers = [
            self.answer(letter or "Output", now, trace, each - 1, height)
            for letter, now, trace in zip(letters, sides, traces)
        ]
        keys = "enter + -: its pixel · esc: pen down" if self._pen else "enter: draw · ⌫: wipe"
        hint = f"arrows move the {'pen' if self._pen else 'picture'} · {keys}"
        self.entitle(self.picture_name.capitalize(), hint * self.has_focus)
        return beside([*blocks, *answers], [*widths, *[each] * len(sides)])

    def _inside(self, pixel: Index) -> Index:
        return tuple(map(nearest, pixel, self.view.now.table.image[1:]))

    def _brightness(self, pixel: Index) -> float:
        now = self.view.now
        shares = picture_tile("", now.table, self.drawing.pixels(now)).shares
        return float(shares[..., pixel[0], pixel[1]].mean())

    def _paint(self, pixel: Index, brightness: float) -> None:
        drawing = self.drawing
        down, across = pixel[0] - drawing.down, pixel[1] - drawing.across
        others = [stroke for stroke in drawing.strokes if stroke[:2] != (down, across)]
        self.change_drawing(strokes=[*others, (down, across, max(0.0, min(brightness, 1.0)))])

    def _shift(self, down: int, across: int) -> None:
        _, height, width = self.view.now.table.image
        self.change_drawing(
            down=max(-height, min(self.drawing.down + down, height)),
            across=max(-width, min(self.drawing.across + across, width)),
        )

    def action_move(self, dx: int, dy: int) -> None:
        if self._pen:
            self._pen = self._inside((self._pen[0] + dy, self._pen[1] + dx))
            self.redraw()
        else:
            self._shift(dy, dx)

    def edit(self) -> None:
        if self._pen:
            self._paint(self._pen, float(self._brightness(self._pen) < 0.5))
        else:
            self.action_brighten(0)

    def action_brighten(self, change: float) -> None:
        if self._pen:
            self._paint(self._pen, self._brightness(self._pen) + change)
        else:
            self._pen = tuple(size // 2 for size in self.view.now.table.image[1:])
            self.redraw()

    def action_wipe(self) -> None:
        is_blank = self.drawing.is_wiped and not self.drawing.strokes
        self.change_drawing(is_wiped=not is_blank, strokes=[], down=0, across=0)

    def action_put_down(self) -> None:
        self._pen = None
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Without a pen, escape is the screen's."""
        return action != "put_down" or self._pen is not None

    def _pixel_under(self, event: events.MouseEvent) -> Index | None:
        found = self.pixel_at(*event.get_content_offset_capture(self))
        return self._inside(found[1]) if found and found[0] == 0 else None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """The left button draws, or erases if it starts on a lit pixel. Any other drags the picture."""
        self._dragged_from = pixel = self._pixel_under(event)
        if pixel and event.button == 1:
            self._ink = float(self._brightness(pixel) < 0.5)
            self._paint(pixel, self._ink)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        pixel = self._pixel_under(event)
        start = self._dragged_from
        if event.button and pixel and start and pixel != start:
            self._dragged_from = pixel
            if event.button == 1:
                self._paint(pixel, self._ink)
            else:
                self._shift(pixel[0] - start[0], pixel[1] - start[1])

    def on_mouse_up(self) -> None:
        self._dragged_from = None
