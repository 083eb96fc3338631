"""Advice as a change of settings, which can be put into words, tried, or applied."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gatelab.graph.arrays import Array
from gatelab.lab.builder import build
from gatelab.lab.changes import carried_rates
from gatelab.lab.experiment import Experiment
from gatelab.lab.settings import ABOUT
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short
from gatelab.text.wording import counted, listed


@dataclass(frozen=True)
class Remedy:
    """Start again with these changes. None is a setting's default, so a seed of None is a new one."""

    changes: Mapping[str, Any] = field(default_factory=dict)
    thaw: bool = False  # release the frozen parameters too
    by_hand: str = ""  # what to do where no setting helps

    @property
    def size(self) -> int:
        """How much it changes. Another seed is no change, and another shape of network is a large one."""
        weights = {"seed": 0, "nnum": 2}
        return self.thaw + sum(weights.get(name, 1) for name in self.changes)

    @property
    def text(self) -> str:
        """Such as `tanh with η 0.1`."""
        first, *rest = self._phrases() or [self.by_hand]
        return f"{first} with {listed(rest, len(rest))}" if rest else first

    def _phrases(self) -> list[str]:
        phrases = ["no frozen weights"] if self.thaw else []
        return phrases + [_phrase(name, value) for name, value in self.changes.items()]

    def setup(self, now: Snapshot, seed: int | None = None) -> Setup:
        changes = self.changes if seed is None else {**self.changes, "seed": seed}
        setup = build(now.settings.changed(**changes))
        if setup.table.classes and not now.table.classes:
            # A weights file had the targets taken as numbers, and without it they still are.
            setup = build(setup.settings.changed(task="numbers"))
        return setup

    def rates(self, now: Snapshot, setup: Setup) -> Array:
        return np.ones(setup.model.layout.size) if self.thaw else carried_rates(now, setup)

    def tried(self, now: Snapshot, seed: int | None = None) -> Experiment:
        """A new experiment that follows the advice, at epoch 0."""
        setup = self.setup(now, seed)
        return Experiment.starting(setup, self.rates(now, setup))

    def as_json(self) -> dict[str, object]:
        return {**self.changes, "freeze": []} if self.thaw else dict(self.changes)


def _phrase(name: str, value: Any) -> str:
    match name, value:
        case "lr", _:
            return f"η {short(value)}"
        case "activation" | "optimizer", _:
            return str(value)
        case "cell", _:
            return f"the {value} cell"
        case "nnum", (units,):
            return f"a hidden layer of {units}"
        case "nnum", _:
            return f"hidden layers of {','.join(map(str, value))}"
        case "seed", _:
            return "a new start"
        case "weights", _:
            return "a random start"
        case "init", _:
            return f"a random {value} start"
        case "maxit", _:
            return counted(value, "epoch")
        case "conv", _:
            return "the default stopping rule"
        case "l1" | "l2", 0:
            return f"no {ABOUT[name].label}"
        case "l1" | "l2", _:
            return f"an {ABOUT[name].label} of {short(value)}"
        case "output_activation", _:
            return f"a {value} output"
        case "loss", _:
            return "the default loss"
        case "scale", _:
            return f"{value} scaling"
        case "batch", _:
            return "all rows in each batch"
        case "whh", _:
            return f"an {value} Whh"
        case "radius", None:
            return "an unscaled Whh"
        case "radius", _:
            return f"a spectral radius of {short(value)}"
        case "clip", _:
            return f"clipping at {short(value)}"
        case "forget_bias", _:
            return "the default forget bias"
        case "fresh", _:
            return "fresh sequences"
        case "size", _:
            return counted(value, "point")
        case "sequences", _:
            return counted(value, "sequence")
    return f"{name} {value}"
