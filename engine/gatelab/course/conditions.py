"""What a lesson waits for, such as `solved`, `h1.x1 > 5` or `A finding = not-separable`."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from gatelab.analysis.findings import findings
from gatelab.analysis.surface import predict
from gatelab.analysis.through_time.unrolled import Unrolled
from gatelab.analysis.unit_gates import role
from gatelab.lab.experiment import Experiment
from gatelab.lab.race import Race
from gatelab.lab.settings import ABOUT
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError, quoted
from gatelab.text.values import number

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_FACTS: dict[str, Callable[[Snapshot], object]] = {
    "epoch": lambda now: now.epoch,
    "loss": lambda now: now.loss,
    "solved": lambda now: now.solved,
    "stopped": lambda now: now.stop is not None,
    "stop": lambda now: now.stop,
    "finding": lambda now: [finding.code for finding in findings(now)],
    "gradient": lambda now: Unrolled(now).trend.kind if now.settings.recurrent else None,
    "centre": lambda now: predict(now, now.table.centre[None]).output.Y.item(0),
}
_ON_SCREEN = ("phase", "swept", "time")


class Condition:
    def __init__(self, text: str) -> None:
        self.text = text
        parts = re.fullmatch(r"\s*(?:([AB]) +)?(not +)?([^<>=!]+?)\s*(?:(!=|[<>]=?|=)=?\s*(.+?))?\s*", text)
        if not parts:
            raise InputError(f"{quoted(text)} is not of the form FACT or FACT < VALUE")
        self._side, self._negated, self._fact, self._sign, self._value = parts.groups()

    def check(self, racing: bool) -> None:
        known = self._fact in (*_FACTS, *_ON_SCREEN, *ABOUT) or re.fullmatch(r"\w+\..+|role \w+", self._fact)
        if not known:
            others = "a setting, a parameter such as h1.x2, or role h1"
            raise InputError(
                f"{quoted(self._fact)} is not one of {', '.join((*_FACTS, *_ON_SCREEN))}, {others}"
            )
        if self._side and not racing:
            raise InputError(f"in {quoted(self.text)}, sides A and B exist only on Compare")
        if self._sign not in (None, "=", "!="):
            number(self._value)

    def holds(self, lab: Experiment | Race, on_screen: Mapping[str, object]) -> bool:
        now = (
            lab.sides["AB".index(self._side)].snapshot
            if self._side and isinstance(lab, Race)
            else lab.snapshot
        )
        found = on_screen.get(self._fact) if self._fact in _ON_SCREEN else self._look_up(now)
        if isinstance(found, list) and self._sign:
            result = (self._value in found) == (self._sign == "=")
        else:
            result = self._compare(found) if self._sign else bool(found)
        return result != bool(self._negated)

    def _look_up(self, now: Snapshot) -> object:
        """None for a unit or a parameter that the student has since removed."""
        if self._fact in _FACTS:
            return _FACTS[self._fact](now)
        if self._fact in ABOUT:
            return now.settings.text(self._fact)
        try:
            if self._fact.startswith("role "):
                return (role(now, *now.layout.units[self._fact[5:]]) or "").removeprefix("acts as ")
            return now[self._fact]
        except (KeyError, ValueError):
            return None

    def _compare(self, found: object) -> bool:
        try:
            return _COMPARISONS[self._sign](number(found), number(self._value))
        except InputError:
            return self._sign in ("=", "!=") and _COMPARISONS[self._sign](
                str(found).lower(), self._value.lower()
            )
