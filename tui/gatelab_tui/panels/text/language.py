"""A model of text: the lines that it writes, the next token's probabilities, and the tokens' embeddings."""

from collections.abc import Iterator
from itertools import chain
from time import perf_counter
from unicodedata import category

import numpy as np
from rich.cells import cell_len

from gatelab import Snapshot
from gatelab.analysis.pictures.text import embeddings, mark
from gatelab.lab.sampling import SHOWN, is_copy, writing
from gatelab.text.numerals import short
from gatelab_tui.drawing.canvas import Cells, Line, Meter, aligned, left, span
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, PLAIN
from gatelab_tui.panels.panel import Panel, Scrolling
from gatelab_tui.panels.text.attention import SequencePanel, share_text

_SLICE = 0.006  # seconds of a frame that sampling may take
_REST = 0.015  # before it goes on


class Samples(Scrolling, SequencePanel):
    """Lines that the network writes. They are written in slices, and the old ones stay until that is done."""

    LEGEND = {
        "=": "a copy of a training line",
        "t, enter": "set the temperature; type how the lines begin",
        "←→": "choose the place that Next is about",
    }
    _wanted: tuple[Snapshot, str, float] | None = None
    _writer: Iterator[list[str] | None] | None = None
    _written: tuple[int, float, list[tuple[str, bool]]] = (0, 1, [])
    _is_due = False

    def draw(self, width: int, height: int) -> list[Line]:
        self._write()
        epoch, temperature, lines = self._written
        if not lines:
            self.entitle("Samples")
            return [[span("Writing…", DIM)]]
        when = f" at epoch {epoch:,}" * (epoch != self.view.now.epoch)
        copied = sum(copy for _, copy in lines)
        across = min(max(1, width // (max((cell_len(line) for line, _ in lines), default=0) + 4)), 2)
        across = across if len(lines) > height else 1
        room = width // across - 2
        texts = [
            [span("= " if copy else "  ", DIM), span(left(_shown(line), room), DIM if copy else BOLD)]
            for line, copy in lines
        ]
        rows = [list(chain(*texts[at : at + across])) for at in range(0, len(texts), across)]
        rows = self.scrolled(rows, height)
        self.entitle(f"Samples, t {short(temperature, 3)}{when}", f"= copy: {copied}/{len(lines)}")
        return rows

    def _write(self) -> None:
        view = self.view
        wanted = view.now, view.typed, self.viewpoint.temperature
        old = self._wanted
        is_stale = old is None or wanted[1:] != old[1:] or view.now.table is not old[0].table
        if is_stale or (wanted != self._wanted and not self._writer):
            self._wanted = wanted
            self._writer = writing(view.now, SHOWN, *wanted[1:])
        if self._is_due and not is_stale:  # the timer goes on with it, so a key need not wait
            return
        assert self._wanted
        deadline = perf_counter() + _SLICE
        for lines in self._writer or ():
            if lines:
                now, _, temperature = self._wanted
                self._written = now.epoch, temperature, [(line, is_copy(now, line)) for line in lines]
                self._writer = None
            if lines or perf_counter() > deadline:
                break
        if (self._writer or wanted != self._wanted) and not self._is_due:
            self._is_due = True
            self.set_timer(_REST, self._go_on)

    def _go_on(self) -> None:
        self._is_due = False
        self.redraw()

    def action_move(self, dx: int, dy: int) -> None:
        self.down = range(self.down.start + dy, 0)
        self.select_place(self.view.query + dx)


def _shown(line: str) -> str:
    """A line that every terminal draws at the same width: without joiners, and with ◌ for a spacing mark."""
    line = "".join("◌" if category(c) == "Mc" else c for c in line)
    line = "".join(c for c in line if (c.isprintable() or c == "\u200c") and not "\ufe00" <= c <= "\ufe0f")
    return "◌" + line if line and not cell_len(line[0]) else line


class NextToken(SequencePanel):
    LEGEND = {
        "bars": "the likeliest tokens after the selected place",
        "▸ ◂ ␣": "a line's start, its end, a space",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        tokens = view.now.table.tokens
        assert tokens
        read = view.reading
        temperature = self.viewpoint.temperature if view.now.settings.corpus else 1
        chances = read.chances(view.query, temperature)
        is_open = view.typed and view.now.settings.corpus and view.query == len(read.labels) - 1
        target = np.nan if is_open else read.targets[view.query]
        lines: list[Line] = []
        if view.now.settings.corpus:  # the place has no other panel to show it
            marks = list(map(mark, read.labels))
            before = "".join(marks[: view.query])
            while cell_len(before) > max(width - 4, 0):
                before = before[1:]
            after = "".join(marks[view.query + 1 :])
            lines.append([span(before), span(marks[view.query], CURSOR), span(after, DIM)])
        likeliest = np.argsort(-chances, kind="stable")[: max(height - len(lines) - 1, 1)]
        rows: list[Cells] = []
        for token in likeliest:
            style = BOLD if token == target else PLAIN
            meter = Meter(chances[token], self.palette.side(True))
            rows.append(
                [span(mark(tokens.labels[token]), style), meter, span(share_text(chances[token]), style)]
            )
        lines += aligned(rows, "<*>", width)
        self.entitle("Next", f"t {short(temperature, 3)}" * (temperature != 1))
        if np.isnan(target):
            return lines
        return [*lines, [span(f"target: {mark(tokens.labels[int(target)])}", DIM)]]


class Embeddings(Panel):
    LEGEND = {
        "a token": "its embedding; rare ones give way where they collide",
        "PCA": "the two directions in which the embeddings vary most",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        plane = embeddings(self.view.now)
        page = Page(max(width - 2, 1), height)
        spread = np.ptp(plane.points, axis=0)
        spots = page.spots((plane.points - plane.points.min(axis=0)) / np.where(spread, spread, 1))
        hidden = len(spots)
        for label, (x, y) in zip(plane.labels[: width * height], spots):
            size = cell_len(mark(label))
            free = [
                at
                for at in (x, x + 1, x - 1)
                if 0 <= at <= page.width - size and not page.written[y, at : at + size].any()
            ]
            if free:
                page.write(free[0], y, mark(label), BOLD)
                hidden -= 1
        self.entitle("Embeddings" + f" ({hidden:,} hidden)" * bool(hidden), plane.how)
        return page.lines()
