"""Results in other programs' formats. Each export is a stream of bytes, so that a long one can be paused."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from gatelab.files.disk import writing
from gatelab.files.exports.command import command
from gatelab.files.exports.epochs_csv import history
from gatelab.files.exports.figure import check_figure, figure
from gatelab.files.exports.pytorch import pytorch_script
from gatelab.lab.snapshot import Snapshot
from gatelab.text.values import Choice


class Export(NamedTuple):
    help: str
    file: str  # a name to suggest
    make: Callable[[Snapshot, Path], Iterable[bytes]]
    check: Callable[[Path], object] = lambda path: None  # refuses early, before any training


EXPORTS = {
    "history": Export("Each epoch's loss and weights, as CSV.", "history.csv", lambda now, _: history(now)),
    "weights": Export(
        "The present weights, as a weights file.",
        "weights.json",
        lambda now, _: [msgspec.json.format(msgspec.json.encode(now.weights)), b"\n"],
    ),
    "command": Export(
        "The command line that gives this set-up.", "setup.sh", lambda now, _: [command(now).encode()]
    ),
    "pytorch": Export(
        "A PyTorch script that repeats the run.", "run.py", lambda now, _: [pytorch_script(now).encode()]
    ),
    "plot": Export(
        "The surface beside the loss curve, as PNG, SVG or PDF.", "plot.png", figure, check_figure
    ),
}


def exporting(kind: str, now: Snapshot, path: Path, overwrite: bool = False) -> Generator[None, None, None]:
    """Yields between pieces of work. If it is closed early, no file is written."""
    with writing(path, overwrite) as file:
        for piece in EXPORTS[kind].make(now, path):
            file.write(piece)
            yield


def export(kind: str, now: Snapshot, path: str | Path, overwrite: bool = False) -> None:
    for _ in exporting(Choice(EXPORTS)(kind), now, Path(path), overwrite):
        pass
