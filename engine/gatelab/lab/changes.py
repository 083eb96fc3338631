"""The changes that a user can make to an experiment. Each is a value, so a race can give it to both sides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite, nan
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from gatelab.data.gates import column_of
from gatelab.graph.arrays import Array, frozen
from gatelab.lab.settings import DEFAULTS, Settings
from gatelab.lab.settings.about import Effect
from gatelab.lab.settings.rows import ROWS, SOURCES
from gatelab.lab.settings.sequences import SEQUENCES
from gatelab.lab.setup import Setup, new_seed
from gatelab.lab.setup.builder import build
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Moment, Segment, beginning
from gatelab.text.errors import InputError
from gatelab.text.values import Number, Whole, number

Which = str | int | Sequence[int]
Values = float | str | Sequence[float]
Saved = TypeVar("Saved")


class Changed(NamedTuple):
    what: str  # as undo names it
    moment: Moment
    seen: Snapshot | None = None  # of that moment, if checking the change took a look at it


class Change(ABC):
    @abstractmethod
    def made_to(self, now: Snapshot) -> Changed | None:
        """The result of making this change, or None if it makes no difference."""

    def for_rival(self) -> "Change | None":
        """The change that the other side of a race needs, if any, to keep the race fair."""
        return None


@dataclass(frozen=True)
class Edit(Change):
    """Set some parameters by hand."""

    which: Which
    values: Values
    what: str | None = None

    def made_to(self, now: Snapshot) -> Changed:
        several = isinstance(self.values, list | tuple | np.ndarray)
        given = np.ravel(self.values).tolist() if several else [self.values]
        values = [number(value) for value in given]
        params, names = _with(now, now.params, self.which, values)
        moment = _branch(now, now.setup, params, now.rates)
        then = Snapshot(*moment)
        # Over many time steps, overflow is there to be looked at.
        # Of a large table only the traced rows are tried, so that an edit need not wait for a whole pass.
        if now.model.steps == 1 and not isfinite(then.scoring.loss()) and isfinite(now.scoring.loss()):
            raise InputError(f"with {names} at {max(values, key=abs):g} the loss overflows")
        return Changed(self.what or f"the edit of {names}", moment, then)


@dataclass(frozen=True)
class SetRate(Change):
    """Set the multiplier on some parameters' updates."""

    which: Which
    rate: float | str

    def made_to(self, now: Snapshot) -> Changed:
        rates, names = _with(now, now.rates, self.which, [Number()(self.rate)])
        return Changed(f"the rate of {names}", _branch(now, now.setup, now.params, rates))


@dataclass(frozen=True)
class Configure(Change):
    """Change some settings."""

    changes: Mapping[str, Any]

    def made_to(self, now: Snapshot) -> Changed | None:
        settings = now.settings.changed(**self.changes)
        changed = [name for name in settings.names if getattr(settings, name) != getattr(now.settings, name)]
        if not changed:
            return None
        setup = self.built(settings)
        if not self.changes.keys() & ROWS:
            setup = _with_the_same_rows(now, setup)
        effect = max(settings.about(name).effect for name in changed)
        if effect == Effect.LIVE:
            # A gated cell's starting biases depend on the length, so an untouched start follows it.
            params = now.params
            if "length" in changed and now.epoch == 0 and (params == now.setup.start(now.setup.seed)).all():
                params = setup.start(setup.seed)
            moment = _branch(now, setup, params, now.rates)
        elif effect == Effect.RESTART and setup.model.layout.shapes == now.layout.shapes:
            moment = beginning(setup, now.timeline.start.params, now.rates)
        else:
            moment = beginning(setup, setup.start(setup.seed), carried_rates(now, setup))
        labels = [settings.about(name).label.lower() for name in changed]
        return Changed(f"the change of {', '.join(labels)}", moment)

    def built(self, settings: Settings) -> Setup:
        """The set-up for the changed settings. Given weights are dropped if they no longer fit."""
        try:
            return build(settings)
        except InputError as error:
            is_new_rows = settings.weights and self.changes.keys() & SOURCES
            if "weights" in self.changes or not (error.setting == "weights" or is_new_rows):
                raise
        return build(replace(settings, weights=None))  # new rows or features need another shape

    def for_rival(self) -> Change:
        """The other side gets the same rows and number of epochs, but keeps its own scaling."""
        shared = {name: value for name, value in self.changes.items() if name in (*ROWS, *SEQUENCES, "maxit")}
        if shared.keys() & ROWS == {"scale"}:
            del shared["scale"]
        return Configure(shared)


@dataclass(frozen=True)
class Flip(Change):
    """Turn one target into the other class."""

    row: int
    output: int

    def made_to(self, now: Snapshot) -> Changed:
        row = Whole(0, len(now.table) - 1)(self.row)
        output = Whole(0, len(now.table.target_names) - 1)(self.output)
        table = now.table.flipped(row, output)
        usual_names = {f"x{k + 1}" for k in range(len(table.input_names))}
        is_plain = not (now.settings.data or now.settings.dataset or now.setup.test or table.notes)
        if is_plain and set(table.input_names) == usual_names:
            settings = now.settings.changed(gate=column_of(table))
        else:
            settings = now.settings.changed(data=table, test=now.setup.test)
        setup = build(settings.settled())
        return Changed(f"the flip of row {table.row_name(row)}", _branch(now, setup, now.params, now.rates))

    def for_rival(self) -> Change:
        return self


