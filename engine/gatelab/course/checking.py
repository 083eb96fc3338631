"""Checking a student's numbers against a worked epoch."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, partial
from math import isfinite
from typing import Any, NamedTuple

from gatelab.analysis.worked.document import check_size, row_of
from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.analysis.worked.working import Term, TermKind, Working
from gatelab.graph.arithmetic import Operand, evaluate, significant
from gatelab.text.errors import InputError, quoted
from gatelab.text.numerals import short
from gatelab.text.wording import counted

Path = tuple[str | int, ...]
Rounding = Callable[[float], float]


class Answer(NamedTuple):
    where: str
    given: Decimal
    true: float
    term: Term | None

    @property
    def decimals(self) -> int:
        return -int(self.given.as_tuple().exponent)

    @property
    def figures(self) -> int:
        return len(self.given.as_tuple().digits)


class Marked(NamedTuple):
    checked: int
    wrong: Answer | None
    text: str


def check(worked: WorkedEpoch, answers: object) -> Marked:
    """`answers` is any part of the epoch's JSON. Give numbers as Decimals to keep their trailing zeros."""
    check_size(worked)
    workings = [Working(update) for update in worked]
    terms = (term for working in workings for phase in worked.phases for term in working.all_terms(phase))
    rank: dict[Term | None, int] = {term: n for n, term in enumerate(terms)}
    found = [
        Answer(_written(path), given, true, _term(path, worked))
        for path, given, true in _paired(answers, worked.as_json(), ())
    ]
    if not found:
        raise InputError("it holds no numbers to check")
    marker = _Marker(workings, found)
    for answer in sorted(found, key=lambda answer: rank.get(answer.term, -1)):
        if not marker.accepts(answer):
            return Marked(len(found), answer, _correction(answer, workings))
    return Marked(len(found), None, f"Right, allowing for rounding: {counted(len(found), 'number')} checked.")


class _Marker:
    """Redoes each term as the student may have: from their own earlier answers, rounding as they round."""

    def __init__(self, workings: list[Working], answers: list[Answer]) -> None:
        self._workings = workings
        self._accepted: dict[Term, float] = {}
        telling = sorted(answer.decimals for answer in answers if answer.figures > 1) or [2]
        self._usual = max(telling[len(telling) // 2], 2)
        figures = max(3, *(answer.figures for answer in answers))
        roundings: list[Rounding] = [float, partial(significant, digits=figures)]
        # A mean of rounded numbers often ends in exactly 5, and people break that tie either way.
        places = {max(telling[0], self._usual - 1, 2), self._usual, telling[-1]}
        roundings += [partial(_to_places, n, tie) for n in places for tie in (-1e-13, 1e-13)]
        self._ways = [self._way(rounding, product) for rounding in roundings for product in {float, rounding}]

    def _way(self, rounding: Rounding, product: Rounding) -> Callable[[Term], float]:
        def operand(number: Operand) -> float:
            if not isinstance(number.term, Term):
                return number.value
            return (
                self._accepted[number.term]
                if number.term in self._accepted
                else rounding(redone(number.term))
            )

        @cache
        def redone(term: Term) -> float:
            return evaluate(self._workings[term.update].step(term).expression, operand, product)

        return redone

    def accepts(self, answer: Answer) -> bool:
        # 0.5 among four-decimal answers means 0.5000. Cutting digits off is allowed as well as rounding.
        decimals = answer.decimals if answer.figures > 1 else max(answer.decimals, self._usual)
        given, slack = (
            float(answer.given),
            max(0.999 * 10.0 ** -max(min(decimals, 300), 0), 1e-12 * abs(answer.true), 1e-15),
        )
        values = [answer.true]
        if answer.term and not abs(given - answer.true) <= slack:
            for way in self._ways:
                # Earlier updates first, so that the recursion stays shallow.
                for update in range(answer.term.update):
                    way(Term(update, "after"))
                values += filter(isfinite, [way(answer.term)])
        if not min(values) - slack <= given <= max(values) + slack:
            return False
        if answer.term:
            self._accepted[answer.term] = given
        return True


def _to_places(places: int, tie: float, value: float) -> float:
    return round(value + tie, places)


def _paired(given: Any, true: Any, path: Path) -> Iterator[tuple[Path, Decimal, float]]:
    """The student's numbers beside the true ones. null, and the end of a list, may be left out."""
    if given is None or isinstance(true, str):
        return
    if isinstance(true, dict) and isinstance(given, dict):
        for key, value in given.items():
            if key not in true:
                raise InputError(f"{_written(path)} has no {quoted(key)}; it has {', '.join(true)}")
            if key not in ("seed", "epoch", "rows"):
                yield from _paired(value, true[key], (*path, key))
    elif isinstance(true, list) and isinstance(given, list) and len(given) <= len(true):
        for n, (value, right) in enumerate(zip(given, true)):
            yield from _paired(value, right, (*path, n))
    elif isinstance(true, float) and type(given) in (int, float, Decimal) and isfinite(Decimal(str(given))):
        yield path, Decimal(str(given)), true
    else:
        shape = {dict: "an object", float: "a finite number"}.get(
            type(true)
        ) or f"a list of at most {len(true)}"
        raise InputError(f"{_written(path)} must be {shape}")


def _written(path: Path) -> str:
    return (
        "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:] or "the top level"
    )


def _term(path: Path, worked: WorkedEpoch) -> Term | None:
    blocks, first, last = worked.now.layout.blocks, 0, len(worked) - 1
    if path[0] == "updates":
        first = last = int(path[1])
        path = path[2:]
    by_row: dict[object, TermKind] = {"Z": "Z", "Y": "Y", "delta": "delta"}
    match path:
        case ("loss",) if first == last:
            return Term(first, "loss")
        case ("layers", int(layer), key, int(row), int(unit)) if key in by_row:
            return Term(first, by_row[key], layer, unit, row)
        case ("layers" | "after" as part, int(layer), "dW" | "db" | "W" | "b", int(unit), *rest):
            column = int(rest[0]) if rest else len(blocks[layer].sources)
            return (
                Term(first, "gradient", layer, unit, column)
                if part == "layers"
                else Term(last, "after", layer, unit, column)
            )
    return None


def _correction(answer: Answer, workings: list[Working]) -> str:
    digits = min(max(answer.figures + 1, 4), 15)
    text = f"is {answer.given}, but should be {short(answer.true, digits)}."
    if not answer.term:
        return f"{answer.where} {text}"
    working = workings[answer.term.update]
    name, formula, numbers, result = working.step(answer.term).parts(digits)
    row = row_of(answer.term, working.update)
    return (
        f"The first wrong term is {name}{f' on row {row}' if row else ''}: {answer.where} {text}\n"
        f"  {name} = {formula}\n  {'':{len(name)}} = {numbers} {result}"
    )
