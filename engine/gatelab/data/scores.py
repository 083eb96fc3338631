"""How well some outputs meet a table's targets, beside what guessing gets."""

from functools import cached_property, lru_cache
from math import inf, isnan, sqrt

import numpy as np

from gatelab.data.table import Table
from gatelab.graph.arrays import Array, Indices, quietly

GOOD = 0.95  # the accuracy, or R², at which measured rows count as learned
BEYOND_LUCK = 2.5  # standard deviations


class Score:
    """The scores of outputs Y, (units, rows). To guess is to give the commonest class, or the mean."""

    def __init__(self, table: Table, Y: Array) -> None:
        self.table = table
        self.Y = Y

    @cached_property
    def value(self) -> float:
        """The accuracy, or R² for a quantity."""
        return float(self.table.accuracy(self.Y)) if self.table.classes else self.explained

    @cached_property
    def explained(self) -> float:
        """R² of the outputs. Targets that never vary are measured as if they were 0s and 1s."""
        r2 = self.table.r2(self.Y)
        with quietly():
            r2 = 1 - 4 * float(np.mean(self.table.errors(self.Y) ** 2)) if r2 is None else r2
        return -inf if isnan(r2) else r2

    @cached_property
    def baseline(self) -> float:
        """The value that guessing gets."""
        if not self.table.classes:
            return 0.0
        if self.table.tokens:
            counts = np.bincount(self.table.targets[np.isfinite(self.table.targets)].astype(int))
            return float(counts.max() / counts.sum())
        commonest = self.table.targets[np.argmax(self._classes == self.class_sizes.argmax())]
        answers = np.broadcast_to(np.nan_to_num(commonest)[:, None], self.Y.shape)
        return float(self.table.right(answers).mean())

    @cached_property
    def _classes(self) -> Indices:
        """Each row's class. With several two-valued outputs, each pattern of targets is a class."""
        if self.table.class_names:
            return np.maximum(self.table.true_classes, 0)
        return np.unique(self.table.targets > self.table.midpoint, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def class_sizes(self) -> Indices:
        return np.bincount(self._classes)

    @cached_property
    def recalls(self) -> Array:
        """The share of each class's rows that is right, or NaN for a class with no rows."""
        with quietly():
            return np.asarray(np.bincount(self._classes, self.table.right(self.Y)) / self.class_sizes)

    @property
    def balanced(self) -> float:
        """The accuracy with every class counting alike, however rare. For a quantity it is R²."""
        return float(np.nanmean(self.recalls)) if self.table.classes and not self.table.tokens else self.value

    @property
    def effective_rows(self) -> float:
        """The rows that the balanced accuracy rests on, in effect. They are few if a class is rare."""
        if not self.table.class_names:
            return len(self.table)
        sizes = self.class_sizes[self.class_sizes > 0]
        return float(len(sizes) ** 2 / np.sum(1 / sizes))

    @property
    def is_good(self) -> bool:
        """Is it right on every row, or for measured rows nearly so, with no class left out?"""
        if not self.table.classes:
            return self.value >= GOOD
        if not is_measured(self.table):
            return self.value == 1
        finds_every_class = bool(np.nanmin(self.recalls) > 0.5)
        return min(self.value, self.balanced) >= GOOD and self.value > self.baseline and finds_every_class

    @cached_property
    def beats_guessing(self) -> bool:
        """Do the answers agree with the targets more than they would if they were shuffled among the rows?"""
        if self.table.tokens:  # the answers are tokens' numbers, whose sizes mean nothing
            return self.value > self.baseline
        if self.is_good or not self.balanced > 0:
            return self.is_good
        answers = self.Y
        if self.table.class_names and len(answers) > 1:
            answers = (answers == answers.max(axis=0)).astype(float)
        elif self.table.classes:
            answers = (answers > self.table.midpoint).astype(float)
        with quietly():
            A = _centred(answers)
            y = _centred(np.nan_to_num(self.table.targets.T))
            agreement = float(np.sum(A * y))
            variance_if_shuffled = float(np.sum((A @ A.T) * (y @ y.T))) / max(len(self.table) - 1, 1)
        return agreement > BEYOND_LUCK * sqrt(abs(variance_if_shuffled))


def _centred(rows: Array) -> Array:
    return np.asarray(rows - rows.mean(axis=1, keepdims=True))


@lru_cache(maxsize=4)
def coverage(table: Table) -> float:
    """The share of all the possible inputs that a truth table lists. Any other table has 0."""
    inputs = len(table.input_names)
    if not table.is_logic or inputs > 30 or len(table) > 2**inputs:
        return 0.0
    codes = set((table.inputs @ 2.0 ** np.arange(inputs)).tolist())
    return len(table) / 2.0**inputs if len(codes) == len(table) else 0.0


def is_measured(table: Table) -> bool:
    """Are the rows a sample, which may be noisy? A truth table is not, and nor are a handful of rows."""
    return len(table) > 16 and coverage(table) <= 0.5
