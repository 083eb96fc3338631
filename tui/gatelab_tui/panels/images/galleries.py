"""Many tiles of one kind, with a cursor: filters, maps, pictures and mistakes."""

from math import ceil

from rich.cells import cell_len

from gatelab.analysis.pictures import images
from gatelab.analysis.pictures.images import Gallery
from gatelab.nn.layout import Place
from gatelab_tui.drawing.canvas import Line, clipped, nearest, span
from gatelab_tui.drawing.image import beside, colour_key, fitting_side, image_lines
from gatelab_tui.drawing.palette import BAD, CURSOR, DIM
from gatelab_tui.panels.images.convolution import filter_indices
from gatelab_tui.panels.images.tiles import ImagePanel, selected_filter


class GalleryPanel(ImagePanel):
    _cell = (1, 1)  # a tile's columns and lines, with its words and its gap
    _abreast = 1

    def gallery(self) -> tuple[Gallery, int | None]:
        """The gallery, and which of its tiles is selected."""
        raise NotImplementedError

    def choose(self, number: int) -> None:
        raise NotImplementedError

    def draw(self, width: int, height: int) -> list[Line]:
        gallery, at = self.gallery()
        if not gallery.size:
            self.follow_down(0, 0, 0)
            self.entitle(gallery.title)
            return [[span("It gets every one right.", DIM)]]
        first = gallery.tile(0)
        down, across = first.shares.shape[-2:]
        words = 1 + bool(first.note)
        least = 7 if first.note else min(cell_len(first.title) + 1, 6)
        side = fitting_side(down, across, width, height - words)
        while True:  # as large as lets all be seen, or else as small as shows every pixel
            self._cell = columns, lines = max(ceil(across * side), least) + 1, ceil(down * side / 2) + words
            self._abreast = max((width + 1) // columns, 1)
            count = ceil(gallery.size / self._abreast)
            if count * lines <= height or side <= (2 if down <= 5 else 1):
                break
            side -= 1
        self.follow_down((at or 0) // self._abreast, height // lines, count)
        key = colour_key(self.palette) * bool(first.is_signed and first.shares.min() < 0)
        self.entitle(gallery.title, key)

        def block(number: int) -> list[Line]:
            tile = gallery.tile(number)
            title = span(clipped(tile.title, columns - 1), CURSOR if number == at else DIM)
            note = [[span(clipped(tile.note, columns - 1), BAD)]] * bool(tile.note)
            return [[title], *image_lines(tile.shares, side, self.palette, tile.is_signed), *note]

        rows = [range(gallery.size)[row * self._abreast :][: self._abreast] for row in self.down]
        return [line for row in rows for line in beside([*map(block, row)], [columns] * len(row))]

    def action_move(self, dx: int, dy: int) -> None:
        gallery, at = self.gallery()
        if gallery.size:
            self.choose(0 if at is None else nearest(at + dx + dy * self._abreast, gallery.size))

    def action_page(self, direction: int) -> None:
        self.action_move(0, direction * len(self.down))

    def point(self, x: int, y: int, twice: bool) -> None:
        column, row = x // self._cell[0], y // self._cell[1]
        number = (self.down.start + row) * self._abreast + column
        if column < self._abreast and row < len(self.down) and number < self.gallery()[0].size:
            self.choose(number)


class Filters(GalleryPanel):
    """The selected layer's filters, or the first layer's that has any."""

    LEGEND = {"blue, ▒█": "above 0; all the images share one scale", "orange, =≡": "below 0"}

    @property
    def weight(self) -> Place:
        view = self.view
        layers = images.layers_on_image(view.now.model)
        return view.place if view.place.block in layers else Place(layers[0], 0, 0)

    def gallery(self) -> tuple[Gallery, int]:
        channel = filter_indices(self.view, self.weight)[1]
        return images.filters(self.view.now, self.weight.block, channel), self.weight.unit

    def choose(self, number: int) -> None:
        self.viewpoint.window = None
        self.select_weight(self.weight.block, number, self.weight.column)


class Maps(Filters):
    @property
    def weight(self) -> Place:
        return selected_filter(self.view)

    def gallery(self) -> tuple[Gallery, int]:
        return images.maps(self.drawing.trace(self.view.now), self.weight.block), self.weight.unit


class Pictures(GalleryPanel):
    LEGEND = {"above each": "its class; the arrows select one for the other views"}

    def gallery(self) -> tuple[Gallery, int]:
        return images.pictures(self.view.now.table), self.view.row

    def choose(self, number: int) -> None:
        self.select(row=number)


class Mistakes(GalleryPanel):
    """The pictures that it gets wrong. The selected one becomes the picture that the other panels show."""

    LEGEND = {"above each": "its true class", "✗": "what the network answers"}

    def gallery(self) -> tuple[Gallery, int | None]:
        gallery, rows = images.mistakes(self.view.now)
        is_selected = rows == (self.drawing.test_row if self.view.now.setup.test else self.view.row)
        return gallery, int(is_selected.argmax()) if is_selected.any() else None

    def choose(self, number: int) -> None:
        row = int(images.mistakes(self.view.now)[1][number])
        if self.view.now.setup.test:
            self.viewpoint.drawing = images.Drawing(self.view.row, test_row=row)
            row = self.view.row
        self.select(row=row)
