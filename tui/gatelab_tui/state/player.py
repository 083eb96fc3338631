"""The timer that runs training, or any other long job, between keys."""

import asyncio
from collections.abc import Callable
from math import inf
from time import perf_counter

SPEEDS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10000, inf)
DEFAULT_SPEED = 100
SLICE = 0.004  # seconds of work between looks at the keyboard

_HEAD_START = 0.025  # seconds after a key in which its frame goes out

Work = Callable[[float, float], bool]  # (at most this many epochs, and seconds) → is there more to do?


class Runner:
    """Works in short slices on the event loop, since a thread would delay the keys far more."""

    def __init__(self, speed: float | None, changed: Callable[[bool], None]) -> None:
        """`changed` is called after each slice, and told whether that was the last."""
        self.speed = speed or DEFAULT_SPEED
        self._changed = changed
        self._work: Work | None = None
        self._started = asyncio.Event()
        self._last = 0.0  # the time of the last slice
        self._owed = 0.0  # the part of an epoch that has fallen due
        self._flat_out = False
        self._holds_keys = False
        self._waits_until = 0.0

    @property
    def running(self) -> bool:
        return self._work is not None

    @property
    def pace(self) -> float:
        return inf if self.running and self._flat_out else self.speed

    @property
    def label(self) -> str:
        return "max" if self.pace == inf else f"{self.pace:g}/s"

    def shift(self, direction: int) -> None:
        others = [speed for speed in SPEEDS[::direction] if speed * direction > self.speed * direction]
        self.speed = others[0] if others else self.speed

    def play(self, work: Work, flat_out: bool = False, holds_keys: bool = False) -> None:
        self._work = work
        self._holds_keys = holds_keys
        self._flat_out = flat_out
        self._last = perf_counter()
        self._owed = 1.0
        self._waits_until = 0.0
        self._started.set()

    def give_way(self) -> None:
        """Let a key's frame go first. On a large table a slice is long, and several would come before it."""
        self._waits_until = perf_counter() + _HEAD_START

    def pause(self) -> None:
        self._work = None

    async def until_free(self) -> bool:
        """Wait for any work that the next key must not interrupt, and say whether there was some."""
        was_busy = self.running and self._holds_keys
        while self.running and self._holds_keys:
            await asyncio.sleep(0.005)
        return was_busy

    async def serve(self) -> None:
        while await self._started.wait():
            self._started.clear()
            while self._work:
                if perf_counter() > self._waits_until:
                    self._slice(self._work)
                # A real sleep, not sleep(0), lets a key pass through every queue before the next slice.
                await asyncio.sleep(min(max(0.001, 1 / self.pace), 0.02))

    def _slice(self, work: Work) -> None:
        due = inf
        now = perf_counter()
        if self.pace < inf:
            due, self._owed = divmod(self._owed + (now - self._last) * self.speed, 1)
        self._last = now
        if due:
            if not work(due, SLICE):
                self.pause()
            self._changed(not self.running)
