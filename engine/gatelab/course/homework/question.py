"""One student's question: the lines that state it, on the sheet and in the key, and its blanks."""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from gatelab.analysis.circuit.circuit import Circuit
from gatelab.analysis.circuit.quantities import Quantity
from gatelab.analysis.circuit.wiring import array_text
from gatelab.analysis.worked.terms import label
from gatelab.course.marking.circuits import CircuitExercise
from gatelab.course.marking.exercise import AnyTerm, Exercise
from gatelab.graph.nodes import Name
from gatelab.lab.settings import blaming
from gatelab.text.errors import InputError, prefixed, quoted
from gatelab.text.values import Whole
from gatelab.text.wording import grouped, listed

DECIMALS = 4
ASK = "ask"
CHECKSUM = "checksum"
GRAPH = "graph"

Givens = dict[Name, str]  # values that are printed side by side, such as one unit's weights
USUAL = "usual"  # as a pattern, it stands for the usual sheet's blanks
TELLING = 0.002  # an answer below this has hardly a digit to mark
_MOST_USUAL = 30  # blanks, unless there are more steps than that
_IN_ASCII = str.maketrans({"δ": "delta", "∂": "d", " ": ""})


class Question(ABC):
    exercise: Exercise
    ask: str  # the patterns that choose its blanks. Empty for every step.

    @cached_property
    def given(self) -> dict[str, str]:
        """The lines that state the question. A checksum shows if one is changed by accident."""
        numbers = [givens for section in self.numbers().values() for givens in section]
        stated = self.settings() | ({ASK: self.ask} if self.ask else {})
        stated |= {name.text: value for givens in numbers for name, value in givens.items()}
        return stated | {CHECKSUM: f"{zlib.crc32(repr(stated).encode()) % 900_000 + 100_000}"}

    @cached_property
    def blanks(self) -> dict[AnyTerm, int]:
        """Each term that is asked for, with its marks, in the order of the working."""
        return chosen(self.exercise, self.ask or "*", lambda: usual(self.exercise, self.step_of))

    @property
    def out_of(self) -> int:
        return sum(self.blanks.values())

    @abstractmethod
    def settings(self) -> dict[str, str]: ...

    @abstractmethod
    def numbers(self) -> dict[str, list[Givens]]:
        """The given numbers, under their headings."""

    @abstractmethod
    def step_of(self, term: AnyTerm) -> Hashable:
        """A key shared by the terms that repeat one step, or None if the usual sheet leaves them out."""

    @abstractmethod
    def defined(self) -> list[AnyTerm]:
        """The terms whose formulas the sheet states. The backward pass is left to the student."""

    @abstractmethod
    def conventions(self) -> Iterator[str]:
        """What those formulas leave unsaid."""


class GraphQuestion(Question):
    def __init__(self, circuit: Circuit, ask: str = USUAL) -> None:
        if not circuit.is_by_hand:
            raise InputError("its arrays are too large to work by hand", GRAPH)
        if taken := [name for name in circuit.points if name.lower() in (ASK, CHECKSUM, GRAPH, "student")]:
            raise InputError(f"a sheet has its own use for the name {taken[0]}; choose another", GRAPH)
        self.circuit = circuit
        self.exercise = CircuitExercise(circuit)
        self.ask = ask

    @classmethod
    def of(cls, given: Mapping[str, str]) -> "GraphQuestion":
        """From a sheet's lines. The inputs are the names that the expression uses and does not define."""
        text = given[GRAPH]
        names = set(re.findall(r"\w+", text)) - set(re.findall(r"(?:^|;) *(\w+) *=", text))
        circuit = Circuit(text, **{name: value for name, value in given.items() if name in names})
        return cls(circuit, given.get(ASK, ""))

    def settings(self) -> dict[str, str]:
        return {GRAPH: self.circuit.formula}

    def numbers(self) -> dict[str, list[Givens]]:
        inputs = self.circuit.inputs.values()
        return {"Inputs": [{point.symbol: array_text(point.value)} for point in inputs if point.uses]}

    def step_of(self, term: Quantity) -> Hashable:
        point = term.point
        is_named = point.is_named or point is self.circuit.result or not point.gate
        return (point, term.of) if is_named else None

    def defined(self) -> list[Quantity]:
        return [term for term in self.exercise.terms if not term.of]

    def conventions(self) -> Iterator[str]:
        result = self.circuit.result
        yield "Entries count from 1, and a matrix is given row by row."
        yield f"Gradients are those of {'the sum of the entries of ' * bool(result.shape)}{result.name}."
        if re.search(r"relu|abs|max|min", self.circuit.formula):
            yield "At 0, abs has the slope 0, and relu has the slope just to the left."
            yield "A tie in max or min splits the gradient in half. In maxpool, the first entry gets it all."


