"""What there is to see in a network that reads sequences: where it looks, and what it makes of each token."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gatelab.analysis.heads import Head
from gatelab.analysis.once import once
from gatelab.data.table import Table
from gatelab.data.text import typed_row
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.trace import Trace
from gatelab.text.errors import InputError

_MARKS = {"start": "▸", "end": "◂", "space": "␣", "star": "*"}


def mark(label: str) -> str:
    """A token in one character."""
    return _MARKS.get(label, "◌" if label.startswith("U+") else label)


@dataclass(frozen=True, eq=False)
class Reading:
    """One sequence, and the network's pass over it."""

    labels: list[str]  # of its places: their tokens, or else their numbers
    inputs: Array  # as a row of the table has them
    targets: Array
    trace: Trace

    def pairs(self, head: Head, symbol: str = "share") -> Array:
        """One of a head's values for each pair of places, as [query][key]."""
        length = len(self.labels)
        return self.trace[head.nodes[symbol]][:length, head.number, :length, 0]

    def chances(self, place: int, temperature: float = 1) -> Array:
        """Each token's probability of coming after a place: softmax(Z / temperature)."""
        Z = self.trace.output.Z[place, :, 0]
        with quietly():
            odds = np.exp((Z - Z.max()) / temperature) if temperature else np.arange(len(Z)) == Z.argmax()
            chances: Array = np.nan_to_num(odds / odds.sum())
        return chances


def readable(now: Snapshot, typed: str) -> str:
    """A typed text, or nothing if this network cannot read it, as after a change of corpus."""
    with suppress(InputError):
        if typed and now.table.tokens:
            typed_row(now.table, typed)
            return typed
    return ""


@lru_cache(maxsize=4)
def reading(now: Snapshot, row: int = 0, typed: str = "", is_steady: bool = True) -> Reading:
    """The pass over a row of the table, or over a typed text in its place.

    Lookup has new rows in every epoch, so a steady picture is of one of its unseen rows.
    """
    table = now.setup.test if is_steady and now.setup.is_lookup and now.setup.test else now.table
    inputs, targets = table.inputs[row], table.targets[row]
    labels = [str(place + 1) for place in range(now.model.places[0])]
    if table.tokens:
        length = np.flatnonzero(~np.isnan(targets))[-1] + 1
        if typed:
            inputs, targets, length = typed_row(table, typed)
        labels = [table.tokens.labels[int(token)] for token in inputs[:length]]
        labels[0] = "start" if now.settings.corpus else labels[0]
    return Reading(labels, inputs, targets, now.trace_of(inputs[None], targets[None]))


def reach(now: Snapshot, read: Reading, place: int) -> Array:
    """‖∂C/∂x‖ at each place, as a share of the largest. For text, C is the loss at one `place` alone."""
    trace = read.trace
    if now.table.tokens:
        is_asked = np.arange(len(read.targets)) == place
        trace = now.trace_of(read.inputs[None], np.where(is_asked, read.targets, np.nan)[None])
    with quietly():
        gradient = trace[trace.graph.gradients[trace.graph.x]][: len(read.labels), :, 0]
        sizes: Array = np.hypot.reduce(np.abs(gradient), axis=1)
        return np.asarray(np.nan_to_num(sizes / sizes.max()))


class Embeddings(NamedTuple):
    """The tokens' embeddings in two dimensions, with the commonest token first."""

    labels: list[str]
    points: Array  # [token][across, up]
    how: str


def has_embeddings(now: Snapshot) -> bool:
    return now.model.sample.parts[0].function == "embed"


@once
def embeddings(now: Snapshot) -> Embeddings:
    """The embeddings along their first two principal components, in which they vary most."""
    assert now.table.tokens
    E = np.nan_to_num(now.params[now.layout.arrays[0]["W"]]).clip(-1e100, 1e100)
    units = E.shape[1]
    order = np.argsort(-_counts(now.table), kind="stable")
    labels = [now.table.tokens.labels[token] for token in order]
    if units <= 2:
        points = np.pad(E, ((0, 0), (0, 2 - units)))[order]
        return Embeddings(labels, points, "e1 across" + ", e2 up" * (units - 1))
    centred = (E - E.mean(axis=0))[order]
    variances, axes = np.linalg.eigh(centred.T @ centred)
    points = centred @ axes[:, :-3:-1]
    points *= np.where(points[:8].sum(axis=0) < 0, -1, 1)  # a fixed sign, so that the picture never flips
    kept = variances[-2:].sum() / variances.sum() if variances.any() else 1
    return Embeddings(labels, points, f"PCA: {kept:.0%} of the variance")


@lru_cache(maxsize=2)
def _counts(table: Table) -> Array:
    """How often each token is a target."""
    assert table.tokens
    tokens = table.targets[~np.isnan(table.targets)].astype(int)
    return np.bincount(tokens, minlength=len(table.tokens.alphabet)).astype(float)
