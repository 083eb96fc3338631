"""Recurrent cells, as PyTorch has them, with its second bias at 0. Each is only its forward step.

A step takes its matrices W by name, the input x, and the states that the step before left. It gives every
quantity that has a name, the new states among them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gatelab.graph.functions import with_bias
from gatelab.graph.nodes import Node
from gatelab.nn.activations import Activation, sigmoid

Named = Mapping[str, Node]


def _plain(f: Activation, W: Named, x: Node, H: Node) -> Named:
    Z = W["h"] @ with_bias(H, x)
    return {"Z": Z, "H": f(Z)}


def _gru(tanh: Activation, W: Named, x: Node, H: Node) -> Named:
    sources = with_bias(H, x)
    r = sigmoid(W["r"] @ sources)  # reset: how much of the old state the candidate sees
    z = sigmoid(W["z"] @ sources)  # update: how much of the old state is kept
    n = tanh(W["nx"] @ with_bias(x) + r * (W["nh"] @ H))  # the candidate
    return {"r": r, "z": z, "n": n, "H": (1 - z) * n + z * H}


def _lstm(tanh: Activation, W: Named, x: Node, H: Node, C: Node) -> Named:
    sources = with_bias(H, x)
    i = sigmoid(W["i"] @ sources)  # input: how much of the candidate is written
    f = sigmoid(W["f"] @ sources)  # forget: how much of the old state is kept
    g = tanh(W["g"] @ sources)  # the candidate
    o = sigmoid(W["o"] @ sources)  # output: how much of the state is shown
    C = f * C + i * g
    return {"i": i, "f": f, "g": g, "o": o, "C": C, "H": o * tanh(C)}


@dataclass(frozen=True)
class Cell:
    name: str
    step: Callable[..., Named]
    blocks: tuple[str, ...]  # the letters of its blocks of weights, in PyTorch's order
    torch: str  # one step in PyTorch, of x_t, state, and the stacked Wxh, Whh and bh
    states: tuple[str, ...] = ("H",)  # the last is the one that carries the memory
    candidate: str = "h"  # the block that would be a plain cell, if the gates were taken away
    keeps: str | None = None  # the gate that keeps the state
    writes: str | None = None  # a separate gate that writes to it
    split: str | None = None  # a block that is used as two matrices: one for H, and one for x and the bias

    @property
    def gated(self) -> bool:
        return self.keeps is not None


plain = Cell("rnn", _plain, ("h",), "[f(x_t @ Wxh.T + state[0] @ Whh.T + bh)]")
gru = Cell(
    "gru",
    _gru,
    ("r", "z", "n"),
    "[torch.gru_cell(x_t, state[0], Wxh, Whh, bh, 0 * bh)]",
    candidate="n",
    keeps="z",
    split="n",
)
lstm = Cell(
    "lstm",
    _lstm,
    ("i", "f", "g", "o"),
    "torch.lstm_cell(x_t, state, Wxh, Whh, bh, 0 * bh)",
    states=("H", "C"),
    candidate="g",
    keeps="f",
    writes="i",
)

CELLS = {cell.name: cell for cell in (plain, gru, lstm)}
