"""How far behind the terminal is, and so when to draw.

sshd and TCP buffer far more than a slow link can carry, so the only way to stay responsive is not to write.
Each frame is followed by a cursor-position query, and its reply shows that the frame has been drawn. Where
nothing answers, or a multiplexer answers for the terminal, a byte budget stands in.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from math import inf
from time import monotonic
from typing import NamedTuple

DEFAULT_BANDWIDTH = 192  # kbit/s
_TAGS = 16  # how many frames' replies can be told apart
_QUEUE = 0.03  # seconds of data that may be waiting ahead of a new frame
_SMALL = 1000  # bytes; a smaller frame shows the round trip, and a larger one the rate
_LOST = 3  # seconds after which a reply is given up on
_BURST = 8000  # bytes by which a key's frame may run ahead of the budget


class Sent(NamedTuple):
    tag: int
    size: int
    time: float
    ahead: int  # bytes that were still on their way when it was sent


class Link:
    def __init__(self, bandwidth: float | None = None, multiplexed: bool = False) -> None:
        self._budget = (bandwidth or DEFAULT_BANDWIDTH) * 125  # bytes a second
        self._has_fixed_budget = bandwidth is not None
        self.asking = not multiplexed
        self._answers = False
        self.unanswered: deque[Sent] = deque()
        self._count = 0
        self._budget_free_at = 0.0  # when the budget will have covered all that has been sent
        self._round_trip = inf
        self._rate = self._budget

    def sent(self, size: int) -> str:
        """Count a frame, and give the query to send after it.

        The cursor is moved first, so that the reply's column tells which frame it is for.
        """
        now = monotonic()
        self._budget_free_at = max(self._budget_free_at, now) + size / self._budget
        if not self.asking or (not self._answers and self._count >= _TAGS):
            return ""
        self._count += 1
        self.unanswered.append(Sent(self._count % _TAGS, size, now, self._in_flight))
        return f"\x1b7\x1b[1;{self._count % _TAGS + 1}H\x1b[6n\x1b8"

    def answered(self, tag: int) -> None:
        """Note a reply. Its frame and all before it have been drawn, and its delay measures the link."""
        self._answers = True
        size = 0
        tags = [sent.tag for sent in self.unanswered]
        for _ in range(tags.index(tag) + 1 if tag in tags else min(1, len(tags))):
            sent = self.unanswered.popleft()
            size = sent.size
            taken = monotonic() - sent.time
            if size + sent.ahead <= _SMALL:  # one that waited behind a large frame would show too long a trip
                self._round_trip = min(self._round_trip, taken)
        if size > _SMALL:
            waiting = self._round_trip if self._round_trip < inf else 0
            self._rate = size / max(taken - waiting, 0.001)

    def ready(self, urgent: bool) -> bool:
        """May a frame be drawn now?"""
        if (self._has_fixed_budget or not self._answers) and self._owed > urgent * _BURST:
            return False
        return not self._answers or (len(self.unanswered) < 4 and self._in_flight <= self._rate * _QUEUE)

    @property
    def swamped(self) -> bool:
        """Whether the terminal is so far behind that even a dialog's frames must be held back."""
        if self._answers and not self._has_fixed_budget:
            return len(self.unanswered) >= 4 and self._in_flight > max(_BURST, self._rate * 0.3)
        return self._owed > 5 * _BURST

    @property
    def overdue(self) -> bool:
        """Is it time to ask again, since a reply may have been lost?"""
        return self._answers and bool(self.unanswered) and monotonic() - self.unanswered[-1].time > _LOST

    @property
    def expecting(self) -> bool:
        return self._answers and bool(self.unanswered)

    def replies_due(self) -> int:
        """How many replies may come at any moment. The thread that reads the terminal asks this."""
        patience = _LOST if self._answers else 0.5
        return sum(monotonic() - sent.time < patience for sent in self.unanswered.copy())

    @property
    def _in_flight(self) -> int:
        return sum(sent.size for sent in self.unanswered)

    @property
    def _owed(self) -> float:
        return (self._budget_free_at - monotonic()) * self._budget


_RUNNING_GAP = 1 / 20


class Pacer:
    """Decides when to draw. It drops frames, never keys or epochs, and the last frame is the true state."""

    def __init__(self, link: Link, draw: Callable[[], None], ask_again: Callable[[], None]) -> None:
        self._link = link
        self._draw = draw
        self._ask_again = ask_again
        self._wanted = asyncio.Event()
        self._due = asyncio.Event()
        self._urgent = False
        self._may_give_way = False
        self._held_until = 0.0
        self.key_is_waiting = False  # set by the thread that reads the terminal

    def request(self, urgent: bool = True) -> None:
        """Ask for a frame: at once for a key, and in due course for training."""
        self._wanted.set()
        if urgent:
            self._urgent = True
            self._due.set()

    def hold(self, seconds: float) -> None:
        """Put off a slow frame, so that what has been drawn already is painted first."""
        self._held_until = monotonic() + seconds

    def gives_way(self) -> bool:
        """Should the rest of this frame be left to the next? A frame of training never holds up a key."""
        if self._may_give_way and self.key_is_waiting:
            self.request(urgent=False)
            return True
        return False

    async def serve(self) -> None:
        while await self._wanted.wait():
            while monotonic() < self._held_until or not self._link.ready(self._urgent):
                if self._link.overdue:
                    self._ask_again()
                await asyncio.sleep(0.005)
            self._wanted.clear()
            self._due.clear()
            self._may_give_way = not self._urgent
            self._urgent = False
            start = monotonic()
            self._draw()
            self._may_give_way = False
            # However heavy the frames, training keeps most of the time.
            await at_most(max(_RUNNING_GAP, 3 * (monotonic() - start)), self._due)


async def at_most(seconds: float, event: asyncio.Event) -> None:
    """Wait for an event, or set it. Before Python 3.12, wait_for can swallow a cancellation."""
    timer = asyncio.get_running_loop().call_later(seconds, event.set)
    await event.wait()
    timer.cancel()
