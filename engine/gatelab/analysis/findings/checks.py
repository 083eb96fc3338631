"""Every finding, with what it needs, in the order of reporting: rows, then updates, then units."""

from collections.abc import Callable
from dataclasses import dataclass

from gatelab.analysis.findings import in_the_rows as rows
from gatelab.analysis.findings import in_the_units as units
from gatelab.analysis.findings import in_the_updates as updates
from gatelab.analysis.findings.signs import (
    Finding,
    Seen,
    has_hidden_units,
    has_sequences,
    has_settled,
    has_trained,
    is_failing,
    is_guessing,
    is_linear,
    is_one_cell,
    is_overfitted,
    is_stuck,
    uses_gradients,
)
from gatelab.lab.snapshot import Snapshot


@dataclass(frozen=True)
class Check:
    """One kind of finding: how to look for it, and when."""

    code: str
    gist: str  # which may name its evidence, in braces
    look: Callable[[Snapshot], Seen]
    needs: tuple[Callable[[Snapshot], object], ...] = ()  # what must be true of the run for it to look

    def __call__(self, now: Snapshot) -> Finding | None:
        if not all(need(now) for need in self.needs) or not (seen := self.look(now)):
            return None
        sentence, evidence = seen
        return Finding(self.code, self.gist.format(**evidence), f"{sentence}.", evidence)


CAUSES = (
    Check("outlier", "{column} has an outlier on line {line}", rows.outlier),
    Check("unscaled", "the data is not scaled", rows.unscaled, (is_failing,)),
    Check("out-of-range", "a target is out of reach", rows.out_of_range, (is_stuck,)),
    Check("not-separable", "no line separates the rows", rows.not_separable, (is_linear, is_stuck)),
    Check("tied-to-place", "it fails when a picture moves", rows.tied_to_place, (is_overfitted,)),
    Check("overfitting", "the test rows score less", rows.overfitting, (is_overfitted,)),
    Check("memorised", "it fails on unseen sequences", rows.memorised, (has_sequences, is_stuck)),
    Check("diverged", "the numbers overflow", updates.diverged),
    Check("no-gradient", "there is no slope to follow", updates.no_gradient, (uses_gradients, is_failing)),
    Check("cycling", "the weights go round in a cycle", updates.cycling, (is_stuck,)),
    Check("frozen", "the weights cannot move", updates.frozen, (is_stuck,)),
    Check("penalty", "the penalty holds the weights back", updates.penalty, (has_trained, is_stuck)),
    Check("oscillating", "the loss keeps rising", updates.oscillating, (uses_gradients, is_stuck)),
    Check("identical-units", "equal units act as one", units.identical, (has_hidden_units, is_stuck)),
    Check("small-start", "the start is tiny", units.small_start, (has_hidden_units, is_stuck, is_guessing)),
    Check("dead-units", "some units are dead", units.dead, (is_stuck, has_settled)),
    Check("saturated", "units are saturated", units.saturated, (uses_gradients, is_stuck)),
    Check("large-start", "the start is huge", units.large_start, (uses_gradients, is_failing, has_settled)),
    Check("vanishing", "the gradient vanishes", units.vanishing, (has_trained, is_stuck, is_guessing)),
    Check("vanishing", "the gradient vanishes", units.vanishing_in_time, (is_one_cell, is_stuck)),
    Check("exploding", "the gradient explodes", units.exploding_in_time, (is_one_cell, is_failing)),
)
# These say which rows are still wrong, and not why.
SYMPTOMS = (
    Check("rare-class", "class {class} is mostly missed", rows.rare_class, (has_settled,)),
    Check("contradictory-rows", "two rows contradict each other", rows.conflict, (is_stuck, has_settled)),
)
# The first of these that holds.
PROGRESS = (
    Check("underfitting", "a linear model can do no better", updates.underfitting, (is_linear, is_stuck)),
    Check("plateau", "the loss has levelled off", updates.plateau, (has_trained, is_stuck)),
    Check("still-learning", "the loss is still falling", updates.still_learning, (has_trained, is_stuck)),
)
# The other checks take each row to have one answer, which text has not.
OF_TEXT = (
    *(check for check in CAUSES if check.code in ("diverged", "no-gradient", "frozen")),
    Check("overfitting", "it learns its lines by heart", rows.by_heart, (is_stuck, has_trained)),
    Check("one-layer", "one layer misses the value", units.one_layer, (is_stuck, has_trained, has_settled)),
)
CODES = tuple(dict.fromkeys(check.code for check in CAUSES + SYMPTOMS + PROGRESS + OF_TEXT))
