"""The things that a condition can ask about, or a watch can follow, such as `loss` or `δ(h1)[01]`."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import Any, get_args

import numpy as np

from gatelab.experiments.debugging.epochs import Epochs
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.settings import ABOUT
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.nn.layout import Layout
from gatelab.nn.trace import Trace
from gatelab.text.errors import InputError, quoted

Now = Snapshot | Epochs


class Source(IntEnum):
    """What a fact is read from, the cheapest first. Up to TRACE, many epochs are read at once."""

    SCREEN = 0  # only a lesson can see it
    SETTINGS = 1
    LOG = 2
    OUTPUTS = 3
    VERDICT = 4  # the outputs, or for a task that is judged on unseen rows a snapshot
    TRACE = 5
    SNAPSHOT = 6
    PAST = 7  # a snapshot, and how the run came to it


@dataclass(frozen=True)
class Fact:
    """Something that can be read from a snapshot, from many epochs, or from the screen."""

    """A quantity that a condition or a watch can name."""

    read: Callable[[Any], Any]  # raises InputError if this experiment has no such thing
    source: Source
    words: Collection[str] | None = None  # None for a number; else the values it takes, or () for any text
    is_switch: bool = False  # is it true or false?

    def source_in(self, setup: Setup) -> Source:
        """Where each epoch has rows of its own, it is read alone."""
        if setup.rows.fresh and Source.OUTPUTS <= self.source <= Source.TRACE:
            return Source.SNAPSHOT
        if setup.is_judged_unseen and self.source is Source.VERDICT:
            return Source.SNAPSHOT
        return self.source

    def check(self, now: Now) -> None:
        """Raises InputError if this experiment has no such thing."""
        if self.source is not Source.PAST:  # every run has those, and they are slow to read
            with quietly():
                self.read(now)

    def at(self, now: Now) -> Any:
        """Its value, or None if it has none, as when its unit has been removed."""
        try:
            with quietly():
                return self.read(now)
        except InputError:
            return None

    def numbers(self, now: Now) -> Array:
        """One for a snapshot, or one for each epoch. NaN where there is none."""
        if isinstance(now, Epochs) and self.source_in(now.setup) >= Source.SNAPSHOT:
            return np.array([self.at(now.snapshot(place)) for place in range(len(now))], float)
        return np.asarray(self.at(now), float)


def _given(value: Any, otherwise: str) -> Any:
    if value is None:
        raise InputError(otherwise)
    return value


def _judged(value: Any) -> Any:
    return _given(value, "these targets are numbers or text, so no row is right or wrong; try loss")


def _r2(value: float | None) -> Any:
    return _given(value, "only targets that are numbers, and that vary, have an R²")


def _tested(now: Snapshot) -> Any:
    return _given(now.tested, "no rows are held back for a test; set a split")


def _length(gradient: Array) -> Any:
    """The gradient's length. It is scaled first, so that the squares neither overflow nor vanish."""
    largest = np.abs(gradient).max(axis=0)
    scaled = gradient / np.where(np.isfinite(largest) & (largest > 0), largest, 1)
    return largest * np.sqrt(np.square(scaled, out=scaled).sum(axis=0))


_FACTS: dict[str, Fact] = {
    "loss": Fact(lambda now: now.loss, Source.LOG),
    "solved": Fact(lambda now: _judged(now.solved), Source.VERDICT, is_switch=True),
    "accuracy": Fact(lambda now: _judged(now.accuracy), Source.OUTPUTS),
    "epoch": Fact(lambda now: now.epoch, Source.LOG),
    "grad": Fact(lambda now: _length(now.trace.gradient), Source.TRACE),
    "test_loss": Fact(lambda now: _tested(now).loss, Source.SNAPSHOT),
    "test_accuracy": Fact(lambda now: _judged(_tested(now).accuracy), Source.SNAPSHOT),
    "r2": Fact(lambda now: _r2(now.r2), Source.SNAPSHOT),
    "test_r2": Fact(lambda now: _tested(now) and _r2(now.test_r2), Source.SNAPSHOT),
    "stopped": Fact(lambda now: now.stop is not None, Source.PAST, is_switch=True),
    "stop": Fact(lambda now: now.stop, Source.PAST, words=get_args(Stop)),
}
ON_SCREEN = (
    "phase",
    "swept",
    "time",
    "temperature",
    "typed",
    "value",
    "view",
    "moved",
    "wrong",
    "breakpoint",
    "breakpoints",
    "watch",
    "watches",
)

_SYNONYMS = {"c": "loss", "η": "lr", "r²": "r2", "center": "centre"}
_CLASS_OUTPUT = re.compile(r"\bY\((?:[^()]|\([^()]*\))*\)")  # such as Y(4)
_WEIGHT = re.compile(r"([∂d]C/[∂d])?([wb]\(.*\))")
# Such as h1, g1[01], δ(h5)[#3] or ∂C/∂h2[9][#1]. Whether it is a term shows only when it is read.
_TERM = re.compile(r"([∂d]C/[∂d])?([^\s(]+\( *[\w–]+ *\)|h\d+|Y\d*|C_row|[^\W\d][\w=]*(?= *\[))( *\[.*\])?")


