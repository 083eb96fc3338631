"""Trying someone's backprop, and saying what is wrong with it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.analysis.worked.terms import Phase, Term
from gatelab.course.marking import feedback
from gatelab.course.marking.mistakes import UNKNOWN, USUAL
from gatelab.course.own_code.naming import Found, Naming, factor, is_explained, wrong_layers
from gatelab.course.own_code.problem import Problem, drawn, flags
from gatelab.course.own_code.running import FUNCTION, Arguments, Outcome, run_file, run_function
from gatelab.experiments.experiment import Experiment
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.nodes import shape_text
from gatelab.text.numerals import short
from gatelab.text.reading import read_text
from gatelab.text.wording import counted, grouped, listed, plain

SECONDS = 5.0
DEEPER = (4, 6)  # hidden units, for a second network
_MOST_BYTES = 5_000_000
_MOST_LINES_SHOWN = 5  # of what the code printed
_DIGITS = 4

Runner = Callable[[Sequence[Arguments]], Outcome]


@dataclass
class CheckedCode:
    lab: Experiment  # the network and the rows that the report is about
    mistakes: list[str] = field(default_factory=list)  # each cause once
    layer: int | None = None  # the last whose gradient is wrong, from 1
    passes_with: str | None = None  # the flags under which the code is right
    error: str | None = None  # a fault that is not in the gradient's numbers
    printed: str = ""
    text: str = ""
    term: Term | None = None  # the one whose arithmetic is shown

    @property
    def passes(self) -> bool:
        return not (self.mistakes or self.error)

    @property
    def summary(self) -> str:
        text = f"Your gradient goes wrong in layer {self.layer}: {listed(self.mistakes)}."
        return text if self.layer else ""

    @property
    def viewpoint(self) -> dict[str, int]:
        """Where Explain shows the term."""
        if not (term := self.term):
            return {}
        now = self.lab.snapshot
        terms = WorkedEpoch(now).terms
        block = now.layout.blocks[term.layer]
        if term.kind == "gradient":
            phase = Phase("gradient")
            return {"phase": terms.phases.index(phase), "parameter": block.index(term.unit, term.at)}
        phase = next(phase for phase, keys in terms.steps.items() if term.key in keys)
        return {"phase": terms.phases.index(phase), "parameter": block.index(term.unit, 0), "row": term.at}

    def as_json(self) -> dict[str, object]:
        names = ("passes", "mistakes", "layer", "passes_with", "error", "printed", "text")
        return {name: getattr(self, name) for name in names}


class _BadResultError(Exception):
    """What was returned is no gradient for this network."""


def template() -> str:
    return files(__package__).joinpath("template.txt").read_text("utf-8")


def check_file(path: Path, seconds: float = SECONDS, **settings: Any) -> CheckedCode:
    source = read_text(path, _MOST_BYTES)
    return _checked(partial(run_file, str(path), source, seconds=seconds), settings)


def check_function(function: Callable[..., Any], seconds: float = SECONDS, **settings: Any) -> CheckedCode:
    return _checked(partial(run_function, lambda: function, seconds=seconds), settings)


def _checked(run: Runner, settings: dict[str, Any]) -> CheckedCode:
    """Call the code twice on one network. If its shape was left open, call it on a deeper one too."""
    problem = drawn(settings)
    is_open = not settings.keys() & {"nnum", "network", "weights", "skip"}
    deeper = [drawn(settings | {"nnum": DEEPER})] if is_open else []
    outcome = run([each.arguments for each in (problem, problem, *deeper)])

    report = _Report(problem, settings)
    with quietly():
        report.judge(outcome, outcome.returned[:2], calls=2)
        for other in deeper if report.result.passes else []:
            second = _Report(other, settings)
            second.judge(outcome, outcome.returned[2:], calls=1)
            if second.result.error:
                report.lines.append(
                    f"It does not run on two hidden layers. -n {DEEPER[0]},{DEEPER[1]} shows why."
                )
            else:
                second.lines[:0] = [*report.lines, ""]
                report = second

    result = report.result
    if outcome.changed:
        report.refuse(f"It changed {listed(outcome.changed)}, which it was given to read. Work on a copy.")
    if printed := outcome.printed.splitlines():
        result.printed = outcome.printed
        shown = [f"  {line[:200]}" for line in printed[:_MOST_LINES_SHOWN]]
        report.lines += ["", "It printed:", *shown, *["  …"] * (len(printed) > len(shown))]
    result.text = "\n".join(map(plain, report.lines))
    return result


class _Report:
    """The report on one network, line by line."""

    def __init__(self, problem: Problem, settings: dict[str, Any]) -> None:
        self._problem = problem
        self._settings = settings
        self.result = CheckedCode(problem.lab)
        now = problem.now
        loss = f"{now.model.loss.name} loss, {now.settings.reduction} of {counted(len(now.table), 'row')}"
        self.lines = [f"{now.model} · {loss}"]

    def refuse(self, error: str) -> None:
        self.result.error = self.result.error or error
        self.lines += f"✗ {error}".splitlines()

    def judge(self, outcome: Outcome, returned: list[Any], calls: int) -> None:
        """Judge what was `returned` from so many `calls` with the same arguments."""
        try:
            gradients = [self._gradient(each) for each in returned]
        except _BadResultError as error:
            self.refuse(str(error))
            return
        if len(gradients) < calls:
            self.refuse("On a second call: " * len(gradients) + outcome.error)
            return
        if wrong := wrong_layers(self._problem, gradients[0], self._problem.gradient):
            self.result.layer = wrong[0] + 1
            self.lines += self._diagnosis(gradients[0], wrong[0])
        self._compare_calls(gradients[0], gradients[-1])
        if self.result.passes:
            self.lines.append(f"✓ All {len(gradients[0]):,} gradients are right.")

    def _gradient(self, returned: Any) -> Array:
        """What the code returned, laid out like the parameters."""
        W, b, *_ = self._problem.arguments
        if not (isinstance(returned, list) and len(returned) == 2):
            raise _BadResultError(f"{FUNCTION} must return two things, dW and db, not {_kind(returned)}.")
        dW, db = (_arrays(*each) for each in zip(("dW", "db"), returned, (W, b)))
        return self._problem.flat(dW, db)

    def _compare_calls(self, first: Array, second: Array) -> None:
        if not (differing := wrong_layers(self._problem, second, first)):
            return
        arrays = ([*W, *b] for W, b in map(self._problem.arrays, (second, first)))
        if all((factor(*pair) or 0) > 0.999 for pair in zip(*arrays)):
            self.result.mistakes.append("piled-up")
            self.result.layer = max(self.result.layer or 0, differing[0] + 1)
            self.lines.append("✗ piled-up: a second call with the same arguments gives larger gradients.")
            self.lines.append(f"  {USUAL['piled-up'].hint}")
        else:
            self.refuse(
                "A second call with the same arguments gives other gradients. Does it keep or draw numbers?"
            )

    def _diagnosis(self, theirs: Array, layer: int) -> Iterator[str]:
        problem = self._problem
        result = self.result
        naming = Naming(problem, theirs)
        found = [] if naming.is_too_large else naming.found()
        layers = len(problem.now.layout.blocks)
        if layer == layers - 1:  # any other convention shows in the output layer
            result.passes_with = self._passing_flags(theirs)
        is_lost_at_once = any(not entry.mistake and entry.layer == layers - 1 for entry in found)
        if is_lost_at_once and not result.passes_with and naming.exercise.is_by_hand:
            # It may be written for another convention, and have a mistake as well.
            for changes, supposed in problem.other_forms():
                if 0 < len(changes) < 3 and not changes.keys() & self._settings.keys():
                    other = Naming(supposed, theirs)
                    if is_explained(its := other.found(suspects_forward=False)):
                        yield f"It seems to be written for {flags(changes)}, and is checked as that."
                        problem, naming, found = supposed, other, its
                        layer = wrong_layers(problem, theirs, problem.gradient)[0]
                        break
        found = found or [Found(layer, None, naming.worst(layer))]
        result.lab = problem.lab
        result.layer = layer + 1
        result.term = found[0].term
        result.mistakes += dict.fromkeys(entry.mistake.code if entry.mistake else UNKNOWN for entry in found)

        yield f"Going back, the gradient first goes wrong in layer {layer + 1} of {layers}."
        worst = naming.worst(layer)
        index = problem.now.layout.blocks[layer].index(worst.unit, worst.at)
        yours, right = (short(gradient[index], _DIGITS + 1) for gradient in (theirs, problem.gradient))
        yield f"  {_entry(problem, index)} is {yours}, but should be {right}."
        if result.passes_with:
            yield f"It is right under another convention, and passes with: {result.passes_with}"
            if not is_explained(found):
                return
            yield "If you meant the one above:"
        if naming.is_too_large:
            yield "The network is too large to look for the mistake's name. Try it with fewer units."
            return
        shown: set[Term] = set()
        for same in grouped(found, lambda entry: entry.mistake and entry.mistake.hint).values():
            yield from ("", *_paragraph(same, problem, theirs))
            if (term := same[0].term) not in shown:
                shown.add(term)
                place = naming.exercise.place(term)
                yield f"  The right arithmetic{f', on {place}' if place else ''}:"
                yield from (f"  {line}" for line in feedback.arithmetic(naming.exercise, term, _DIGITS))

    def _passing_flags(self, theirs: Array) -> str | None:
        """The flags that make the gradient right. Where it is only out by a factor, try a sum and mse."""
        for form, problem in self._problem.other_forms():
            if problem.conventions["l1"] or problem.conventions["l2"] or factor(theirs, problem.gradient):
                losses = ["log"] if problem.conventions["loss"] == "log" else ["squared", "mse"]
                for loss, reduction in product(losses, ("mean", "sum")):
                    wanted = form | {"loss": loss, "reduction": reduction}
                    if not wrong_layers(problem, theirs, problem.under(wanted).gradient):
                        ours = self._problem.conventions
                        return flags({name: value for name, value in wanted.items() if value != ours[name]})
        return None


def _paragraph(same: list[Found], problem: Problem, theirs: Array) -> Iterator[str]:
    """The lines on one mistake, for all the layers that have it."""
    layer, mistake, term = same[0]
    numbers = list(dict.fromkeys(str(entry.layer + 1) for entry in same))
    where = f"layer{'s' * (len(numbers) > 1)} {listed(numbers)}"
    if mistake:
        yield f"✗ {mistake.code}, in {'the forward pass' if term.kind == 'Z' else where}"
        yield f"  {mistake.hint}"
    else:
        yield f"✗ No mistake that has a name gives the numbers of {where}."
        for name, yours, ours in zip(("dW", "db"), problem.arrays(theirs), problem.arrays(problem.gradient)):
            if (scale := factor(yours[layer], ours[layer])) is not None:
                times = short(scale, _DIGITS)
                said = {"0": "all 0", "1": "right"}.get(times, f"{times} times what it should be")
                yield f"  {name}[{layer}] is {said}."


def _entry(problem: Problem, index: int) -> str:
    """A parameter's gradient as the code has it, such as dW[0][2][1]."""
    return next(
        f"d{key}" + "".join(f"[{k}]" for k in (layer, *at))
        for layer, arrays in enumerate(problem.now.layout.arrays)
        for key, places in arrays.items()
        for at in np.argwhere(places == index)
    )