def labelled(values: Mapping[str, str]) -> Givens:
    return {label(name): value for name, value in values.items()}


def ask_text(patterns: str | Iterable[str]) -> str:
    """Patterns such as `δ(*)` or `new *=2`, as one line. A comma outside brackets parts them too."""
    text = patterns if isinstance(patterns, str) else ";".join(patterns)
    parts = [" ".join(part.split()) for part in re.split(r";|,(?![^(\[]*[)\]])", text)]
    return "; ".join(USUAL if part.lower() == USUAL else part for part in parts if part)


def chosen(exercise: Exercise, ask: str, usual_terms: Callable[[], list[AnyTerm]]) -> dict[AnyTerm, int]:
    """The blanks that `ask` chooses, with their marks. Of two patterns, the later one counts."""
    marks: dict[AnyTerm, int] = {}
    for part in ask.split(";"):
        pattern, _, worth = part.strip().partition("=")
        terms = usual_terms() if pattern.strip() == USUAL else _matching(exercise, pattern)
        if not terms:
            kinds = {exercise.kind(term): exercise.name(term) for term in reversed(exercise.asked)}
            examples = listed(list(kinds.values())[::-1], len(kinds))
            raise InputError(f"no blank matches {quoted(pattern)}; the names are like {examples}", "ask")
        with blaming("ask"), prefixed(f"the marks after = in {quoted(part.strip())}: "):
            marks |= dict.fromkeys(terms, Whole(0, 100)(worth or 1))
    if not any(marks.values()):
        raise InputError("it leaves no blank with a mark", "ask")
    return {term: marks[term] for term in exercise.asked if marks.get(term)}


def _matching(exercise: Exercise, pattern: str) -> list[AnyTerm]:
    """The terms that fit a pattern with *. A bare name stands for all its entries, places and rows."""
    glob = re.sub(r"[\[?]", r"[\g<0>]", pattern.translate(_IN_ASCII))
    names = {term: exercise.name(term).translate(_IN_ASCII) for term in exercise.asked}
    for case in (str, str.lower):  # the case counts only where it must, as between W and w
        globs = case(glob), case(glob) + "[[]*"
        if found := [term for term in names if any(fnmatchcase(case(names[term]), one) for one in globs)]:
            return found
    return []


def usual(exercise: Exercise, step_of: Callable[[AnyTerm], Hashable]) -> list[AnyTerm]:
    """The usual blanks: a few of each step, two gradients of each layer, and three new parameters."""
    steps = grouped(exercise.asked, step_of)
    steps.pop(None, None)
    for few in (4, 3, 2, 1):
        found: list[AnyTerm] = []
        for terms in steps.values():
            kind = exercise.kind(terms[0])
            if kind == "after":  # each from a gradient that is on the sheet
                prepared = [one for one in terms if one._replace(kind="gradient") in found]
                found += _spread(exercise, prepared, 3)
            else:
                found += _spread(exercise, terms, min(few, 2) if kind == "gradient" else few)
        if len(found) <= _MOST_USUAL:
            break
    return found


def _spread(exercise: Exercise, terms: Sequence[AnyTerm], count: int) -> list[AnyTerm]:
    """So many of the terms, evenly spread. Those whose answers take some work are preferred."""
    telling = [term for term in terms if is_telling(exercise, term)]
    pool = telling + [term for term in terms if term not in telling][: max(0, count - len(telling))]
    if count == 1 or not pool:
        return pool[len(pool) // 2 :][:1]
    return list(dict.fromkeys(pool[k * (len(pool) - 1) // (count - 1)] for k in range(count)))


def is_telling(exercise: Exercise, term: AnyTerm) -> bool:
    """Does its answer differ clearly from 0, or from the old weight?"""
    return abs(exercise.true(term) - (exercise.untouched(term) or 0)) >= TELLING
