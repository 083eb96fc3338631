"""The remedies worth trying, from the likeliest and least to the most drastic. None changes the task."""

from collections.abc import Iterator, Sequence
from math import inf

from gatelab.analysis.findings import Finding, Remedy, fit
from gatelab.analysis.findings.advice import advised, rounded_down, usual_lr, with_its_lr
from gatelab.analysis.findings.alternatives import (
    Changes,
    ample_network,
    gates,
    larger_network,
    new_start,
    steady_start,
    usual_output,
)
from gatelab.analysis.findings.flaws import has_poor_start
from gatelab.lab.snapshot import Snapshot


def unchanged(now: Snapshot) -> Remedy:
    """Other starts alone. It tells bad luck from a bad set-up, and is what the rest must beat."""
    return Remedy({"weights": None} if now.settings.weights else {"seed": None})


def together(remedies: Sequence[Remedy]) -> Remedy:
    """All at once. Where two disagree the later wins, but of two learning rates the lower."""
    changes: Changes = {}
    for remedy in remedies:
        changes |= remedy.changes
    if "lr" in changes:
        changes["lr"] = min(remedy.changes.get("lr", inf) for remedy in remedies)
    if len(changes) > 1:
        changes.pop("seed", None)
    if changes.keys() & {"nnum", "init", "whh"}:
        changes.pop("weights", None)  # these draw new weights in any case
    return Remedy(changes, thaw=any(remedy.thaw for remedy in remedies))


def one_change(now: Snapshot) -> Iterator[Remedy]:
    """What one would try by hand."""
    usual = usual_lr(now.setup)
    yield with_its_lr(now, optimizer="adam")
    for changes in _ALTERNATIVES[now.settings.family](now):
        yield with_its_lr(now, **changes)
    for factor in (1, 3.4, 1 / 3):
        yield Remedy({"lr": rounded_down(factor * usual)})


def _layered_alternatives(now: Snapshot) -> Iterator[Changes]:
    settings = now.settings
    if fit.overfitted_scores(now):
        yield from ({"l2": l2} for l2 in (0.003, 0.01, 0.03))
        yield {"maxit": max(1, now.epoch // 10)}
    if has_poor_start(now.setup) or settings.weights:
        yield new_start(now.setup)
    if settings.nnum:
        yield {"activation": "tanh"}
    if len(settings.nnum) > 2:
        yield {"nnum": (max(settings.nnum),)}
    else:
        yield {"nnum": tuple(2 * size for size in settings.nnum) or ample_network(now.setup)["nnum"]}


def _recurrent_alternatives(now: Snapshot) -> Iterator[Changes]:
    yield steady_start(now.setup)
    yield {"clip": 1}


def many_changes(now: Snapshot, found: Sequence[Finding]) -> Iterator[Remedy]:
    """The advice with more and more added, for a run that has several things wrong."""
    advice = together([finding.remedy for finding in found])
    changes = {name: value for name, value in advice.changes.items() if name not in ("lr", "seed", "size")}
    changes |= {"optimizer": "adam", "batch": None}
    if not fit.overfitted_scores(now):
        changes |= {"l1": 0, "l2": 0}
    changes["thaw"] = not now.rates.all()
    for addition in _ADDITIONS[now.settings.family](now):
        changes |= addition
        yield advised(now, **changes)
    changes["maxit"] = 3 * max(now.settings.maxit, changes.get("maxit", 0))
    yield advised(now, **changes)


def _layered_additions(now: Snapshot) -> Iterator[Changes]:
    start = new_start(now.setup) if has_poor_start(now.setup) or now.settings.weights else {}
    output = usual_output(now.setup) if now.settings.output_activation else {}
    yield start | output
    yield ample_network(now.setup) | {"activation": "tanh"}
    yield larger_network(now.setup)


def _recurrent_additions(now: Snapshot) -> Iterator[Changes]:
    yield steady_start(now.setup) | {"activation": "tanh"}
    yield gates(now.setup) | {"whh": now.settings.defaults.whh}
    yield {"nnum": (max(16, *now.settings.nnum),)}


_ALTERNATIVES = {"layered": _layered_alternatives, "recurrent": _recurrent_alternatives}
_ADDITIONS = {"layered": _layered_additions, "recurrent": _recurrent_additions}


def trimmed(remedy: Remedy) -> Iterator[Remedy]:
    """The remedy without each of its parts in turn."""
    if remedy.thaw:
        yield Remedy(remedy.changes)
    for left_out in remedy.changes:
        yield Remedy({name: value for name, value in remedy.changes.items() if name != left_out}, remedy.thaw)
