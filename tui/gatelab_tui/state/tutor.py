"""Progress through a lesson. The place is kept in the session, so that it is saved with the rest."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from gatelab import Experiment, InputError, Race
from gatelab.course import asking
from gatelab.course.lessons import SLOT_ON, Lesson, Step, footprint
from gatelab.course.record import Attempt, LessonProgress, Record
from gatelab.course.viewpoint import Viewpoint
from gatelab.experiments.session import LessonPlace, Session
from gatelab.text.wording import listed
from gatelab_tui import autosave


def own_record() -> Record:
    return Record(autosave.folder() / "lessons.jsonl")


class Tutor:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.lesson: Lesson | None = None
        self.record = own_record()
        self.finished = self.record.ticks()
        self.has_held_back = False  # in this step
        self.objection = ""  # to something that the student did, and the step did not ask for
        self.just_ended = ""  # a lesson's name, until the list has moved to it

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

    @property
    def progress(self) -> LessonProgress:
        """A copy of the lesson's progress, or a fresh one if a file's is damaged."""
        try:
            return msgspec.convert(self.place.notes, LessonProgress)
        except msgspec.ValidationError:
            return LessonProgress()

    @contextmanager
    def _noting(self) -> Iterator[LessonProgress]:
        progress = self.progress
        yield progress
        self.place.notes = msgspec.to_builtins(progress)

    @property
    def _lab(self) -> Experiment | Race:
        return self._session.labs.get(self.step.slot or "lab", self._session.lab)

    def _footprint(self) -> dict[str, str]:
        return footprint(self._lab if self.step.slot else self._session.expression)

    # Moving

    def begin(self, lesson: Lesson) -> None:
        self.leave()
        self.lesson = lesson
        self._session.lesson = LessonPlace(lesson.name)
        self.move(0)

    def resume(self) -> str:
        """Take up the lesson that the session is in, if any. Returns why not, if that cannot be done."""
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
        session = self._session
        if session.lesson:
            session.breakpoints = list(dict.fromkeys(self.progress.breakpoints + session.breakpoints))
            session.watches = list(dict.fromkeys(self.progress.watches + session.watches))
        self.lesson = None
        session.lesson = None

    def move(self, direction: int) -> str:
        """Go to the next step, or with 0 back to the last one that had a set-up. Returns any notice."""
        assert self.lesson
        steps = self.lesson.steps
        number = self.number + direction
        if number == len(steps):
            return self._end(self.lesson)
        while not direction and not steps[number].sets_up:
            number -= 1
        self._set_up(steps[number], self.lesson.path.parent)
        self.place.step = number
        self.place.done = False
        self.has_held_back = False
        with self._noting() as progress:
            progress.answered = []
            progress.began_at = self._lab.epoch
            progress.began_with = self._footprint()
            if not direction:
                progress.breakpoints += self._session.breakpoints
                progress.watches += self._session.watches
                self._session.breakpoints = []
                self._session.watches = []
        return ""

    def _set_up(self, step: Step, folder: Path) -> None:
        session = self._session
        if start := step.start(folder):
            session.adopt("the lesson's set-up", start)
        if step.expression:
            session.change_expression(step.expression)
        session.screen = str(step.screen)
        if step.sets_up:
            # Every screen that shows the new set-up looks at it afresh.
            sharing = [tab for tab, slot in SLOT_ON.items() if slot == step.slot]
            for tab in (session.screen, *sharing):
                session.viewpoints[tab] = {}
        if step.by is not None:  # its keys must reach what it means, wherever the student had wandered
            self._look_at(step, {"zoom": None} | ({"parameter": 0} if "editing" in step.by else {}))
            if isinstance(race := session.labs.get(step.slot or "lab"), Race):
                race.active = 0
        self._look_at(step, step.view)

    def _look_at(self, step: Step, view: dict[str, Any]) -> None:
        if view:
            viewpoints = self._session.viewpoints
            viewpoints[str(step.screen)] = viewpoints.get(str(step.screen), {}) | view

    def _end(self, lesson: Lesson) -> str:
        progress = self.progress
        attempt = Attempt.of(lesson, progress)
        skipped = [
            str(number + 1) for number in range(len(lesson.steps)) if number not in progress.steps_done
        ]
        self.leave()
        self._session.screen = "Lessons"
        self.just_ended = lesson.name
        if attempt.earns_tick:
            self.finished.add(lesson.name)
        try:
            self.record.add(attempt)
        except InputError as error:
            return f"This will be forgotten when you quit: {error}."
        if skipped:
            return f"No tick this time: you skipped step{'s' * (len(skipped) > 1)} {listed(skipped, 12)}."
        return f"{lesson.title}: done."

    # Watching

    def observe(self, facts: Mapping[str, object]) -> None:
        """Mark the step as done if it is. `facts` are those of the screen on show."""
        self.objection = ""
        if not self.lesson or self.done:
            return
        self.objection = self._objection()
        if self.waiting_for:
            self._hold_back()
            return
        facts = self._facts(facts)
        if not self.objection and all(
            condition.holds(self._lab, facts) for condition in self.step.conditions
        ):
            self.place.done = True
            self._look_at(self.step, self.step.then_view)
            with self._noting() as progress:
                progress.steps_done = sorted({*progress.steps_done, self.number})

    def _facts(self, on_screen: Mapping[str, object]) -> dict[str, object]:
        """What a step's conditions can read. A screen's facts count only on the step's screen or Sweep."""
        session = self._session
        return {
            **(on_screen if session.screen in (self.step.screen, "Sweep") else {}),
            "view": Viewpoint(show=str(session.viewpoints.get(session.screen, {}).get("show", ""))).names,
            "breakpoint": session.breakpoints,
            "breakpoints": len(session.breakpoints),
            "watch": session.watches,
            "watches": len(session.watches),
        }

    def _objection(self) -> str:
        """What to say if the student has changed something that the step does not allow."""
        if self.step.by is None:
            return ""
        before = self.progress.began_with
        changed = [name for name, mark in self._footprint().items() if before.get(name, mark) != mark]
        unasked = [name for name in changed if name not in self.step.by]
        if not unasked:
            return ""
        if unasked == ["training"]:
            return f"This step does not ask for training. Go back to epoch {before['training']}, or press A."
        settings = [name for name in unasked if name not in ("training", "editing")]
        what = f"a change of {settings[0]}" if settings else "an edit"
        return f"This step does not ask for {what}. Press u to undo it, or A to start again."

    def _hold_back(self) -> None:
        """Keep Explain at the step's phase, since the next one would show the answer."""
        held = self.step.view.get("phase")
        shown = self._session.viewpoints.get(str(self.step.screen), {}).get("phase")
        if isinstance(held, int) and isinstance(shown, int) and shown > held:
            self._look_at(self.step, {"phase": held})
            self.has_held_back = True

    # Asking

    @property
    def waiting_for(self) -> str:
        """The name of the next number to give, or `prediction`, or nothing."""
        if not self.lesson or self.done:
            return ""
        answered = self.progress.answered
        if self.step.choices:
            return "" if answered else "prediction"
        return next((name for name in self.step.asked if name not in answered), "")

    def answer(self, typed: str) -> str:
        """Check what the student typed. Returns a notice, or raises InputError with a hint."""
        if not self.waiting_for:
            return ""
        return self._predict(typed) if self.step.choices else self._work_out(self.waiting_for, typed)

    def _predict(self, typed: str) -> str:
        choice = asking.chosen(self.step.choices, typed)
        with self._noting() as progress:
            if self._lab.epoch > progress.began_at:
                raise InputError(
                    f"It has run already. Press esc, and go back to epoch {progress.began_at} or press A."
                )
            progress.answered = [choice]
            if self.step.answer is not None:
                progress.predictions.setdefault(str(self.number), choice == self.step.answer)
        return f"You predict: {choice}."

    def _work_out(self, name: str, typed: str) -> str:
        step = self.step
        try:
            if isinstance(step.answer, float):
                remark = asking.judge_number(step.answer, typed, step.hint)
            else:
                remark = asking.judge_term(self._lab.snapshot, name, typed)
        except asking.WrongAnswerError:
            with self._noting() as progress:
                progress.wrong_tries += 1
            raise
        with self._noting() as progress:
            progress.answered.append(name)
        return f"{name} is right. {remark}".strip()

    @property
    def outcome(self) -> str:
        """How the step's prediction turned out, once it is done."""
        answered = self.progress.answered
        if not (self.done and self.step.choices and answered and self.step.answer is not None):
            return ""
        return "as you predicted" if answered[0] == self.step.answer else "not as you predicted"
