"""How a run stands, in one sentence."""

from typing import Literal, NamedTuple

from gatelab.analysis.findings import findings
from gatelab.data.sequences import PASS_MARK
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short
from gatelab.text.wording import counted


class Verdict(NamedTuple):
    mood: Literal["good", "open", "bad"]
    text: str

    @property
    def short(self) -> str:
        """For a place that has only one line."""
        return self.text


def verdict(now: Snapshot) -> Verdict:
    """Converged is not solved: the first is about the loss, and the second about the outputs."""
    if now.divergence:
        return Verdict("bad", "Diverged: the numbers overflow.")
    if now.right is None:
        lead = {"converged": "Converged", "max-epochs": "Out of epochs"}.get(now.stop or "", "Fitting")
        return Verdict("open", f"{lead}: the largest error is {short(now.errors.max(), 3)}.")
    if now.settings.recurrent and now.tested:
        lead = "Not solved" if now.stop else "Not solved yet"
        score = f"{now.tested.accuracy:.1%} of unseen sequences are right"
        if now.solved:
            return Verdict("good", f"Solved: {score}.")
        return Verdict("bad" if now.stop else "open", f"{lead}: {score}, and it takes {PASS_MARK:.0%}.")
    rows, middle = len(now.table), short(now.table.midpoint)
    if now.solved:
        lead = "Solved and converged" if now.stop == "converged" else "Solved"
        subject = "the row is" if rows == 1 else f"all {rows:,} rows are"
        return Verdict("good", f"{lead}: {subject} on the right side of {middle}.")
    lead = {"converged": "Converged but not solved", "max-epochs": "Not solved"}.get(
        now.stop or "", "Not solved yet"
    )
    score = f"{now.right.sum():,} of {counted(rows, 'row')} on the right side of {middle}"
    return Verdict("bad" if now.stop else "open", f"{lead}: {score}.")


def diagnosis(now: Snapshot) -> Verdict:
    """The verdict, with the chief finding as its reason where there is one worth reading."""
    plain = verdict(now)
    for code, text in findings(now):
        if code != "still-learning" or now.stop:
            return Verdict(
                "open" if code == "still-learning" else "bad", f"{plain.text.partition(':')[0]}: {text}"
            )
    return plain
