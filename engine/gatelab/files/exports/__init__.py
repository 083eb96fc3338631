"""Results in other programs' formats. Each export is a stream of bytes, so that a long one can be paused."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from gatelab.files.disk import writing
from gatelab.files.exports.command import command
from gatelab.files.exports.epochs_csv import history
from gatelab.files.exports.plots import Subject, check_figure, plot, plot_network, snapshot_of
from gatelab.files.exports.pytorch import pytorch_script
from gatelab.lab.session import Session
from gatelab.lab.snapshot import Snapshot
from gatelab.text.values import Choice


class Export(NamedTuple):
    help: str
    file: str  # a name to suggest
    make: Callable[[Subject, Path], Iterable[bytes]]
    check: Callable[[Path], object] = lambda path: None  # refuses early, before any training


def _of_one_run(make: Callable[[Snapshot], Iterable[bytes]]) -> Callable[[Subject, Path], Iterable[bytes]]:
    return lambda subject, _: make(snapshot_of(subject))


def _history(subject: Subject, _: Path) -> Iterable[bytes]:
    """A session's watches get a column each."""
    return history(snapshot_of(subject), subject.watches if isinstance(subject, Session) else ())


EXPORTS = {
    "history": Export("Each epoch's loss and weights, as CSV.", "history.csv", _history),
    "weights": Export(
        "The present weights, as a weights file.",
        "weights.json",
        _of_one_run(lambda now: [msgspec.json.format(msgspec.json.encode(now.weights)), b"\n"]),
    ),
    "command": Export(
        "The command line that gives this set-up.",
        "setup.sh",
        _of_one_run(lambda now: [command(now).encode()]),
    ),
    "pytorch": Export(
        "A PyTorch script that repeats the run.",
        "run.py",
        _of_one_run(lambda now: [pytorch_script(now).encode()]),
    ),
    "plot": Export(
        "The lines, the hidden space and the loss, as PNG, SVG or PDF, or the whole run as a GIF.",
        "plot.png",
        plot,
        check_figure,
    ),
    "plot_lines": Export(
        "The lines alone, as the plot has them.", "lines.png", partial(plot, only="lines"), check_figure
    ),
    "plot_hidden": Export(
        "The hidden space alone, as the plot has it.",
        "hidden.png",
        partial(plot, only="hidden"),
        check_figure,
    ),
    "plot_network": Export(
        "The network with its weights, and one row's values and δs.",
        "network.png",
        plot_network,
        partial(check_figure, may_move=False),
    ),
}


def exporting(
    kind: str, subject: Subject, path: Path, overwrite: bool = False
) -> Generator[None, None, None]:
    """Yields between pieces of work. If it is closed early, no file is written."""
    with writing(path, overwrite) as file:
        for piece in EXPORTS[kind].make(subject, path):
            file.write(piece)
            yield


def export(kind: str, subject: Subject, path: str | Path, overwrite: bool = False) -> None:
    """A race's plot has both sides, and its other exports are of the active side."""
    for _ in exporting(Choice(EXPORTS)(kind), subject, Path(path), overwrite):
        pass
