"""The lessons to choose from, and the steps of the chosen one."""

from collections.abc import Callable

from gatelab.course.lessons import Lesson, shipped
from gatelab_tui.drawing.canvas import Line, left, span
from gatelab_tui.drawing.palette import DIM, GOOD
from gatelab_tui.panels.listing import Listing
from gatelab_tui.panels.panel import Framed
from gatelab_tui.panels.status_bars import wrapped


class LessonList(Listing):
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


class LessonOutline(Framed):
    def __init__(self, course: LessonList) -> None:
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
