"""The format of a saved experiment. Its lists refer to each other by position."""

import msgspec

FORMAT, VERSION = "gatelab experiment", 1


class Head(msgspec.Struct):
    format: str
    version: int
    summary: str = ""


class SavedTable(msgspec.Struct):
    name: str
    input_names: tuple[str, ...]
    target_names: tuple[str, ...]
    inputs: list[list[float]]
    targets: list[list[float | None]]  # null is a don't-care
    conflict: str = ""


class SavedWeights(msgspec.Struct):
    name: str
    shapes: tuple[tuple[int, int], ...]
    params: list[float]
    rates: list[float]


class SavedSetup(msgspec.Struct):
    recurrent: bool
    settings: dict[str, object]
    table: int | None  # the `data` setting
    weights: SavedWeights | None
    parameters: list[str] = []  # the names of a state's numbers, for the reader


class SavedState(msgspec.Struct):
    epoch: int
    params: list[float]
    change: list[float | None]
    loss_change: float | None
    memory: list[list[float]] = []
    updates: int = 0


class SavedSegment(msgspec.Struct):
    """The first checkpoint is the start, or the edit, that it follows from."""

    setup: int
    rates: list[float]
    checkpoints: list[SavedState]
    loss_epochs: list[int]
    loss_low: list[float | None]
    loss_high: list[float | None]
    loss_end: int
    divergence: tuple[int, int | None] | None


class SavedMoment(msgspec.Struct):
    segments: list[int]
    state: SavedState


class SavedLab(msgspec.Struct):
    """Each moment is a list of one, or of two for a race."""

    now: list[SavedMoment]
    undo: list[tuple[str, list[SavedMoment]]]
    redo: list[tuple[str, list[SavedMoment]]]


class SavedSession(Head, kw_only=True):
    screen: str
    train: SavedLab
    compare: SavedLab | None
    side: int = 0  # the race's active one
    rnn: SavedLab | None
    setups: list[SavedSetup]
    segments: list[SavedSegment]
    tables: list[msgspec.Raw]  # each a SavedTable
