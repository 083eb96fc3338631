"""Why a run is stuck, worked out from one snapshot. order.py decides which causes count."""

from gatelab.analysis.findings.finding import Finding
from gatelab.analysis.findings.remedy import Remedy
from gatelab.graph.arrays import quietly
from gatelab.lab.snapshot import Snapshot

__all__ = ["Finding", "Remedy", "causes", "findings"]


def findings(now: Snapshot) -> list[Finding]:
    """The main cause first. A run that has learned its rows has none."""
    return _found(now, counts_slowness=True)


def causes(now: Snapshot) -> list[Finding]:
    """The findings that more time would not mend."""
    return _found(now, counts_slowness=False)


def _found(now: Snapshot, counts_slowness: bool) -> list[Finding]:
    if now.solved and now.setup.test is None and not now.divergence:
        return []  # the usual end of a run, which need not wait for the checks to load
    from gatelab.analysis.findings.order import in_order

    with quietly():
        return in_order(now, counts_slowness)
