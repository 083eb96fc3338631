"""A marked paper. Each answer is right, follows from an earlier mistake, or is a fault of its own."""

from typing import Literal, NamedTuple

from gatelab.course.marking.mistakes import UNKNOWN
from gatelab.course.marking.precision import Answer


class MarkedAnswer(NamedTuple):
    answer: Answer
    outcome: Literal["right", "follows", "wrong", "coarse"]
    due: float  # what the student's own earlier numbers lead to
    causes: tuple[str, ...] = ()  # the codes of the mistakes made in it

    @property
    def is_fault(self) -> bool:
        """An answer that is only too coarse has no mistake in it, but earns no credit either."""
        return self.outcome in ("wrong", "coarse")

    @property
    def is_named(self) -> bool:
        """Is a known mistake made in it?"""
        return bool(self.causes) and UNKNOWN not in self.causes


class MarkedPaper(NamedTuple):
    marks: list[MarkedAnswer]  # in the order of the working
    opposite_delta: bool = False  # is δ taken as −∂C/∂Z throughout?

    @property
    def faults(self) -> list[MarkedAnswer]:
        return [mark for mark in self.marks if mark.is_fault]

    @property
    def mistakes(self) -> list[str]:
        """Each cause once."""
        return list(dict.fromkeys(cause for mark in self.marks for cause in mark.causes))

    @property
    def score(self) -> int:
        return len(self.marks) - len(self.faults)
