"""Reading a saved session back. The file is only data: it can name no other file, and no code."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from math import inf, prod
from os import PathLike
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import msgspec
import numpy as np

from gatelab.data.table import Table
from gatelab.data.targets import Classes
from gatelab.experiments.experiment import Experiment
from gatelab.experiments.race import Race
from gatelab.experiments.session import SLOTS, Session, Slot, slot_of
from gatelab.experiments.sweeps.cell import Result, SweepCell
from gatelab.experiments.sweeps.sweep import MOST_CELLS, RUNS, Sweep
from gatelab.files import session_format as saved
from gatelab.files.session_arrays import read_arrays
from gatelab.files.session_format import require
from gatelab.files.session_upgrades import Weights as FlatWeights
from gatelab.files.session_upgrades import upgraded, upgraded_settings
from gatelab.files.session_values import field_types, unpacked
from gatelab.graph.arrays import Array
from gatelab.lab.settings import ABOUT, DEFAULTS, Settings
from gatelab.lab.setup import Setup
from gatelab.lab.setup.builder import build
from gatelab.lab.timeline import Moment, Segment, Timeline
from gatelab.lab.timeline.loss_curve import Curve, History
from gatelab.text.errors import InputError, quoted
from gatelab.text.reading import expanded, first_bytes, read_bytes
from gatelab.text.wording import plain
from gatelab.train.log import Divergence, State

_HEAD_BYTES = 10_000
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_SIGNS_OF_DAMAGE = (ValueError, TypeError, LookupError, OverflowError, RecursionError, msgspec.MsgspecError)


class Limits(NamedTuple):
    """How much a file may ask for. The defaults are above what a session in memory comes to."""

    size: int = 8_000_000_000  # in bytes
    numbers: int = 1_000_000_000  # in its arrays and in the rows that its settings generate
    seconds: float = inf  # of processor time


_GENEROUS = Limits()


def load(path: str | PathLike[str]) -> Experiment:
    """The experiment that was on screen."""
    return load_session(Path(path)).current


def load_session(path: Path) -> Session:
    return decoded(read_bytes(path, _GENEROUS.size), plain(path))


def is_saved(path: Path) -> bool:
    """Whether a file starts like a saved experiment. A pipe is not read, since that would empty it."""
    if not os.path.isfile(expanded(path)):  # noqa: PTH113 (unlike Path's, it never raises)
        return False
    return saved.FORMAT.encode() in first_bytes(path, 200)


def summary(path: Path) -> str:
    """A saved experiment's one-line summary, read from the start of the file if it is there."""
    start = first_bytes(path, _HEAD_BYTES)
    if lines := re.match(rb'(?s).*?\n ?"summary": ".*?(?=,\r?\n)', start):
        return plain(_head(lines[0] + b"}", plain(path)).summary)
    return load_session(path).summary


def decoded(content: bytes, name: str, limits: Limits = _GENEROUS) -> Session:
    content = content.removeprefix(_BYTE_ORDER_MARK)
    version = _head(content, name).version
    with reporting_damage(name):
        if version == 1:
            content = upgraded(content)
        return _Reader(msgspec.json.decode(content, type=saved.SavedSession), limits).session()


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(f"{name} is damaged: {plain(error)[:200]}") from None


def _head(content: bytes, name: str) -> saved.Head:
    try:
        head = msgspec.json.decode(content.removeprefix(_BYTE_ORDER_MARK), type=saved.Head)
    except _SIGNS_OF_DAMAGE as error:
        ours = saved.FORMAT.encode() in content[:200]
        problem = f"is cut off or damaged: {plain(error)}" if ours else "is not a saved experiment"
        raise InputError(f"{name} {problem}") from None
    require(head.format == saved.FORMAT, f"{name} is not a saved experiment")
    if head.version > saved.VERSION:
        newer = f"format version {head.version}, and this one reads up to {saved.VERSION}"
        raise InputError(f"{name} was saved by a newer gatelab, in {newer}; upgrade to open it")
    return head


