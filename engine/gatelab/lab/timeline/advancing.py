"""Training one run onwards through a segment of its timeline, a few milliseconds at a time."""

from collections.abc import Generator
from dataclasses import replace
from time import perf_counter

import numpy as np

from gatelab.graph.arrays import Mask, quietly
from gatelab.lab.timeline import Segment
from gatelab.train.log import Log, State

_LONG_EPOCH = 4000  # microseconds; a longer one is done in pieces, so that it never holds up a key


class Advancer:
    """Trains one segment. `ahead` trains some epochs, and `take` adds them to the run.

    They are separate so that a run can stop at a breakpoint part of the way through those epochs.
    """

    def __init__(self, segment: Segment) -> None:
        self.segment = segment
        self._setup = segment.setup
        self._seed = np.array(segment.setup.seed)
        self._trainer = segment.setup.trainer(segment.rates)
        self._reached: State | None = None  # where the trainer stands, if it has not begun on the next epoch
        self._trained_to = segment.start.epoch
        # A long epoch that is under way: the state that it follows, its pieces, and at last its result.
        self._begun: State | None = None
        self._pieces: Generator[None, None, Log] | None = None
        self._ready: Log | None = None

    def foresee(self, state: State, goal: int) -> None:
        """Start the compiler half way to the epoch that needs it, if the goal lies beyond that epoch."""
        self._trainer.prepare_for(min(2 * (state.epoch + 1), goal))

    def get_ready(self, state: State, deadline: float) -> bool:
        """Wait for the compiler, or work on a long epoch, until the deadline. True once that is done."""
        self.foresee(state, self._setup.settings.maxit)  # whoever cannot wait may be stepping by hand
        while not self._trainer.is_ready(state.epoch):
            if perf_counter() >= deadline:
                return False
        training = self._setup.training
        if not training.scoring and training.pace.microseconds_after(state.epoch) < _LONG_EPOCH:
            return True
        if self._begun is not state:
            self._go_to(state)
            self._begun = state
            self._pieces = self._trainer.train_in_pieces()
        with quietly():
            while self._pieces:
                try:
                    next(self._pieces)
                except StopIteration as end:
                    self._pieces = None
                    self._ready = end.value
                if self._pieces and perf_counter() >= deadline:
                    return False
        return True

    def ahead(self, state: State, goal: int, may_converge: bool) -> Log:
        """Train some epochs towards `goal`. The log ends early on converging, and before any overflow."""
        log = self._trained(state, min(goal - state.epoch, self.segment.stride(state.epoch)))
        self._trained_to = state.epoch + log.epochs
        with quietly():
            if divergence := log.divergence():
                self.segment.divergence = divergence
                log = log.shortened(max(divergence.epoch - 1 - state.epoch, 0))
            if may_converge and (epochs := self._epochs_to_converge(state, log)):
                return replace(log.shortened(epochs), stop="converged")
        return replace(log, stop="diverged") if divergence else log

    def take(self, state: State, log: Log) -> State:
        """Make some epochs part of the run, and give the state at their end."""
        if log.epochs:
            with quietly():
                state = log.last_state(self._setup.stopping.loss_changes(log).item(-1))
        self.segment.record(state, log)
        self._reached = state if state.epoch == self._trained_to else None
        return state

    def _trained(self, state: State, epochs: int) -> Log:
        is_begun = self._begun is state and self.get_ready(state, np.inf)
        self._begun = None
        if is_begun and self._ready:
            return self._ready
        self._go_to(state)
        return self._trainer.train(epochs)

    def _go_to(self, state: State) -> None:
        if self._reached is not state:
            self._trainer.take_up(state.epoch, [state.params, *state.memory], state.updates)
        self._reached = None

    def _epochs_to_converge(self, state: State, log: Log) -> int | None:
        """How many of the log's epochs it takes to converge. A run that had already must do so anew."""

        def solved(where: Mask) -> Mask:
            return self._setup.solved(log, self._seed, self._setup.learned(log, self._seed), where)

        met = self._setup.stopping.met_in(log, solved)
        if not met.any():
            return None
        had_converged = self.segment.has_converged(state, log.outputs[0])
        anew = met & ~np.append(had_converged, met[:-1])
        return int(anew.argmax()) + 1 if anew.any() else None
