"""One time step of a recurrent cell as an exercise. Its terms are those of `rnn explain --step`."""

import re
from collections.abc import Hashable
from itertools import product

from gatelab.analysis.through_time.time_step import TimeStep
from gatelab.analysis.through_time.unrolled import Unrolled
from gatelab.analysis.worked.terms import TermKind
from gatelab.course.marking.epochs import MOST_BY_HAND
from gatelab.course.marking.exercise import Exercise, Link
from gatelab.course.marking.lines import AnswerLine, spelled_with_place
from gatelab.graph.arithmetic import Apply, Calculation, Expression, Operand, rewritten, written
from gatelab.nn.layout import Place
from gatelab.text.errors import InputError, quoted


class TimeStepExercise(Exercise):
    def __init__(self, chain: Unrolled, t: int) -> None:
        """The step from time t − 1 to time t. What comes into it from either side is given."""
        *blocks, _ = chain.model.layout.blocks
        if chain.model.layout.size > MOST_BY_HAND:
            raise InputError(f"a step is marked in a network of up to {MOST_BY_HAND:,} parameters")
        super().__init__(is_by_hand=True, is_followed=True)
        self._time = f"[{t}]"
        self._activations = {
            f"δ({unit})": (f, unit)
            for block, f in zip(blocks, chain.model.activations)
            for unit in block.units
        }
        self._steps: dict[str, Calculation] = {}
        self._kinds: dict[str, TermKind] = {}
        worked = TimeStep(chain, t)
        units = range(chain.units)
        for steps in zip(*map(worked.forward, units)):
            self._add(steps, "Z")
        for steps in zip(*(worked.back(Place(len(blocks), unit, 0)) for unit in units)):
            self._add(steps, "dY")
        for n, block in enumerate(blocks):
            entries = product(units, range(block.shape[1]))
            self._add(tuple(worked.share(Place(n, *entry)) for entry in entries), "dY")
        self._names = {spelled_with_place(name): name for name in self._steps}

    def _add(self, steps: tuple[Calculation, ...], kind: TermKind) -> None:
        for result, formula in steps:
            name = written(result, None)
            self._steps[name] = Calculation(result._replace(term=name), rewritten(formula, self._as_term))
            self._kinds[name] = kind

    def _as_term(self, part: Expression) -> Operand | None:
        if not (isinstance(part, Operand) and part.name):
            return None
        name = part.name.text
        self._kinds.setdefault(name, "input")
        return self._steps.setdefault(name, Calculation(part._replace(term=name), Operand(part.value))).result

    def _terms(self) -> list[str]:
        return list(self._steps)

    def kind(self, term: str) -> TermKind:
        return self._kinds[term]

    def operand(self, term: str) -> Operand:
        return self._steps[term].result

    def calculation(self, term: str) -> Calculation:
        return self._steps[term]

    def named(self, line: AnswerLine) -> list[str]:
        if not (term := self._find(line.name)):
            examples = ", ".join([self.asked[0], self.asked[-1]])
            raise InputError(
                f"nothing in this step is called {quoted(line.name)}; the names are like {examples}"
            )
        return [term]

    def _find(self, name: str) -> str | None:
        """The term that a name means. The step's own time may be left out, and the loss may be called L."""
        name = re.sub(r"^([d∂])L/", r"\1C/", name).removesuffix(self._time)
        without, with_time = (self._names.get(spelled_with_place(name + time)) for time in ("", self._time))
        return without or with_time

    def link(self, term: str) -> Link | None:
        if term not in self._activations:
            return None
        f, unit = self._activations[term]
        formula = self.formula(term)
        if f.is_linear or not isinstance(formula, Apply):
            return None
        Y = self._find(unit) or unit
        return Link(f, formula.operands[0], self.operand(f"Z({unit})"), self.operand(Y))

    def layer(self, term: str) -> Hashable:
        return None
