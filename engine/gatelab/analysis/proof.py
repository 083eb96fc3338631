"""What one neuron can do, as a lecturer would write it: the proof, and the cycle of Rosenblatt's rule."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from gatelab.analysis.separability import Contradiction, Separator, separate
from gatelab.data.table import Table
from gatelab.data.targets import Classes
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import exact, short
from gatelab.text.wording import aligned, listed


def proof(setup: Setup) -> Iterator[str]:
    """For each output, a line that separates the rows, or the inequalities that contradict each other."""
    table = setup.table
    if table.tokens:
        yield "These rows are text, and not points that a line could separate."
        return
    if table.classes and any(code.is_scaled for code in table.encoding.inputs):
        yield "The inputs are scaled. These numbers are for the scaled values, and not for those in the file."
    for output, name in enumerate(table.target_names):
        if isinstance(table.kind, Classes):
            yield f"For {table.class_names[output]} against the rest:"
        elif len(table.target_names) > 1:
            yield f"For {name}:"
        match separate(table, setup.features, output):
            case Separator(weights):
                line = _sum(zip(weights, (*setup.features.names, "")), "·", digits=None)
                yield f"Separable: one neuron is enough. It can fire when {line} > 0."
            case Contradiction() as found:
                yield from _contradiction(setup, output, found)
            case None if table.classes:
                yield "The rows lie too close together, or too far apart, to decide in floating point."
            case None:
                yield "The targets are not two-valued, so there are no classes to separate."


def named_rows(table: Table, rows: Iterable[int], most: int = 1) -> str:
    """Such as `(0,1) and (1,0)`, or `#7 and #12`."""
    return listed([f"({name})" if "," in name else name for name in map(table.row_name, rows)], most)


def boundary(setup: Setup) -> str:
    return {1: "threshold", 2: "line"}.get(len(setup.features.names), "plane")


def _contradiction(setup: Setup, output: int, found: Contradiction) -> Iterator[str]:
    table = setup.table
    names = setup.features.names
    bias = "w0" if "b" in names else "b"
    symbols = [*(f"w{k + 1}" for k in range(len(names))), bias]
    rows = np.column_stack([setup.features(table.inputs[list(found.rows)]), np.ones(len(found.rows))])
    high = table.targets[list(found.rows), output] > table.midpoint
    products = [f"{w}·{name}" for w, name in zip(symbols, names)] if len(names) < 5 else ["w·x"]
    neuron = " + ".join([*products, bias])
    yield "Not separable."
    yield f"To fire when {neuron} > 0, a neuron needs:"
    sides = [_sum(zip(row, symbols)) for row in rows]
    for row, side, fires in zip(found.rows, sides, high):
        yield f"  row ({table.row_name(row)}):  {side:>{max(map(len, sides))}} {'>' if fires else '<'} 0"
    total = _sum(zip((np.array(found.multipliers) * high) @ rows, symbols))  # the same for both classes
    factors = ["" if short(times) == "1" else f"{short(times)} × " for times in found.multipliers]
    multiples = [factor + named_rows(table, [row]) for factor, row in zip(factors, found.rows)]
    for fires in (True, False):
        parts = list(compress(multiples, high == fires))
        lead = "Adding" if len(parts) > 1 else "Taking"
        yield f"{lead} {listed(parts, len(parts))} gives {total} {'>' if fires else '<'} 0."
    yield f"Both cannot hold, so no {boundary(setup)} separates the rows."


def _sum(terms: Iterable[tuple[float, str]], times: str = "", digits: int | None = 4) -> str:
    """Such as `w1 − 2w2 + b`. With no `digits`, the factors are exact."""
    text = ""
    for factor, symbol in terms:
        if factor:
            size = short(abs(factor), digits) if digits else exact(abs(factor))
            term = size if not symbol else symbol if size == "1" else size + times + symbol
            text += f" {'−' if factor < 0 else '+'} {term}"
    return text.removeprefix(" + ").replace(" − ", "−", text.startswith(" − ")) or "0"


def cycle(now: Snapshot) -> list[Array]:
    """The weights after each update until they are the present ones again, if they soon are."""
    if not now.setup.rosenblatt or now.solved or now.settings.shuffle or now.setup.optimizer.memory:
        return []
    trainer = now.setup.trainer(now.rates)
    trainer.take_up(now.epoch, [now.params], now.state.updates)
    seen = [now.params]
    tolerance = 1e-9 * min(now.settings.lr, 1)
    for _ in range(now.setup.stride):
        seen += [params for (params,) in trainer.updates()]
        with quietly():
            if np.abs(seen[-1] - now.params).max() < tolerance:
                return seen
    return []


def cycle_lines(now: Snapshot, most: int = 13) -> list[str]:
    states = cycle(now)
    names = [now.layout.name(index) for index in range(min(now.layout.size, 7))]
    lines = aligned([names, *([short(w) for w in state[:7]] for state in states[:most])])
    ending = ["  …"] if len(states) > most else []
    return ["Rosenblatt's rule goes round this cycle, one update a line:", *lines, *ending] if states else []
