"""Recurrent cells, as PyTorch has them, with its second bias at 0. Each is only its forward step.

A step takes its matrices W by their letters, the input x, and the states that the step before left. It gives
a layer for each matrix, and the new states.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from math import sqrt

import numpy as np

from gatelab.graph.arrays import Array, Indices
from gatelab.graph.functions import UNITS, with_bias
from gatelab.graph.nodes import Node, constant
from gatelab.graph.scan import Carried, Scan
from gatelab.nn.activations import ACTIVATIONS, Activation, sigmoid
from gatelab.nn.builder import Builder
from gatelab.nn.layer import Layer, layer
from gatelab.nn.layout import BIAS, Block, Start
from gatelab.nn.random_numbers import MEMORY_SPANS, ROTATION, normal, uniform
from gatelab.nn.starts import LIMITS, spectral_radius

Matrices = Mapping[str, Node]
Step = tuple[list[Layer], list[Node]]


def _plain(f: Activation, W: Matrices, x: Node, H: Node) -> Step:
    h = layer(f, W["h"], with_bias(H, x))
    return [h], [h.Y]


def _gru(tanh: Activation, W: Matrices, x: Node, H: Node) -> Step:
    sources = with_bias(H, x)
    r = layer(sigmoid, W["r"], sources)  # reset: how much of the old state the candidate sees
    z = layer(sigmoid, W["z"], sources)  # update: how much of the old state is kept
    Wnh = W["n"][:, : H.shape[UNITS]]
    Wnx = W["n"][:, H.shape[UNITS] :]
    Z = Wnx @ with_bias(x) + r.Y * (Wnh @ H)
    n = Layer(tanh, W["n"], sources, Z, tanh(Z))  # the candidate
    return [r, z, n], [(1 - z.Y) * n.Y + z.Y * H]


def _lstm(tanh: Activation, W: Matrices, x: Node, H: Node, c: Node) -> Step:
    sources = with_bias(H, x)
    i = layer(sigmoid, W["i"], sources)  # input: how much of the candidate is written
    f = layer(sigmoid, W["f"], sources)  # forget: how much of the old state is kept
    g = layer(tanh, W["g"], sources)  # the candidate
    o = layer(sigmoid, W["o"], sources)  # output: how much of the state is shown
    c = f.Y * c + i.Y * g.Y
    return [i, f, g, o], [o.Y * tanh(c), c]


@dataclass(frozen=True, eq=False)
class Cell:
    """A kind of recurrent layer: its step, and the names of its weights and states."""

    name: str
    step: Callable[..., Step]
    blocks: tuple[str, ...]  # the letters of its blocks of weights, in PyTorch's order
    states: tuple[str, ...] = ("H",)  # the last is the one that carries the memory
    candidate: str = "h"  # the block that would be a plain cell, if the gates were taken away
    keeps: str | None = None  # the gate that keeps the state
    writes: str | None = None  # a separate gate that writes to it

    @property
    def gated(self) -> bool:
        return self.keeps is not None

    def __call__(self, net: Builder, a: Node, units: int, activation: str = "tanh") -> Node:
        """The state H at every place."""
        x, inputs = _as_sequence(net, a)
        steps, _, rows = x.shape
        hidden = net.new_units(units)
        W: dict[str, Node] = {}
        for letter in self.blocks:
            block = Block(
                net.new_units(units, letter) if self.gated else hidden,
                (*hidden, *inputs, BIAS),
                arrays=_arrays,
                restart=partial(_start, self, letter, steps),
                goes_on=bool(W),
            )
            W[letter] = net.weights(block)

        scan = Scan(steps)
        before = [Carried(scan, constant(0, (units, rows))) for _ in self.states]
        layers, after = self.step(ACTIVATIONS[activation], W, x, *before)
        for old, new in zip(before, after):
            old.after = new

        for gate in layers:
            net.add(gate)
        H, *others = after
        for symbol, state in zip(self.states[1:], others):
            net.name(state, net.new_units(units, symbol))
        return net.name(H, hidden)


plain = Cell("rnn", _plain, ("h",))
gru = Cell("gru", _gru, ("r", "z", "n"), candidate="n", keeps="z")
lstm = Cell("lstm", _lstm, ("i", "f", "g", "o"), states=("H", "c"), candidate="g", keeps="f", writes="i")

CELLS = {cell.name: cell for cell in (plain, gru, lstm)}


def _as_sequence(net: Builder, a: Node) -> tuple[Node, tuple[str, ...]]:
    """With its inputs' names. An image is read line by line, and a row with no places unit by unit."""
    if a.ndim == 4:
        down, across, _, rows = a.shape
        inputs = tuple(f"{channel}[{v + 1}]" for v in range(across) for channel in net.units(a))
        return a.reshaped(down, len(inputs), rows), inputs
    return (a, net.units(a)) if a.ndim == 3 else (a[:, None], ("x",))


def _arrays(block: Indices) -> dict[str, Indices]:
    n = len(block)
    return {"Whh": block[:, :n], "Wxh": block[:, n:-1], "bh": block[:, -1]}


def _start(cell: Cell, letter: str, steps: int, W: Array, noise: Array, start: Start) -> None:
    """Whh from U(±1/√n) unless it is asked for in another way, and Wxh from U(±1).

    The gates get Tallec and Ollivier's chrono start, unless the bias is given. A gate with the bias ln τ
    keeps τ/(1 + τ) of the state at each step, and so remembers for about τ steps. Each unit gets its own τ,
    from U(1, T − 1). A separate input gate starts as far shut as that one is open.
    """
    if start.how not in LIMITS:
        return
    n = len(W)
    W[:, n:-1] = noise[:, n:-1]
    Whh = W[:, :n]
    Whh[...] = np.eye(n) if start.whh == "identity" else noise[:, :n] / sqrt(n)
    if start.whh == "orthogonal":
        gaussians = normal((len(cell.blocks), n, n), start.seed, ROTATION)
        Q, R = np.linalg.qr(gaussians[cell.blocks.index(letter)])
        Whh[...] = Q * np.sign(R.diagonal())  # which makes every orthogonal matrix equally likely
    if start.radius is not None:
        Whh *= start.radius / spectral_radius(Whh)

    τ = 1 + uniform((n,), start.seed, MEMORY_SPANS) * max(steps - 2, 0)
    if letter == cell.keeps:
        W[:, -1] = np.log(τ) if start.forget_bias is None else start.forget_bias
    elif letter == cell.writes and start.forget_bias is None:
        W[:, -1] = -np.log(τ)
