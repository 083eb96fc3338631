"""One sheet that has been filled in: for its student's own hints, or for its marks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path

from gatelab.course.homework.networks import NETWORK, NetworkQuestion
from gatelab.course.homework.question import ASK, DECIMALS, GRAPH, GraphQuestion, Question
from gatelab.course.marking import feedback
from gatelab.course.marking.lines import AnswerLine, read_lines
from gatelab.course.marking.marker import MarkedPaper, marked, shows_no_work
from gatelab.course.marking.paper import read_paper
from gatelab.text.errors import InputError, inside
from gatelab.text.reading import read_text
from gatelab.text.wording import listed, plain

MOST_BYTES = 1_000_000
MOST_LINES = 50_000  # twice those of the longest sheet that can be set
_EARNING = ("right", "follows")
_MOST_PROBLEMS = 8  # that are shown
_OUTPUT = re.compile(r"Y\d*\s*(\[.*\])?")  # Y is an answer, and y is given
_WHOLE_LINE = re.compile(rf"[ \t]*({ASK}|{GRAPH}|{NETWORK})[ \t]*=(.*)", re.IGNORECASE)


class MarkedSheet:
    """The marks for a sheet's blanks. An answer that follows rightly from a mistake earns its marks."""

    def __init__(self, question: Question, lines: list[AnswerLine]) -> None:
        self.exercise = question.exercise
        self.paper = read_paper(self.exercise, lines, question.given)
        asked = question.blanks
        answers = [answer for answer in self.paper.answers if answer.term in asked]
        answered = {answer.term for answer in answers}
        self.marks = self._with_credit(marked(self.exercise, answers, DECIMALS))
        self.checked = len(answers)
        self.score = sum(asked[mark.answer.term] for mark in self.marks.marks if mark.outcome in _EARNING)
        self.out_of = question.out_of
        self.mistakes = self.marks.mistakes
        self._not_done = [term for term in asked if term not in answered]
        self.not_done = list(map(self.exercise.name, self._not_done))

    def _with_credit(self, paper: MarkedPaper) -> MarkedPaper:
        """After a slip, following on earns marks only where it is real work on the question that was set."""
        is_made_up = paper.is_guesswork or bool(self.paper.altered)
        has_slipped = False
        marks = []
        for mark in paper.marks:
            has_slipped |= mark.is_slip
            is_idle = is_made_up or shows_no_work(self.exercise, mark.answer)
            is_unearned = mark.outcome == "follows" and has_slipped and is_idle
            marks.append(mark._replace(outcome="unearned") if is_unearned else mark)
        return paper._replace(marks=marks)

    @property
    def passes(self) -> bool:
        return self.score == self.out_of and not self.paper.altered

    @property
    def hints(self) -> str:
        """What a student is told before handing in. It never gives a value."""
        if self.paper.altered:  # hints for another question would mislead
            return (
                "A given number has been changed, and marks go by the original. Put it back, and check again."
            )
        return "\n".join(map(plain, self._lines(with_values=False)))

    @property
    def corrections(self) -> str:
        """The feedback after grading, with the right values."""
        return "\n".join(map(plain, self._lines(with_values=True)))

    @property
    def _why_unearned(self) -> str:
        if self.paper.altered:
            return "they answer another question"
        if self.marks.is_guesswork:
            return "more than a quarter of your answers are wrong in no known way"
        return "a 0 or an old weight shows no work"

    def _lines(self, with_values: bool) -> Iterator[str]:
        if self.paper.altered:
            yield f"Your sheet changes {listed(self.paper.altered)}. It was marked as it was set."
        yield f"{self.score} of {self.out_of}" + (": all right." if self.score == self.out_of else ".")
        yield from feedback.faults(self.exercise, self.marks, with_values)
        if unearned := [mark.answer.where for mark in self.marks.marks if mark.outcome == "unearned"]:
            yield f"No mark for following on in {listed(unearned)}: {self._why_unearned}."
        yield from feedback.not_done(self.exercise, self._not_done)
        for problem in self.paper.problems[:_MOST_PROBLEMS]:
            yield f"Left out: {problem}."


def sheet_lines(text: str, most: int = MOST_LINES) -> list[AnswerLine]:
    """A sheet's lines. The text of a network, a graph or `ask` is kept whole, with any = in it."""
    if text.startswith("{\\rtf"):  # as TextEdit and WordPad save by default
        raise InputError("it is rich text (RTF); save it as plain text")
    lines = read_lines(text, most)
    typed = text.split("\n")
    for number, line in enumerate(lines):
        if whole := _WHOLE_LINE.match(typed[line.number - 1]):
            lines[number] = line._replace(name=whole[1].lower(), value=whole[2].strip(), parts=())

    # Where an editor has put the names in capitals, the first of two Ys is the target y.
    counts = Counter(line.name for line in lines)
    for number, line in enumerate(lines):
        is_twice = _OUTPUT.fullmatch(line.name) and counts[line.name] == 2 and not counts[GRAPH]
        if is_twice and not counts[line.name.lower()] and counts.keys() & {"STUDENT", "Student"}:
            lines[number] = line._replace(name=line.name.lower())
            counts[line.name.lower()] = 1
    return lines


def question_of(given: Mapping[str, str]) -> Question:
    if GRAPH in given:
        return GraphQuestion.of(given)
    return NetworkQuestion.of({name: value for name, value in given.items() if not _OUTPUT.fullmatch(name)})


def checked_text(text: str) -> MarkedSheet:
    """Mark a sheet by the question that it states itself."""
    lines = sheet_lines(text)
    given: dict[str, str] = {}
    for line in lines:
        if line.value:
            given.setdefault(line.name, line.value)
    return MarkedSheet(question_of(given), lines)


def check_sheet(path: str | PathLike[str]) -> MarkedSheet:
    """Mark a sheet's file. The result's `hints` are for the student."""
    text = read_text(Path(path), MOST_BYTES)
    with inside(f"{plain(path)} is not a whole sheet: "):
        return checked_text(text)
