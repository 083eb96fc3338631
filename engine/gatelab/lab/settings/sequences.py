"""The settings for a task's sequences, and the others' defaults and meanings there."""

from dataclasses import dataclass
from typing import Any

from gatelab.data.sequences import TASKS
from gatelab.lab.settings.about import Effect, setting
from gatelab.nn.cells import CELLS
from gatelab.nn.starts import RECURRENT_STARTS
from gatelab.text.values import Choice, Number, Numbers, Sizes, Switch, Whole

UNITS = Sizes(layers=1, units=128, optional=False)
LENGTH = Whole(1, 20_000)

SEQUENCES = ("task", "length", "sequences", "sequence", "target", "fresh")  # both sides of a race share these
RECURRENT_DEFAULTS: dict[str, Any] = {
    "task": "recall",
    "target": 1.0,
    "cell": "rnn",
    "nnum": (8,),
    "activation": "tanh",
    "init": "xavier",
    "lr": 0.1,
    "maxit": 500,
}
# A gate alone does not get past the wall, so a gated cell comes with these. The η is for Adam.
GATED_DEFAULTS: dict[str, Any] = {"optimizer": "adam", "lr": 0.01, "clip": 1.0, "fresh": True, "maxit": 1000}
RECURRENT_ABOUT: dict[str, dict[str, Any]] = {
    "task": {
        "help": " ".join(f"{task.name}: {task.about}." for task in TASKS.values()),
        "read": Choice(TASKS),
        "replaces": ("sequence",),
    },
    "target": {
        "help": "That sequence's target: from 0 to 1, unless the task is count or adding.",
        "read": Number(-1e100, 1e100),
        "effect": Effect.LIVE,
        "metavar": "X",
    },
    "cell": {
        "help": "The plain cell, or one with gates. Unless you choose otherwise, gates come with Adam at η "
        f"{GATED_DEFAULTS['lr']}, clipping at {GATED_DEFAULTS['clip']:g}, fresh sequences and "
        f"{GATED_DEFAULTS['maxit']} epochs."
    },
    "lr": {"help": "The learning rate η."},
    "nnum": {"help": "Recurrent units.", "read": UNITS},
    "activation": {"help": "The plain cell's activation.", "read": Choice(("tanh", "linear"))},
}


@dataclass(frozen=True, init=False, repr=False, eq=False)  # only Settings is ever made
class SequenceSettings:
    """The settings that only sequences and cells have."""

    cell: str | None = setting(
        None,
        "Cell",
        "A recurrent cell of -n units, which reads a text, or an image line by line.",
        Choice(CELLS),
        Effect.REDRAW,
        replaces=("network",),
    )
    forget_bias: float | None = setting(
        None,
        "Forget bias",
        "The starting bias of the gate that keeps the state. By default each unit's is ln U(1, length − 1).",
        Number(-1e100, 1e100),
        Effect.REDRAW,
        "X",
        only_for="sequences",
        replaces=("weights",),
    )
    fresh: bool = setting(
        False,
        "Fresh sequences",
        "Train on new sequences each epoch, as gated cells do unless told not to.",
        Switch(),
        Effect.RESTART,
        only_for="sequences",
    )
    length: int = setting(
        10, "Length", "Time steps in a sequence.", LENGTH, Effect.LIVE, only_for="sequences"
    )
    sequences: int = setting(
        64,
        "Sequences",
        "How many sequences to train on.",
        Whole(1, 100_000),
        Effect.RESTART,
        only_for="sequences",
    )
    sequence: tuple[float, ...] | None = setting(
        None,
        "Sequence",
        "One sequence, such as 1,0,0, in place of a task. A longer length adds zeros.",
        Numbers(LENGTH.most),
        Effect.LIVE,
        "LIST",
        only_for="sequences",
    )
    whh: str = setting(
        "uniform",
        "Whh start",
        "How Whh starts; uniform is U(±1/√n).",
        Choice(RECURRENT_STARTS),
        Effect.REDRAW,
        only_for="sequences",
        replaces=("weights",),
    )
    radius: float | None = setting(
        None,
        "Spectral radius",
        "Scale the starting Whh to this spectral radius.",
        Number(0, 1e100),
        Effect.REDRAW,
        "X",
        only_for="sequences",
        replaces=("weights",),
    )
