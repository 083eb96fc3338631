"""The loss of one run, or of both sides of a race."""

from collections.abc import Sequence
from typing import Any

from matplotlib.ticker import LogLocator

from gatelab.files.exports.figures.sheets import BLUE, ORANGE
from gatelab.lab.snapshot import Snapshot


def draw_losses(axes: Any, sides: Sequence[Snapshot]) -> None:
    now = sides[0]
    if len(sides) == 2:
        curves = {"A": (now.curve, ORANGE), "B": (sides[1].curve, BLUE)}
    else:
        curves = {"training": (now.curve, BLUE)}
        if now.tested:
            curves["test"] = (now.test_curve, ORANGE)
    for label, (curve, colour) in curves.items():
        low = curve.low.clip(1e-100, 1e100)
        high = curve.high.clip(1e-100, 1e100)
        axes.fill_between(curve.epochs, low, high, color=colour, linewidth=0)
        axes.plot(curve.epochs, high, "-" if len(high) > 1 else "o", color=colour, linewidth=2, label=label)
    axes.set(title="The loss", xlabel="epoch", yscale="log")
    axes.spines[["top", "right"]].set_visible(False)
    axes.locator_params(axis="x", nbins=4, integer=True)
    if not any(side.epoch for side in sides):
        axes.set_xticks([0])
    bottom, top = axes.get_ylim()
    if 10 * bottom <= top < 100 * bottom:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("{x:g}" if top < 10 * bottom else "")
    if len(curves) > 1:
        axes.legend()
