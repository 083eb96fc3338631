"""The Lessons screen: the lessons to choose from, and the steps of the chosen one."""

from functools import partial
from pathlib import Path

from rich.cells import cell_len
from textual.geometry import Region

from gatelab.course.lessons import Lesson, chapters
from gatelab.files.disk import write_bytes
from gatelab.text.wording import plain
from gatelab_tui.base_screen import BaseScreen
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.drawing.canvas import Line, left, nearest, span, wrapped
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, GOOD, PLAIN
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys import files
from gatelab_tui.panels.bars import VerdictLine
from gatelab_tui.panels.panel import Cursor, Placement, Scrolling, Showing, columns

_AROUND_TITLE = 8  # the frame, the indent and the tick


class LessonList(Cursor):
    """The course by chapters. On a low screen only the chosen lesson's chapter is open."""

    LEGEND = {"✓": "a lesson that you have finished"}

    def __init__(self, finished: set[str]) -> None:
        super().__init__()
        self._finished = finished
        self._chapters = chapters()
        self._lessons = [lesson for lessons in self._chapters.values() for lesson in lessons]
        self._targets: list[Lesson] = []  # what a click on each line chooses
        self.chosen = min(self._lessons, key=lambda lesson: lesson.name in finished)  # the first to do
        self.full_width = max(cell_len(lesson.title) for lesson in self._lessons) + _AROUND_TITLE

    def go_on_from(self, name: str) -> None:
        """Choose this lesson, or the next if it has its tick."""
        for number, lesson in enumerate(self._lessons):
            if lesson.name == name:
                self.chosen = _nearest(self._lessons, number + (name in self._finished))

    def _done(self, lessons: list[Lesson]) -> int:
        return sum(lesson.name in self._finished for lesson in lessons)

    def draw(self, width: int, height: int) -> list[Line]:
        opens_all = len(self._chapters) + len(self._lessons) <= height * 4 // 3  # and it scrolls a little
        rows: list[tuple[Lesson, Line]] = []
        at = 0
        for chapter, lessons in self._chapters.items():
            is_open = opens_all or self.chosen in lessons
            done = self._done(lessons)
            heading = span(left(f"{'▾' if is_open else '▸'} {chapter}", max(1, width - 5)), BOLD)
            count = span(f" {done}/{len(lessons)}", GOOD if done == len(lessons) else DIM)
            rows.append((lessons[0], [heading, count]))
            for lesson in lessons if is_open else []:
                style = PLAIN
                if lesson is self.chosen:
                    at = len(rows)
                    style = CURSOR if self.has_focus else BOLD
                tick = span("  ✓ " if lesson.name in self._finished else "    ", GOOD)
                rows.append((lesson, [tick, span(left(lesson.title, max(1, width - 4)), style)]))
        shown = self.follow_down(at, height, len(rows))
        self.entitle(
            f"Lessons: {self._done(self._lessons)} of {len(self._lessons)} done", "↑↓ lesson · ←→ chapter"
        )
        self._targets = [rows[number][0] for number in shown]
        return [rows[number][1] for number in shown]

    def action_move(self, dx: int, dy: int) -> None:
        if dx:
            groups = list(self._chapters.values())
            here = next(number for number, lessons in enumerate(groups) if self.chosen in lessons)
            self.chosen = _nearest([lessons[0] for lessons in groups], here + dx)
        else:
            self.chosen = _nearest(self._lessons, self._lessons.index(self.chosen) + dy)
        self.select()

    def point(self, x: int, y: int, twice: bool) -> None:
        if twice:  # the first click has chosen, and may have moved the lines
            self.select(edit=True)
        elif y < len(self._targets):
            self.chosen = self._targets[y]
            self.select()


def _nearest(lessons: list[Lesson], number: int) -> Lesson:
    return lessons[nearest(number, len(lessons))]


class LessonOutline(Scrolling, Showing[Lesson]):
    """Every step in full. Where they do not fit, it scrolls."""

    _lesson: Lesson | None = None

    def content(self, width: int) -> tuple[str, list[Line]]:
        if self._lesson is not self.view:
            self._lesson = self.view
            self.down = range(0)
        steps = [wrapped(step.do, width - 3) for step in self.view.steps]
        has_room_for_gaps = sum(map(len, steps)) + len(steps) - 1 <= self.size.height
        lines: list[Line] = []
        for number, text in enumerate(steps, 1):
            lines += [[]] if has_room_for_gaps and lines else []
            lines += [[span("   " if n else f"{number:2} ", DIM), span(line)] for n, line in enumerate(text)]
        return f"gatelab lesson {self.view.name}", lines


class LessonsScreen(BaseScreen):
    TAB = "Lessons"
    FOOTER = (Key.EDIT,)
    HAS_STATUS_LINE = False

    def footer(self) -> dict[Key, str]:
        return super().footer() | {Key.EDIT: "Start"}

    def __init__(self) -> None:
        super().__init__()
        self.course = LessonList(self.services.tutor.finished)
        self.outline = LessonOutline(lambda: self.course.chosen)

    def plan(self, room: Region) -> Placement:
        course, outline = columns(room, min(self.course.full_width, room.width * 3 // 5))
        return {self.course: course, self.outline: outline}

    def draw(self) -> None:
        tutor = self.services.tutor
        self.course.go_on_from(tutor.just_ended)
        tutor.just_ended = ""
        super().draw()

    def verdicts(self) -> list[VerdictLine]:
        return [VerdictLine("plain", self.course.chosen.summary or self.course.chosen.title)]

    def start_chosen(self) -> None:
        self._begin(self.course.chosen)

    def ask_for_file(self) -> None:
        hint = "enter starts it"
        self.prompt.ask(Question("Lesson file:", "", hint, lambda path: self._begin(Lesson(path))))

    def hand_in(self) -> None:
        def write(path: Path) -> None:
            write_bytes(path, self.services.tutor.record.as_csv(), overwrite=True)
            self.changed(f"Wrote {plain(path)}.")

        ask_first = partial(files.write_if_allowed, self, write=write)
        hint = "enter writes your ticks as CSV"
        self.prompt.ask(Question("Record:", "lessons.csv", hint, ask_first, always=True))

    def _begin(self, lesson: Lesson) -> None:
        self.services.tutor.begin(lesson)
        self.app.call_later(self.services.action_show, self.services.session.screen)

    ACTIONS = (
        Action(Key.EDIT, "Start the selected lesson", start_chosen),
        Action(None, "Start a lesson from your own file", ask_for_file),
        Action(None, "Hand in: write a record of your ticks", hand_in),
        *files.ACTIONS,
    )
