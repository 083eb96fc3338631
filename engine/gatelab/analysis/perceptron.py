"""Rosenblatt's rule never settles on rows that no line separates. It comes back to where it has been."""

import numpy as np

from gatelab.graph.arrays import Array, quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short
from gatelab.text.wording import aligned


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
    rows = [
        [now.layout.name(index) for index in range(now.layout.size)],
        *([short(w) for w in state] for state in states),
    ]
    lines = aligned([row[:7] for row in rows[: most + 1]])
    ending = ["  …"] if len(states) > most else []
    return ["Rosenblatt's rule goes round this cycle, one update a line:", *lines, *ending] if states else []
