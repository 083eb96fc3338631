"""What a screen is looking at. A lesson can set it, and a saved session keeps it."""

from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec

from gatelab.analysis.pictures.images import Drawing
from gatelab.text.errors import InputError
from gatelab.text.numerals import DIGITS

# The names that `show` can hold on each screen. The app has a panel for each.
_OF_A_SIDE = (
    *("draw", "pictures", "filters", "mistakes", "lines", "hidden space", "state", "gradient left", "reach"),
    *("samples", "heads", "attention", "attention map", "next", "embeddings", "depth", "network", "loss"),
)
_OF_ONE_RUN = (
    *_OF_A_SIDE,
    *("convolution", "maps", "weights", "code", "through time", "working", "shares", "diagram", "landscape"),
    *("rows", "classes", "deltas", "gradients", "last change", "all digits", "nodes"),
)
VIEWS_ON = {
    "Train": _OF_ONE_RUN,
    "RNN": _OF_ONE_RUN,
    "Compare": (*_OF_A_SIDE, "outputs"),
    "Compare RNNs": (*_OF_A_SIDE, "outputs"),
    "Explain": ("working", "matrices", "gates", "numbers", "images", "attention map"),
    "Graph": ("circuit", "descent"),
}


@dataclass
class Viewpoint:
    """Plain data, apart from any experiment. A screen keeps each number in range as it reads it."""

    parameter: int = 0
    row: int = 0
    digits: int = DIGITS
    show: str = ""  # the names of the views that were chosen, the latest first, with commas between
    batch: int = 0  # on Explain, the batch being worked
    phase: int = 0  # and the phase within it
    unit: int = 0  # and the unit, in a phase that has no weights to select it by
    steps_back: int = 0  # on RNN, time steps from the end, where the gradient starts
    typed: str = ""  # a text to look at in place of the selected row
    heads_back: int = 0  # the selected head of attention, counted from the last
    key: int | None = None  # on Explain, the place that is looked at; None is the one with the largest share
    temperature: float = 1  # of the samples
    proof: bool = False  # on Train and Compare, is the proof on show?
    zoom: int | None = None  # which of the panels in the screen's plan has the whole screen
    node: int = 0  # which of the named nodes is shown beside its gradient
    updates: int = 0  # on Graph, the steps of descent that are on show
    lr: float = 0.05  # and their η
    cell: int = 0  # on Sweep, the selected cell
    run: int = 0  # and the selected run of that cell
    pinned: int | None = None  # the parameter on the landscape's upward axis
    window: tuple[int, int] | None = None  # a filter's place on an image; None is where it finds most
    drawing: Drawing = field(default_factory=Drawing)

    @property
    def names(self) -> list[str]:
        return [name.strip() for name in self.show.split(",") if name.strip()]

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "Viewpoint":
        """From a lesson or a saved file."""
        try:
            viewpoint = msgspec.convert(stored, cls)
        except msgspec.ValidationError as error:
            raise InputError(str(error)) from None
        for name, value in asdict(viewpoint).items():
            if isinstance(value, int) and value < 0:
                raise InputError(f"{name} must not be negative")
        if not 0 <= viewpoint.lr <= 1e6:
            raise InputError("lr must be from 0 to 1,000,000")
        if not 0 <= viewpoint.temperature <= 100:
            raise InputError("temperature must be from 0 to 100")
        if not 1 <= viewpoint.digits <= 15:
            raise InputError("digits must be from 1 to 15")
        return viewpoint


# Up to version 2 of the saved format, `view` counted the presses of a key that turned through these.
_TURNS = {
    "Explain": ("working", "gates", "numbers"),
    "Train": ("rows", "deltas", "gradients", "last change", "depth", "all digits"),
    "Compare": ("loss", "outputs"),
    "RNN": ("gradient left", "shares", "working", "loss"),
    "Compare RNNs": ("gradient left", "state"),
}
_SWITCHES = {"landscape": "landscape", "other_picture": "hidden space"}


def upgraded(stored: dict[str, Any], screen: str) -> dict[str, Any]:
    """A viewpoint from an older file or lesson, with its views by name."""
    if "show" in stored:
        return stored
    names = [name for switch, name in _SWITCHES.items() if stored.get(switch) is True][:1]
    if isinstance(turns := stored.get("view"), int) and turns and screen in _TURNS:
        names.append(_TURNS[screen][turns % len(_TURNS[screen])])
    kept = {name: value for name, value in stored.items() if name not in ("view", *_SWITCHES)}
    return kept if kept == stored else kept | {"show": ", ".join(names)}
