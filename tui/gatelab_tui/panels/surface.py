"""The output over the plane of two inputs, with the table's rows marked by their targets."""

from gatelab.analysis.surface import Plane
from gatelab.text.numerals import short
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line
from gatelab_tui.drawing.heatmap import Frame, cells
from gatelab_tui.panels.cursor import CursorPanel
from gatelab_tui.panels.panel import Select


class Surface(CursorPanel):
    """With more than two inputs it is a slice through the selected row, and its cursor picks the axes."""

    _axes = (0, 1)
    _marks: dict[tuple[int, int], int] = {}

    def allow_focus(self) -> bool:
        return len(self.view.now.table.input_names) > 2

    @property
    def plane(self) -> Plane:
        table = self.view.now.table
        across, up = self._axes if max(self._axes) < len(table.input_names) else (0, 1)
        return Plane(table, across, up, self.view.row)

    def action_move(self, dx: int, dy: int) -> None:
        axes, count = self.plane.axes, len(self.plane.table.input_names)
        if count > 2:
            moved, step = 0 if dx else 1, 1 if dx + dy > 0 else -1
            taken = (axes[moved] + step) % count == axes[1 - moved]
            axes[moved] = (axes[moved] + step * (1 + taken)) % count
            self._axes = axes[0], axes[1]
            self.redraw()

    def point(self, x: int, y: int, twice: bool) -> None:
        if self._marks:
            nearest = min(self._marks, key=lambda at: abs(at[0] - x) + 2 * abs(at[1] - y))
            self.post_message(Select(self, row=self._marks[nearest]))

    def draw(self, width: int, height: int) -> list[Line]:
        now, unit = self.view.now, self.view.output
        plane, (low, high) = self.plane, now.table.span
        title = f"{'Surface ' * (width > 24)}{labels.surface(now, plane, unit, width - 11)}"
        self.entitle(
            title,
            "arrows pick the axes"
            if self.has_focus
            else "• training  ° test" * bool(now.setup.test and self.palette.fills and width > 22),
        )
        frame = Frame(
            width, height, labels.corners(plane), [short(v, 2) for v in (low, now.table.midpoint, high)]
        )
        body = cells(plane.outputs(now, frame.width, 2 * frame.height, unit), low, high, self.palette)
        # In a dense cloud the points would hide the surface, so at most one cell in three shows one.
        most = frame.width * frame.height // 3 if now.table.is_cloud else None
        rows = plane.rows[:most].tolist()
        marks = {}
        if (test := now.setup.test) and most:
            for at, target in zip(
                plane.cells(test.inputs[: most // 2], frame.width, frame.height), test.targets[:, 0]
            ):
                marks[at] = self.palette.point(body[at[1]][at[0]], target > now.table.midpoint, tested=True)
        self._marks = {}
        for (x, y), row in zip(plane.cells(now.table.inputs[rows], frame.width, frame.height), rows):
            target, self._marks[frame.locate(x, y)] = now.table.targets[row, unit], row
            high_side, text = target > now.table.midpoint, labels.cell(target)
            if now.table.is_cloud:
                marks[x, y] = self.palette.point(body[y][x], high_side)
            else:
                marks[x, y] = self.palette.mark(text if len(text) == 1 else "+" if high_side else "-")
        return frame.draw(body, marks, now.table.input_names[plane.across], self.palette)
