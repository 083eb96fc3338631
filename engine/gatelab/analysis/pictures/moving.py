"""Moving a unit's line by hand. Sliding it changes the bias, and turning it changes the weights."""

from dataclasses import dataclass, replace
from math import atan2, cos, hypot, isfinite, sin

import numpy as np

from gatelab.analysis.pictures.hidden_space import has_own_axes, hidden_space
from gatelab.analysis.pictures.input_space import Unit, axes_of
from gatelab.analysis.pictures.picture import Axis
from gatelab.analysis.surface import Plane
from gatelab.analysis.unit_gates import can_fire
from gatelab.graph.arrays import quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError

_FIRST_STEEPNESS = 2.0  # given to a unit whose weights are 0, so that it has a line to move


@dataclass(frozen=True)
class Handle:
    """A straight line in a picture, where Z = steepness × the distance from it, on the side that it faces."""

    name: str
    indices: tuple[int, ...]  # of the weight across, the weight up and the bias
    across: Axis
    up: Axis
    rest: float  # what any other inputs, held still, add to Z
    x: float  # a point on the line, which it turns about
    y: float
    facing: float  # the angle in which Z grows
    steepness: float

    @classmethod
    def on_inputs(cls, now: Snapshot, plane: Plane, unit: Unit) -> "Handle":
        """The line of a unit that the inputs feed."""
        layer, place = unit
        name = now.layout.blocks[layer].units[place]
        sample = now.model.sample
        if sample.layers[layer].Y_prev.inputs[0] is not sample.x:
            raise InputError(f"{name} has no straight line here, since the inputs do not feed it directly")
        if not can_fire(now, layer):
            raise InputError(f"{name} has no activation of its own, and so no line; edit its weights instead")
        if now.setup.features.added:
            raise InputError(f"with added features {name}'s line is a curve, so edit its weights instead")
        if len(plane.axes) < 2:
            raise InputError(f"with one input {name} has a threshold and no line, so nudge its bias instead")
        W = now.layout.blocks[layer].of(now.params)[place, :-1]
        with quietly():
            rest = float(np.delete(W, plane.axes) @ np.delete(now.table.inputs[plane.row], plane.axes))
        return cls._of(now, unit, (plane.across, plane.up), axes_of(plane), rest)

    @classmethod
    def in_hidden_space(cls, now: Snapshot, output: int) -> "Handle":
        unit = (len(now.layout.blocks) - 1, output)
        if not has_own_axes(now):
            name = now.layout.blocks[-1].units[output]
            raise InputError(
                f"{name}'s line can be moved only when two units feed it and the targets are classes"
            )
        picture = hidden_space(now, unit, size=(2, 2))
        return cls._of(now, unit, (0, 1), (picture.across, picture.up), rest=0)

    @classmethod
    def _of(
        cls, now: Snapshot, unit: Unit, columns: tuple[int, int], axes: tuple[Axis, Axis], rest: float
    ) -> "Handle":
        layer, place = unit
        block = now.layout.blocks[layer]
        across, up = axes
        indices = tuple(block.index(place, column) for column in (*columns, len(block.sources)))
        w_across, w_up, b = now.params[list(indices)].tolist()
        slope_x = w_across * (across.high - across.low)
        slope_y = w_up * (up.high - up.low)
        steepness = hypot(slope_x, slope_y)
        Z_at_centre = w_across * (across.low + across.high) / 2 + w_up * (up.low + up.high) / 2 + b + rest
        if not isfinite(steepness + Z_at_centre):
            raise InputError(f"{block.units[place]}'s weights are too large for its line to be moved")
        handle = cls(block.units[place], indices, across, up, rest, 0.5, 0.5, 0.0, _FIRST_STEEPNESS)
        if steepness < 1e-6:
            return handle
        handle = replace(handle, facing=atan2(slope_y, slope_x), steepness=steepness)
        return handle.pushed(-Z_at_centre / steepness)

    @property
    def values(self) -> tuple[float, float, float]:
        """The two weights and the bias that give this line."""
        w_across = self.steepness * round(cos(self.facing), 12) / (self.across.high - self.across.low)
        w_up = self.steepness * round(sin(self.facing), 12) / (self.up.high - self.up.low)
        at_across = self.across.low + self.x * (self.across.high - self.across.low)
        at_up = self.up.low + self.y * (self.up.high - self.up.low)
        return w_across + 0.0, w_up + 0.0, 0.0 - (w_across * at_across + w_up * at_up + self.rest)

    def distance(self, x: float, y: float) -> float:
        """How far a place is from the line: positive on the side where the unit fires."""
        return (x - self.x) * cos(self.facing) + (y - self.y) * sin(self.facing)

    def pushed(self, distance: float) -> "Handle":
        """Moved the way that it faces. It then turns about its point nearest the picture's centre."""
        from_centre = distance - self.distance(0.5, 0.5)
        return replace(self, x=0.5 + from_centre * cos(self.facing), y=0.5 + from_centre * sin(self.facing))

    def slid(self, dx: float, dy: float) -> "Handle":
        return self.pushed(dx * cos(self.facing) + dy * sin(self.facing))

    def in_view(self) -> "Handle":
        """A line that lies outside the picture is brought to its edge."""
        corner = (abs(cos(self.facing)) + abs(sin(self.facing))) / 2
        beyond = self.distance(0.5, 0.5)
        reach = 0.9 * corner
        return self.pushed(beyond - max(-reach, min(beyond, reach))) if abs(beyond) > corner else self

    def turned(self, angle: float) -> "Handle":
        """Anticlockwise, in radians."""
        return replace(self, facing=self.facing + angle)

    def swung(self, start: tuple[float, float], end: tuple[float, float]) -> "Handle":
        """Turned as far as takes the place `start` round to `end`."""
        before = atan2(start[1] - self.y, start[0] - self.x)
        after = atan2(end[1] - self.y, end[0] - self.x)
        return self.turned(after - before)

    def steeper(self, factor: float) -> "Handle":
        """The same line, with the unit surer on both sides of it."""
        return replace(self, steepness=self.steepness * factor)
