"""How much of a recurrent network's gradient is left at each step back."""

from typing import Any

from gatelab.analysis.through_time.unrolled import Unrolled
from gatelab.files.exports.figures.sheets import BLUE, ORANGE
from gatelab.lab.snapshot import Snapshot


def draw_gradient_left(axes: Any, now: Snapshot) -> None:
    chain = Unrolled(now)
    axes.plot([size.log10 for size in reversed(chain.left)], "-", color=BLUE, label="true")
    axes.plot([size.log10 for size in reversed(chain.predicted)], "--", color=ORANGE, label="linear")
    axes.set(title="The gradient left", xlabel="steps back", ylabel="log10")
    axes.legend()
