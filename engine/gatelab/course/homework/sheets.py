"""A question as a sheet to fill in and as its solution, in plain text or in Markdown to print."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from gatelab.analysis.worked.tidying import sides
from gatelab.course.homework.question import ASK, CHECKSUM, DECIMALS, Givens, Question
from gatelab.course.marking.exercise import AnyTerm, Exercise
from gatelab.graph.arithmetic import Apply, Expression, Operand, numeral, operands, written
from gatelab.graph.nodes import Name
from gatelab.text.typesetting import escaped, typeset

TITLE = "One step of backpropagation"
_RULE = (
    "A blank is worth one mark, unless it says otherwise. You may go on from rounded or exact numbers.",
    "A wrong answer costs its own mark, and what follows rightly from it keeps its marks.",
    "A slip is a wrong answer that no known mistake gives. What follows from one earns nothing",
    "if it is only a 0 or an unchanged weight, or if over a quarter of your answers are slips.",
)
_SECTIONS = {
    "loss": "Loss",
    "row loss": "Loss",
    "dY": "Backward",
    "delta": "Backward",
    "gradient": "Gradients",
    "Z": "Forward",
    "Y": "Forward",
    "input": "Backward",  # a circuit's result has the gradient 1
}
_SOLUTION_DIGITS = 6


def sheet(student: str, question: Question) -> str:
    lines = [f"# {TITLE}", f"student = {student}", ""]
    lines.append(f"# Fill in each blank to {DECIMALS} decimals, and change nothing else.")
    lines += [f"# {line}" for line in (*_RULE, "For hints: gatelab homework check THIS-FILE")]
    lines += ["#", *(f"# {line}" for line in question.conventions())]
    lines += ["#", *(f"#   {line}" for line in _formulas(question, latex=False))]
    settings = question.settings() | {name: question.given[name] for name in (ASK, CHECKSUM)}
    lines += ["", "# The question", *(f"{name} = {value}" for name, value in settings.items())]
    for heading, section in question.numbers().items():
        given = [f"{name.text} = {value}" for givens in section for name, value in givens.items()]
        lines += ["", f"# {heading}", *given] if given else []
    for heading, terms in _sections(question.exercise, question.blanks):
        lines += ["", f"# {heading}"]
        for marks, alike in groupby(terms, question.blanks.get):
            lines += [f"# Marks for each: {marks}"] * (question.out_of > len(question.blanks))
            lines += [f"{question.exercise.name(term)} =" for term in alike]
    return "\n".join(lines) + "\n"


def printable(student: str, question: Question) -> str:
    exercise = question.exercise
    parts = [f"# {TITLE}", f"Student: {escaped(student)}"]
    parts.append(" ".join([f"Fill in each blank to {DECIMALS} decimals.", *_RULE]))
    parts.append("\n".join(f"- {escaped(line)}" for line in question.conventions()))
    parts += ["## Formulas", "\\\n".join(f"${line}$" for line in _formulas(question, latex=True))]
    settings = [escaped(f"{name}: {value}") for name, value in question.settings().items()]
    parts += ["## Given", "\\\n".join(settings)]
    parts += ["\\\n".join(map(_side_by_side, section)) for section in question.numbers().values() if section]
    for heading, terms in _sections(exercise, question.blanks):
        blanks = [
            rf"- $\displaystyle {_name(exercise, term).latex} = \underline{{\hspace{{6em}}}}$"
            + f" ({question.blanks[term]} marks)" * (question.blanks[term] > 1)
            for term in terms
        ]
        parts += [f"## {heading}", "\n\n".join(blanks)]
    return typeset("\n\n".join(parts) + "\n")


def solution(student: str, question: Question, markdown: bool) -> str:
    """The answers to the blanks, and then the arithmetic of every step."""
    exercise = question.exercise

    def answer(term: AnyTerm) -> str:
        rounded = round(exercise.true(term), DECIMALS) + 0.0  # never −0
        return f"{_name(exercise, term)[markdown]} = {rounded:.{DECIMALS}f}"

    def working(term: AnyTerm) -> str:
        _, middle, result = sides(exercise.calculation(term), _SOLUTION_DIGITS, markdown)
        return " ".join([_name(exercise, term)[markdown], *(f"= {side}" for side in middle), result])

    answers = list(map(answer, question.blanks))
    steps = [(heading, list(map(working, terms))) for heading, terms in _sections(exercise, exercise.terms)]
    if not markdown:
        lines = [f"# The solution for {student}", "", *answers]
        for heading, workings in steps:
            lines += ["", f"# {heading}", *(f"#   {line}" for line in workings)]
        return "\n".join(lines) + "\n"
    parts = ["# Solution", f"Student: {escaped(student)}"]
    for heading, lines in [("Answers", answers), *steps]:
        parts += [f"## {heading}", *(f"${line}$" for line in lines)]
    return typeset("\n\n".join(parts) + "\n")


def _sections(exercise: Exercise, terms: Iterable[AnyTerm]) -> Iterator[tuple[str, Iterator[AnyTerm]]]:
    return groupby(terms, lambda term: _SECTIONS.get(exercise.kind(term), "Update"))


def _name(exercise: Exercise, term: AnyTerm) -> Name:
    place = exercise.place(term)
    return Name(exercise.name(term), exercise.symbol(term).latex + rf"[\text{{{place}}}]" * bool(place))


def _side_by_side(givens: Givens) -> str:
    """Braces keep a name and its value on one line."""
    return ", ".join(f"${{{name.latex} = {_array(value)}}}$" for name, value in givens.items())


def _array(value: str) -> str:
    if not value.startswith("[["):
        return value if value[0] in "[-0123456789" else rf"\text{{{value}}}"
    rows = value[2:-2].replace("], [", r" \\ ").replace(",", " &")
    columns = "r" * (value.partition("]")[0].count(",") + 1)
    return rf"\left[\begin{{array}}{{{columns}}} {rows} \end{{array}}\right]"


def _formulas(question: Question, latex: bool) -> Iterator[str]:
    """The sheet's constants and formulas. A formula that is the same for every row is stated once."""
    exercise = question.exercise
    formulas = {term: _spelled_out(exercise.formula(term)) for term in question.defined()}
    constants: dict[Name, set[float]] = defaultdict(set)
    for formula in formulas.values():
        for operand in operands(formula):
            name = operand.name
            is_given = name and {name.text, f"{name.text}[row 1]"} & question.given.keys()
            if name and not (is_given or operand.term or name.text.startswith("old ")):
                constants[name].add(operand.value)

    def with_numbers(part: Expression) -> Expression:
        """Put numbers in place of any name that has several values, as attention's mask has."""
        if isinstance(part, Apply):
            return part._replace(operands=list(map(with_numbers, part.operands)))
        return Operand(part.value) if part.name and len(constants.get(part.name, ())) > 1 else part

    for name, (value, *others) in constants.items():
        if not others:
            yield f"{name[latex]} = {numeral(value, 15, latex)}"
    by_symbol: dict[Name, dict[AnyTerm, str]] = defaultdict(dict)
    for term, formula in formulas.items():
        is_random = any(operand.name and operand.name.text == "random" for operand in operands(formula))
        shown = Operand(exercise.true(term)) if is_random else with_numbers(formula)
        by_symbol[exercise.symbol(term)][term] = written(shown, None, latex)
    for symbol, by_row in by_symbol.items():
        if len(texts := set(by_row.values())) == 1:
            yield f"{symbol[latex]} = {texts.pop()}"
        else:
            yield from (f"{_name(exercise, term)[latex]} = {text}" for term, text in by_row.items())


def _spelled_out(formula: Expression) -> Expression:
    """The formula with a function such as σ replaced by its definition."""
    if not isinstance(formula, Apply):
        return formula
    return formula.meaning or Apply(formula.operation, list(map(_spelled_out, formula.operands)))
