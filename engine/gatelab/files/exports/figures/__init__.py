"""Figures for slides, and the look that they share. This package imports matplotlib, so it is loaded late."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from gatelab.analysis.pictures.picture import Axis
from gatelab.graph.arrays import Array, quietly

ORANGE = "#d75f00"
BLUE = "#005fd7"
GREY = "#555555"
PURPLE = "#9c1fb0"
_MORE_COLOURS = ("#008700", "#8700af", "#875f00", "#af0000", "#008787", "#4e4e4e", "#e055b0", "#9a9a00")
CLASS_COLOURS = (ORANGE, BLUE, *_MORE_COLOURS)
SIDE = 4.4  # of one panel, in inches

_STYLE: Any = {
    "text.parse_math": False,  # names are users' text, not TeX
    "font.size": 13,
    "axes.titlesize": 14,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextmanager
def drawing() -> Iterator[None]:
    """Draw and save inside this. Users' names may have letters that the font lacks, which is no error."""
    with rc_context(_STYLE), quietly(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def blank_sheet(left: float, right: float, bottom: float, top: float) -> tuple[Figure, Any]:
    """A figure to draw a diagram on, and its invisible axes, whose units are inches."""
    sheet = Figure(figsize=(right - left, abs(top - bottom)))
    axes = sheet.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    return sheet, axes


def write(axes: Any, x: float, y: float, text: str, **style: Any) -> None:
    """Text that is centred on a point, unless the style says otherwise."""
    axes.text(x, y, text, **{"ha": "center", "va": "center"} | style)


def set_axes(axes: Any, across: Axis, up: Axis) -> None:
    """For a picture whose places run from 0 to 1."""
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=across.name, ylabel=up.name)
    for axis, source in ((axes.xaxis, across), (axes.yaxis, up)):
        ticks = source.ticks(6)
        axis.set_ticks([share for share, _ in ticks], [label for _, label in ticks])


def plain_labels(axis: Any) -> None:
    """Numbers such as 0.01 on a logarithmic axis. Within one decade, the minor ticks get them too."""
    low, high = axis.get_view_interval()
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("{x:g}" if high < 10 * low else "")


def bounded(values: ArrayLike, least: float = -1e100) -> Array:
    """Numbers that matplotlib can lay an axis over, even from a run that overflowed."""
    return np.asarray(np.clip(values, least, 1e100), float)
