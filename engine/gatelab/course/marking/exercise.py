"""A worked epoch as a list of numbers to find, each with its name, its true value and its formula."""

from collections.abc import Iterator
from functools import cached_property

from gatelab.analysis.worked.document import check_size
from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.analysis.worked.working import Term, TermKind, Working
from gatelab.graph.arithmetic import Apply, Expression, Operand
from gatelab.graph.nodes import Name

MOST_BY_HAND = 5_000  # rows × parameters. In a larger exercise, only the steps on the paper are suspected.
MOST_FOLLOWED = 20_000  # and in one larger than this, the steps that are not on it are taken as right
BY_ROW = ("Z", "Y", "row loss", "delta")  # the kinds of term that each row has its own of
# The other kinds are steps on the way to these.
ASKED: tuple[TermKind, ...] = ("Z", "Y", "loss", "delta", "gradient", "after")


class Exercise:
    def __init__(self, worked: WorkedEpoch) -> None:
        check_size(worked)
        self.worked = worked
        self.now = worked.now
        self.workings = [Working(update) for update in worked]
        self.last_layer = len(self.now.layout.blocks) - 1
        size = len(self.now.table) * self.now.layout.size
        self.is_by_hand = size <= MOST_BY_HAND
        self.is_followed = size <= MOST_FOLLOWED
        self._formulas: dict[Term, Expression] = {}

    @cached_property
    def terms(self) -> list[Term]:
        """All of them, in the order in which they are worked."""
        phases = self.worked.phases
        return [term for working in self.workings for phase in phases for term in working.all_terms(phase)]

    @cached_property
    def asked(self) -> list[Term]:
        """Those that make up a whole paper."""
        return [term for term in self.terms if term.kind in ASKED]

    @property
    def most_lines(self) -> int:
        """On a paper, with room for working, remarks and empty lines."""
        return 2_000 + 10 * len(self.terms)

    def true(self, term: Term) -> float:
        return self.workings[term.update].number(term).value

    def formula(self, term: Term) -> Expression:
        if term not in self._formulas:
            self._formulas[term] = self.workings[term.update].step(term).expression
        return self._formulas[term]

    def symbol(self, term: Term) -> Name:
        """As Explain prints it."""
        name = self.workings[term.update].number(term).name
        assert name
        return name

    def row(self, term: Term) -> int:
        """In the table, for a term that belongs to a row."""
        return int(self.workings[term.update].update.rows[term.at])

    def place(self, term: Term) -> str:
        """Such as `row 2` or `update 3`, where the symbol alone could mean several terms."""
        if term.kind in BY_ROW:
            return f"row {self.row(term) + 1}" if len(self.now.table) > 1 else ""
        return f"update {term.update + 1}" if len(self.workings) > 1 else ""

    def name(self, term: Term) -> str:
        return placed(self.symbol(term).text, self.place(term))

    def old_weight(self, term: Term) -> Operand:
        """The weight that a gradient or a new weight is about, before the update."""
        return next(operands(self.formula(term._replace(kind="after"))))

    def untouched(self, term: Term) -> float | None:
        """What someone would write who had left the step out: no δ, no gradient, or the old weight."""
        if term.kind == "after":
            return self.old_weight(term._replace(update=0)).value
        return 0.0 if term.kind in ("delta", "gradient") else None


def placed(symbol: str, place: str) -> str:
    return f"{symbol}[{place}]" if place else symbol


def operands(expression: Expression) -> Iterator[Operand]:
    """From left to right."""
    if isinstance(expression, Apply):
        for part in expression.operands:
            yield from operands(part)
    else:
        yield expression
