"""The settings that only a recurrent network has, and those that it has in its own way."""

from dataclasses import dataclass
from typing import Any

from gatelab.lab.about import RNN, Effect, setting
from gatelab.nn.cells import CELLS
from gatelab.nn.recurrent_starts import RECURRENT_STARTS
from gatelab.text.values import Choice, Number, Numbers, Sizes, Switch, Whole

UNITS = Sizes(layers=1, units=128, optional=False)
LENGTH = Whole(1, 20_000)

RECURRENT_DEFAULTS: dict[str, Any] = {"nnum": (8,), "activation": "tanh", "lr": 0.1, "maxit": 500}
RECURRENT_ABOUT: dict[str, dict[str, Any]] = {
    "nnum": {"help": "Recurrent units.", "read": UNITS},
    "activation": {"help": "The plain cell's activation.", "read": Choice(("tanh", "linear"))},
}


@dataclass(frozen=True)
class SequenceSettings:
    cell: str = setting(
        "rnn", "Cell", "The plain cell, or one with gates.", Choice(CELLS), Effect.REDRAW, models=RNN
    )
    fresh: bool = setting(
        False, "Fresh sequences", "Train on new sequences each epoch.", Switch(), Effect.RESTART, models=RNN
    )
    length: int = setting(10, "Length", "Time steps in a sequence.", LENGTH, Effect.LIVE, models=RNN)
    sequences: int = setting(
        64, "Sequences", "How many sequences to train on.", Whole(1, 100_000), Effect.RESTART, models=RNN
    )
    sequence: tuple[float, ...] | None = setting(
        None,
        "Sequence",
        "One sequence, such as 1,0,0, in place of a task. A longer length adds zeros.",
        Numbers(LENGTH.most),
        Effect.LIVE,
        "LIST",
        models=RNN,
    )
    target: float = setting(
        1.0, "Target", "That sequence's target.", Number(0, 1), Effect.LIVE, "X", models=RNN
    )
    whh: str = setting(
        "uniform",
        "Whh start",
        "How Whh starts; uniform is U(±1/√n).",
        Choice(RECURRENT_STARTS),
        Effect.REDRAW,
        models=RNN,
        replaces=("weights",),
    )
    radius: float | None = setting(
        None,
        "Spectral radius",
        "Scale the starting Whh to this spectral radius.",
        Number(0, 1e100),
        Effect.REDRAW,
        "X",
        models=RNN,
        replaces=("weights",),
    )
    clip: float = setting(
        0.0,
        "Clip",
        "Shorten a longer gradient to this norm; 0 never does.",
        Number(),
        Effect.LIVE,
        "X",
        models=RNN,
    )

    def following_from(self, read: dict[str, Any]) -> dict[str, Any]:
        """What else must change when these settings do."""
        sequence = read.get("sequence", None if "task" in read else self.sequence)
        if not sequence:
            return {}
        length = read.get("length", len(sequence))
        return {"length": length, "sequence": (sequence + (0.0,) * length)[:length]}
