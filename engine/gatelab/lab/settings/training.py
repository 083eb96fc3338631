"""The settings that say what the network is, how it starts and how it is trained."""

import os
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from gatelab.data.features import feature_list
from gatelab.lab.settings.about import Effect, setting
from gatelab.lab.settings.rows import RowSettings
from gatelab.lab.weights import Weights
from gatelab.nn.activations import ACTIVATIONS
from gatelab.nn.language import statements
from gatelab.nn.losses import LOSSES
from gatelab.nn.optimizers import OPTIMIZERS
from gatelab.nn.starts import STARTS
from gatelab.text.errors import InputError
from gatelab.text.reading import read_text
from gatelab.text.values import Choice, ChoiceList, Number, Sizes, Switch, Whole, limits

HIDDEN = Sizes(layers=32, units=1024)
SHORT_FORMS = ("nnum", "activation", "skip", "cell")  # between them, they write a network's text


def _weights(source: Any) -> Weights:
    from gatelab.lab.weights.reader import as_weights

    return as_weights(source)


def _network(source: Any) -> str:
    """A network's text, on one line. A source that ends in a suffix, such as .txt, is a file's name."""
    is_file = isinstance(source, PathLike) or re.search(r"\.[A-Za-z]\w*$|^[\w./~-]*/[\w.-]+$", str(source))
    text = read_text(Path(source)) if is_file or os.path.isfile(str(source)) else str(source)  # noqa: PTH113
    return "; ".join(statement.text for statement in statements(text))


class _HiddenActivations(ChoiceList):
    @property
    def options(self) -> tuple[str, ...]:
        return tuple(name for name, f in ACTIVATIONS.items() if not f.competes)

    def __call__(self, value: Any) -> str:
        for name, f in ACTIVATIONS.items():
            if f.competes and name in str(value).lower():
                raise InputError(f"{name} is for the output layer only")
        return super().__call__(value)


@dataclass(frozen=True, init=False, repr=False, eq=False)  # only Settings is ever made
class TrainingSettings(RowSettings):
    """The settings of the network and its training, besides those for the rows."""

    features: tuple[str, ...] = setting(
        (),
        "Features",
        "Extra inputs, with commas between: products, squares, sines, or one such as x1*x2.",
        feature_list,
        Effect.REDRAW,
        "LIST",
        only_for="table",
    )
    network: str | None = setting(
        None,
        "Network",
        "The network as text, or a file of it, such as 'h = relu(dense(x, 8)); h + dense(h, 8)'. "
        "The output layer is added for you.",
        _network,
        Effect.REDRAW,
        "TEXT",
        replaces=(*SHORT_FORMS, "weights"),
    )
    nnum: tuple[int, ...] = setting(
        (4,),
        "Hidden units",
        "Hidden units: 0 for no hidden layer, 4,3 for two layers.",
        HIDDEN,
        Effect.REDRAW,
        short="-n",
        also=("hidden",),
        replaces=("network", "weights"),
    )
    skip: bool = setting(
        False,
        "Skip",
        "Wire the inputs straight to the output layer too.",
        Switch(),
        Effect.REDRAW,
        only_for="table",
    )
    lr: float = setting(
        1.0,
        "Learning rate",
        "The learning rate η. Unless it is given, data and datasets get a smaller one if 1 would overshoot.",
        Number(),
        Effect.LIVE,
        "X",
        also=("learning_rate",),
    )
    maxit: int = setting(
        6000,
        "Max epochs",
        "Stop after this many epochs; 0 only evaluates.",
        Whole(),
        Effect.LIVE,
        also=("epochs",),
    )
    conv: float | None = setting(
        None,
        "Convergence",
        "Stop when an epoch changes the loss by less than this. Without it, a flat start does not count.",
        Number(),
        Effect.LIVE,
        "X",
        also=("tol",),
    )
    init: str = setting(
        "glorot",
        "Start",
        "How the weights are drawn. glorot, U(±√(6/(fan-in + fan-out))), is what PyTorch calls Xavier; "
        "xavier is the article's U(±1/√fan-in).",
        Choice(STARTS),
        Effect.REDRAW,
        replaces=("lim", "weights"),
        only_for="table",
    )
    lim: tuple[float, float] | None = setting(
        None,
        "Limits",
        "Draw weights and biases from U(LO, HI). 0 0 means glorot, and 1 1 suggested.",
        limits,
        Effect.REDRAW,
        "LO HI",
        replaces=("init", "weights"),
        only_for="table",
    )
    seed: int | None = setting(
        None, "Seed", "The same seed gives the same run. With none, one is drawn.", Whole(), Effect.REDRAW
    )
    weights: Weights | None = setting(
        None,
        "Weights file",
        "Start from the weights in a JSON file, which sets the shape.",
        _weights,
        Effect.REDRAW,
        "FILE",
    )
    activation: str = setting(
        "sigmoid",
        "Hidden activation",
        "The hidden units' activation, or one for each layer with commas between.",
        _HiddenActivations(ACTIVATIONS),
        Effect.RESTART,
    )
    output_activation: str | None = setting(
        None,
        "Output activation",
        "The outputs' activation: sigmoid, softmax for three or more classes, "
        "or tanh or linear to reach the targets.",
        Choice(ACTIVATIONS),
        Effect.RESTART,
        only_for="table",
    )
    loss: str | None = setting(
        None,
        "Loss",
        "log for a sigmoid or softmax output, and otherwise squared, ½(Y − y)². mse is PyTorch's MSELoss.",
        Choice(dict.fromkeys(loss.name for loss in LOSSES)),
        Effect.RESTART,
        only_for="table",
    )
    reduction: str = setting(
        "mean",
        "Reduction",
        "Average the loss over rows, or sum it.",
        Choice(("mean", "sum")),
        Effect.LIVE,
        only_for="table",
    )
    batch: int | None = setting(
        None,
        "Batch size",
        "Update after every N rows, not all; 1 is online learning.",
        Whole(1),
        Effect.LIVE,
        also=("batch_size",),
    )
    shuffle: bool = setting(
        False, "Shuffle", "Take the rows in a new order each epoch.", Switch(), Effect.LIVE
    )
    optimizer: str = setting(
        "sgd",
        "Optimizer",
        "How a gradient becomes a step. rmsprop and adam want an η near 0.03.",
        Choice(OPTIMIZERS),
        Effect.LIVE,
    )
    momentum: float = setting(
        0.9,
        "Momentum",
        "The share of its last step that the momentum optimizer keeps.",
        Number(0, 1),
        Effect.LIVE,
        "X",
    )
    l1: float = setting(
        0.0, "L1 penalty", "Add λ·sign(W) to each weight's gradient.", Number(), Effect.LIVE, "X"
    )
    l2: float = setting(0.0, "L2 penalty", "Add λ·W to each weight's gradient.", Number(), Effect.LIVE, "X")
    clip: float = setting(
        0.0, "Clip", "Shorten a longer gradient to this norm; 0 never does.", Number(), Effect.LIVE, "X"
    )
