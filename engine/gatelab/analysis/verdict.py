"""How a run stands: its score, beside what guessing gets, and whether the rows were unseen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gatelab.analysis.findings import Finding, findings, signs
from gatelab.analysis.once import once
from gatelab.data.scores import coverage
from gatelab.data.sequences import PASS_MARK
from gatelab.data.text import pairs_loss
from gatelab.graph.arrays import quietly
from gatelab.lab.sampling import SHOWN, copies, is_quick_to_sample, sample
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short
from gatelab.text.wording import counted, percent

Mood = Literal["good", "open", "bad"]
Code = Literal[
    "solved",
    "nearly-solved",  # measured rows, but for a few strays
    "unsolved",
    "given-up",  # a single layer whose weights have shrunk to nothing
    "fitted",
    "unfitted",
    "overfitted",
    "diverged",
    "text",  # a corpus, which has no right answers
]

SHORT = 74  # the characters that one line of an 80-column screen has room for
TRAINING_ONLY = " (training rows only)"


@dataclass(frozen=True)
class Verdict:
    """Converged is not solved: the first is about the loss, and the second about the outputs."""

    code: Code
    mood: Mood
    heading: str
    scores: tuple[str, ...]  # the score in words, and then in fewer
    evidence: Mapping[str, Any]
    finding: Finding | None = None

    @property
    def text(self) -> str:
        score = f"{self.heading}: {self.scores[0]}."
        return f"{score} {self.finding.text}" if self.finding else score

    @property
    def short(self) -> str:
        """As much as fits on one line. Where things look bad, the finding comes before the score."""
        heading = self.heading.replace("Converged but not", "Not").replace(" and converged", "")
        endings = [f"{score}." for score in self.scores]
        if self.finding and self.mood == "bad" and self.code not in ("given-up", "overfitted", "text"):
            endings = [self.finding.text, f"{self.finding.gist}.", *endings]
        options = [self.text, *(f"{heading}: {ending}" for ending in endings)]
        return next((option for option in options if len(option) <= SHORT), f"{heading}.")


def verdict(now: Snapshot, with_samples: bool = True) -> Verdict:
    """How a run stands. Samples of a corpus can take longer than a frame, so they may be left out."""
    with quietly():
        if now.divergence:
            return Verdict("diverged", "bad", "Diverged", ("the numbers overflow",), {})
        if now.settings.corpus:
            return _of_a_corpus(now, with_samples)
        code = _code(now)
        return Verdict(code, _mood(now, code), _heading(now, code), _scores(now, code), _evidence(now))


def diagnosis(now: Snapshot) -> Verdict:
    """The verdict, with the first finding. Findings on the loss's progress wait until the run stops."""
    judged = verdict(now, with_samples=bool(now.settings.corpus and now.stop and is_quick_to_sample(now)))
    finding = next(iter(findings(now, with_progress=bool(now.stop))), None)
    if finding is None:
        return judged
    if finding.code == "still-learning" or (_has_learned_something(now) and judged.mood != "bad"):
        is_in_the_data = finding.code in ("outlier", "rare-class")
        return replace(judged, finding=finding, mood="bad" if is_in_the_data else "open")
    return replace(judged, finding=finding, mood="bad", heading=judged.heading.replace(" yet", ""))


def _of_a_corpus(now: Snapshot, with_samples: bool) -> Verdict:
    loss = signs.loss_per_token(now)
    pairs = pairs_loss(now.table, now.setup.test or now.table)
    lines = "unseen lines" if now.tested else "its training lines"
    score = f"the loss is {short(loss, 3)} on {lines}; counting pairs gets {short(pairs, 3)}"
    evidence = {"score": loss, "baseline": pairs, "unseen": bool(now.tested)}
    scores = [score, f"loss {short(loss, 3)} on {lines}; pairs get {short(pairs, 3)}"]
    if with_samples:
        evidence["copies"] = copied = _copies(now)
        are = "is a copy of a training line" if copied == 1 else "are copies of training lines"
        scores = [
            f"{score}. At temperature 1, {copied} of {SHOWN} samples {are}",
            f"{scores[1]}; {copied} of {SHOWN} copied",
            *scores,
        ]
    mood: Mood = "open" if loss >= pairs or not now.tested else "good"
    return Verdict("text", mood, "Text", tuple(scores), evidence)


@once
def _copies(now: Snapshot) -> int:
    return copies(now, sample(now, SHOWN))


def _code(now: Snapshot) -> Code:
    if now.setup.is_judged_unseen:
        return "solved" if now.solved else "unsolved"
    if signs.is_overfitted(now):
        return "overfitted"
    if not now.table.classes:
        return "fitted" if signs.has_learned(now) else "unfitted"
    if signs.has_learned(now):
        return "solved" if now.solved and (now.test_score or now.score).value == 1 else "nearly-solved"
    is_given_up = not signs.has_measured_rows(now) and signs.constant_answer(now) is not None
    return "given-up" if is_given_up else "unsolved"