def _kind(value: Any) -> str:
    if isinstance(value, list):
        return f"{len(value):,}"
    return "a number" if isinstance(value, float) else "None" if value == "NoneType" else f"a {value}"


def _arrays(name: str, given: Any, like: list[Array]) -> list[Array]:
    if not (isinstance(given, list) and len(given) == len(like)):
        raise _BadResultError(
            f"{name} must be a list of {len(like)}, one for each layer, not {_kind(given)}."
        )
    arrays = []
    for n, value in enumerate(given):
        try:
            arrays.append(np.array(value, float))
        except ValueError:
            said = _kind(value) if isinstance(value, str) else "ragged, or holds other things"
            raise _BadResultError(f"{name}[{n}] must be an array of numbers, but it is {said}.") from None
    shapes = [array.shape for array in like]
    for n, (array, shape) in enumerate(zip(arrays, shapes)):
        if array.shape != shape:
            hint = ""
            if [array.shape for array in arrays] == shapes[::-1]:
                hint = " The list is backwards: the first layer comes first."
            elif array.squeeze().shape == shape:
                hint = " .ravel() takes off the extra axis." if len(shape) == 1 else ""
            elif array.T.shape == shape:
                hint = " It is transposed: W[n] is [out][in]. --template has an adapter for [in][out]."
            has = f"has the shape {shape_text(array.shape)}" if array.ndim else "is a single number"
            raise _BadResultError(
                f"{name}[{n}] {has}, but {name[1]}[{n}] has the shape {shape_text(shape)}.{hint}"
            )
    for n, array in reversed(list(enumerate(arrays))):
        if not np.isfinite(array).all():
            what = "NaN" if np.isnan(array).any() else "an infinity"
            raise _BadResultError(
                f"{name}[{n}] holds {what}. Look for a division by 0, or the log of 0 or less."
            )
    return arrays