class _Reader:
    def __init__(self, file: saved.SavedSession, limits: Limits) -> None:
        self._file = file
        self._limits = limits
        self._deadline = process_time() + limits.seconds
        self._arrays = read_arrays(file.arrays, limits.numbers)
        self._records: dict[tuple[str, int], object] = {}
        self._table_sizes: dict[int, int] = {}  # by identity
        self._setups = [self._setup(setup) for setup in file.setups]
        self._segments: list[Segment] = []
        for segment in file.segments:
            self._segments.append(self._segment(segment))
        self._timelines: dict[int, Timeline] = {}

    def session(self) -> Session:
        kinds = field_types(Session)
        known = [name for name in self._file.rest if name in kinds and name not in (*SLOTS, "sweep")]
        values = {name: self._unpacked(self._file.rest[name], kinds[name]) for name in known}
        require("lab" in self._file.labs, "it has no experiment")
        for slot, lab in self._file.labs.items():
            values[slot] = self._lab(slot, lab)
        return Session(**values, sweep=self._sweep(self._file.sweep) if self._file.sweep else None)

    def _unpacked(self, data: saved.Packed, wanted: Any) -> Any:
        require(process_time() <= self._deadline, "it takes too long to read")
        return unpacked(data, wanted, self._arrays)

    def _setup(self, setup: saved.SavedSetup) -> Setup:
        """Build a saved set-up. A missing setting has its default, and no setting may name a file."""
        defaults = replace(DEFAULTS, task=str(setup.settings.get("task"))).defaults
        kinds = field_types(Settings)
        settings = upgraded_settings(setup.settings) if self._file.version <= 2 else setup.settings
        values = {}
        for name in (*settings, *setup.records):
            require(name in kinds, f"there is no setting {quoted(name)}")
        for name, data in settings.items():
            value = values[name] = self._unpacked(data, kinds[name])
            # The reader of `network` would take a path to a file. `build` checks the text, and opens none.
            if name in ABOUT and name != "network" and value not in (None, getattr(defaults, name)):
                about = defaults.about(name)
                require(about.metavar != "FILE", f"its {name} is not held in it")
                about.read(value)
        for name, position in setup.records.items():
            if (name, position) not in self._records:
                self._records[name, position] = self._record(name, self._file.records[position])
            values[name] = self._records[name, position]
        result = build(replace(defaults, **values).settled())
        self._table_sizes[id(result.table)] = result.table.inputs.size
        require(sum(self._table_sizes.values()) <= self._limits.numbers, "its tables are too large")
        return result

    def _record(self, name: str, data: saved.Packed) -> object:
        """The value of a setting such as `data` or `weights`."""
        if name == "weights" and self._file.version <= 2:
            return self._unpacked(data, FlatWeights).upgraded()
        record = self._unpacked(data, field_types(Settings)[name])
        if isinstance(record, Table):
            _check_table(record)
        return record

    def _segment(self, segment: saved.SavedSegment) -> Segment:
        setup = self._setups[segment.setup]
        states = [self._state(state, setup) for state in segment.checkpoints]
        first = states[0].epoch
        require(_rising([state.epoch for state in states]), "its checkpoints are out of order")
        if segment.after is None:
            require(first == 0, "its edits are out of order")
        else:
            before = self._segments[segment.after]
            require(before.start.epoch < first, "its edits are out of order")
            require(len(before.rates) == setup.model.layout.size, "its edits change the shape")
            require(before.setup.settings.rows == setup.settings.rows, "its edits change the kind of rows")

        losses: Curve = self._unpacked(segment.losses, Curve)
        epochs = [*losses.epochs.tolist(), segment.losses_end]
        require(losses.epochs.dtype == np.int64 and losses.epochs.ndim == 1, "its losses are out of order")
        require(_rising(epochs) and epochs[0] == first, "its losses are out of order")
        _check_size(losses.low, len(losses.epochs))
        _check_size(losses.high, len(losses.epochs))

        result = Segment(setup, self._rates(segment.rates, setup), states[0])
        result.checkpoints = states
        result.history = History(first, losses, segment.losses_end)
        result.divergence = self._unpacked(segment.divergence, Divergence | None)
        if result.divergence:
            require(
                0 <= (result.divergence.parameter or 0) < len(result.rates), "its overflow is in no parameter"
            )
        return result

    def _rates(self, data: saved.Packed, setup: Setup) -> Array:
        rates: Array = self._unpacked(data, Array)
        _check_size(rates, setup.model.layout.size)
        require(((rates >= 0) & (rates < inf)).all(), "a rate is negative or not finite")
        return rates

    def _state(self, data: saved.Packed, setup: Setup) -> State:
        state: State = self._unpacked(data, State)
        for array in (state.params, state.change, *state.memory):
            _check_size(array, setup.model.layout.size)
        require(0 <= state.epoch <= 2**53, "an epoch is out of range")
        require(np.isfinite(state.params).all(), "a weight is not finite")
        memory_fits = len(state.memory) in (0, len(setup.optimizer.memory))
        require(memory_fits and 0 <= state.updates < 2**63, "its optimizer's state does not fit")
        return state

    def _moment(self, moment: saved.SavedMoment) -> Moment:
        if moment.timeline not in self._timelines:
            positions = [moment.timeline]
            while (before := self._file.segments[positions[-1]].after) is not None:
                positions.append(before)
            self._timelines[moment.timeline] = Timeline(tuple(self._segments[at] for at in positions[::-1]))
        timeline = self._timelines[moment.timeline]
        epoch = self._unpacked(moment.state, State).epoch
        return Moment(timeline, self._state(moment.state, timeline.at(epoch).setup))

    def _lab(self, slot: Slot, lab: saved.SavedLab) -> Experiment | Race:
        def moment(parts: list[saved.SavedMoment]) -> Any:
            sides = [self._moment(part) for part in parts]
            require(len(sides) == len(lab.now), "an experiment has the wrong number of sides")
            kinds_of_rows.update(side.segment.setup.settings.rows for side in sides)
            require(len(kinds_of_rows) == 1, "it mixes a table with sequences")
            return sides[0] if len(sides) == 1 else tuple(sides)

        kinds_of_rows: set[str] = set()
        result: Experiment | Race
        if len(lab.now) == 1:
            result = Experiment.at(moment(lab.now))
        else:
            result = Race(*map(Experiment.at, moment(lab.now)))
            result.active = lab.side
        require(slot_of(result) == slot, "an experiment has the wrong number of sides")
        result.done = [(plain(what), moment(parts)) for what, parts in lab.undo]
        result.undone = [(plain(what), moment(parts)) for what, parts in lab.redo]
        return result

    def _sweep(self, sweep: saved.SavedSweep) -> Sweep:
        runs = RUNS(sweep.runs)
        require(0 < len(sweep.cells) <= MOST_CELLS, "its sweep has too many cells, or none")
        cells = []
        for cell in sweep.cells:
            setup = self._setups[cell.setup]
            results = self._results(cell.results)
            require(set(sweep.varied) <= set(setup.settings.names), "its sweep varies no setting")
            require(len(results) <= runs, "its sweep has too many results")
            cells.append(SweepCell(setup, self._rates(cell.rates, setup), results))
            if cell.ends is not None:
                ends: Array = self._unpacked(cell.ends, Array)
                _check_size(ends, len(results), setup.model.layout.size)
                cells[-1].ends = {result.seed: params for result, params in zip(results, ends)}
        return Sweep.of_cells(cells, sweep.varied, runs)

    def _results(self, columns: dict[str, saved.Packed]) -> list[Result]:
        if not columns:
            return []
        columns = columns | {"loss": self._unpacked(columns["loss"], Array).tolist()}
        require(all(str(stop).isprintable() for stop in set(columns["stop"])), "a result is not text")
        rows = zip(*(columns[name] for name in Result._fields if name in columns), strict=True)
        return msgspec.convert(list(rows), list[Result])


def _check_table(table: Table) -> None:
    """Check that a table's encoding and classes match its columns."""
    encoding = table.encoding
    require(len(encoding.input_codes) == len(table.input_names), "a table's inputs do not fit their codes")
    if isinstance(table.kind, Classes):
        require(len(table.kind.names) == len(table.target_names), "a table's classes do not fit its targets")
    else:
        require(len(table.kind.names) in (0, 2), "a table's classes do not fit its targets")
        require(len(encoding.targets) == len(table.target_names), "a table's targets do not fit their codes")
    for code in (*encoding.inputs, *encoding.targets):
        require(0 < code.spread < inf and abs(code.centre) < inf, "a column's scale is out of range")


def _check_size(array: Array, *shape: int) -> None:
    require(array.dtype == np.float64, "a list holds the wrong kind of number")
    require(array.shape == shape, f"a list has {array.size} numbers where {prod(shape)} belong")


def _rising(values: list[int]) -> bool:
    return all(a < b for a, b in pairwise(values))
