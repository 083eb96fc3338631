"""Lessons: TOML files of short steps, each with a set-up, something to do, and a condition to check."""

from dataclasses import fields
from itertools import pairwise
from math import isfinite
from pathlib import Path
from typing import Any, Literal
from zlib import crc32

import msgspec

from gatelab.analysis.circuit.circuit import Circuit
from gatelab.course.asking import term_named
from gatelab.course.viewpoint import VIEWS_ON, Viewpoint, upgraded
from gatelab.experiments.debugging.conditions import Condition
from gatelab.experiments.experiment import Experiment
from gatelab.experiments.race import Race
from gatelab.experiments.session import Slot
from gatelab.lab.settings import ABOUT, DEFAULTS, RECURRENT
from gatelab.text.errors import InputError, inside, quoted
from gatelab.text.reading import read_text
from gatelab.text.wording import plain

MOST_BYTES = 1_000_000
_SHIPPED = Path(__file__).parent

# A shipped lesson is a file such as 22-backprop.toml: its chapter, its place in that chapter, and its name.
_CHAPTERS = {
    "1": "Neurons and XOR",
    "2": "Backpropagation",
    "3": "Training well",
    "4": "More about XOR",
    "5": "Deep networks",
    "6": "Images",
    "7": "Sequences",
    "8": "Attention",
}

Screen = Literal["Train", "Explain", "Compare", "RNN", "Compare RNNs", "Graph"]
# The experiment that each screen shows. Graph shows an expression.
SLOT_ON: dict[Screen, Slot] = {
    "Train": "lab",
    "Explain": "lab",
    "Compare": "race",
    "RNN": "rnn",
    "Compare RNNs": "rnn_race",
}


class Step(msgspec.Struct, forbid_unknown_fields=True):
    do: str
    until: list[str] = []
    by: list[str] | None = None  # what the student may change, as `footprint` names it; None is anything
    then: str = ""
    screen: Screen | None = None  # None stays on the last step's
    setup: dict[str, Any] | None = None  # None goes on with the last step's experiment
    against: dict[str, Any] = {}
    expression: str = ""  # the set-up of Graph
    view: dict[str, Any] = {}  # what the screen looks at
    then_view: dict[str, Any] = {}  # and once the step is done
    ask: str | list[str] = []  # the names of numbers to work out
    choices: list[str] = []  # for a prediction
    answer: float | str | None = None  # the choice that comes true, or a number that Explain has no name for
    hint: str = ""  # for such a number

    @property
    def asked(self) -> list[str]:
        return [self.ask] if isinstance(self.ask, str) else self.ask

    @property
    def conditions(self) -> list[Condition]:
        return [Condition(text) for text in self.until]

    @property
    def waits(self) -> bool:
        """Is there anything to do? If not, the step is only to be read."""
        return bool(self.until or self.asked or self.choices)

    @property
    def slot(self) -> Slot | None:
        return SLOT_ON.get(self.screen or "Train")

    @property
    def sets_up(self) -> bool:
        return self.setup is not None or bool(self.expression)

    def start(self, folder: Path) -> Experiment | Race | None:
        """The step's experiment, if it has a set-up. Any files that it names are in `folder`."""
        if self.setup is None:
            return None
        defaults = RECURRENT if self.slot in ("rnn", "rnn_race") else DEFAULTS
        lab = Experiment(defaults.changed(seed=1).changed(**_with_files_in(folder, self.setup)))
        is_race = self.slot in ("race", "rnn_race")
        return Race.against(lab, **_with_files_in(folder, self.against)) if is_race else lab