@dataclass(frozen=True)
class Restart(Change):
    """Go back to epoch 0."""

    seed: int | None = None  # for new weights

    def made_to(self, now: Snapshot) -> Changed:
        if self.seed is None:
            return Changed("the restart", beginning(now.setup, now.timeline.start.params, now.rates))
        is_random = now.settings.init not in ("zeros", "suggested")
        init = now.settings.init if is_random else DEFAULTS.init
        setup = build(replace(now.settings, init=init).changed(seed=self.seed, weights=None))
        setup = _with_the_same_rows(now, setup)
        return Changed("the new start", beginning(setup, setup.start(setup.seed), now.rates))

    def for_rival(self) -> Change:
        """Both sides restart with the same seed, so that networks of the same shape start alike."""
        return self


@dataclass(frozen=True)
class Replace(Change):
    """Start again with another set-up."""

    setup: Setup
    rates: Array
    what: str

    def made_to(self, now: Snapshot) -> Changed:
        return Changed(self.what, beginning(self.setup, self.setup.start(self.setup.seed), self.rates))


class Changeable(ABC, Generic[Saved]):
    """What an experiment and a race share: methods for each change, and undo and redo for them all."""

    moment: Saved  # immutable, since the undo steps keep earlier ones

    def __init__(self) -> None:
        self.done: list[tuple[str, Saved]] = []
        self.undone: list[tuple[str, Saved]] = []

    def change(self, what: str, moment: Saved) -> None:
        self.done.append((what, self.moment))
        self.undone.clear()
        self.moment = moment

    def undo(self) -> str | None:
        """Return to just before the last change, and say what it was."""
        return self._swap(self.done, self.undone)

    def redo(self) -> str | None:
        """Return to just before the last undo, and say what it had undone."""
        return self._swap(self.undone, self.done)

    def _swap(self, source: list[tuple[str, Saved]], sink: list[tuple[str, Saved]]) -> str | None:
        if not source:
            return None
        what, moment = source.pop()
        sink.append((what, self.moment))
        self.moment = moment
        return what

    @abstractmethod
    def apply(self, change: Change) -> Snapshot: ...

    def edit(self, which: Which, value: Values, what: str | None = None) -> Snapshot:
        """Set a parameter, such as `h1.x2`, or several, such as `*.bias`, at this epoch."""
        return self.apply(Edit(which, value, what))

    def set_rate(self, which: Which, rate: float | str) -> Snapshot:
        """Set the multiplier on some parameters' updates from this epoch on. 0 freezes them."""
        return self.apply(SetRate(which, rate))

    def configure(self, **changes: Any) -> Snapshot:
        """Change settings. The learning rate and its like apply from this epoch on; others restart."""
        return self.apply(Configure(changes))

    def flip(self, row: int, output: int = 0) -> Snapshot:
        """Turn one target into the other class, and go on from the present weights."""
        return self.apply(Flip(row, output))

    def reset(self, new: bool = False) -> Snapshot:
        """Start again with the present settings and rates: from epoch 0's weights, or from new ones."""
        return self.apply(Restart(new_seed() if new else None))


def carried_rates(now: Snapshot, setup: Setup) -> Array:
    """The rates for a new set-up: the present ones if they still fit, or else frozen biases alone."""
    layout = setup.model.layout
    if setup.settings.weights and setup.settings.weights is not now.settings.weights:
        return setup.rates()
    if layout.shapes == now.layout.shapes:
        return now.rates
    return np.where(layout.is_bias & ~now.rates[now.layout.is_bias].any(), 0.0, 1.0)


def _with_the_same_rows(now: Snapshot, setup: Setup) -> Setup:
    """`setup`, with the rows scaled as they are now. Given weights can decide a file's scaling."""

    def is_same(other: Setup) -> bool:
        same_inputs = np.array_equal(other.table.inputs, now.table.inputs)
        return same_inputs and np.array_equal(other.table.targets, now.table.targets, equal_nan=True)

    loses_weights = now.settings.weights and not setup.settings.weights
    if not loses_weights or "data" not in now.settings.names or is_same(setup):
        return setup
    if is_same(unscaled := build(setup.settings.changed(scale="none"))):
        return unscaled
    return build(setup.settings.changed(data=now.table, test=now.setup.test).settled())


def _branch(now: Snapshot, setup: Setup, params: Array, rates: Array) -> Moment:
    """Start a new segment at this epoch. It replaces whatever came later."""
    state = replace(now.state, params=frozen(params), loss_change=nan)
    if setup.optimizer is not now.setup.optimizer:
        state = replace(state, memory=(), updates=0)
    return Moment(now.timeline.branch(Segment(setup, rates, state)), state)


def _with(now: Snapshot, old: Array, which: Which, values: list[float]) -> tuple[Array, str]:
    """A copy of `old` with the chosen parameters set to `values`, and their names for a message."""
    indices = now.layout.select(which)
    if len(values) not in (1, len(indices)):
        raise InputError(f"{len(values)} values do not fit {len(indices)} parameters")
    new = old.copy()
    new[indices] = values
    return new, now.layout.name(indices[0]) if len(indices) == 1 else f"{len(indices)} parameters"
