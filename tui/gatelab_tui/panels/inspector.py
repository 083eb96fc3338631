"""The selected parameter, to enough digits to check a calculation."""

from gatelab.text.numerals import fitted
from gatelab_tui.drawing.canvas import Line, clipped, span
from gatelab_tui.drawing.palette import DIM
from gatelab_tui.panels.panel import Panel


class Inspector(Panel):
    def draw(self, width: int, height: int) -> list[Line]:
        now, index, place = self.view.now, self.view.parameter, self.view.place
        self.entitle(clipped(f"Selected {now.layout.name(index)}", width - 3))
        layer, unit = now.trace.layers[place.block], now.layout.blocks[place.block].units[place.unit]
        numbers = {
            "value": now.params[index],
            "gradient": now.gradient[index],
            "change": now.change[index],
            "rate": now.rates[index],
            f"Z {unit}": layer.Z[place.unit, self.view.row],
            f"Y {unit}": layer.Y[place.unit, self.view.row],
            f"δ {unit}": layer.delta[place.unit, self.view.row],
        }
        room = max(7, min(width - 10, 18))
        lines = [
            [span(f"{name:9}", DIM), span(fitted(value, room, room - 4), self.palette.signed(value, 0, 1e9))]
            for name, value in numbers.items()
        ]
        return [*lines[:4], [span(f"on row {now.table.label(self.view.row)}:", DIM)], *lines[4:]]
