"""An epoch's updates and their phases. These are cursors over traces: no number is computed twice."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from gatelab.graph.arrays import Array, Indices, frozen, quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.weights import layers_of
from gatelab.nn.batch import Batch
from gatelab.nn.layout import Trace, traced
from gatelab.text.errors import InputError
from gatelab.train.trainer import Trainer


class Phase(NamedTuple):
    kind: Literal["forward", "loss", "delta", "gradient", "update"]
    layer: int | None = None  # None where it covers them all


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

    @cached_property
    def batch(self) -> Batch:
        return self.now.setup.batch.take(self.rows)

    @cached_property
    def trace(self) -> Trace:
        return (
            self.now.trace if self.now.setup.updates == 1 else traced(self.now.model, self.before, self.batch)
        )

    @cached_property
    def losses(self) -> Array:
        """Each row's, summed over its outputs."""
        with quietly():
            each = self.now.model.loss.each(self.trace.output, self.batch)
            matters = True if self.batch.matters is None else self.batch.matters
            losses: Array = each.sum(axis=0, where=matters)
        return losses

    @cached_property
    def loss(self) -> float:
        with quietly():
            return float(self.trace.loss())

    def as_json(self) -> dict[str, object]:
        layers = [
            {
                "Z": layer.Z.T.tolist(),
                "Y": layer.Y.T.tolist(),
                "delta": layer.delta.T.tolist(),
                "dW": layer.dW[:, :-1].tolist(),
                "db": layer.dW[:, -1].tolist(),
            }
            for layer in self.trace.layers
        ]
        after = layers_of(self.now.layout, self.after, self.now.rates)
        return {"rows": self.rows.tolist(), "loss": self.loss, "layers": layers, "after": after}


class WorkedEpoch:
    """The epoch that follows a snapshot, as the trainer itself makes it."""

    def __init__(self, now: Snapshot) -> None:
        if now.settings.recurrent:
            raise InputError("a recurrent model is explained by Unrolled")
        self.now = now
        layers = range(len(now.layout.blocks))
        self.phases = [
            *(Phase("forward", layer) for layer in layers),
            Phase("loss"),
            *(Phase("delta", layer) for layer in reversed(layers)),
            Phase("gradient"),
            Phase("update"),
        ]
        self._coming = self._updates()
        self._current: Update | None = None

    def __len__(self) -> int:
        return self.now.setup.updates

    def __getitem__(self, number: int) -> Update:
        """Only the latest is kept, so going back replays the epoch from its start."""
        if not 0 <= number < len(self):
            raise IndexError(number)
        if self._current and self._current.number > number:
            self._coming, self._current = self._updates(), None
        with quietly():
            while not self._current or self._current.number < number:
                self._current = next(self._coming)
        return self._current

    def __iter__(self) -> Iterator[Update]:
        return map(self.__getitem__, range(len(self)))

    def _updates(self) -> Iterator[Update]:
        now, size = self.now, self.now.setup.batch_size
        trainer, before = Trainer(now.setup, now.rates, now.params), now.params
        order = trainer.order(now.epoch)
        trainer.take_up(now.state)
        gradients = (trace.backward() for trace in trainer.passes(now.epoch))
        for number, gradient in enumerate(gradients if len(self) > 1 else [now.gradient]):
            remembered = tuple(map(frozen, trainer.memory))
            trainer.update(gradient)
            update = Update(
                now,
                number,
                order[number * size : (number + 1) * size],
                before,
                frozen(trainer.params),
                remembered,
                tuple(map(frozen, trainer.memory)),
            )
            yield update
            before = update.after

    def as_json(self) -> dict[str, object]:
        """With batches, `layers` is the first update's and `after` the last's, and `updates` has them all."""
        updates = [update.as_json() for update in self]
        result: dict[str, object] = {
            "seed": self.now.settings.seed,
            "epoch": self.now.epoch,
            "loss": self.now.loss,
        }
        result |= {"before": self.now.layers, "layers": updates[0]["layers"], "after": updates[-1]["after"]}
        return result | ({"updates": updates} if len(updates) > 1 else {})
