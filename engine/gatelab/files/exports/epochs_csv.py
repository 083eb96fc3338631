"""Every epoch as a line of CSV. The timeline keeps only a thinned curve, so the run is replayed."""

import csv
import io
from collections.abc import Iterator

from gatelab.graph.arrays import quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.train.trainer import Trainer

MOST_PARAMETERS = 1000  # with more, the columns hold only the losses


def history(now: Snapshot) -> Iterator[bytes]:
    shown = now.layout.size if now.layout.size <= MOST_PARAMETERS else 0
    tested = ["test_loss", "test_accuracy"] if any(s.setup.test for s in now.timeline.segments) else []
    # A parameter's name starts with its unit's, which is ours, so no cell can be taken for a formula.
    yield _lines([["epoch", "loss", *tested, *map(now.layout.name, range(shown))]])
    for segment, end in now.timeline.spans(now.epoch + 1):
        trainer = Trainer(segment.setup, segment.rates, segment.start.params)
        for first in range(segment.start.epoch, end, segment.setup.brief):
            rows = []
            with quietly():
                for epoch in range(first, min(first + segment.setup.brief, end)):
                    begun = epoch > segment.start.epoch
                    loss = float(trainer.epoch(epoch - 1)) if begun else trainer.resume(segment.start)
                    test = segment.setup.tested(trainer.params) or [None] * len(tested)
                    rows.append([epoch, loss, *test, *trainer.params[:shown].tolist()])
            yield _lines(rows)


def _lines(rows: list[list[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
