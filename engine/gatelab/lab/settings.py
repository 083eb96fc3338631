"""Every setting, declared once. Flags, forms and files are all made from these declarations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any

from gatelab.data.clouds import CLOUDS
from gatelab.data.features import feature_list
from gatelab.data.gates import GATES, gate_table
from gatelab.data.readers import as_table
from gatelab.data.sequences import TASKS
from gatelab.data.table import Table
from gatelab.lab.weights import Weights, as_weights
from gatelab.nn.activations import ACTIVATIONS
from gatelab.nn.losses import LOSSES
from gatelab.nn.optimizers import OPTIMIZERS
from gatelab.nn.starts import RECURRENT_STARTS, STARTS
from gatelab.text.errors import InputError, quoted
from gatelab.text.numerals import exact
from gatelab.text.values import Choice, Number, Numbers, Sizes, Switch, Whole, limits

HIDDEN, UNITS, LENGTH = (
    Sizes(layers=32, units=1024),
    Sizes(layers=1, units=128, optional=False),
    Whole(1, 20_000),
)
DENSE, RNN, BOTH = "dense", "rnn", "dense rnn"


class Effect(IntEnum):
    """What changing a setting does to a run."""

    LIVE = 0  # it goes on
    RESTART = 1  # back to epoch 0, with the same starting weights if they still fit
    REDRAW = 2  # back to epoch 0, with new weights


@dataclass(frozen=True)
class About:
    label: str
    help: str
    read: Callable[..., Any]
    effect: Effect
    metavar: str = "N"
    short: str | None = None
    models: str = DENSE  # which models it is for
    replaces: tuple[str, ...] = ()  # settings that go back to their defaults when this one is set


def _setting(default: Any, *about: Any, **more: Any) -> Any:
    return field(default=default, metadata={"about": About(*about, **more)})


@dataclass(frozen=True)
class Settings:
    """A whole set-up. Build one with `Settings().but(lr=0.5, nnum="4,3")`, which checks each value."""

    gate: str = _setting(
        "XOR",
        "Gate",
        f"{', '.join(GATES)}, an output column such as 01101001, or an expression such as 'a xor b'.",
        lambda gate: gate_table(str(gate)).name,
        Effect.RESTART,
        "GATE",
        short="-g",
        replaces=("data", "outputs", "dataset"),
    )
    data: Table | None = _setting(
        None,
        "Data file",
        "Your own rows, in place of a gate.",
        as_table,
        Effect.RESTART,
        "FILE",
        replaces=("outputs", "dataset"),
    )
    outputs: int | None = _setting(
        None,
        "Outputs",
        "How many of the data's last columns are targets: 1, unless the file marks them.",
        Whole(1, HIDDEN.units),
        Effect.RESTART,
    )
    dataset: str | None = _setting(
        None,
        "Dataset",
        "A cloud of points, in place of a gate; plane and bumps are surfaces to fit.",
        Choice(CLOUDS),
        Effect.RESTART,
        replaces=("data", "outputs"),
    )
    size: int = _setting(500, "Points", "How many points the dataset has.", Whole(4, 250_000), Effect.RESTART)
    noise: float = _setting(
        0.0, "Noise", "How far its points are scattered; try 0.5.", Number(0, 100), Effect.RESTART, "X"
    )
    split: float = _setting(
        0.5,
        "Training share",
        "The share of them to train on; the rest test.",
        Number(0.01, 1),
        Effect.RESTART,
        "X",
    )
    features: tuple[str, ...] = _setting(
        (),
        "Features",
        "Extra inputs, with commas between: products, squares, sines, or one such as x1*x2.",
        feature_list,
        Effect.REDRAW,
        "LIST",
    )
    nnum: tuple[int, ...] = _setting(
        (4,),
        "Hidden units",
        "Hidden units: 0 for no hidden layer, 4,3 for two layers.",
        HIDDEN,
        Effect.REDRAW,
        short="-n",
        replaces=("weights",),
        models=BOTH,
    )
    lr: float = _setting(
        1.0, "Learning rate", "The learning rate η.", Number(), Effect.LIVE, "X", models=BOTH
    )
    maxit: int = _setting(
        6000,
        "Max epochs",
        "Stop after this many epochs; 0 only evaluates.",
        Whole(),
        Effect.LIVE,
        models=BOTH,
    )
    conv: float = _setting(
        1e-8,
        "Convergence",
        "Stop when an epoch changes the loss by less than this.",
        Number(),
        Effect.LIVE,
        "X",
        models=BOTH,
    )
    init: str = _setting(
        "glorot",
        "Start",
        "A named way to draw the starting weights.",
        Choice(STARTS),
        Effect.REDRAW,
        replaces=("lim", "weights"),
    )
    lim: tuple[float, float] | None = _setting(
        None,
        "Limits",
        "Draw weights and biases from U(LO, HI). 0 0 means glorot, and 1 1 suggested.",
        limits,
        Effect.REDRAW,
        "LO HI",
        replaces=("init", "weights"),
    )
    seed: int | None = _setting(
        None,
        "Seed",
        "The same seed gives the same run. With none, one is drawn.",
        Whole(),
        Effect.REDRAW,
        models=BOTH,
    )
    weights: Weights | None = _setting(
        None,
        "Weights file",
        "Start from the weights in a JSON file, which sets the shape.",
        as_weights,
        Effect.REDRAW,
        "FILE",
        models=BOTH,
    )
    activation: str = _setting(
        "sigmoid",
        "Hidden activation",
        "The hidden units' activation.",
        Choice(ACTIVATIONS),
        Effect.RESTART,
        models=BOTH,
    )
    output_activation: str | None = _setting(
        None,
        "Output activation",
        "The outputs' activation: sigmoid, unless the targets lie outside 0 to 1.",
        Choice(ACTIVATIONS),
        Effect.RESTART,
    )
    loss: str | None = _setting(
        None,
        "Loss",
        "log for a sigmoid output and squared for others, unless you choose.",
        Choice(LOSSES),
        Effect.RESTART,
    )
    reduction: str = _setting(
        "mean", "Reduction", "Average the loss over rows, or sum it.", Choice(("mean", "sum")), Effect.LIVE
    )
    batch: int | None = _setting(
        None,
        "Batch size",
        "Update after every N rows, not all; 1 is online learning.",
        Whole(1),
        Effect.LIVE,
        models=BOTH,
    )
    shuffle: bool = _setting(
        False, "Shuffle", "Take the rows in a new order each epoch.", Switch(), Effect.LIVE, models=BOTH
    )
    optimizer: str = _setting(
        "sgd",
        "Optimizer",
        "How a gradient becomes a step. rmsprop and adam want an η near 0.03.",
        Choice(OPTIMIZERS),
        Effect.LIVE,
        models=BOTH,
    )
    l1: float = _setting(
        0.0, "L1 penalty", "Add λ·sign(W) to each weight's gradient.", Number(), Effect.LIVE, "X", models=BOTH
    )
    l2: float = _setting(
        0.0, "L2 penalty", "Add λ·W to each weight's gradient.", Number(), Effect.LIVE, "X", models=BOTH
    )
    task: str = _setting(
        "recall",
        "Task",
        "Recall the first symbol of a ±1 sequence, or give the parity of them all.",
        Choice(TASKS),
        Effect.RESTART,
        models=RNN,
        replaces=("sequence",),
    )
    length: int = _setting(10, "Length", "Time steps in a sequence.", LENGTH, Effect.LIVE, models=RNN)
    sequences: int = _setting(
        64, "Sequences", "How many sequences to train on.", Whole(1, 100_000), Effect.RESTART, models=RNN
    )
    sequence: tuple[float, ...] | None = _setting(
        None,
        "Sequence",
        "One sequence, such as 1,0,0, in place of a task. A longer length adds zeros.",
        Numbers(LENGTH.most),
        Effect.LIVE,
        "LIST",
        models=RNN,
    )
    target: float = _setting(
        1.0, "Target", "That sequence's target.", Number(0, 1), Effect.LIVE, "X", models=RNN
    )
    whh: str = _setting(
        "uniform",
        "Whh start",
        "How Whh starts; uniform is U(±1/√n).",
        Choice(RECURRENT_STARTS),
        Effect.REDRAW,
        models=RNN,
        replaces=("weights",),
    )
    radius: float | None = _setting(
        None,
        "Spectral radius",
        "Scale the starting Whh to this spectral radius.",
        Number(0, 1e100),
        Effect.REDRAW,
        "X",
        models=RNN,
        replaces=("weights",),
    )
    clip: float = _setting(
        0.0,
        "Clip",
        "Shorten a longer gradient to this norm; 0 never does.",
        Number(),
        Effect.LIVE,
        "X",
        models=RNN,
    )
    data_seed: int = _setting(
        0, "Data seed", "Another seed draws other rows.", Whole(), Effect.RESTART, models=BOTH
    )
    recurrent: bool = False

    @property
    def names(self) -> list[str]:
        """The settings that this model has."""
        return [name for name, about in ABOUT.items() if (RNN if self.recurrent else DENSE) in about.models]

    @property
    def in_force(self) -> list[str]:
        """Those of them that no other overrules."""
        overruled = {"gate": self.data or self.dataset, "init": self.lim}
        return [name for name in self.names if not overruled.get(name)]

    def about(self, name: str) -> About:
        return (_RECURRENT_ABOUT if self.recurrent else ABOUT)[name]

    def but(self, **changes: Any) -> "Settings":
        """These settings with some changed. Values may be text, as typed."""
        if unknown := changes.keys() - self.names:
            raise InputError(f"there is no setting {quoted(min(unknown))}; there are {', '.join(self.names)}")
        read: dict[str, Any] = {}
        for name in sorted(changes, key="data".__eq__):  # last, since reading it takes `outputs`
            with blaming(name):
                unset = changes[name] is None and getattr(DEFAULTS, name) is None
                more = [read.get("outputs")] if name == "data" else []
                read[name] = None if unset else self.about(name).read(changes[name], *more)
        if len(sources := [name for name in ("gate", "data", "dataset") if read.get(name)]) > 1:
            raise InputError("choose only one of a gate, a data file and a dataset", sources[1])
        if read.get("lim") in _ARTICLE_LIMITS:
            read.setdefault("init", _ARTICLE_LIMITS[read["lim"]])
            read["lim"] = None
        if read.get("lim") and read.get("init"):
            raise InputError("choose limits or a named start, not both", "lim")
        if sequence := read.get("sequence", None if "task" in read else self.sequence):
            length = read.get("length", len(sequence))
            read |= {"length": length, "sequence": (sequence + (0.0,) * length)[:length]}
        replaced = [other for name in read if read[name] is not None for other in ABOUT[name].replaces]
        return replace(self, **{name: getattr(DEFAULTS, name) for name in replaced} | read)

    def text(self, name: str) -> str:
        """A setting as one would type it."""
        match getattr(self, name):
            case None:
                return ""
            case Table(name=source) | Weights(name=source):
                return source
            case bool(value):
                return "on" if value else "off"
            case float(value):
                return exact(value)
            case tuple(values) if name == "features":
                return ",".join(values)
            case tuple(values):
                return (" " if name == "lim" else ",").join(map(exact, values)) or "0"
            case value:
                return str(value)


ABOUT: dict[str, About] = {
    declared.name: declared.metadata["about"] for declared in fields(Settings) if declared.metadata
}
DEFAULTS = Settings()
RECURRENT = Settings(recurrent=True, nnum=(8,), activation="tanh", lr=0.1, maxit=500, data_seed=1)
_RECURRENT_ABOUT = ABOUT | {
    "nnum": replace(ABOUT["nnum"], help="Recurrent units.", read=UNITS),
    "activation": replace(ABOUT["activation"], read=Choice(("tanh", "linear"))),
}
CLOUD = ("dataset", "size", "noise", "split", "data_seed")
ROWS = ("gate", "data", "outputs", *CLOUD)  # the settings that say what is to be learned
_ARTICLE_LIMITS = {(0.0, 0.0): "glorot", (1.0, 1.0): "suggested"}


def flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


@contextmanager
def blaming(setting: str) -> Iterator[None]:
    """Attribute any refusal inside the block to a setting."""
    try:
        yield
    except InputError as error:
        raise InputError(error.reason, error.setting or setting) from None
