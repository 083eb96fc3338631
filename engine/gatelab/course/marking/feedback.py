"""Marks in words: as hints that give no value away, or as corrections."""

from collections.abc import Iterator, Sequence

from gatelab.analysis.worked.tidying import sides
from gatelab.course.marking.exercise import AnyTerm, Exercise
from gatelab.course.marking.marker import MarkedAnswer, MarkedPaper
from gatelab.course.marking.mistakes import HINTS
from gatelab.graph.arithmetic import operands, written
from gatelab.text.numerals import short
from gatelab.text.wording import counted, grouped, listed

OPPOSITE_DELTA = "Your δ is −∂C/∂Z throughout, as in some textbooks. That is fine."
_COARSE = "This has too few digits to show that the step was done. Write more decimals."
_MOST_SHOWN = 12  # groups of wrong answers


def hint(exercise: Exercise, mark: MarkedAnswer) -> str:
    if mark.outcome == "coarse":
        return _COARSE
    if not mark.is_slip:
        return " ".join(HINTS[cause] for cause in mark.causes)
    term = mark.answer.term
    if term is None:
        return "This is not the number in the JSON."
    if abs(float(mark.answer.given) + mark.due) < abs(mark.due) / 100 and not exercise.is_delta(term):
        return "The size is right, but look at the sign."
    return f"Work it again: {exercise.symbol(term).text} = {_in_symbols(exercise, term)}"


def _in_symbols(exercise: Exercise, term: AnyTerm) -> str:
    formula = written(exercise.formula(term), None)
    if exercise.kind(term) == "loss":
        row_loss = exercise.formula(next(operands(exercise.formula(term))).term)
        return f"{formula}, with C_row = {written(row_loss, None)}"
    return formula


def arithmetic(exercise: Exercise, term: AnyTerm, digits: int) -> Iterator[str]:
    """Two lines: a term's formula, and the same with the right numbers."""
    name, middle, result = sides(exercise.calculation(term), digits)
    yield " = ".join([f"  {name}", *middle[:1]])
    yield " ".join([f"  {'':{len(name)}}", *(f"= {side}" for side in middle[1:]), result])


def name_of(exercise: Exercise, mark: MarkedAnswer) -> str:
    return exercise.name(mark.answer.term) if mark.answer.term else mark.answer.where


def faults(exercise: Exercise, marks: MarkedPaper, with_values: bool) -> Iterator[str]:
    """A short paragraph for each mistake, however often it was made, and then what follows from them."""
    groups = grouped(marks.faults, lambda mark: id(mark) if mark.is_slip else mark.causes)
    for group in list(groups.values())[:_MOST_SHOWN]:
        yield f"✗ {listed([name_of(exercise, mark) for mark in group])}"
        yield f"  {hint(exercise, group[0])}"
        if with_values:
            yield f"  {_correction(exercise, group[0], marks.opposite_delta)}"
    if len(groups) > _MOST_SHOWN:
        yield f"✗ and {len(groups) - _MOST_SHOWN:,} more"
    if following := sum(mark.outcome == "follows" for mark in marks.marks):
        verb = "follows" if following == 1 else "follow"
        yield f"✓ {counted(following, 'later answer')} {verb} rightly from your own numbers."
    if marks.opposite_delta:
        yield OPPOSITE_DELTA


def digits_for(mark: MarkedAnswer) -> int:
    return min(max(mark.answer.figures + 1, 4), 15)


def _correction(exercise: Exercise, mark: MarkedAnswer, opposite_delta: bool) -> str:
    answer = mark.answer
    sign = -1 if opposite_delta and exercise.is_delta(answer.term) else 1
    true = short(sign * answer.true, digits_for(mark))
    due = short(sign * mark.due, digits_for(mark))
    text = f"You have {answer.given} for {name_of(exercise, mark)}. It is {true}"
    return f"{text}." if due == true else f"{text}, or {due} from your own numbers."


def not_done(exercise: Exercise, terms: Sequence[AnyTerm]) -> Iterator[str]:
    if terms:
        yield f"Not done: {listed([exercise.name(term) for term in terms], 6)}."
