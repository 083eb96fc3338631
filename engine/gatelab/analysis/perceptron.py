"""Rosenblatt's rule never settles on rows that no line separates. It comes back to where it has been."""

import numpy as np

from gatelab.graph.arrays import Array, frozen, quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short
from gatelab.text.wording import aligned
from gatelab.train.trainer import Trainer


def cycle(now: Snapshot) -> list[Array]:
    """The weights after each update until they are the present ones again, if they soon are."""
    if not now.setup.rosenblatt or now.solved or now.settings.shuffle or now.setup.optimizer.memory:
        return []
    trainer, seen = Trainer(now.setup, now.rates, now.params), [now.params]
    with quietly():
        tolerance = 1e-9 * min(now.settings.lr, 1)
        for epoch in range(now.epoch, now.epoch + now.setup.brief):
            trainer.evaluate()
            for trace in trainer.passes(epoch):
                trainer.update(trace.backward())
                seen.append(frozen(trainer.params))
            if np.abs(trainer.params - now.params).max() < tolerance:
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
