"""An answer as it was written, and how closely its digits pin it down."""

from collections.abc import Sequence
from copy import copy
from decimal import Decimal
from functools import partial
from itertools import product
from typing import NamedTuple

from gatelab.analysis.worked.working import Term
from gatelab.course.marking.exercise import Exercise
from gatelab.course.marking.reworking import Habit, Rounding
from gatelab.graph.arithmetic import significant

FULL_DECIMALS = 4  # as many as anyone is expected to write


class Answer(NamedTuple):
    where: str  # its name, or its place in the JSON
    given: Decimal  # which keeps trailing zeros
    true: float
    term: Term | None  # the JSON also has numbers that are no step of the working

    @property
    def decimals(self) -> int:
        return max(0, min(-int(self.given.as_tuple().exponent), 300))

    @property
    def figures(self) -> int:
        return min(len(self.given.as_tuple().digits), 17)

    @property
    def is_delta(self) -> bool:
        return self.term is not None and self.term.kind == "delta"

    @property
    def is_cut_short(self) -> bool:
        """Could it be the true value with its later digits cut off?"""
        return 0 <= abs(self.true) + 1e-12 - abs(float(self.given)) < 10.0**-self.decimals

    def is_untouched(self, exercise: Exercise) -> bool:
        """Could it have been written without doing the step?"""
        untouched = exercise.untouched(self.term) if self.term else None
        return untouched is not None and float(self.given) == round(untouched, max(self.decimals, 2))


class Precision:
    """That of a whole paper."""

    def __init__(self, answers: Sequence[Answer], required: int | None = None) -> None:
        """`required` is the number of decimals that was asked for, if any."""
        self.required = required
        self._may_cut = True
        telling = sorted(answer.decimals for answer in answers if answer.figures > 1) or [2]
        self.usual = required or max(telling[len(telling) // 2], 2)
        self._figures = max([3, *(answer.figures for answer in answers)])
        places = {required} if required else {max(telling[0], self.usual - 1, 2), self.usual, telling[-1]}
        self.habits = self._habits(places)

    def _habits(self, places: set[int]) -> list[Habit]:
        roundings: list[Rounding] = [partial(significant, digits=self._figures)]
        # A mean of rounded numbers often ends in exactly 5, and people break that tie either way.
        roundings += [partial(_to_places, count, tie) for count in places for tie in (0, -1e-13, 1e-13)]
        return [
            Habit(rounding, products, slopes)
            for rounding in roundings
            for products, slopes in product((float, rounding), repeat=2)
        ]

    @property
    def strict(self) -> "Precision":
        """The same, for someone who always rounds to the nearest, and to the usual decimals."""
        strict = copy(self)
        strict._may_cut = False
        strict.habits = self._habits({self.usual})
        return strict

    def decimals(self, answer: Answer, is_untouched: bool) -> int:
        """Those that it is held to. 0.5 among answers of four decimals means 0.5000."""
        if self.required:
            return self.required
        if answer.figures == 1 or is_untouched:
            return max(answer.decimals, self.usual)
        return answer.decimals

    def slack(self, answer: Answer, is_untouched: bool) -> float:
        """Cutting digits off is allowed as well as rounding, unless that would cut off the whole step."""
        decimals = self.decimals(answer, is_untouched)
        may_cut = self._may_cut and not (is_untouched and decimals < FULL_DECIMALS)
        units = 0.999 if may_cut else 0.501
        return max(units * 10.0**-decimals, 1e-12 * abs(answer.true), 1e-15)


def _to_places(places: int, tie: float, value: float) -> float:
    return round(value + tie, places)
