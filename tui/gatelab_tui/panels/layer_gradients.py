"""The gradient's size in each layer. In a deep sigmoid network it vanishes on the way back, as in an RNN."""

from math import isfinite

import numpy as np

from gatelab.graph.arrays import quietly
from gatelab.text.numerals import scientific, short
from gatelab_tui.drawing.canvas import Line, bar, span
from gatelab_tui.drawing.palette import BOLD, DIM
from gatelab_tui.panels.scrolling_text import ScrollingText


class LayerGradients(ScrollingText):
    def content(self, width: int) -> tuple[str, list[Line]]:
        """The sizes lie decades apart, which is the point, so each is written with its own exponent."""
        view = self.view
        sizes = view.now.gradient_sizes
        with quietly():
            decades = np.log10(sizes)
        known = decades[np.isfinite(decades)]
        low = known.min() - 1 if known.size else 0
        high = max(known.max(), low + 4) if known.size else 1
        texts = [scientific(size, max(view.digits - 2, 0)) if isfinite(size) else "∞" for size in sizes]
        column = max(map(len, texts))
        lines = [[span("layer ‖∂C/∂W‖  log scale"[:width], DIM)]]
        for layer, decade in enumerate(np.nan_to_num(decades).clip(low, high)):
            name = "out" if layer == len(sizes) - 1 else str(layer + 1)
            lines.append(
                [
                    span(f"{name:>5} ", BOLD if layer == view.place.block else DIM),
                    span(texts[layer].ljust(column + 1)),
                    span(
                        bar((decade - low) / (high - low), max(0, width - column - 7)),
                        self.palette.side(True),
                    ),
                ]
            )
        if len(sizes) > 1 and len(known) == len(sizes):
            factor = 10 ** max(-300, min((decades[0] - decades[-1]) / (len(sizes) - 1), 300))
            lines.insert(0, [span(f"×{short(factor, 2)} for each layer back", BOLD)])
        return "Gradient by layer", lines
