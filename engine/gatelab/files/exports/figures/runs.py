"""The figure of a run, or of both sides of a race: still, or as a film from epoch 0."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from gatelab.analysis.findings.signs import is_one_cell
from gatelab.experiments.experiment import Experiment
from gatelab.experiments.sweeps.pictures import brief_name, contrast
from gatelab.files.exports.figures import SIDE, drawing
from gatelab.files.exports.figures.panels import ALONE, draw_deltas, draw_losses, panels_for
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Moment
from gatelab.text.errors import InputError

_FRAMES = 36
_FRAME_MS = 140
_FIRST_MS = 900  # a film rests at both ends, to be read
_LAST_MS = 2500


class RunFigure:
    """A grid of panels, drawn for the latest epoch of each side."""

    def __init__(self, sides: Sequence[Snapshot], only: str | None = None) -> None:
        """`only` names the panels to draw alone. Otherwise there are all that apply, and the loss."""
        self._sides = sides
        self._panels = []
        for side, now in enumerate(sides):
            if only in ("lines", "hidden") and now.model.has_places:
                raise InputError(
                    "this picture needs rows that are not sequences or images; ask for the plot instead"
                )
            draws = ALONE[only] if only else panels_for(now)
            if len(sides) == 2:  # a side of a race has room for two, and a cell needs only its gradient
                draws = draws[-1:] if is_one_cell(now) and not only else draws[-2:]
            self._panels += [(draw, side) for draw in draws]

        is_of_images = bool(sides[0].model.image)
        has_loss = not only and not (len(sides) == 2 and is_of_images)  # there the mistakes say more
        panels = len(self._panels)
        count = panels + has_loss
        columns = 2 if count == 4 or (panels == 4 and not is_of_images) else min(count, 3)
        rows = -(-count // columns)
        self.sheet = Figure(figsize=(columns * (SIDE + 0.4), rows * (SIDE + 0.2) + 0.3), layout="constrained")
        self._axes = [self.sheet.add_subplot(rows, columns, number + 1) for number in range(panels)]
        self._loss = self.sheet.add_subplot(rows, columns, (count, rows * columns)) if has_loss else None
        if self._loss:
            draw_losses(self._loss, sides)
        self._draw(sides)

    def _draw(self, sides: Sequence[Snapshot]) -> None:
        deltas = []
        for axes, (draw, side) in zip(self._axes, self._panels):
            axes.clear()
            draw(axes, sides[side])
            if len(sides) == 2:
                axes.set_title(f"{'AB'[side]}: {axes.get_title()}")
            if draw is draw_deltas and axes.get_xscale() == "log":
                deltas.append(axes)
        ends = [end for axes in deltas for end in axes.get_xlim()]
        for axes in deltas:  # both sides of a race are on one scale
            axes.set_xlim(min(ends), max(ends))
        A, B = sides[0], sides[-1]
        networks = f"A is {contrast(A, B)}; B is {contrast(B, A)}" if len(sides) == 2 else A.model
        self.sheet.suptitle(f"{brief_name(A.table)}: {networks}, epoch {max(A.epoch, B.epoch):,}", wrap=True)

    def film(self) -> Iterator[bytes]:
        """A GIF of the run. Before it come empty pieces, which are chances to stop."""
        with drawing():
            self.sheet.set_dpi(80)
            canvas: Any = FigureCanvasAgg(self.sheet)
            # The last frame settles the layout, so that nothing jumps about.
            self.sheet.draw_without_rendering()
            self.sheet.set_layout_engine("none")
            cursor = self._loss and self._loss.axvline(0, color="black", linewidth=1)
        labs = [Experiment.at(Moment(now.timeline, now.state)) for now in self._sides]
        last = max(now.epoch for now in self._sides)
        # The frames lie closer together at the start, where most happens.
        epochs = {round(last * (frame / (_FRAMES - 1)) ** 3) for frame in range(_FRAMES)}
        epochs.update(range(min(last, 3)))
        frames = []
        for epoch in sorted(epochs):
            yield b""
            then = [now if epoch >= now.epoch else lab.seek(epoch) for lab, now in zip(labs, self._sides)]
            with drawing():
                self._draw(then)
                if cursor:
                    cursor.set_xdata([epoch, epoch])
                canvas.draw()
            frame = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
            frames.append(frame.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
        durations = [_FIRST_MS] + [_FRAME_MS] * (len(frames) - 1)
        durations[-1] = _LAST_MS
        film = io.BytesIO()
        frames[0].save(film, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
        yield film.getvalue()
