"""Results in other programs' formats. Each export is a stream of bytes, so that a long one can be paused."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gatelab.experiments.session import Session
from gatelab.files.disk import writing
from gatelab.files.exports.plots import Subject, check_figure, plot, plot_network, snapshot_of
from gatelab.text.values import Choice


class Export(NamedTuple):
    help: str
    file: str  # a name to suggest
    make: Callable[[Subject, Path], Iterable[bytes]]
    check: Callable[[Path], object] = lambda path: None  # refuses early, before any training


# Every `gatelab train` lists the exports, so each one's code is imported only when it is used.


def _history(subject: Subject, _: Path) -> Iterable[bytes]:
    """A session's watches get a column each."""
    from gatelab.files.exports.epochs_csv import history

    return history(snapshot_of(subject), subject.watches if isinstance(subject, Session) else ())


def _weights(subject: Subject, _: Path) -> Iterable[bytes]:
    import msgspec

    return [msgspec.json.format(msgspec.json.encode(snapshot_of(subject).weights)), b"\n"]


def _command(subject: Subject, _: Path) -> Iterable[bytes]:
    from gatelab.files.exports.command import command

    return [command(snapshot_of(subject)).encode()]


def _pytorch(subject: Subject, _: Path) -> Iterable[bytes]:
    from gatelab.files.exports.pytorch import pytorch_script

    return [pytorch_script(snapshot_of(subject)).encode()]


def _alone(panel: str, help: str) -> Export:
    return Export(help, f"{panel}.png", partial(plot, only=panel), check_figure)


EXPORTS = {
    "history": Export("Each epoch's loss and weights, as CSV.", "history.csv", _history),
    "weights": Export("The present weights, as a weights file.", "weights.json", _weights),
    "command": Export("The command line that gives this set-up.", "setup.sh", _command),
    "pytorch": Export("A PyTorch script that repeats the run.", "run.py", _pytorch),
    "plot": Export(
        "The lines, the hidden space and the loss, as PNG, SVG or PDF, or the whole run as a GIF.",
        "plot.png",
        plot,
        check_figure,
    ),
    "plot_lines": _alone("lines", "The lines alone, as the plot has them."),
    "plot_hidden": _alone("hidden", "The hidden space alone, as the plot has it."),
    "plot_depth": _alone("depth", "Each layer's outputs, beside its δ."),
    "plot_network": Export(
        "The network's diagram: a stack's weights, values and δs, or any other's parts.",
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
