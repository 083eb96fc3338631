"""Naming the mistakes behind a wrong gradient, by making each one until the same numbers come out.

It goes from the last layer to the first, as the gradient does. What is found in one layer is carried back.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.analysis.worked.terms import Term
from gatelab.course.marking.epochs import EpochExercise
from gatelab.course.marking.mistakes import DOWNHILL, MISTAKES, USUAL, Mistake, Mistakes, go_together
from gatelab.course.marking.rounding import Attempt
from gatelab.course.own_code.problem import Problem
from gatelab.graph.arrays import Array

TOLERANCE = 1e-4  # of a layer's largest gradient, so that single precision passes
_MOST_PATHS = 8_000  # rows × the weights that δ goes back through
_MOST_TRIED = 40  # of a layer's weights, and of its biases

Known = dict[Term, float]


class Found(NamedTuple):
    layer: int
    mistake: Mistake | None  # None if it has no name
    term: Term  # one that it makes wrong


def wrong_layers(problem: Problem, theirs: Array, ours: Array) -> list[int]:
    """The layers whose gradients differ, from the last to the first."""
    blocks = list(enumerate(problem.now.layout.blocks))[::-1]
    return [n for n, block in blocks if not _agree(block.of(theirs), block.of(ours))]


def _agree(theirs: Array, ours: Array) -> bool:
    return bool(abs(theirs - ours).max() <= TOLERANCE * abs(ours).max() + 1e-12)


def factor(theirs: Array, ours: Array) -> float | None:
    """The number that our gradient must be multiplied by to give theirs, if there is one."""
    scale = float(np.vdot(theirs, ours) / np.vdot(ours, ours)) if ours.any() else 1.0
    return scale if _agree(theirs, scale * ours) else None


class Naming:
    """The search for the mistakes that give `theirs`, the gradient from someone's code."""

    def __init__(self, problem: Problem, theirs: Array) -> None:
        self.exercise = EpochExercise(WorkedEpoch(problem.now), is_followed=True)
        self._now = problem.now
        self._theirs = theirs - (problem.gradient - problem.now.gradient)  # without any penalty
        self._explanation = self.exercise.explanations[0]
        self._blocks = self._now.layout.blocks
        self.is_too_large = (
            len(self._now.table) * (self._now.layout.size - self._blocks[0].stop) > _MOST_PATHS
        )

    def found(self, suspects_forward: bool = True) -> list[Found]:
        """The mistakes, from the output back to the first layer that none explains."""
        forward = [phase for phase in self.exercise.worked.phases if phase.kind == "forward"]
        values = [term for phase in forward for term in self._explanation.of_phase(phase)]
        found = self._going_back({term: self.exercise.true(term) for term in values})
        if suspects_forward and not is_explained(found) and self.exercise.is_by_hand:
            attempt = Attempt(self.exercise, (USUAL["no-bias"],), {})
            others = self._going_back({term: attempt.value(term) for term in values})
            if is_explained(others):
                return [Found(0, USUAL["no-bias"], values[0]), *others]
        return found

    def _going_back(self, forward: Known) -> list[Found]:
        found: list[Found] = []
        above: list[tuple[list[Found], Known]] = [([], forward)]  # the δs that may arrive, likeliest first
        for layer in reversed(range(len(self._blocks))):
            for earlier, arriving in above:
                known = self._with_update(layer, arriving)
                if fit := self._fit(layer, known, [entry.mistake for entry in found]):
                    found += earlier
                    break
            else:
                return [*found, Found(layer, None, self.worst(layer))]
            in_delta, in_gradient = fit
            found += [self._in_delta(layer, mistake, known) for mistake in in_delta]
            found += [Found(layer, mistake, self.worst(layer)) for mistake in in_gradient]

            # The δ that is sent back may have a mistake that the layer's own gradient has not, or lack one.
            above = [([], self._with_deltas(layer, in_delta, known))]
            if in_delta:
                above.append(([], self._with_deltas(layer, (), known)))
            elif layer and (slope := USUAL["no-slope"]).can_be_made(self.exercise, self._deltas(layer)[0]):
                without_slope = self._with_deltas(layer, (slope,), known)
                above.append(([self._in_delta(layer, slope, known)], without_slope))
        return found

    def _fit(self, layer: int, known: Known, made: list[Mistake | None]) -> tuple[Mistakes, Mistakes] | None:
        """The mistakes in δ and those in the gradients. The weights' and the biases' may differ."""
        weights, biases = self._tried(layer)
        gradient_choices = self._choices(weights[0], made)
        for in_delta in self._choices(self._deltas(layer)[0], made):
            # One unit's δs are enough to rule most choices out.
            deltas = self._with_deltas(layer, in_delta, known, weights[0].unit)
            if not any(self._gives(weights[:1], some, deltas) for some in gradient_choices):
                continue
            deltas = self._with_deltas(layer, in_delta, known)
            fits = (
                next((some for some in gradient_choices if self._gives(terms, some, deltas)), None)
                for terms in (weights, biases)
            )
            if (of_weights := next(fits)) is not None and (of_biases := next(fits)) is not None:
                return in_delta, tuple(dict.fromkeys(of_weights + of_biases))
        return None

    def _choices(self, term: Term, made: list[Mistake | None]) -> list[Mistakes]:
        """Up to two mistakes in a term. The fewest come first, and then those that were `made` before."""
        here = [mistake for mistake in (*MISTAKES, DOWNHILL) if mistake.can_be_made(self.exercise, term)]
        here.sort(key=lambda mistake: mistake not in made)
        pairs = combinations(sorted(here, key=(*MISTAKES, DOWNHILL).index), 2)
        return [(), *combinations(here, 1), *filter(go_together, pairs)]

    def _gives(self, terms: list[Term], mistakes: Mistakes, known: Known) -> bool:
        block = self._blocks[terms[0].layer]
        theirs = block.of(self._theirs)
        slack = TOLERANCE * abs(theirs).max() + 1e-12
        attempt = Attempt(self.exercise, mistakes, known)
        return all(abs(attempt.value(term) - theirs[term.unit, term.at]) <= slack for term in terms)

    def _with_update(self, layer: int, known: Known) -> Known:
        """Add the new weights of the layers above, in case the code sends δ back through those.

        The code's own η is unknown. But the gradient is linear in it, so it follows from η = 0 and η = 1.
        """

        def updated(η: float) -> Known:
            params = self._now.params - η * self._theirs
            return known | {
                Term(0, "after", n, unit, column): float(block.of(params)[unit, column])
                for n, block in enumerate(self._blocks)
                if n > layer
                for unit, column in np.ndindex(block.shape)
            }

        def gradients(η: float) -> Array:
            attempt = Attempt(self.exercise, (USUAL["updated-weight"],), updated(η))
            return np.array([attempt.value(term) for term in terms])

        if layer == len(self._blocks) - 1:
            return known
        terms, _ = self._tried(layer)
        theirs = self._blocks[layer].of(self._theirs)
        at_0 = gradients(0)
        change = gradients(1) - at_0
        gap = np.array([theirs[term.unit, term.at] for term in terms]) - at_0
        return updated(factor(gap, change) or 0)

    def _deltas(self, layer: int) -> list[Term]:
        *_, units, rows = self._explanation.graph.layers[layer].Z.shape
        return [Term(0, "delta", layer, unit, row) for unit in range(units) for row in range(rows)]

    def _with_deltas(self, layer: int, mistakes: Mistakes, known: Known, unit: int | None = None) -> Known:
        attempt = Attempt(self.exercise, mistakes, known)
        return known | {δ: attempt.value(δ) for δ in self._deltas(layer) if unit in (None, δ.unit)}

    def _tried(self, layer: int) -> tuple[list[Term], list[Term]]:
        """Some gradients of its weights and of its biases, the largest first."""
        block = self._blocks[layer]
        sizes = abs(block.of(self._theirs)) + abs(block.of(self._now.gradient))

        def largest(columns: list[int]) -> list[Term]:
            order = np.argsort(-sizes[:, columns], axis=None)[:_MOST_TRIED].tolist()
            return [Term(0, "gradient", layer, k // len(columns), columns[k % len(columns)]) for k in order]

        *weights, bias = range(sizes.shape[1])
        return largest(weights), largest([bias])

    def _in_delta(self, layer: int, mistake: Mistake, known: Known) -> Found:
        right = self._with_deltas(layer, (), known)
        wrong = self._with_deltas(layer, (mistake,), known)
        return Found(layer, mistake, max(self._deltas(layer), key=lambda δ: abs(wrong[δ] - right[δ])))

    def worst(self, layer: int) -> Term:
        """The gradient of a layer that is furthest out."""
        gaps = abs(self._blocks[layer].of(self._theirs - self._now.gradient))
        unit, column = divmod(int(gaps.argmax()), gaps.shape[1])
        return Term(0, "gradient", layer, unit, column)


def is_explained(found: list[Found]) -> bool:
    return all(entry.mistake for entry in found)
