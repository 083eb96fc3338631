"""A remedy is a change of settings to start again with. It is only a candidate until `why` has trained it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gatelab.analysis import findings as facts
from gatelab.analysis.findings.signs import has_sequences, is_linear
from gatelab.data.scores import is_measured
from gatelab.experiments.experiment import Experiment
from gatelab.graph.arrays import Array
from gatelab.lab.changes import carried_rates
from gatelab.lab.settings import ABOUT, SHORT_FORMS
from gatelab.lab.settings.sequences import GATED_DEFAULTS
from gatelab.lab.setup import Setup
from gatelab.lab.setup.builder import build
from gatelab.lab.setup.learning_rate import rounded_down, usual_lr
from gatelab.lab.setup.usual import TWO_LAYERS, for_the_table, image_networks, with_picks
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError
from gatelab.text.numerals import short
from gatelab.text.wording import counted, listed

Changes = dict[str, Any]
# How a remedy's text gives each change. The network comes first, and η last.
_PLACE_IN_TEXT = {"network": -2, "nnum": -2, "cell": -2, "activation": -1, "lr": 1}
_PHRASES = {
    "lr": "η {}",
    "activation": "{}",
    "optimizer": "{}",
    "network": "the network {}",
    "cell": "the {} cell",
    "init": "a random {} start",
    "l1": "L1 {}",
    "l2": "L2 {}",
    "output_activation": "a {} output",
    "scale": "{} scaling",
    "batch": "batches of {}",
    "shuffle": "shuffled rows",
    "whh": "an {} Whh",
    "clip": "clipping at {}",
    "fresh": "fresh sequences",
}
_PHRASES_FOR_NONE = {
    "nnum": "no hidden layer",
    "seed": "a new start",
    "weights": "a random start",
    "conv": "the default stopping rule",
    "loss": "the default loss",
    "batch": "all rows in each batch",
    "shuffle": "the rows in order",
    "radius": "an unscaled Whh",
    "forget_bias": "the default forget bias",
}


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
        changes = sorted(self.changes.items(), key=lambda change: _PLACE_IN_TEXT.get(change[0], 0))
        phrases = ["no frozen weights"] if self.thaw else []
        phrases += [_phrase(name, to) for name, to in changes if to or name != "network"]
        first, *rest = phrases or [self.by_hand]
        text = f"{first} with {listed(rest, len(rest))}" if rest else first
        return text + " in place of the written network" * (self.changes.get("network", "") is None)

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
        """A new experiment that has this remedy, at epoch 0."""
        setup = self.setup(now, seed)
        return Experiment.starting(setup, self.rates(now, setup))

    def as_json(self) -> dict[str, object]:
        return {**self.changes, "freeze": []} if self.thaw else dict(self.changes)


def first_to_try(now: Snapshot, code: str) -> Remedy:
    """The change that most directly undoes a finding."""
    settings = now.settings
    match code:
        case "one-layer":
            return Remedy({"network": TWO_LAYERS})
        case "overfitting" if settings.corpus:  # stop where the unseen lines did best
            epochs, losses, _ = now.test_curve
            return suited(now, {"maxit": max(int(epochs[losses.argmin()]), 1)})
        case "outlier":
            return Remedy(by_hand="correcting that cell")
        case "contradictory-rows":
            return Remedy(by_hand="correcting one")
        case "no-signal":
            return Remedy(by_hand="another look at the data")
        case "unscaled":
            changes: Changes = {"scale": "standard"}
        case "out-of-range":
            changes = usual_output(now)
        case "no-gradient" | "dead-units":
            changes = _other_activation(now) | usual_output(now)
        case "not-separable" | "cycling" | "underfitting":
            changes = larger_network(now)
        case "diverged" | "oscillating":
            changes = {"lr": min(usual_lr(now.setup), rounded_down(max(settings.lr, 1e-300) / 3))}
        case "frozen":
            return suited(now, {}, thaw=not now.rates.all())
        case "penalty":
            changes = {"l1": 0, "l2": 0}
        case "identical-units" | "small-start" | "large-start" | "saturated":
            changes = usual_start(now)
        case "vanishing" | "exploding":
            changes = gated_cell(now) if has_sequences(now) else _other_activation(now)
        case "tied-to-place" if networks := image_networks(now.table):
            changes = {"network": networks[-1]}
        case "overfitting" | "tied-to-place":
            changes = {"l2": rounded_down(max(0.01, 3.4 * settings.l2))}
        case "memorised":
            changes = {"sequences": min(max(settings.defaults.sequences, 4 * settings.sequences), 100_000)}
        case "plateau" if not is_measured(now.table) and not has_sequences(now):
            changes = larger_network(now)
        case _:  # nothing in particular is in its way, so it needs more time or quicker steps
            few = for_the_table(settings).get("maxit", 0) if now.table.image else 0  # its epochs are long
            maxit = max(3 * settings.maxit, few) if few else max(settings.maxit, settings.defaults.maxit)
            patient = suited(now, {"conv": None, "maxit": maxit})
            changes = {"optimizer": "adam"} if "seed" in patient.changes else dict(patient.changes)
    return suited(now, changes)


def suited(now: Snapshot, asked: Mapping[str, Any], thaw: bool = False) -> Remedy:
    """A remedy of the changes that make a difference, with a new η if the present one would not suit."""
    settings = now.settings
    overruled = {"init": settings.lim, "seed": True}
    asked = {name: to for name, to in asked.items() if name in settings.names}
    if settings.network and asked.keys() & {"nnum", "cell"}:
        asked["network"] = None
        overruled |= {"nnum": True, "cell": True}
    elif settings.network:  # its text has its own activations
        asked = {name: to for name, to in asked.items() if name not in SHORT_FORMS}
    changes = {name: to for name, to in asked.items() if overruled.get(name) or getattr(settings, name) != to}
    if thaw and not now.setup.rates().all():
        changes["weights"] = None  # the file itself freezes them
    try:
        after = build(settings.changed(**changes))
    except InputError:  # a larger network may be past a limit
        return Remedy(by_hand="fewer rows, so that there is room for a larger network")
    usual = usual_lr(after)
    lr = after.settings.lr
    is_new_kind = changes.keys() & {"activation", "output_activation", "scale", "cell", "network"}
    is_unsuited = not usual / 5 <= lr <= usual * (1 if is_new_kind else 3.5) or "optimizer" in changes
    if is_unsuited and lr != usual:
        changes.setdefault("lr", usual)
    # If all that was asked for is in place already, only another start is left to try.
    return Remedy(changes if changes or thaw else {"seed": None}, thaw)


def _other_activation(now: Snapshot) -> Changes:
    """tanh, or for a written network Adam, which makes up for a small gradient without changing the text."""
    return {"optimizer": "adam"} if now.settings.network else {"activation": "tanh"}


def usual_start(now: Snapshot) -> Changes:
    usual = now.settings.defaults
    names = ("weights", "radius", "forget_bias") if has_sequences(now) else ("weights", "init")
    return {name: getattr(usual, name) for name in names}


def usual_output(now: Snapshot) -> Changes:
    """An output activation that reaches every target, with the loss that goes with it."""
    by_targets: dict[object, str] = {(0, 1): "sigmoid", (-1, 1): "tanh"}
    name = "softmax" if len(now.table.class_names) > 2 else by_targets.get(now.table.classes, "linear")
    return {} if name == now.model.activations[-1].name else {"output_activation": name, "loss": None}


def larger_network(now: Snapshot) -> Changes:
    """Twice the units, and at least twice the inputs, with an activation that is not linear."""
    sizes = sorted(now.model.hidden)[-1:] if now.settings.network else now.settings.nnum
    inputs = len(now.table.input_names)
    least = 16 if is_measured(now.table) else min(max(4, 2 * inputs), 32)
    changes: Changes = {"nnum": tuple(min(max(2 * size, least), 256) for size in sizes) or (least,)}
    is_to_bend = is_linear(now) and (sizes or now.setup.rosenblatt or is_measured(now.table))
    if is_to_bend or now.settings.network:
        changes |= {"activation": "tanh"} | usual_output(now)
    return changes


def gated_cell(now: Snapshot) -> Changes:
    """A cell that can keep its state, with the training that such a cell needs."""
    cell = {} if now.settings.has_gates else {"cell": "gru"}
    following = with_picks(now.settings.changed(**cell))
    needed = {name: to for name, to in GATED_DEFAULTS.items() if getattr(following, name) != to}
    return cell | needed | usual_start(now)


def _phrase(name: str, value: Any) -> str:
    if not value:
        return _PHRASES_FOR_NONE.get(name, f"no {ABOUT[name].label}")
    if name == "nnum":
        return f"layers of {','.join(map(str, value))}" if value[1:] else f"a hidden layer of {value[0]}"
    if name in ("maxit", "sequences"):
        return counted(value, "epoch" if name == "maxit" else "sequence")
    return _PHRASES.get(name, name + " {}").format(short(value) if isinstance(value, float) else value)


@dataclass(frozen=True)
class Advised(facts.Finding):
    """A finding with a remedy."""

    now: Snapshot = field(repr=False, compare=False)

    @cached_property
    def remedy(self) -> Remedy:
        """The change to try first. It is untested until `why` has run."""
        return first_to_try(self.now, self.code)

    def as_json(self) -> dict[str, object]:
        fact = {"code": self.code, "text": self.text, "evidence": dict(self.evidence)}
        return fact | {"remedy": self.remedy.as_json()}


def findings(now: Snapshot, with_progress: bool = True) -> list[Advised]:
    """The facts about a run that bear on why it has not learned, with the causes first."""
    return [Advised(**vars(finding), now=now) for finding in facts.findings(now, with_progress)]