def _has_learned_something(now: Snapshot) -> bool:
    """Does it beat guessing on measured rows? Those may be too noisy for any network to get them all."""
    if now.divergence or not signs.has_measured_rows(now):
        return False
    return (now.test_score or now.score).beats_guessing


def _mood(now: Snapshot, code: Code) -> Mood:
    if code in ("solved", "nearly-solved", "fitted"):
        return "good"
    return "bad" if code == "overfitted" or (now.stop and not _has_learned_something(now)) else "open"


def is_about_training_rows(now: Snapshot) -> bool:
    """Are there inputs on which it was never tried? A whole truth table leaves none."""
    return now.setup.test is None and not signs.has_sequences(now) and coverage(now.table) < 1


def _heading(now: Snapshot, code: Code) -> str:
    heading = code.replace("-", " ").capitalize()
    if code in ("unsolved", "given-up", "unfitted"):
        aim = "fitted" if code == "unfitted" else "solved"
        if now.stop == "converged":
            heading = f"Converged but not {aim}"
        else:
            heading = f"Not {aim}" if now.stop or code == "given-up" else f"Not {aim} yet"
    elif code == "solved" and now.stop == "converged":
        heading = "Solved and converged"
    return heading + TRAINING_ONLY * is_about_training_rows(now)


def _evidence(now: Snapshot) -> dict[str, Any]:
    score = now.test_score or now.score
    value = now.tested.accuracy if now.setup.is_judged_unseen and now.tested else score.value
    return {
        "score": value,
        "baseline": score.baseline,
        "rows": len(score.table),
        "unseen": bool(now.setup.test),
    }


def _scores(now: Snapshot, code: Code) -> tuple[str, ...]:
    if code == "given-up":
        return (f"it has given up and answers {short(signs.constant_answer(now) or 0, 2)} everywhere",)
    if now.setup.is_judged_unseen:
        return _of_sequences(now)
    if not now.table.classes:
        return _of_a_quantity(now)
    if now.test_score or signs.has_measured_rows(now):
        return _of_measured_classes(now)
    return (_of_each_row(now),)


def _of_sequences(now: Snapshot) -> tuple[str, ...]:
    assert now.tested and now.test_score
    unseen = now.tested.accuracy or 0
    needed = "" if now.solved else f", and it takes {PASS_MARK:.0%}"
    if not now.solved and unseen >= PASS_MARK:
        return (f"{percent(now.score.value)} of its own sequences are right{needed}",)
    table = now.test_score.table
    asked = counted(len(table), "unseen sequence")
    if table.tokens:
        asked = counted(np.isfinite(table.targets).sum(), "unseen lookup")
    right = f"{percent(unseen)} of {asked} are right{needed}"
    if not now.table.classes:
        return (right,)
    return f"{right}; guessing gets {percent(now.test_score.baseline)}", right


def _of_a_quantity(now: Snapshot) -> tuple[str, ...]:
    in_units = now.table.encoding.outputs_in_units
    largest = float(np.nan_to_num(np.abs(now.outputs - in_units(now.table.targets))).max())
    error = f"the largest error is {short(largest, 3)}"
    if now.r2 is None:
        return (error,)
    own = f"R² is {short(now.r2, 4)}"
    if now.test_r2 is None or now.setup.test is None:
        return f"{own}, where guessing gets 0, and {error}", f"{own}; guessing gets 0"
    unseen = f"R² is {short(now.test_r2, 4)} on {counted(len(now.setup.test), 'unseen row')}"
    return f"{unseen} and {short(now.r2, 4)} in training; guessing gets 0", f"{unseen}; guessing gets 0"


def _of_measured_classes(now: Snapshot) -> tuple[str, ...]:
    score = now.test_score or now.score
    right = percent(score.value)
    guess = f"guessing gets {percent(score.baseline)}"
    noun = "picture" if now.table.image else "row"
    if now.test_score is None:
        return f"{right} of {len(score.table):,} {noun}s are right; {guess}", f"{right} right; {guess}"
    unseen = f"{right} of {counted(len(score.table), f'unseen {noun}')}"
    own = percent(now.score.value)
    return f"it gets {unseen} right, and {own} in training; {guess}", f"{unseen} right; {guess}"


def _of_each_row(now: Snapshot) -> str:
    assert now.right is not None
    table = now.table
    rows = len(table)
    if signs.has_sequences(now) and rows > 1:
        return f"{now.right.sum():,} of {rows:,} sequences are right; all are in training, so none is unseen"
    has_many_classes = len(table.class_names) > 2
    where = "in the right class" if has_many_classes else f"on the right side of {short(table.midpoint)}"
    tied = table.tied(now.Y)
    if now.solved:
        every = f"the row is {where}" if rows == 1 else f"all {rows:,} rows are {where}"
        return f"{every}, {tied.sum():,} only just" if tied.any() else every
    right = f"{(now.right & ~tied).sum():,} of {counted(rows, 'row')} {where}"
    return f"{right}, and {tied.sum():,} too close to call" if tied.any() else right
