"""Looking through epochs, as they are trained, for those at which conditions come true."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from time import perf_counter
from typing import NamedTuple, Protocol

import numpy as np

from gatelab.experiments.debugging.conditions import Condition, Sided
from gatelab.experiments.debugging.conditions.facts import Now
from gatelab.graph.arrays import Mask

_PATIENCE = 0.004  # seconds for judging some new epochs. Those that are not reached are trained again.


class Hit(NamedTuple):
    condition: Condition
    epoch: int


class Lookout(Protocol):
    """Looks at newly trained epochs before they are added to the run, and may stop it part of the way."""

    def epochs_to_take(self, sides: Sequence[Now], epoch: int, count: int) -> int:
        """How many of the `count` epochs after `epoch` to add. `sides` holds them for each side."""


class _Search(ABC):
    def __init__(self, conditions: Sequence[Condition], lab: Sided) -> None:
        self.hit: Hit | None = None
        self._conditions = conditions
        self._active = lab.active
        self._held = [condition.holds(lab) for condition in conditions]  # at the epoch that the run is at

    def epochs_to_take(self, sides: Sequence[Now], epoch: int, count: int) -> int:
        deadline = perf_counter() + _PATIENCE
        masks = [condition.holds_in(sides, self._active, count, deadline) for condition in self._conditions]
        count = min(map(len, masks))
        masks = [np.append(held, mask[:count]) for held, mask in zip(self._held, masks)]
        for condition, mask in zip(self._conditions, masks):
            count = self._look_through(condition, mask[: count + 1], epoch)
        self._held = [bool(mask[count]) for mask in masks]
        return count

    @abstractmethod
    def _look_through(self, condition: Condition, holds: Mask, epoch: int) -> int:
        """How many epochs to add, given whether a condition holds at `epoch` and at each one after it."""


class FirstHit(_Search):
    """Stops the run where a condition holds that did not hold an epoch before."""

    def _look_through(self, condition: Condition, holds: Mask, epoch: int) -> int:
        comes_true = holds[1:] > holds[:-1]
        if not comes_true.any():
            return len(comes_true)
        count = int(comes_true.argmax()) + 1
        if self.hit is None or epoch + count < self.hit.epoch:
            self.hit = Hit(condition, epoch + count)
        return count


class LastHit(_Search):
    """Notes the last epoch before `before` at which a condition starts to hold, or holds for the last time.

    So going backwards, a run stops as soon as a condition holds, and then again where that began.
    """

    def __init__(self, conditions: Sequence[Condition], lab: Sided, before: int) -> None:
        super().__init__(conditions, lab)
        self._before = before
        if lab.snapshots[lab.active].epoch == 0 and any(self._held):
            self.hit = Hit(conditions[self._held.index(True)], 0)

    def _look_through(self, condition: Condition, holds: Mask, epoch: int) -> int:
        changes = np.flatnonzero(holds[1:] != holds[:-1])
        ends = epoch + changes + holds[changes + 1]  # of each change, the side on which it holds
        ends = ends[ends < self._before]
        if len(ends) and (self.hit is None or ends[-1] > self.hit.epoch):
            self.hit = Hit(condition, int(ends[-1]))
        return len(holds) - 1
