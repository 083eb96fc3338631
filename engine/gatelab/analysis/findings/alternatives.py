"""Better choices for the parts of a set-up, as changes of settings."""

from functools import lru_cache
from typing import Any

from gatelab.analysis.findings import fit, flaws
from gatelab.lab.sequence_settings import GATED_DEFAULTS
from gatelab.lab.settings import DEFAULTS
from gatelab.lab.setup import Setup

Changes = dict[str, Any]


def new_start(setup: Setup) -> Changes:
    """Other starting weights, of a good size."""
    if setup.settings.weights:
        return {"weights": None}
    if flaws.has_poor_start(setup):
        return {"init": DEFAULTS.init}
    return {"seed": None}


def usual_output(setup: Setup) -> Changes:
    """An output activation that reaches every target."""
    if len(setup.table.class_names) > 2:
        return {"output_activation": "softmax"}
    by_targets: dict[object, str] = {(0, 1): "sigmoid", (-1, 1): "tanh"}
    return {"output_activation": by_targets.get(setup.table.classes, "linear")}


def ample_network(setup: Setup) -> Changes:
    """One hidden layer that is enough for most tables of this width."""
    inputs = len(setup.table.input_names)
    if setup.table.is_logic and inputs <= 3:
        return {"nnum": (max(4, 2 * inputs),), "activation": DEFAULTS.activation}
    network = {"nnum": (min(max(8, 4 * inputs), 32),), "activation": "tanh"}
    # A quantity must be met closely, which takes plain gradient descent very long.
    return network if setup.table.classes else {**network, "optimizer": "adam"}


def spare_units(setup: Setup) -> Changes:
    """With no more units than inputs, a gate gets stuck from many starts. Spare ones make that rare."""
    sizes = setup.settings.nnum
    inputs = len(setup.table.input_names)
    if fit.is_sample(setup.table) or not sizes or min(sizes) > inputs:
        return {}
    (ample,) = ample_network(setup)["nnum"]
    wider = {"nnum": tuple(max(size, ample) for size in sizes)}
    # Sigmoids are very slow to start on a gate with many inputs.
    return {**wider, "activation": "tanh"} if inputs > 3 else wider


def larger_network(setup: Setup) -> Changes:
    """Much that is left to learn needs a second layer, and an optimizer that is quick with it."""
    sizes = setup.settings.nnum
    if len(sizes) == 1 and sizes[0] < 4:
        return ample_network(setup)
    units = min(max(16, 2 * max(sizes, default=0)), 256)
    return {"nnum": (units, units), "activation": "tanh", "optimizer": "adam"}


def bent_network(setup: Setup) -> Changes:
    """A network that can bend, in place of one that draws a line."""
    sizes = setup.settings.nnum
    if sizes and flaws.is_linear(setup) and not fit.is_sample(setup.table):
        return spare_units(setup) | {"activation": "tanh"}
    network = ample_network(setup)
    network["nnum"] = (max((*network["nnum"], *sizes)),)
    return network | usual_output(setup) if setup.rosenblatt else network


def with_slopes(setup: Setup) -> Changes:
    """Units that pass a gradient back, in place of any steps."""
    changes: Changes = {}
    if flaws.has_slopeless_layer(setup):
        changes = {"activation": "tanh" if flaws.is_too_deep(setup) else "sigmoid", **spare_units(setup)}
    return changes | usual_output(setup) if flaws.has_slopeless_output(setup) else changes


def steady_start(setup: Setup) -> Changes:
    """A Whh that neither shrinks nor stretches the gradient."""
    radius = {} if setup.settings.radius is None else {"radius": 1}
    return {"whh": "orthogonal", **radius, "clip": setup.settings.clip or 1}


def gates(setup: Setup) -> Changes:
    """A cell that can keep its state, with the training that such a cell needs."""
    changes: Changes = {"forget_bias": None} if flaws.is_gated(setup) else {"cell": "gru"}
    following = setup.settings.changed(**changes)
    return changes | {
        name: value for name, value in GATED_DEFAULTS.items() if getattr(following, name) != value
    }


@lru_cache(maxsize=4)
def clear_of_flaws(setup: Setup) -> Changes:
    """One fault can hide another. These are the changes for all that show in the set-up itself."""
    return _CLEARING[setup.settings.family](setup)


def _clear_layers(setup: Setup) -> Changes:
    changes = with_slopes(setup)
    if flaws.is_too_deep(setup):
        changes["activation"] = "tanh"
    if flaws.has_bottleneck(setup) or (flaws.is_linear(setup) and flaws.needs_a_bend(setup)):
        changes |= bent_network(setup)
    if flaws.unreached_target(setup) or flaws.can_die(setup.model.activations[-1]):
        changes |= usual_output(setup)
    if flaws.unscaled_column(setup):
        changes["scale"] = "standard"
    if flaws.has_hopeless_start(setup):
        changes |= new_start(setup)
    return changes


def _clear_cell(setup: Setup) -> Changes:
    settings = setup.settings
    usual = settings.defaults
    if settings.weights or not setup.is_judged_unseen:
        return {}  # an exercise, which is not meant to generalise
    changes = gates(setup) if flaws.is_too_long(setup) else {}
    if settings.radius is not None and not 0.5 <= settings.radius <= 2:
        changes["radius"] = None
    if settings.sequences < usual.sequences / 4 and not settings.fresh:
        changes["sequences"] = usual.sequences
    if settings.nnum == (1,):
        changes["nnum"] = usual.nnum
    return changes


_CLEARING = {"layered": _clear_layers, "recurrent": _clear_cell}