def _with_files_in(folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    files = [name for name in ("data", "test", "weights", "corpus") if isinstance(settings.get(name), str)]
    return settings | {name: folder / settings[name] for name in files}


def footprint(subject: Experiment | Race | str) -> dict[str, str]:
    """A text for each thing that a student can do, such as `editing`. It changes when they do it."""
    if isinstance(subject, str):
        return {"editing": subject}
    marks = {"training": str(subject.epoch), "editing": ""}
    for now in subject.snapshots:
        segments = now.timeline.segments
        edits = [new for old, new in pairwise(segments) if new.setup.settings == old.setup.settings]
        marks["editing"] += str([crc32(segment.start.params.tobytes()) for segment in (segments[0], *edits)])
        for name in now.settings.names:
            marks[name] = marks.get(name, "") + now.settings.text(name) + ";"
    return marks


class _File(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    steps: list[Step]
    summary: str = ""


class Lesson:
    def __init__(self, name: str | Path) -> None:
        """A shipped lesson's name, or a file. A file is checked at once, so that it cannot fail in class."""
        is_shipped = str(name).lower() in shipped()
        self.path = shipped()[str(name).lower()] if is_shipped else Path(name)
        self.name = str(name).lower() if is_shipped else str(self.path.absolute())
        if not self.path.suffix:
            raise InputError(
                f"there is no lesson {quoted(name)}; give a .toml file or one of {', '.join(shipped())}"
            )
        text = self.path.read_text("utf-8") if is_shipped else read_text(self.path, MOST_BYTES)
        with inside(f"{plain(self.path.name)}: ", msgspec.DecodeError, RecursionError):
            file = msgspec.toml.decode(text, type=_File)
            self.title = plain(file.title)
            self.summary = plain(file.summary)
            self.steps = file.steps
            self._fill_in()
            if not is_shipped:
                self.try_out()

    def _fill_in(self) -> None:
        """Tidy each step's texts, and give it its screen."""
        screen: Screen = "Train"
        for step in self.steps:
            step.do = _one_line(step.do)
            step.then = _one_line(step.then)
            step.hint = _one_line(step.hint)
            step.ask = list(map(_one_line, step.asked))
            step.choices = list(map(_one_line, step.choices))
            step.answer = _one_line(step.answer) if isinstance(step.answer, str) else step.answer
            screen = step.screen or ("Graph" if step.expression else screen)
            step.screen = screen
            step.view = upgraded(step.view, screen)
            step.then_view = upgraded(step.then_view, screen)

    def try_out(self) -> None:
        """Make every step's set-up, and read its conditions."""
        if not self.steps or not self.steps[0].sets_up:
            raise InputError("the first step needs a setup")
        lab = None
        for number, (before, step) in enumerate(zip(self.steps[:1] + self.steps, self.steps), 1):
            with inside(f"step {number}: "):
                if not step.sets_up and step.slot != before.slot:
                    raise InputError(f"moving to {step.screen} needs a setup")
                if step.sets_up and bool(step.expression) != (step.screen == "Graph"):
                    raise InputError("Graph is set up by an expression, and other screens by a setup")
                if step.expression:
                    Circuit(step.expression)
                lab = step.start(self.path.parent) or lab
                for condition in step.conditions:
                    condition.check(isinstance(lab, Race))
                _check_question(step, lab)
                _check_all_used(step)
                _check_view(step.view, step.screen or "Train")
                _check_view(step.then_view, step.screen or "Train")


def _check_question(step: Step, lab: Experiment | Race | None) -> None:
    if step.choices and step.asked:
        raise InputError("a step has either ask or choices")
    if not all(step.asked + step.choices):
        raise InputError("ask and choices must not hold an empty text")
    if step.choices:
        if not 2 <= len({choice.casefold() for choice in step.choices}) == len(step.choices):
            raise InputError("choices must be two or more, all different")
        if step.answer not in (None, *step.choices):
            raise InputError(f"the answer {quoted(step.answer)} is not one of the choices")
    elif step.answer is not None:
        if isinstance(step.answer, str) or not isfinite(step.answer) or len(step.asked) != 1:
            raise InputError("an answer is one of the choices, or the number for a single ask")
    elif step.asked:
        if lab is None or step.slot not in ("lab", "race"):
            raise InputError(f"on {step.screen}, ask needs an answer")
        for name in step.asked:
            term_named(lab.snapshot, name)


def _check_all_used(step: Step) -> None:
    """Refuse a key that would do nothing in its step."""
    if step.against and (step.setup is None or step.slot not in ("race", "rnn_race")):
        raise InputError("against needs a setup, and Compare or Compare RNNs as the screen")
    if step.expression and step.setup is not None:
        raise InputError("a step has either an expression or a setup")
    if step.hint and not isinstance(step.answer, float):
        raise InputError("a hint needs a number as the answer")
    for name in step.by or []:
        if name not in ("training", "editing", *ABOUT):
            raise InputError(f"by takes training, editing and the names of settings, not {quoted(name)}")


def _check_view(view: dict[str, Any], screen: Screen) -> None:
    known = [field.name for field in fields(Viewpoint)]
    for name, value in view.items():
        if name not in known:
            raise InputError(f"a view has no {quoted(name)}; choose from {', '.join(known)}")
        if name not in ("show", "typed", "temperature", "lr") and not isinstance(value, int):
            raise InputError(f"in a view, {quoted(name)} must be a whole number, true or false")
    for name in Viewpoint.read(view).names:
        if name not in VIEWS_ON[screen]:
            raise InputError(
                f"{screen} has no view {quoted(name)}; choose from {', '.join(VIEWS_ON[screen])}"
            )


def _one_line(text: str) -> str:
    return " ".join(plain(text).split())


def shipped() -> dict[str, Path]:
    """The shipped lessons' files by name, in teaching order."""
    return {path.stem.partition("-")[2]: path for path in sorted(_SHIPPED.glob("*.toml"))}


def chapters() -> dict[str, list[Lesson]]:
    """The shipped lessons, under each chapter's title."""
    course: dict[str, list[Lesson]] = {}
    for name, path in shipped().items():
        course.setdefault(_CHAPTERS[path.name[0]], []).append(Lesson(name))
    return course
