"""An epoch's updates, replayed by the trainer itself, each with a trace of its batch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gatelab.analysis.worked.terms import terms_of
from gatelab.data.text import typed_row
from gatelab.graph.arrays import Array, Indices, frozen, read_only
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.weights import file_places
from gatelab.nn.batch import Batch
from gatelab.nn.passes import UpdateNumber, graph_for
from gatelab.nn.trace import Trace
from gatelab.text.errors import InputError

MOST_NUMBERS = 10_000_000  # in the JSON of one epoch


@dataclass(frozen=True, eq=False)
class Update:
    """One batch, from the weights before it to those after."""

    now: Snapshot
    number: int
    rows: Indices
    before: Array
    after: Array
    memory_before: tuple[Array, ...]  # the optimizer's
    memory: tuple[Array, ...]
    text: str = ""  # typed by the user, in place of the rows

    def on_text(self, text: str) -> "Update":
        """Its weights at work on a typed text, forward and back. That is no part of the run."""
        return replace(self, rows=self.rows[:1], text=text)

    @cached_property
    def batch(self) -> Batch:
        if not self.text:
            return self.now.setup.batch.take(self.rows)
        inputs, targets, _ = typed_row(self.now.table, self.text)
        is_mean = self.now.setup.batch.mean and bool(np.isfinite(targets).any())
        return Batch.of(inputs[None], targets[None], is_mean)

    @cached_property
    def trace(self) -> Trace:
        now = self.now
        if now.setup.updates == 1 and not self.text:
            return now.trace
        update = UpdateNumber(now.setup.seed, now.state.updates + self.number)
        return Trace(now.model, self.before, self.batch, training=update)

    @property
    def losses(self) -> Array:
        """Each row's."""
        return self.trace.losses

    @property
    def loss(self) -> float:
        return float(self.trace.loss())

    def as_json(self) -> dict[str, object]:
        now = self.now
        layers = []
        # In a weights file, a cell's gates are one layer.
        firsts = [layer for layer, block in zip(self.trace.layers, now.layout.blocks) if not block.goes_on]
        for layer, places in zip(firsts, file_places(now.model, now.settings.skip)):
            activity = {"Z": layer.Z, "Y": layer.Y, "delta": layer.delta} if "Whh" not in places else {}
            learned = {key: at for key, at in places.items() if not now.layout.is_statistic[at].any()}
            layers.append(
                {key: np.moveaxis(array, -1, 0).tolist() for key, array in activity.items()}
                | {f"d{key}": self.trace.gradient[at].tolist() for key, at in learned.items()}
            )
        after = now.setup.layers(self.after, now.rates)
        return {"rows": self.rows.tolist(), "loss": self.loss, "layers": layers, "after": after}


class WorkedEpoch:
    """The epoch that follows a snapshot, as the trainer itself makes it."""

    def __init__(self, now: Snapshot) -> None:
        self.now = now
        self.terms = terms_of(graph_for(now.model, now.setup.batch, is_training=True))
        self.phases = self.terms.phases
        self._coming = _updates(self.now)
        self._current: Update | None = None

    def __len__(self) -> int:
        return self.now.setup.updates

    def __getitem__(self, number: int) -> Update:
        """Only the latest is kept, so going back replays the epoch from its start."""
        if not 0 <= number < len(self):
            raise IndexError(number)
        if self._current and self._current.number > number:
            self._coming = _updates(self.now)
            self._current = None
        while not self._current or self._current.number < number:
            self._current = next(self._coming)
        return self._current

    def __iter__(self) -> Iterator[Update]:
        return map(self.__getitem__, range(len(self)))

    def as_json(self, encode: Callable[[object], object] = lambda part: part) -> dict[str, object]:
        """With batches, `layers` is the first update's and `after` the last's, and `updates` has them all.

        Each part of an update goes through `encode`, which can free its lists before the next is made.
        """
        layout = self.now.layout
        size = 3 * len(self.now.table) * self.now.model.activity + (2 * layout.size + 100) * len(self)
        if size > MOST_NUMBERS:
            raise InputError(
                f"this epoch's JSON would hold {size:,} numbers, and the limit is {MOST_NUMBERS:,}; "
                "try fewer rows or units, or larger batches"
            )
        updates = [{key: encode(part) for key, part in update.as_json().items()} for update in self]
        result: dict[str, object] = {
            "seed": self.now.settings.seed,
            "epoch": self.now.epoch,
            "loss": self.now.loss if self.now.setup.is_large else float(self.now.trace.loss()),
        }
        result |= {"before": self.now.layers, "layers": updates[0]["layers"], "after": updates[-1]["after"]}
        return result | ({"updates": updates} if len(updates) > 1 else {})


def _updates(now: Snapshot) -> Iterator[Update]:
    size = now.setup.batch_size
    order = read_only(now.setup.rows.order(np.array(now.setup.seed), now.epoch))
    before = now.params
    remembered = now.state.memory or tuple(frozen(0 * before) for _ in now.setup.optimizer.memory)
    trainer = now.setup.trainer(now.rates)
    trainer.take_up(now.epoch, [before, *remembered], now.state.updates)
    whole_gradient = now.gradient if now.setup.updates == 1 else None
    for number, (after, *memory) in enumerate(trainer.updates(whole_gradient)):
        rows = order[number * size : (number + 1) * size]
        yield Update(now, number, rows, before, after, remembered, tuple(memory))
        before = after
        remembered = tuple(memory)
