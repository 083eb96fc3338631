"""Many epochs of one run, looked at all at once."""

from functools import cached_property

import numpy as np

from gatelab.graph.arrays import Array, Indices, Mask, frozen
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Segment, Timeline
from gatelab.nn.passes import UpdateNumber
from gatelab.nn.trace import Trace
from gatelab.train.log import Log, State


class Epochs:
    """Like a snapshot, and with the same names, but each array has a last axis of epochs.

    They lie in one segment, and only their parameters are known. The rest is worked out when it is read.
    """

    def __init__(self, timeline: Timeline, segment: Segment, epoch: Indices, params: Array) -> None:
        self.timeline = timeline
        self.segment = segment
        self.epoch = epoch
        self.params = params
        self.setup = segment.setup
        self.settings = self.setup.settings
        self.table = self.setup.table
        self.layout = self.setup.model.layout

    def __len__(self) -> int:
        return len(self.epoch)

    def take(self, places: Indices) -> "Epochs":
        return Epochs(self.timeline, self.segment, self.epoch[places], self.params[:, places])

    def state(self, place: int) -> State:
        epoch = int(self.epoch[place])
        if epoch == self.segment.start.epoch:
            return self.segment.start
        params = frozen(self.params[:, place])
        return State(epoch, params, change=np.full_like(params, np.nan), updates=int(self._updates[place]))

    @property
    def _updates(self) -> Indices:
        """How many the optimizer has made by each epoch."""
        start = self.segment.start
        return start.updates + (self.epoch - start.epoch) * self.setup.updates

    def snapshot(self, place: int) -> Snapshot:
        return Snapshot(self.timeline, self.state(place))

    @cached_property
    def trace(self) -> Trace:
        """The training pass of every epoch at once, with each treated as a run of its own."""
        training = UpdateNumber(self.setup.seed, self._updates)
        return Trace(self.setup.model, self.params, self.setup.traced_batch, training=training)

    @property
    def loss(self) -> Array:
        return self.setup.losses(self.params)

    @property
    def Y(self) -> Array:
        return self.setup.outputs(self.params)

    @property
    def right(self) -> Mask | None:
        return self.table.right(self.Y) if self.table.classes else None

    @property
    def solved(self) -> Mask | None:
        return None if (right := self.right) is None else np.asarray(right.all(axis=0))

    @property
    def accuracy(self) -> Array | None:
        return self.table.accuracy(self.Y) if self.table.classes else None


class LoggedEpochs(Epochs):
    """Epochs that have just been trained, so that their losses and outputs are known too."""

    def __init__(self, timeline: Timeline, segment: Segment, log: Log, places: Indices | None = None) -> None:
        self._log = log
        self._places = slice(1, None) if places is None else places  # entry 0 is where training set out from
        epoch = log.first + (np.arange(1, log.epochs + 1) if places is None else places)
        super().__init__(timeline, segment, epoch, log.params[self._places].T)

    def take(self, places: Indices) -> "LoggedEpochs":
        entries = self.epoch[places] - self._log.first
        return LoggedEpochs(self.timeline, self.segment, self._log, entries)

    def state(self, place: int) -> State:
        """The state at one epoch. The losses up to it are recorded first, for its snapshot to read."""
        so_far = self._log.shortened(int(self.epoch[place]) - self._log.first)
        self.segment.history.record(so_far.first, so_far.losses)
        return so_far.last_state(self.setup.stopping.loss_changes(so_far).item(-1))

    @property
    def loss(self) -> Array:
        return self._log.losses[self._places]

    @property
    def Y(self) -> Array:
        return np.ascontiguousarray(np.moveaxis(self._log.outputs[self._places], 0, -1))
