"""The lines above and below the panels: the tabs or a lesson's step, the status, the verdict and the keys."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from rich.cells import cell_len

from gatelab import Snapshot
from gatelab.analysis.verdict import diagnosis
from gatelab_tui.drawing.canvas import Canvas, Line, button, clipped, left, length, span, wrapped
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, GOOD, KEY, PLAIN
from gatelab_tui.key_table import Key
from gatelab_tui.state.tutor import Tutor


class Bar(Canvas):
    """Its lines come from a function of its width."""

    def __init__(self, id: str, lines: Callable[[int], list[Line]]) -> None:
        super().__init__(id)
        self._lines = lines

    def draw(self, width: int, height: int) -> list[Line]:
        return self._lines(width)


def tab_line(titles: Sequence[str], current: str, width: int) -> Line:
    tabs = [
        button(f" {number} {title} ", CURSOR if title == current else DIM, f"app.turn_to({title!r})")
        for number, title in enumerate(titles, 1)
    ]
    spare = width - length(tabs)
    return [*tabs, span("gatelab ".rjust(spare) if spare > 8 else "", DIM)]


def status_line(setup: str, position: str, running: bool, speed: str, width: int) -> Line:
    """Outside scripts read `epoch N` here, and `paused` or `running` after it."""
    state = button("running" if running else "paused ", CURSOR if running else PLAIN, "screen.do('RUN')")
    tail = [span(f"  {position}  ", BOLD), state, span(f" {speed:>7}", DIM)]
    room = max(0, width - length(tail))
    if cell_len(setup) > room:  # it ends between words, since half a number would be another number
        whole_words = clipped(setup, room).rpartition(" ")[0]
        setup = f"{whole_words} …" if whole_words else setup
    return [span(left(setup, room)), *tail]


class VerdictLine(NamedTuple):
    mood: Literal["good", "open", "bad", "plain"]
    text: str
    brief: str = ""  # for where the text does not fit; by default its first sentence
    kind: Literal["caption", "result", "advice"] = "caption"  # a lesson holds the last two back

    @classmethod
    def of(cls, now: Snapshot, prefix: str = "") -> "VerdictLine":
        verdict = diagnosis(now)
        is_result = verdict.mood == "good" or bool(now.stop and now.epoch)
        text = prefix + verdict.text
        return cls(verdict.mood, text, prefix + verdict.short, "result" if is_result else "advice")

    def lines(self, width: int, height: int) -> list[Line]:
        """The words before a colon have the mood's colour."""
        texts = wrapped(self.text, width)
        if len(texts) > height:
            sentence, end, _ = self.text.partition(". ")
            texts = wrapped(self.brief or sentence + end.strip(), width, height)
        lead, colon, tail = texts[0].partition(":")
        style = {"good": GOOD, "open": BOLD, "bad": BAD}.get(self.mood, PLAIN) if colon else PLAIN
        return [[span(lead + colon, style), span(tail)], *([span(text)] for text in texts[1:])]


VERDICT_HEIGHT = 2


def verdict_lines(verdicts: list[VerdictLine], notice: str, tutor: Tutor, width: int) -> list[Line]:
    """The verdicts, in whatever room the notice leaves.

    In a lesson a result would give the answer away, so it waits until the step is done. Advice is left out.
    """
    if tutor.lesson:
        kinds = ("caption", "result") if tutor.done else ("caption",)
        verdicts = [verdict for verdict in verdicts if verdict.kind in kinds]
        verdicts = [VerdictLine("bad", tutor.objection)] if tutor.objection else verdicts
    below = [[span(line, BOLD)] for line in wrapped(notice, width, VERDICT_HEIGHT)]
    room = VERDICT_HEIGHT - len(below)
    above = [verdict.lines(width, max(1, room // len(verdicts))) for verdict in verdicts[:room]]
    return [line for lines in above for line in lines] + below


_MOST_LINES = 6  # of a step's text


def numbered(choices: list[str]) -> str:
    return " · ".join(f"({number}) {choice}" for number, choice in enumerate(choices, 1))


def lesson_lines(tutor: Tutor, width: int) -> list[Line]:
    """A heading and the step's text. There is room for its longer text, so finishing it moves nothing."""
    step = tutor.step
    to_do = [step.do, numbered(step.choices) if step.waits else step.then]
    before, after = (
        [[span(" " + line)] for text in paragraphs for line in wrapped(text, width - 2, _MOST_LINES)]
        for paragraphs in (to_do, [step.then] if step.waits and step.then else to_do)
    )
    lines = after if tutor.done else before
    blank: list[Line] = [[]] * (max(2, len(before), len(after)) - len(lines))
    return [[span(" "), *_lesson_heading(tutor, width - 2)], *lines, *blank]


def _lesson_heading(tutor: Tutor, width: int) -> Line:
    """The title, the progress and the buttons, of which the one to press now is lit."""
    assert tutor.lesson
    progress = f" {tutor.number + 1}/{len(tutor.lesson.steps)} "
    if tutor.done and tutor.step.waits:
        progress += ", ".join(filter(None, ["✓ done", tutor.outcome]))
    elif tutor.waiting_for and tutor.has_held_back:
        progress += "answer first"
    answer = button(" G Predict " if tutor.step.choices else " G Answer ", CURSOR, "app.lesson_answer")
    buttons = [
        *[answer] * bool(tutor.waiting_for),
        button(" A Again ", DIM, "app.lesson_step(0)"),
        button(" L Leave ", DIM, "app.leave_lesson"),
        button(" N Next " if tutor.done else " N Skip ", CURSOR if tutor.done else DIM, "app.lesson_step(1)"),
    ]
    room = width - cell_len(progress) - length(buttons)
    title = f" {clipped(tutor.lesson.title, max(1, room - 3))} "
    gap = " " * max(0, room - cell_len(title))
    return [span(title, CURSOR), span(progress, GOOD if tutor.done else BOLD), span(gap), *buttons]


MAIN_KEYS = 6  # of a footer, which keep their place before the palette's does


def key_line(hints: dict[str, str], badge: str, width: int) -> Line:
    """As many keys as fit, each with its word. Textual's Footer rebuilds itself too slowly."""
    line = [span(f" {badge} ", CURSOR), span(" ")] if badge else []
    room = width + 1 - length(line)
    spare = [key for key in hints if key not in (Key.HELP.shown, Key.QUIT.shown)]
    spare.sort(key=lambda key: key != Key.PALETTE.shown and list(hints).index(key) >= MAIN_KEYS)
    while spare and sum(len(key + word) + 3 for key, word in hints.items()) > room:
        del hints[spare.pop()]
    for key, word in hints.items():
        press = f"app.simulate_key({'escape' if key == 'esc' else key!r})"
        line += [button(key, KEY, press), button(f" {word}  ", PLAIN, press)]
    return line
