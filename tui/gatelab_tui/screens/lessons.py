"""The Lessons screen."""

from collections.abc import Callable

from textual.app import ComposeResult

from gatelab.analysis.verdict import Verdict
from gatelab.course.lessons import Lesson, shipped
from gatelab_tui.palette import DIM, GOOD
from gatelab_tui.screens.page import Page, key
from gatelab_tui.widgets.bars import wrapped
from gatelab_tui.widgets.canvas import Line, left, span
from gatelab_tui.widgets.listing import Listing
from gatelab_tui.widgets.panel import Framed
from gatelab_tui.widgets.prompt import Question


class Course(Listing):
    def __init__(self, finished: set[str], moved: Callable[[], None]) -> None:
        super().__init__(moved)
        self.lessons, self._finished = [Lesson(name) for name in shipped()], finished

    def count(self) -> int:
        return len(self.lessons)

    def headings(self, width: int) -> tuple[str, str]:
        return "Lessons", f"{'':44}steps  gatelab lesson …"

    def item(self, number: int, width: int) -> Line:
        lesson = self.lessons[number]
        mark = span(" ✓ " if lesson.name in self._finished else "   ", GOOD)
        return [
            span(f"{number + 1:3}  {left(lesson.title, 36)}"),
            mark,
            span(f"{len(lesson.steps):5}  {lesson.name}", DIM),
        ]


class Outline(Framed):
    def __init__(self, course: Course) -> None:
        super().__init__()
        self._course = course

    def draw(self, width: int, height: int) -> list[Line]:
        steps = self._course.lessons[self._course.at].steps
        self.entitle("Its steps")
        return [
            [span("    " if n else f"{number:2}  ", DIM), span(line)]
            for number, step in enumerate(steps, 1)
            for n, line in enumerate(
                wrapped(self.app.console, step.do, max(1, width - 5), max(1, height // len(steps)))
            )
        ]


class Lessons(Page):
    TAB = "Lessons"
    AUTO_FOCUS = "Course"
    FOOTER = ("enter", "l")
    BINDINGS = [
        key("enter", "open", "Start", "Start the selected lesson"),
        key("l", "own", "Lesson file", "Start a lesson from your own file"),
    ]

    def body(self) -> ComposeResult:
        self.course = Course(self.gatelab.tutor.finished, self.changed)
        self.outline = Outline(self.course)
        yield self.course
        yield self.outline

    def verdicts(self) -> list[Verdict]:
        return [Verdict("open", self.course.lessons[self.course.at].summary)]

    def draw(self) -> None:
        self.course.redraw()
        self.outline.redraw()
        super().draw()

    def action_open(self) -> None:
        self._begin(self.course.lessons[self.course.at])

    def action_own(self) -> None:
        self.prompt.ask(
            Question(
                "Lesson file:", "", "enter starts it · esc cancels", lambda path: self._begin(Lesson(path))
            )
        )

    def _begin(self, lesson: Lesson) -> None:
        self.gatelab.tutor.begin(lesson)
        self.app.call_later(self.gatelab.action_show, self.gatelab.session.screen)
