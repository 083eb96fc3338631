"""The one place that turns settings into a model."""

from collections.abc import Callable
from dataclasses import replace

from gatelab.lab.about import Family
from gatelab.lab.layered_setup import LayeredSetup
from gatelab.lab.settings import Settings
from gatelab.lab.setup import Setup, new_seed
from gatelab.text.errors import InputError


def _recurrent(settings: Settings) -> Setup:
    from gatelab.lab.recurrent_setup import RecurrentSetup

    return RecurrentSetup.of(settings)


_BUILDERS: dict[Family, Callable[[Settings], Setup]] = {"layered": LayeredSetup.of, "recurrent": _recurrent}
_WEIGHTS_HOLD = {"layered": "layers, not Whh", "recurrent": "Whh, Wxh, bh, Why and by"}


def build(settings: Settings) -> Setup:
    """Check that the settings fit together, and settle the seed and the shape."""
    if settings.seed is None:
        settings = replace(settings, seed=new_seed())
    if settings.weights and settings.weights.family != settings.family:
        raise InputError(f"{settings.weights.name} must hold {_WEIGHTS_HOLD[settings.family]}", "weights")
    return _BUILDERS[settings.family](settings)