def one_word_facts() -> dict[str, Fact]:
    """All the facts that are named by one word. Some need analysis, which is slow to import."""
    from gatelab.analysis.findings import findings
    from gatelab.analysis.findings.checks import CODES
    from gatelab.analysis.through_time.unrolled import Unrolled

    def trend(now: Snapshot) -> str:
        _given(now.model.cell, "only a recurrent network's gradient has a trend; try grad < 0.001")
        return Unrolled(now).trend.kind

    def centre(now: Snapshot) -> float:
        if now.table.tokens:
            raise InputError("text has no centre")
        return now.trace_of(now.table.centre[None]).output.Y.item(0)

    return _FACTS | {
        "finding": Fact(lambda now: [finding.code for finding in findings(now)], Source.PAST, words=CODES),
        "centre": Fact(centre, Source.SNAPSHOT),
        "gradient": Fact(trend, Source.SNAPSHOT, words=("vanishing", "stable", "exploding")),
    }


def _role(unit: str, now: Snapshot) -> str | None:
    from gatelab.analysis.unit_gates import acts_as
    from gatelab.analysis.worked.terms import unit_named

    if now.model.places:
        raise InputError("a recurrent unit acts as no gate")
    return acts_as(now, *unit_named(now.layout, unit))


def fact_named(name: str) -> Fact:
    """The fact with a name. Whether an experiment has its unit or its row shows only when it is read."""
    name = name.strip()
    if match := re.fullmatch(r"\|(.+)\||abs\((.+)\)", name):
        return _size_of(match[1] or match[2])
    if _CLASS_OUTPUT.search(name):
        return replace(fact_named(_CLASS_OUTPUT.sub("Y1", name)), read=partial(_of_a_class, name))
    word = re.sub(r"[ -]+", "_", name.lower())
    word = _SYNONYMS.get(word, word)
    if word in _FACTS:
        return _FACTS[word]
    if word in ON_SCREEN:
        return Fact(lambda on_screen: on_screen.get(word), Source.SCREEN, words=())
    if word in ABOUT:
        return Fact(lambda now: now.settings.text(word), Source.SETTINGS, words=())
    if match := _WEIGHT.fullmatch(name):
        return _gradient_at(match[2]) if match[1] else _parameter(name)
    if match := re.fullmatch(r"grad(?:ient)?\((.+)\)", name):
        return _gradient_of(match[1].strip())
    if _TERM.fullmatch(name):
        return Fact(partial(_term, name), Source.TRACE)
    if re.fullmatch(r'"?[^\W\d]\w*\..+', name):
        return _parameter(name)
    if word in one_word_facts():
        return one_word_facts()[word]
    if match := re.fullmatch(r"role +(\w+)", name):
        return Fact(partial(_role, match[1]), Source.SNAPSHOT, words=())
    raise InputError(_unknown(name))


def _of_a_class(name: str, now: Now) -> Any:
    """A fact whose name has a class's output in it, such as Y(4). The table says which output that is."""
    numbered = now.table.by_number(name)
    if unknown := _CLASS_OUTPUT.search(numbered):
        raise InputError(
            f"there is no output {quoted(unknown[0])}; the first is {now.table.output_labels[0]}"
        )
    return fact_named(numbered).read(now)


def number_named(name: str) -> Fact:
    """A fact that can be drawn as a curve."""
    fact = _FACTS["grad"] if name.strip() == "gradient" else fact_named(name)
    if fact.words is not None:
        raise InputError(f"{quoted(name.strip())} is not a number that training changes")
    return fact


def _unknown(name: str) -> str:
    from difflib import get_close_matches

    if close := get_close_matches(name.lower(), [*one_word_facts(), *ABOUT, *ON_SCREEN], 1, 0.7):
        return f"{quoted(name)} is not one of the facts; the nearest is {close[0]}"
    return f"{quoted(name)} is not one of the facts; try loss, solved, h1.x2, grad(h1.x2) or h1[01]"


def _size_of(name: str) -> Fact:
    if name.strip().startswith(("|", "abs(")):
        raise InputError("one pair of bars is enough")
    fact = number_named(name)
    return replace(fact, read=lambda now: np.abs(fact.read(now)))


def _parameter(name: str) -> Fact:
    return Fact(lambda now: now.params[_index(now.layout, name)], Source.LOG)


def parameter_at(index: int) -> Fact:
    return Fact(lambda now: now.params[index], Source.LOG)


def _gradient_of(name: str) -> Fact:
    """One parameter's gradient, or the gradient's length over several, such as `layer1` or `h1.*`."""
    if "." in name and "*" not in name.split("."):
        return _gradient_at(name)
    return Fact(lambda now: _length(now.trace.gradient[now.layout.select(name)]), Source.TRACE)


def _gradient_at(name: str) -> Fact:
    return Fact(lambda now: now.trace.gradient[_index(now.layout, name)], Source.TRACE)


def _index(layout: Layout, name: str) -> int:
    from gatelab.analysis.worked.terms import parameter_named

    return parameter_named(layout, name)


def _term(name: str, now: Now) -> Any:
    """Any number that Explain names, or a unit's `slope`."""
    from gatelab.analysis.worked.terms import terms_of

    term_name = re.sub(r"^slope\(", "Z(", name)
    trace = now.trace
    terms = terms_of(trace.graph)
    term = terms.parse(term_name, now.table)
    if now.setup.is_large and terms.has_rows(term.key):  # the trace may lack the row, so it is scored alone
        trace = Trace(now.setup.model, now.params, now.setup.batch.take(slice(term.at, term.at + 1)))
        terms = terms_of(trace.graph)
        term = terms.parse(term_name, now.table)._replace(at=0)
    if name.startswith("slope("):
        return trace.layers[term.layer].slope[term.entry]
    return trace[terms.quantities[term.key].node][term.entry]
