"""The article's filled-contour figure with its colour bar, beside the loss curve."""

import io
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from gatelab.analysis.surface import Plane
from gatelab.analysis.through_time.unrolled import Unrolled
from gatelab.graph.arrays import quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError

_LOW, _HIGH, _FINENESS = "#d75f00", "#005fd7", 161


def check_figure(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("a plot's name must end in .png, .svg or .pdf")
    if not find_spec("matplotlib"):
        raise InputError(
            "plots need matplotlib: install gatelab's extra `plot`, or run `pip install matplotlib`"
        )


def figure(now: Snapshot, path: Path) -> Iterator[bytes]:
    check_figure(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    image = io.BytesIO()
    # Names are users' text, not TeX, and may have letters that the font lacks.
    with rc_context({"text.parse_math": False}), quietly(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sheet = Figure(figsize=(11, 4.4), layout="constrained")
        sheet.suptitle(f"{now.table.name}, {now.model}, epoch {now.epoch}")
        left, right = sheet.subplots(1, 2)
        (_profile if now.settings.recurrent else _surface)(now, left)
        _loss(now, right)
        sheet.savefig(image, format=path.suffix[1:].lower(), dpi=150)
    yield image.getvalue()


def _surface(now: Snapshot, axes: Any) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    table, plane, (low, high) = now.table, Plane(now.table), now.table.span
    colours = LinearSegmentedColormap.from_list("gatelab", [_LOW, "white", _HIGH])
    levels = np.linspace(low, high if high > low else low + 1, 21)
    outputs = np.nan_to_num(plane.outputs(now, _FINENESS, _FINENESS)).clip(levels[0], levels[-1])
    across, up, *_ = (
        *(np.linspace(*table.limits(axis), _FINENESS) for axis in plane.axes),
        np.linspace(0, 1, _FINENESS),
    )
    filled = axes.contourf(across, up[::-1], outputs, levels=levels, cmap=colours)
    axes.figure.colorbar(filled, ax=axes, label=now.layout.blocks[-1].units[0], ticks=levels[::5])
    rows = plane.rows
    points = np.column_stack([table.inputs[rows][:, plane.axes], np.full(len(rows), 0.5)])
    marks = {
        "c": table.targets[rows, 0],
        "cmap": colours,
        "vmin": levels[0],
        "vmax": levels[-1],
        "edgecolors": "black",
    }
    axes.scatter(
        points[:, 0], points[:, 1], s=90 if len(rows) <= 16 else 14, clip_on=False, zorder=3, **marks
    )
    names = [table.input_names[axis] for axis in plane.axes] + [""]
    held = f"through row {table.label(0)}" if len(table.input_names) > 2 else ""
    axes.set(xlabel=names[0], ylabel=names[1], title=held, box_aspect=1)


def _profile(now: Snapshot, axes: Any) -> None:
    chain = Unrolled(now)
    for label, sizes, colour, style in (
        ("true", chain.left, _HIGH, "-"),
        ("linear", chain.predicted, _LOW, "--"),
    ):
        axes.plot([size.log10 for size in reversed(sizes)], style, color=colour, label=label)
    axes.set(xlabel="steps back", ylabel="log10 of the gradient left")
    axes.legend()


def _loss(now: Snapshot, axes: Any) -> None:
    curves = {"training": (now.curve, _HIGH)} | ({"test": (now.test_curve, _LOW)} if now.tested else {})
    for label, ((epochs, low, high), colour) in curves.items():
        low, high = low.clip(1e-100, 1e100), high.clip(1e-100, 1e100)
        axes.fill_between(epochs, low, high, color=colour, linewidth=0)
        axes.plot(epochs, high, "-" if now.epoch else "o", color=colour, label=label)
    axes.set(xlabel="epoch", ylabel="loss", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("{x:g}" if axes.get_ylim()[1] < 10 * axes.get_ylim()[0] else "")
    if now.tested:
        axes.legend()
