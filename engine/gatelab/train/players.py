"""Playing epochs: with numpy up to some epoch, and from there on as machine code."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from gatelab.graph.player import Player
from gatelab.graph.tape import Loop

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Play = Callable[[int, int], None]  # the first turn, and how many

_MOMENT = 0.001  # seconds


class Players:
    def __init__(self, epochs: Loop, compiled_from: float) -> None:
        self._epochs = epochs
        self._compiled_from = compiled_from
        self._numpy = Player(epochs)
        self._compiling: Future[Play] | None = None
        self._playing: Future[None] | None = None

    def prepare_for(self, epoch: int) -> None:
        """If this epoch will need the compiler, start it now, in the background."""
        if epoch > self._compiled_from:
            self._compiled()

    def is_ready(self, epoch: int) -> bool:
        """Can the epochs up to this one be played at once? If not, it waits a moment for the compiler."""
        return epoch <= self._compiled_from or _is_done(self._compiled())

    def play(self, epoch: int, turn: int, count: int) -> None:
        """Some turns of the loop, of which the first sets out from `epoch`."""
        with_numpy = int(max(0, min(self._compiled_from - epoch, count)))
        if with_numpy:
            self._numpy.play(turn, with_numpy)
        if with_numpy < count:
            self._compiled().result()(turn + with_numpy, count - with_numpy)

    def play_in_pieces(self, epoch: int) -> Iterator[None]:
        """One turn. Machine code cannot pause, but it can run on another thread without holding Python up."""
        if epoch < self._compiled_from:
            yield from self._numpy.play_in_pieces(0)
            return
        self._playing = _background().submit(self._compiled().result(), 0, 1)
        while not _is_done(self._playing):
            yield

    def finish(self) -> None:
        """Wait for a turn that was given up half way, since it is still writing to the arrays."""
        if self._playing:
            self._playing.result()

    def _compiled(self) -> "Future[Play]":
        self._compiling = self._compiling or _background().submit(_compile, self._epochs)
        return self._compiling


def _compile(epochs: Loop) -> Play:
    from gatelab.graph.compiled.mixed import quickest_play

    return quickest_play(epochs)


def _is_done(work: "Future[Play] | Future[None]") -> bool:
    from concurrent.futures import TimeoutError as NotYet

    try:
        work.result(_MOMENT)
    except NotYet:
        return False
    return True


@cache
def _background() -> "Executor":
    """One thread, since the compiler must not be used by two at once."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(1)
