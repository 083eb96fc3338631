"""The lines above and below the panels: the status, and the verdict with any notice."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from gatelab import Race
from gatelab.analysis.verdict import diagnosis
from gatelab_tui.drawing.canvas import Canvas, Line, clipped, left, span
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, GOOD, PLAIN


class StatusLine(Canvas):
    """Outside scripts read `epoch N` here, and `paused` or `running` after it."""

    _parts = ("", "", False, "")

    def show(self, setup: str, position: str, running: bool, speed: str) -> None:
        self._parts = setup, position, running, speed
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        setup, position, running, speed = self._parts
        if not setup:
            return []
        state = span("running", CURSOR) if running else span("paused ")
        tail = [span(f"  {position}  ", BOLD), state, span(f" {speed:>7}", DIM)]
        return [[span(left(setup, max(0, width - sum(cell_len(part.text) for part in tail)))), *tail]]

    async def on_click(self) -> None:
        await self.screen.run_action("press('space')")


class VerdictLine(NamedTuple):
    mood: Literal["good", "open", "bad"]
    text: str


class VerdictBar(Canvas):
    _verdicts: Sequence[VerdictLine] = ()
    _notice = ""

    def show(self, verdicts: Sequence[VerdictLine], notice: str) -> None:
        self._verdicts, self._notice = verdicts, notice
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        notice = [[span(line, BOLD)] for line in wrapped(self.app.console, self._notice, width, height)]
        room, lines = height - len(notice), list[Line]()
        for mood, text in self._verdicts[:room]:
            first, *rest = wrapped(self.app.console, text, width, max(1, room // len(self._verdicts)))
            lead, colon, tail = first.partition(":")
            style = {"good": GOOD, "bad": BAD, "open": BOLD}[mood] if colon else PLAIN
            lines += [[span(lead + colon, style), span(tail)], *([span(line)] for line in rest)]
        return lines + notice


def wrapped(console: Console, text: str, width: int, most: int) -> list[str]:
    if not text or most < 1:
        return []
    lines = [line.plain.rstrip() for line in Text(text).wrap(console, width)]
    return lines if len(lines) <= most else [*lines[: most - 1], clipped(" ".join(lines[most - 1 :]), width)]


def race_verdicts(race: Race, width: int) -> list[VerdictLine]:
    """Each side has only one line, so a long verdict gives up what matters least."""
    lines = []
    for letter, now in zip("AB", race.snapshots):
        verdict = diagnosis(now)
        text = verdict.text if len(verdict.text) <= width - 4 else verdict.short
        lines.append(VerdictLine(verdict.mood, f"{letter} {text}"))
    return lines
