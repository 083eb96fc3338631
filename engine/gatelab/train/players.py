"""Playing epochs: with numpy up to some epoch, and from there on as machine code."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from gatelab.graph.player import Player
from gatelab.graph.tape import Loop

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Play = Callable[[int, int], None]  # the first turn, and how many

_SHORT_WAIT = 0.001  # seconds


class Players:
    """The two round differently in the last digit, so nothing but the epoch chooses between them."""

    def __init__(self, epochs: Loop, compiled_from: float) -> None:
        self._epochs = epochs
        self.turns = epochs.turns
        self.compiled_from = compiled_from
        self._compiling: Future[Play] | None = None
        self._playing: Future[None] | None = None

    def prepare_for(self, epoch: int) -> None:
        """If reaching this epoch will need the compiler, start it now, in the background."""
        if epoch > self.compiled_from:
            self._compiled()

    def is_ready(self, epoch: int) -> bool:
        """Can it go on from this epoch at once? If not, it waits a moment for the compiler."""
        return epoch < self.compiled_from or _is_done(self._compiled())

    def player(self, epoch: int) -> Play:
        """The one that goes on from an epoch."""
        return self._numpy.play if epoch < self.compiled_from else self._compiled().result()

    def play_in_pieces(self, epoch: int, turn: int) -> Iterator[None]:
        """One turn. Machine code cannot pause, but it can run on another thread without holding Python up."""
        if epoch < self.compiled_from:
            yield from self._numpy.play_in_pieces(turn)
            return
        self._playing = _background().submit(self._compiled().result(), turn, 1)
        while not _is_done(self._playing):
            yield

    def finish(self) -> None:
        """Wait for a turn that was given up half way, since it is still writing to the arrays."""
        if self._playing:
            self._playing.result()

    @cached_property
    def _numpy(self) -> Player:
        return Player(self._epochs)

    def _compiled(self) -> "Future[Play]":
        self._compiling = self._compiling or _background().submit(_compile, self._epochs)
        return self._compiling


def play_together(loops: Sequence[Players], epoch: int) -> Iterator[None]:
    """All the turns of some loops, with many pauses. A second thread takes half of those in machine code."""
    while not all(loop.is_ready(epoch) for loop in loops):
        yield
    handed_over = [loop for loop in loops if epoch >= loop.compiled_from][1::2]
    playing = [_background().submit(_play_all, handed_over, epoch)] if handed_over else []
    for loop in loops:
        if loop not in handed_over:
            play = loop.player(epoch)
            for turn in range(loop.turns):
                play(turn, 1)
                yield
    while not all(map(_is_done, playing)):
        yield


def _play_all(loops: Sequence[Players], epoch: int) -> None:
    for loop in loops:
        loop.player(epoch)(0, loop.turns)


def _compile(epochs: Loop) -> Play:
    from gatelab.graph.compiled.player import CompiledPlayer

    return CompiledPlayer(epochs).play


def _is_done(work: "Future[Play] | Future[None]") -> bool:
    from concurrent.futures import TimeoutError as NotYet

    try:
        work.result(_SHORT_WAIT)
    except NotYet:
        return False
    return True


@cache
def _background() -> "Executor":
    """A thread for an epoch, one for the compiler, and one for half of a pass in pieces."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(3)


def _end_background() -> None:
    """A forked process has none of its parent's threads. So the work in hand is finished first."""
    if _background.cache_info().currsize:
        _background().shutdown()
        _background.cache_clear()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(before=_end_background)
