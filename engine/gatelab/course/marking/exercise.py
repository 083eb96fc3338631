"""An exercise is a list of numbers to find, each with its name, its true value and its formula."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple, TypeAlias

from gatelab.analysis.worked.terms import TermKind
from gatelab.course.marking.lines import AnswerLine, placed
from gatelab.graph.arithmetic import Calculation, Expression, Operand
from gatelab.graph.nodes import Name
from gatelab.nn.activations import Activation
from gatelab.text.errors import InputError

AnyTerm: TypeAlias = Any  # such as an epoch's Term. Only its exercise looks inside it.

# The other kinds are steps on the way to these.
ASKED: tuple[TermKind, ...] = ("Z", "Y", "loss", "dY", "delta", "gradient", "after")


class Link(NamedTuple):
    """The step back through an activation Y = f(Z), which multiplies what arrives by the slope."""

    f: Activation
    arriving: Expression
    Z: Expression
    Y: Operand
    is_cancelled: bool = False  # by the loss, so that what arrives is δ already


class Step(NamedTuple):
    """A term's formula, and the earlier terms in it."""

    formula: Expression
    needs: list[AnyTerm]


class Exercise(ABC):
    def __init__(self, is_by_hand: bool, is_followed: bool) -> None:
        # A large exercise is marked more simply. Unless it `is_by_hand`, mistakes are sought only in the
        # steps that are written down. Unless it `is_followed`, the other steps are taken as right.
        self.is_by_hand = is_by_hand
        self.is_followed = is_followed
        self._formulas: dict[AnyTerm, Expression] = {}
        self.altered: dict[Hashable, Step] = {}  # by term and mistakes; see `mistaken`

    @cached_property
    def terms(self) -> list[AnyTerm]:
        """Every term, in the order of the working."""
        return self._terms()

    @cached_property
    def asked(self) -> list[AnyTerm]:
        """The terms of a whole paper. A score that attention masks is −∞, which needs no working."""
        return [term for term in self.terms if self.kind(term) in ASKED and isfinite(self.true(term))]

    @property
    def most_lines(self) -> int:
        """The limit on a paper's lines, with room for working, remarks and empty lines."""
        return 2_000 + 10 * len(self.terms)

    def true(self, term: AnyTerm) -> float:
        return self.operand(term).value

    def formula(self, term: AnyTerm) -> Expression:
        if term not in self._formulas:
            self._formulas[term] = self.calculation(term).expression
        return self._formulas[term]

    def symbol(self, term: AnyTerm) -> Name:
        """A term's symbol, as Explain prints it."""
        name = self.operand(term).name
        assert name
        return name

    def name(self, term: AnyTerm) -> str:
        """A term's name on a paper: its symbol, and any row or update."""
        return placed(self.symbol(term).text, self.place(term))

    def is_delta(self, term: AnyTerm) -> bool:
        return term is not None and self.kind(term) == "delta"

    def is_gradient(self, term: AnyTerm) -> bool:
        """Is it the gradient of a value or of a weight?"""
        return term is not None and self.kind(term) in ("dY", "delta", "gradient")

    # Each kind of exercise defines these

    @abstractmethod
    def _terms(self) -> list[AnyTerm]: ...

    @abstractmethod
    def kind(self, term: AnyTerm) -> TermKind: ...

    @abstractmethod
    def operand(self, term: AnyTerm) -> Operand:
        """A term as it stands in the formulas of later ones."""

    @abstractmethod
    def calculation(self, term: AnyTerm) -> Calculation: ...

    @abstractmethod
    def named(self, line: AnswerLine) -> list[AnyTerm]:
        """The term that a line names, or all those of an array."""

    @abstractmethod
    def link(self, term: AnyTerm) -> Link | None:
        """The activation that a gradient comes back through, if it does."""

    @abstractmethod
    def layer(self, term: AnyTerm) -> Hashable:
        """A key that is shared by the gradients and new weights of one layer."""

    def knows(self, name: str) -> bool:
        """Is it the name of a term, with or without the row that it needs?"""
        with suppress(InputError):
            return bool(self.named(AnswerLine(0, name, "")))
        return False

    def place(self, term: AnyTerm) -> str:
        """Such as `row 2` or `update 3`, where the symbol alone could mean several terms."""
        return ""

    def needs_all_digits(self, term: AnyTerm) -> bool:
        return False

    def untouched(self, term: AnyTerm) -> float | None:
        """What someone would write who had left the step out."""
        return 0.0 if self.is_gradient(term) else None
