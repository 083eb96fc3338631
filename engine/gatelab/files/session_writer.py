"""Writing a session as readable JSON."""

from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from gatelab.data.table import Table
from gatelab.files import session_format as saved
from gatelab.files.disk import write_bytes
from gatelab.lab.experiment import Experiment, Moment
from gatelab.lab.race import Race
from gatelab.lab.session import Session
from gatelab.lab.setup import Setup
from gatelab.lab.timeline import Segment
from gatelab.train.trainer import State

# Undo steps and checkpoints are kept within this many numbers each, so that saving never holds up a key.
_BUDGET, _MOST_UNDO, _MOST_CHECKPOINTS = 40_000, 100, 200


def save(what: Experiment | Session, path: str | PathLike[str], overwrite: bool = False) -> None:
    write_bytes(Path(path), encoded(what if isinstance(what, Session) else Session.of(what)), overwrite)


def encoded(session: Session) -> bytes:
    pools = _Pools()
    train, compare, rnn = (
        pools.lab(session.lab),
        *(pools.lab(lab) if lab else None for lab in (session.race, session.rnn)),
    )
    share = _BUDGET // len(pools.segments)
    segments = [pools.segment(segment, share) for segment in pools.segments]
    setups = [pools.setup(setup) for setup in pools.setups]
    file = saved.SavedSession(
        saved.FORMAT,
        saved.VERSION,
        session.summary,
        screen=session.screen,
        train=train,
        compare=compare,
        side=session.race.active if session.race else 0,
        rnn=rnn,
        setups=setups,
        segments=segments,
        tables=[_table(table) for table in pools.tables],
    )
    return _readable(file, b"\n") + b"\n"


class _Pools:
    """Whatever is shared is written once."""

    def __init__(self) -> None:
        self.segments: dict[Segment, int] = {}
        self.setups: dict[Setup, int] = {}
        self.tables: dict[Table, int] = {}

    def lab(self, lab: Experiment | Race) -> saved.SavedLab:
        keep = max(3, min(_MOST_UNDO, _BUDGET // (5 * lab.snapshot.layout.size)))
        now = self._moments(lab.moment)
        undo, redo = (
            [(what, self._moments(moment)) for what, moment in stack[-keep:]]
            for stack in (lab.done, lab.undone)
        )
        return saved.SavedLab(now, undo, redo)

    def _moments(self, moments: Any) -> list[saved.SavedMoment]:
        return [
            saved.SavedMoment(
                [self.segments.setdefault(s, len(self.segments)) for s in timeline.segments], _state(state)
            )
            for timeline, state in ([moments] if isinstance(moments, Moment) else moments)
        ]

    def segment(self, segment: Segment, share: int) -> saved.SavedSegment:
        keep = max(1, min(_MOST_CHECKPOINTS, share // (2 * len(segment.rates))))
        end = segment.history.next_epoch
        curve, divergence = segment.history.before(end), segment.divergence
        return saved.SavedSegment(
            self.setups.setdefault(segment.setup, len(self.setups)),
            segment.rates.tolist(),
            [_state(state) for state in segment.checkpoints[:: -(-len(segment.checkpoints) // keep)]],
            curve.epochs.tolist(),
            curve.low.tolist(),
            curve.high.tolist(),
            end,
            (divergence.epoch, divergence.parameter) if divergence else None,
        )

    def setup(self, setup: Setup) -> saved.SavedSetup:
        settings, layout, weights = setup.settings, setup.model.layout, setup.settings.weights
        return saved.SavedSetup(
            settings.recurrent,
            {name: getattr(settings, name) for name in settings.in_force if name not in ("data", "weights")},
            None if settings.data is None else self.tables.setdefault(settings.data, len(self.tables)),
            saved.SavedWeights(weights.name, weights.shapes, weights.params.tolist(), weights.rates.tolist())
            if weights
            else None,
            [layout.name(index) for index in range(layout.size)] if layout.size <= 100 else [],
        )


def _state(state: State) -> saved.SavedState:
    return saved.SavedState(
        state.epoch,
        state.params.tolist(),
        state.change.tolist(),
        state.loss_change,
        [part.tolist() for part in state.memory],
        state.updates,
    )


@lru_cache(maxsize=8)
def _table(table: Table) -> msgspec.Raw:
    rows = table.inputs.tolist(), table.targets.tolist()
    content = saved.SavedTable(table.name, table.input_names, table.target_names, *rows, table.conflict)
    return msgspec.Raw(_readable(content, b"\n  "))


def _readable(value: object, newline: bytes) -> bytes:
    """JSON with a line for each field, and each list of numbers and each state on one line."""
    inner = newline + b" "
    if isinstance(value, msgspec.Struct) and not isinstance(value, saved.SavedState | saved.SavedMoment):
        fields = msgspec.structs.asdict(value).items()
        parts = (b'"%s": %s' % (name.encode(), _readable(part, inner)) for name, part in fields)
        return b"{" + inner + (b"," + inner).join(parts) + newline + b"}"
    if isinstance(value, list) and value and isinstance(value[0], msgspec.Struct | msgspec.Raw | tuple):
        return b"[" + inner + (b"," + inner).join(_readable(part, inner) for part in value) + newline + b"]"
    return msgspec.json.encode(value)
