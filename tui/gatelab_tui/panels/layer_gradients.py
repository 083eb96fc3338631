"""The gradient's size in each layer. In a deep sigmoid network it vanishes on the way back, as in an RNN."""

import numpy as np

from gatelab.graph.arrays import quietly
from gatelab.text.numerals import fitted, short
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.palette import BOLD, DIM
from gatelab_tui.panels.scrolling_text import ScrollingText


class LayerGradients(ScrollingText):
    short_name = "by layer"

    def content(self, width: int) -> tuple[str, list[Line]]:
        view, sizes = self.view, self.view.now.gradient_sizes
        with quietly():
            decades = np.log10(sizes)
        known = decades[np.isfinite(decades)]
        low, high = (known.min() - 1, max(known.max(), known.min() + 3)) if known.size else (0, 1)
        lines = [[span("layer ‖∂C/∂W‖  log scale"[:width], DIM)]]
        for layer, (size, decade) in enumerate(zip(sizes, np.nan_to_num(decades).clip(low, high))):
            bar = "━" * round((width - 14) * (decade - low) / (high - low))
            name = "out" if layer == len(sizes) - 1 else str(layer + 1)
            style = BOLD if layer == view.place.block else DIM
            lines.append(
                [
                    span(f"{name:>4} ", style),
                    span(fitted(size, 8, 5, sign="") + " "),
                    span(bar, self.palette.side(True)),
                ]
            )
        if len(sizes) > 1 and len(known) == len(sizes):
            factor = 10 ** max(-300, min((decades[0] - decades[-1]) / (len(sizes) - 1), 300))
            lines.insert(0, [span(f"×{short(factor, 2)} for each layer back", BOLD)])
        return "Gradient by layer", lines
