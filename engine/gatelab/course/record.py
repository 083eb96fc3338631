"""A student's results in the lessons, kept as one line of JSON for each attempt."""

import getpass
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from gatelab.course.lessons import Lesson, shipped
from gatelab.files.disk import reporting_failure
from gatelab.text.typesetting import csv_bytes
from gatelab.text.wording import plain


class LessonProgress(msgspec.Struct):
    """How far a student has got in the present lesson. Steps count from 0."""

    steps_done: list[int] = []
    wrong_tries: int = 0
    predictions: dict[str, bool] = {}  # by step: was the first prediction right?

    # In the present step
    answered: list[str] = []  # the numbers that were asked for, or the choice that was made
    began_at: int = 0  # the epoch
    began_with: dict[str, str] = {}  # the experiment's footprint

    # The student's own, which are put aside until the lesson is over
    breakpoints: list[str] = []
    watches: list[str] = []


class Attempt(msgspec.Struct):
    lesson: str
    title: str
    ended: str  # the date and time
    steps: int
    steps_done: int
    wrong_tries: int
    predictions: int
    predicted_rightly: int

    @classmethod
    def of(cls, lesson: Lesson, progress: LessonProgress) -> "Attempt":
        return cls(
            lesson.name,
            lesson.title,
            datetime.now().astimezone().isoformat(" ", "seconds"),
            len(lesson.steps),
            len(set(progress.steps_done) & set(range(len(lesson.steps)))),
            progress.wrong_tries,
            len(progress.predictions),
            sum(progress.predictions.values()),
        )

    @property
    def earns_tick(self) -> bool:
        return self.steps_done == self.steps


class Record:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._unsaved: list[Attempt] = []

    def add(self, attempt: Attempt) -> None:
        """Append a line. The file is never rewritten, so two copies of the app can both add to it."""
        self._unsaved.append(attempt)
        with reporting_failure("write", self.path):
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(self.path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                # The line break comes first, so that a line that a full disk cut short spoils no other.
                file.write(b"\n" + msgspec.json.encode(attempt))
        self._unsaved.pop()

    def best(self) -> dict[str, Attempt]:
        """For each lesson, the first attempt that got furthest."""
        attempts = []
        with suppress(OSError):
            for line in self.path.read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                    attempts.append(msgspec.json.decode(line, type=Attempt))
        best: dict[str, Attempt] = {}
        for attempt in sorted(attempts + self._unsaved, key=lambda one: one.steps - one.steps_done):
            best.setdefault(attempt.lesson, attempt)
        return best

    def ticks(self) -> set[str]:
        return {name for name, attempt in self.best().items() if attempt.earns_tick}

    def as_csv(self) -> bytes:
        """A table to hand in, with every shipped lesson and then any others that were tried."""
        best = self.best()
        counts = ("ended", "steps", "steps_done", "wrong_tries", "predictions", "predicted_rightly")
        rows: list[list[object]] = [["student", "lesson", "title", "tick", *counts]]
        for name in dict.fromkeys([*shipped(), *best]):
            attempt = best.get(name)
            title = attempt.title if attempt else Lesson(name).title
            tick = "yes" if attempt and attempt.earns_tick else "no"
            figures = [getattr(attempt, count, "") for count in counts]
            rows.append([_login(), plain(Path(name).name), plain(title), tick, *figures])
        return csv_bytes(rows)


def _login() -> str:
    try:
        return plain(getpass.getuser())
    except (KeyError, OSError):  # an account with no name, as in some containers
        return ""
