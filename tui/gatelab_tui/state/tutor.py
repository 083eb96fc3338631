"""Progress through a lesson. The place is kept in the session, so that it is saved with the rest."""

from collections.abc import Mapping
from pathlib import Path

from gatelab import InputError
from gatelab.course.lessons import SLOT_ON, Lesson, Step
from gatelab.lab.session import LessonPlace, Session


class Tutor:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.lesson: Lesson | None = None
        self.finished: set[str] = set()

    @property
    def place(self) -> LessonPlace:
        assert self._session.lesson
        return self._session.lesson

    @property
    def number(self) -> int:
        return self.place.step

    @property
    def done(self) -> bool:
        return self.place.done

    @property
    def step(self) -> Step:
        assert self.lesson
        return self.lesson.steps[self.number]

    def begin(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self._session.lesson = LessonPlace(lesson.name)
        self.move(0)

    def resume(self) -> str:
        """Take up the lesson that the session is in, if any. Says why, if that cannot be done."""
        place = self._session.lesson
        try:
            if place and not (self.lesson and self.lesson.name == place.name):
                self.lesson = Lesson(place.name)
            if place and self.lesson and not 0 <= place.step < len(self.lesson.steps):
                raise InputError("its steps have changed")
        except InputError as error:
            self.leave()
            return f"The lesson cannot go on: {error}."
        return ""

    def leave(self) -> None:
        self.lesson = None
        self._session.lesson = None

    def move(self, direction: int) -> None:
        """On to the next step, or with 0 back to the last one that had a set-up."""
        assert self.lesson
        steps = self.lesson.steps
        number = self.number + direction
        if number == len(steps):
            self.finished.add(self.lesson.name)
            self.leave()
            self._session.screen = "Lessons"
            return
        while not direction and not steps[number].sets_up:
            number -= 1
        self._set_up(steps[number], self.lesson.path.parent)
        self.place.step = number
        self.place.done = False

    def _set_up(self, step: Step, folder: Path) -> None:
        session = self._session
        if start := step.start(folder):
            session.adopt("the lesson's set-up", start)
        session.expression = step.expression or session.expression
        session.screen = str(step.screen)
        if step.sets_up:
            # Every screen that shows the new set-up looks at it afresh.
            sharing = [tab for tab, slot in SLOT_ON.items() if slot == step.slot]
            for tab in (session.screen, *sharing):
                session.viewpoints[tab] = {}
        if step.view:
            session.viewpoints[session.screen] = session.viewpoints.get(session.screen, {}) | step.view

    def observe(self, facts: Mapping[str, object]) -> None:
        if not self.lesson or self.done:
            return
        session = self._session
        facts = {**facts, "breakpoints": len(session.breakpoints), "watches": len(session.watches)}
        lab = session.labs.get(self.step.slot or "lab")
        self.place.done = lab is not None and all(
            condition.holds(lab, facts) for condition in self.step.conditions
        )
