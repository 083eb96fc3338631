"""Reading a saved session back."""

from collections.abc import Sequence
from itertools import pairwise
from math import nan
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gatelab.data.table import Table
from gatelab.files import session_format as saved
from gatelab.graph.arrays import Array, frozen
from gatelab.lab.experiment import Experiment, Moment
from gatelab.lab.loss_curve import Curve, History
from gatelab.lab.race import Race
from gatelab.lab.session import Session
from gatelab.lab.settings import DEFAULTS, RECURRENT
from gatelab.lab.setup import Setup
from gatelab.lab.timeline import Segment, Timeline
from gatelab.lab.weights import Weights
from gatelab.text.errors import InputError
from gatelab.text.reading import read_text
from gatelab.text.wording import plain
from gatelab.train.trainer import Divergence, State

_MOST_BYTES = 2_000_000_000  # above whatever the other limits let gatelab save


def load(path: str | PathLike[str]) -> Experiment:
    """The experiment that was on screen."""
    return load_session(Path(path)).current


def summary(path: Path) -> str:
    return plain(_head(path, read_text(path, _MOST_BYTES)).summary)


def load_session(path: Path) -> Session:
    text = read_text(path, _MOST_BYTES)
    _head(path, text)
    try:
        return _session(msgspec.json.decode(text, type=saved.SavedSession))
    except (ValueError, IndexError, OverflowError, msgspec.MsgspecError) as error:
        raise InputError(f"{plain(path)} is damaged: {plain(error)}") from None


def _head(path: Path, text: str) -> saved.Head:
    try:
        head = msgspec.json.decode(text, type=saved.Head)
    except (msgspec.MsgspecError, RecursionError) as error:
        ours = saved.FORMAT in text[:200]
        problem = f"is cut off or damaged: {plain(error)}" if ours else "is not a saved experiment"
        raise InputError(f"{plain(path)} {problem}") from None
    if head.format != saved.FORMAT:
        raise InputError(f"{plain(path)} is not a saved experiment")
    if head.version > saved.VERSION:
        newer = f"format version {head.version}, and this one reads up to {saved.VERSION}"
        raise InputError(f"{plain(path)} was saved by a newer gatelab, in {newer}; upgrade to open it")
    return head


def _session(file: saved.SavedSession) -> Session:
    tables = [_table(msgspec.json.decode(raw, type=saved.SavedTable)) for raw in file.tables]
    setups = [_setup(setup, tables) for setup in file.setups]
    segments = [_segment(segment, setups[segment.setup]) for segment in file.segments]

    def restored(lab: saved.SavedLab, sides: int, recurrent: bool = False) -> Any:
        def moment(parts: list[saved.SavedMoment]) -> Any:
            moments = tuple(_moment(part, segments) for part in parts)
            _require(len(moments) == sides, "an experiment has the wrong number of sides")
            _require(
                all(m.segment.setup.settings.recurrent == recurrent for m in moments),
                "a model is out of place",
            )
            return moments[0] if sides == 1 else moments

        now = moment(lab.now)
        result = Experiment.at(now) if sides == 1 else Race(*map(Experiment.at, now))
        result.done, result.undone = (
            [(plain(what), moment(m)) for what, m in stack] for stack in (lab.undo, lab.redo)
        )
        return result

    race = restored(file.compare, 2) if file.compare else None
    if race:
        race.active = int(file.side == 1)
    rnn = restored(file.rnn, 1, recurrent=True) if file.rnn else None
    return Session(restored(file.train, 1), race, rnn, file.screen)


def _table(table: saved.SavedTable) -> Table:
    names = (tuple(map(plain, names)) for names in (table.input_names, table.target_names))
    rows = np.array(table.inputs, float), np.array(table.targets, float)
    return Table(plain(table.name), next(names), next(names), *rows, plain(table.conflict))


def _setup(setup: saved.SavedSetup, tables: list[Table]) -> Setup:
    values = dict(setup.settings)
    if setup.table is not None:
        values["data"] = tables[setup.table]
    if weights := setup.weights:
        size = sum(units * (sources + 1) for units, sources in weights.shapes)
        numbers = _numbers(weights.params, size), _numbers(weights.rates, size)
        values["weights"] = Weights(plain(weights.name), weights.shapes, *numbers, setup.recurrent)
    return Setup.of((RECURRENT if setup.recurrent else DEFAULTS).but(**values))


def _segment(segment: saved.SavedSegment, setup: Setup) -> Segment:
    states, epochs = [_state(state, setup) for state in segment.checkpoints], segment.loss_epochs
    result = Segment(setup, _numbers(segment.rates, setup.model.layout.size), states[0])
    _require(_rising([-1, *(state.epoch for state in states)]), "its checkpoints are out of order")
    _require(
        _rising([*epochs, segment.loss_end]) and [*epochs, segment.loss_end][0] == states[0].epoch,
        "its losses are out of order",
    )
    low, high = (_numbers(losses, len(epochs)) for losses in (segment.loss_low, segment.loss_high))
    result.checkpoints = states
    result.history = History(states[0].epoch, Curve(np.array(epochs, np.int64), low, high), segment.loss_end)
    if segment.divergence:
        result.divergence = Divergence(*segment.divergence)
        _require(0 <= (result.divergence.parameter or 0) < len(result.rates), "it names no parameter")
    return result


def _moment(moment: saved.SavedMoment, segments: list[Segment]) -> Moment:
    timeline = Timeline(tuple(segments[number] for number in moment.segments))
    starts = [segment.start.epoch for segment in timeline.segments]
    _require(starts[0] == 0 and _rising(starts) and moment.state.epoch >= 0, "its edits are out of order")
    _require(len({len(segment.rates) for segment in timeline.segments}) == 1, "its edits change the shape")
    return Moment(timeline, _state(moment.state, timeline.at(moment.state.epoch).setup))


def _state(state: saved.SavedState, setup: Setup) -> State:
    params, change = (_numbers(values, setup.model.layout.size) for values in (state.params, state.change))
    _require(bool(np.isfinite(params).all()), "a weight is not finite")
    memory = tuple(_numbers(part, len(params)) for part in state.memory)
    _require(
        len(memory) in (0, len(setup.optimizer.memory)) and state.updates >= 0,
        "its optimizer's state does not fit",
    )
    return State(
        state.epoch,
        params,
        change,
        nan if state.loss_change is None else state.loss_change,
        memory,
        state.updates,
    )


def _numbers(values: Sequence[float | None], count: int) -> Array:
    _require(len(values) == count, f"a list has {len(values)} numbers where {count} belong")
    return frozen(np.array(values, float))


def _rising(values: list[int]) -> bool:
    return all(a < b for a, b in pairwise(values))


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise InputError(otherwise)
