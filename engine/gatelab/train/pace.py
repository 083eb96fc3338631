"""How long an epoch takes, and so how much to do at once and which player does it.

These are rough guesses from one run's sizes. They never depend on the clock or on the number of runs, so that
an epoch is always played the same way.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, inf

from gatelab.graph import compiled

_BETWEEN_CHECKS = 2000  # microseconds of work between two checks of the log
_LOADING = 150_000  # microseconds that it takes to load the compiler and compile
_MOST_WITH_NUMPY = 32  # epochs. Thousands of runs in a sweep play them too, so they must be few.
_MOST_LOGGED = 500_000  # numbers, in one log


@dataclass(frozen=True)
class Pace:
    """The sizes of one epoch's work."""

    calls: int  # in an epoch, to numpy
    products: int  # in its matrix products
    activity: int  # how many units' outputs it computes
    logged: int  # how many numbers it records

    @property
    def microseconds(self) -> float:
        """With numpy."""
        return self.calls + self.products / 4000 + self.activity / 100

    @cached_property
    def compiled_after(self) -> float:
        """The epochs that numpy plays first, so that the first steps need not wait for the compiler."""
        if not compiled.is_available():
            return inf
        if self.microseconds > 4 * _LOADING:  # even one epoch would be the longer wait
            return 0
        return min(ceil(_LOADING / self.microseconds), _MOST_WITH_NUMPY)

    @property
    def is_tiny(self) -> bool:
        """Are its arrays so small that machine code had better work across runs than within one?"""
        return self.activity <= 200 and self.products <= 10_000

    def microseconds_after(self, epochs: float, runs: int = 1) -> float:
        """For one epoch, when a run has come so far. Runs that are trained together share their calls."""
        if epochs < self.compiled_after:
            return self.calls + runs * (self.microseconds - self.calls)
        return self.calls / 80 + runs * (self.products / 6000 + self.activity / 500)

    def stride(self, after: float = 0) -> int:
        """How many epochs to train at once, when a run has come so far."""
        return max(1, min(int(_BETWEEN_CHECKS / self.microseconds_after(after)), _MOST_LOGGED // self.logged))
