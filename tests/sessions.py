"""All that a session holds, as values that can be compared. It is independent of the saved format."""

import dataclasses

import numpy as np

from gatelab import Experiment, Race, Sweep
from gatelab.lab.setup import Setup
from gatelab.lab.timeline import Segment


def contents(value):
    match value:
        case Experiment():
            return contents([value.done, value.moment, value.undone])
        case Race():
            return contents([value.done, value.moment, value.undone, value.active])
        case Sweep():
            return contents([value.varied, value.runs, value.cells])
        case Segment():
            losses = value.history.before(value.history.next_epoch)
            return contents([value.setup, value.rates, value.start, value.divergence, losses])
        case Setup():
            return contents([value.settings, value.at(0).table, value.test])
        case np.ndarray():
            return value.shape, value.dtype.kind, repr(value.tolist())
        case float():
            return repr(float(value))  # so that NaN equals itself
        case dict():
            return {name: contents(part) for name, part in value.items()}
        case list() | tuple():
            return [contents(part) for part in value]
    if dataclasses.is_dataclass(value):
        return {field.name: contents(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return value
