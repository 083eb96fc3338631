"""The Lessons screen."""

from textual.geometry import Region

from gatelab.course.lessons import Lesson
from gatelab_tui.base_screen import BaseScreen, own_key
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.keys import files
from gatelab_tui.panels.lesson_list import LessonList, LessonOutline
from gatelab_tui.panels.panel import Framed, Plan, rows
from gatelab_tui.panels.status_bars import VerdictLine


class LessonsScreen(BaseScreen):
    TAB = "Lessons"
    AUTO_FOCUS = "LessonList"
    FOOTER = ("enter", "l")
    HAS_STATUS_LINE = False
    KEY_GROUPS = (files.OPEN_KEYS, files.SAVE_KEYS)
    OWN_KEYS = [
        own_key("enter", "open", "Start", "Start the selected lesson"),
        own_key("l", "own", "Lesson file", "Start a lesson from your own file"),
    ]

    def panels(self) -> list[Framed]:
        self.course = LessonList(self.services.tutor.finished, self.changed)
        self.outline = LessonOutline(self.course)
        return [self.course, self.outline]

    def plan(self, room: Region) -> Plan:
        course, outline = rows(room, min(13, room.height - 3))
        return {self.course: course, self.outline: outline}

    def verdicts(self) -> list[VerdictLine]:
        return [VerdictLine("open", self.course.lessons[self.course.at].summary)]

    def action_open(self) -> None:
        self._begin(self.course.lessons[self.course.at])

    def action_own(self) -> None:
        self.prompt.ask(
            Question(
                "Lesson file:", "", "enter starts it · esc cancels", lambda path: self._begin(Lesson(path))
            )
        )

    def _begin(self, lesson: Lesson) -> None:
        self.services.tutor.begin(lesson)
        self.app.call_later(self.services.action_show, self.services.session.screen)
