"""Progress through a lesson. The place is kept in the session, so that it is saved with the rest."""

from collections.abc import Mapping

from gatelab import InputError
from gatelab.course.lessons import Lesson, Step
from gatelab.lab.session import LessonPlace, Session, Slot

_SLOT_ON: dict[str, Slot] = {"Compare": "race", "RNN": "rnn"}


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
        while not direction and steps[number].setup is None:
            number -= 1
        if start := steps[number].start(self.lesson.path.parent):
            self._session.adopt("the lesson's set-up", start)
        self.place.step = number
        self.place.done = False
        self._session.screen = str(steps[number].screen)

    def observe(self, facts: Mapping[str, object]) -> None:
        if self.lesson and not self.done:
            lab = self._session.labs.get(_SLOT_ON.get(str(self.step.screen), "lab"))
            self.place.done = lab is not None and all(
                condition.holds(lab, facts) for condition in self.step.conditions
            )
