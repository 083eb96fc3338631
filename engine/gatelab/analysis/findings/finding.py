"""A finding is data. Its sentence is made from that data, and nothing reads the sentence back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gatelab.analysis.findings.remedy import Remedy
from gatelab.analysis.findings.sentences import WORDING


@dataclass(frozen=True)
class Finding:
    code: str  # which cause it is
    evidence: Mapping[str, Any]  # what was measured, by name
    remedy: Remedy
    is_doubtful: bool = False  # is this a task on which the remedy often fails?

    @property
    def cause(self) -> str:
        """The evidence in words."""
        return WORDING[self.code].sentence(**self.evidence)

    @property
    def gist(self) -> str:
        """The cause in a few words."""
        return WORDING[self.code].gist

    @property
    def text(self) -> str:
        doubt = ", though that may not be enough" if self.is_doubtful else ""
        return f"{self.cause}; try {self.remedy.text}{doubt}."

    def __iter__(self) -> Iterator[str]:
        """So that `dict(findings(now))` holds each text by its code."""
        return iter((self.code, self.text))

    def as_json(self) -> dict[str, object]:
        return {
            "code": self.code,
            "text": self.text,
            "evidence": dict(self.evidence),
            "remedy": self.remedy.as_json(),
        }
