"""Progress through a lesson."""

from collections.abc import Mapping

from gatelab.course.lessons import Lesson, Step
from gatelab.lab.session import Session


class Tutor:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.lesson: Lesson | None = None
        self.number = 0
        self.done = False
        self.finished: set[str] = set()

    @property
    def step(self) -> Step:
        assert self.lesson
        return self.lesson.steps[self.number]

    def begin(self, lesson: Lesson) -> None:
        self.lesson, self.number = lesson, 0
        self.move(0)

    def leave(self) -> None:
        self.lesson = None

    def move(self, direction: int) -> None:
        """On to the next step, or with 0 back to the last one that had a set-up."""
        assert self.lesson
        steps, number = self.lesson.steps, self.number + direction
        if number == len(steps):
            self.finished.add(self.lesson.name)
            self.lesson, self._session.screen = None, "Lessons"
            return
        while not direction and steps[number].setup is None:
            number -= 1
        if start := steps[number].start(self.lesson.path.parent):
            self._session.adopt("the lesson's set-up", start)
        self.number, self.done, self._session.screen = number, False, str(steps[number].screen)

    def observe(self, facts: Mapping[str, object]) -> None:
        if self.lesson and not self.done and (lab := self._session.shown_on(str(self.step.screen))):
            self.done = all(condition.holds(lab, facts) for condition in self.step.conditions)
