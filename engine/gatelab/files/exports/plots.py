"""The way in to the figures. Nothing here imports matplotlib until there is something to draw."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatelab.experiments.experiment import Experiment
from gatelab.experiments.race import Race
from gatelab.experiments.session import Session
from gatelab.experiments.sweeps.sweep import Sweep
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError
from gatelab.text.values import Whole

if TYPE_CHECKING:
    from gatelab.analysis.circuit.circuit import Circuit

Subject = Snapshot | Experiment | Race | Sweep | Session


def check_figure(path: Path, may_move: bool = True) -> None:
    endings = [".png", ".svg", ".pdf", ".gif"] if may_move else [".png", ".svg", ".pdf"]
    if path.suffix.lower() not in endings:
        raise InputError(f"this plot's name must end in {', '.join(endings[:-1])} or {endings[-1]}")
    if not find_spec("matplotlib"):
        raise InputError(
            "plots need matplotlib: install gatelab's extra `plot`, or run `pip install matplotlib`"
        )


def snapshot_of(subject: Subject) -> Snapshot:
    """The snapshot to export. A race gives its active side's."""
    if isinstance(subject, Sweep):
        raise InputError("a sweep can be exported only as its plot")
    if isinstance(subject, Session):
        return subject.current.snapshot
    return subject if isinstance(subject, Snapshot) else subject.snapshot


def plot(subject: Subject, path: Path, only: str | None = None) -> Iterator[bytes]:
    """`only` is `lines`, `hidden` or `depth`, for that alone. A session gives what its screen shows."""
    if isinstance(subject, Session) and subject.screen == "Graph" and not only:
        yield from _plot_graph_screen(subject, path)
        return
    if isinstance(subject, Session):
        subject = subject.sweep if subject.sweep and not only else subject.in_focus
    check_figure(path, may_move=not isinstance(subject, Sweep))
    from gatelab.files.exports.figures import drawing
    from gatelab.files.exports.figures.runs import RunFigure
    from gatelab.files.exports.figures.sweeps import sweep_figure

    if isinstance(subject, Sweep) and not only:
        yield _still(path, partial(sweep_figure, subject))
        return
    sides = [side.snapshot for side in subject.sides] if isinstance(subject, Race) else [snapshot_of(subject)]
    with drawing():
        figure = RunFigure(sides, only)
    yield from figure.film() if path.suffix.lower() == ".gif" else [_still(path, lambda: figure.sheet)]


def plot_network(subject: Subject, path: Path) -> Iterator[bytes]:
    check_figure(path, may_move=False)
    from gatelab.files.exports.figures.network import network_figure

    yield _still(path, partial(network_figure, snapshot_of(subject)))


def plot_circuit(
    circuit: "Circuit", path: Path, descent: tuple[int, float, str] | None = None, first: int = 0
) -> Iterator[bytes]:
    """A figure of a circuit. With a `descent` of steps, η and an optimizer, it shows the paths instead."""
    check_figure(path, may_move=False)
    from gatelab.analysis.circuit.side_by_side import Descents
    from gatelab.files.exports.figures.circuits import circuit_figure, descent_figure

    if descent:
        steps, lr, optimizer = descent
        yield _still(path, partial(descent_figure, Descents(circuit, lr, first, optimizer), steps))
    else:
        yield _still(path, partial(circuit_figure, circuit))


def _plot_graph_screen(session: Session, path: Path) -> Iterator[bytes]:
    from gatelab.analysis.circuit.circuit import LR, USUAL_LR, Circuit
    from gatelab.analysis.circuit.examples import FIRST_EXAMPLE
    from gatelab.analysis.circuit.side_by_side import MOST_ON_SHOW

    view = session.viewpoints.get("Graph", {})
    descent = (Whole(0, MOST_ON_SHOW)(view.get("updates", 0)), LR(view.get("lr", USUAL_LR)), "sgd")
    circuit = Circuit(session.expression or FIRST_EXAMPLE)
    first = Whole()(view.get("parameter", 0))
    return plot_circuit(circuit, path, descent if view.get("show") == "descent" else None, first)


def _still(path: Path, make: Callable[[], Any]) -> bytes:
    """A figure, in the format that the file's name ends with."""
    from gatelab.files.exports.figures import drawing

    image = io.BytesIO()
    with drawing():
        make().savefig(image, format=path.suffix[1:].lower(), dpi=150)
    return image.getvalue()
