"""How a run stands. A verdict is data, and its sentences are made from that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gatelab.analysis.findings import Finding, causes, findings, fit, progress
from gatelab.analysis.findings.sentences import given_up
from gatelab.data.sequences import PASS_MARK
from gatelab.graph.arrays import quietly
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.text.numerals import short
from gatelab.text.wording import counted

Mood = Literal["good", "open", "bad"]
Code = Literal[
    "solved",
    "nearly-solved",  # a large table, but for a few strays
    "overlapping",  # the classes are too mixed for it to do much better
    "unsolved",
    "given-up",  # a single layer whose weights have shrunk to nothing
    "fitted",
    "unfitted",
    "overfitted",
    "diverged",
]

SHORT = 74  # the characters that one line of an 80-column screen has room for


@dataclass(frozen=True)
class Verdict:
    """Converged is not solved: the first is about the loss, and the second about the outputs."""

    code: Code
    stop: Stop | None
    evidence: Mapping[str, Any]
    finding: Finding | None = None  # the main cause, where it is to be given as the reason

    @property
    def mood(self) -> Mood:
        if self.finding:
            return "open" if self.finding.code == "still-learning" else "bad"
        if self.code in ("solved", "nearly-solved", "fitted"):
            return "good"
        if self.code == "overlapping":
            return "open"
        return "bad" if self.stop or self.code == "overfitted" else "open"

    @property
    def text(self) -> str:
        if self.finding:
            return f"{self._heading()}: {self.finding.text}"
        return f"{self._heading()}: {self._score()}."

    @property
    def short(self) -> str:
        """As much of the text as fits on one line."""
        heading = self._heading(with_stop=False)
        options = [self.text]
        if self.finding:
            options.append(f"{heading}: {self.finding.text}")
        if self.code == "given-up":
            options.append(f"{heading}: {self._score()}.")
        if self.finding:
            options.append(f"{heading}: {self.finding.cause}.")
            options.append(f"{heading}: {self.finding.gist}; try {self.finding.remedy.text}.")
            options.append(f"{heading}: {self.finding.gist}.")
        options.append(f"{heading}: {self._score()}.")
        return next((option for option in options if len(option) <= SHORT), f"{heading}.")

    def _heading(self, with_stop: bool = True) -> str:
        has_converged = with_stop and self.stop == "converged"
        match self.code:
            case "solved":
                return "Solved and converged" if has_converged else "Solved"
            case "nearly-solved":
                return "Nearly solved"
            case "unsolved" | "overlapping" | "given-up" if has_converged:
                return "Converged but not solved"
            case "unsolved" | "overlapping" | "given-up":
                return "Not solved" if self.stop or self.finding else "Not solved yet"
            case "unfitted" if has_converged:
                return "Converged but not fitted"
            case "unfitted":
                return "Not fitted" if self.stop else "Fitting"
        return self.code.capitalize()

    def _score(self) -> str:
        match self.evidence:
            case {"answer": answer}:
                return given_up(answer)
            case {"unseen": unseen, "own": own} if self.code != "solved" and unseen >= PASS_MARK:
                return f"{own:.1%} of its own sequences are right, and it takes {PASS_MARK:.0%}"
            case {"unseen": unseen, "sequences": count}:
                needed = "" if self.code == "solved" else f", and it takes {PASS_MARK:.0%}"
                return f"{unseen:.1%} of {counted(count, 'unseen sequence')} are right{needed}"
            case {"right": right, "rows": rows, "none_unseen": True}:
                return f"{right:,} of {rows:,} sequences are right; all are in training, so none is unseen"
            case {"r2": r2, "test_r2": test_r2}:
                return f"R² is {short(r2, 3)} on its own rows, but {short(test_r2, 3)} on the test rows"
            case {"accuracy": accuracy, "test_accuracy": test_accuracy}:
                return f"{accuracy:.0%} of its own rows are right, but {test_accuracy:.0%} of the test rows"
            case {"largest_error": error, "r2": r2}:
                fitted = "" if r2 is None else f"R² is {short(r2, 4)}, and "
                return f"{fitted}the largest error is {short(error, 3)}"
            case {"right": right, "rows": rows, "midpoint": midpoint}:
                where = (
                    "in the right class" if midpoint is None else f"on the right side of {short(midpoint)}"
                )
                if right < rows:
                    reason = ", as the classes overlap" if self.code == "overlapping" else ""
                    return f"{right:,} of {counted(rows, 'row')} {where}{reason}"
                return f"the row is {where}" if rows == 1 else f"all {rows:,} rows are {where}"
        return "the numbers overflow"


def verdict(now: Snapshot) -> Verdict:
    with quietly():
        return _judged(now)


def _judged(now: Snapshot) -> Verdict:
    if now.divergence:
        return Verdict("diverged", now.stop, {})
    if now.setup.is_judged_unseen and now.tested and now.setup.test:
        evidence = {"unseen": now.tested.accuracy, "sequences": len(now.setup.test), "own": now.accuracy}
        return Verdict("solved" if now.solved else "unsolved", now.stop, evidence)
    if scores := fit.overfitted_scores(now):
        names = ("r2", "test_r2") if now.right is None else ("accuracy", "test_accuracy")
        return Verdict("overfitted", now.stop, dict(zip(names, scores)))
    if now.right is None:
        evidence = {"largest_error": _largest_error(now), "r2": now.r2}
        return Verdict("fitted" if fit.is_mended(now) else "unfitted", now.stop, evidence)

    table = now.table
    midpoint = None if len(table.class_names) > 2 else table.midpoint
    score: dict[str, Any] = {"right": int(now.right.sum()), "rows": len(table), "midpoint": midpoint}
    if now.model.steps > 1 and len(table) > 1:
        score["none_unseen"] = True
    if now.solved:
        return Verdict("solved", now.stop, score)
    if (answer := fit.constant_answer(now)) is not None:
        return Verdict("given-up", now.stop, {**score, "answer": answer})
    if fit.is_learned(now):
        return Verdict("nearly-solved", now.stop, score)
    do_overlap = fit.is_mended(now) and not progress.is_gaining(now)
    return Verdict("overlapping" if do_overlap else "unsolved", now.stop, score)


def _largest_error(now: Snapshot) -> float:
    """In the units of the table's file."""
    in_units = now.table.encoding.outputs_in_units
    return float(np.nan_to_num(np.abs(now.outputs - in_units(now.table.targets))).max())


def diagnosis(now: Snapshot) -> Verdict:
    """The verdict, with the main finding as its reason. Being slow is no reason until the run stops."""
    found = findings(now) if now.stop else causes(now)
    return replace(verdict(now), finding=found[0] if found else None)
