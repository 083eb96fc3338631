"""All the work that someone has open. Every field is saved, so a new one needs only its type."""

from dataclasses import dataclass, field
from typing import Any, Literal

from gatelab.experiments.experiment import Experiment
from gatelab.experiments.race import Race
from gatelab.experiments.sweeps.sweep import Sweep
from gatelab.lab.settings import RECURRENT
from gatelab.lab.settings.about import Rows
from gatelab.text.wording import counted

# A session has room for one experiment of each kind. These are the names of its fields for them.
Slot = Literal["lab", "race", "rnn", "rnn_race"]
SLOTS: tuple[Slot, ...] = ("lab", "race", "rnn", "rnn_race")
_SINGLE_SLOTS: dict[Rows, Slot] = {"table": "lab", "sequences": "rnn"}
_RACE_SLOTS: dict[Rows, Slot] = {"table": "race", "sequences": "rnn_race"}


@dataclass
class LessonPlace:
    """How far someone has got in a lesson."""

    name: str  # a shipped lesson's name, or the absolute path of one's own
    step: int = 0
    done: bool = False  # has the step been done?
    notes: dict[str, Any] = field(default_factory=dict)  # plain data, such as the answers so far


@dataclass
class Session:
    """The experiments, and all that the app remembers about looking at them."""

    lab: Experiment
    race: Race | None = None
    rnn: Experiment | None = None
    rnn_race: Race | None = None
    focus: Slot = "lab"  # which of those four is being looked at
    race_is_chosen: bool = False  # were the race's sides asked for, and not just made from `lab`?

    sweep: Sweep | None = None
    breakpoints: list[str] = field(default_factory=list)  # conditions, as typed
    watches: list[str] = field(default_factory=list)
    expression: str = ""  # the one being differentiated, with its variables' values
    earlier_expressions: list[str] = field(default_factory=list)  # for undo, the latest last
    later_expressions: list[str] = field(default_factory=list)  # for redo
    lesson: LessonPlace | None = None

    # These two are the interface's own, and mean nothing to the engine.
    screen: str = ""
    viewpoints: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, lab: Experiment | Race) -> "Session":
        """A session that is about one experiment."""
        session = cls(lab if isinstance(lab, Experiment) and slot_of(lab) == "lab" else Experiment())
        session.put(lab)
        session.focus = slot_of(lab)
        session.race_is_chosen = session.focus == "race"
        return session

    @property
    def labs(self) -> dict[Slot, Experiment | Race]:
        """The experiments that exist so far."""
        return {slot: getattr(self, slot) for slot in SLOTS if getattr(self, slot)}

    @property
    def recurrent(self) -> Experiment:
        self.rnn = self.rnn or Experiment(RECURRENT, seed=self.lab.settings.seed)
        return self.rnn

    def experiment(self, rows: Rows) -> Experiment:
        """The experiment that learns from a table, or the one that learns from sequences."""
        return self.lab if rows == "table" else self.recurrent

    def race_on(self, rows: Rows) -> Race:
        """The race on that kind of rows. If there is none yet, it is made from their experiment."""
        slot = _RACE_SLOTS[rows]
        race: Race = getattr(self, slot) or Race.against(self.experiment(rows))
        setattr(self, slot, race)
        return race

    @property
    def in_focus(self) -> Experiment | Race:
        return self.recurrent if self.focus == "rnn" else self.labs.get(self.focus, self.lab)

    @property
    def current(self) -> Experiment:
        """The experiment in focus, or in a race the active side."""
        lab = self.in_focus
        return lab.sides[lab.active] if isinstance(lab, Race) else lab

    @property
    def summary(self) -> str:
        now = self.current.snapshot
        parts = [now.table.name, str(now.model), counted(now.epoch, "epoch")]
        parts.append(counted(len(self.in_focus.done), "change"))
        return (f"{self.screen}: " if self.screen else "") + ", ".join(parts)

    def put(self, lab: Experiment | Race) -> None:
        """Put an experiment in place of the one of its kind, which is lost."""
        setattr(self, slot_of(lab), lab)

    def adopt(self, what: str, new: Experiment | Race) -> None:
        """Put a new experiment in place of the one of its kind, in a way that can be undone."""
        slot = slot_of(new)
        if slot != "race" and slot != "rnn_race":
            old = self.recurrent if slot == "rnn" else self.lab
        elif not (old := getattr(self, slot)):
            self.put(new)
            return
        old.change(what, new.moment)  # type: ignore[arg-type]
        if isinstance(old, Race):
            old.active = 0

    def change_expression(self, expression: str) -> None:
        """Set Graph's expression, in a way that can be undone."""
        if expression != self.expression:
            self.earlier_expressions.append(self.expression)
            self.later_expressions.clear()
            self.expression = expression

    def take_in(self, opened: "Session") -> None:
        """Add the work in another session to this one, and look where it was looking.

        An experiment comes with its undo steps, and beneath them lies what it replaced. One that the other
        session never used replaces nothing.
        """
        for slot, lab in opened.labs.items():
            chosen = slot == "race" and opened.race_is_chosen
            if slot == opened.focus or chosen or lab.epoch or lab.done or lab.undone:
                self.adopt("the opening of a file", lab)
                self.race_is_chosen |= slot == "race"
                mine = getattr(self, slot)
                if mine is not lab:
                    mine.done += lab.done
                    mine.undone += lab.undone
                if isinstance(lab, Race):
                    mine.active = lab.active
        if opened.sweep and opened.sweep.finished:
            self.sweep = opened.sweep
        self.breakpoints += [text for text in opened.breakpoints if text not in self.breakpoints]
        self.watches += [text for text in opened.watches if text not in self.watches]
        for expression in filter(None, [*opened.earlier_expressions, opened.expression]):
            self.change_expression(expression)
        self.lesson = opened.lesson or self.lesson
        self.viewpoints |= opened.viewpoints
        self.screen = opened.screen
        self.focus = opened.focus


def slot_of(lab: Experiment | Race) -> Slot:
    return (_RACE_SLOTS if isinstance(lab, Race) else _SINGLE_SLOTS)[lab.settings.rows]
