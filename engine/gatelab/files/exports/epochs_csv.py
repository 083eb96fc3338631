"""Every epoch as a line of CSV. The timeline keeps only a thinned curve, so the run is replayed."""

import csv
import io
from collections.abc import Iterator

from gatelab.lab.snapshot import Snapshot

MOST_PARAMETERS = 1000  # with more, the columns hold only the losses


def history(now: Snapshot) -> Iterator[bytes]:
    shown = now.layout.size if now.layout.size <= MOST_PARAMETERS else 0
    tested = ["test_loss", "test_accuracy"] if any(s.setup.test for s in now.timeline.segments) else []
    # A parameter's name starts with its unit's, which is ours, so no cell can be taken for a formula.
    yield _lines([["epoch", "loss", *tested, *map(now.layout.name, range(shown))]])
    for segment, end in now.timeline.spans(now.epoch + 1):
        setup = segment.setup
        start = segment.start
        trainer = setup.trainer(segment.rates, start.epoch)
        trainer.take_up(start.epoch, [start.params, *start.memory], start.updates)
        epoch = start.epoch
        while epoch < end:
            stretch = trainer.train(min(setup.stride, end - epoch))
            rows = []
            for params, loss in zip(stretch.params[:-1], stretch.losses.tolist()):
                test = setup.tested(params) or [None] * len(tested)
                rows.append([epoch, loss, *test, *params[:shown].tolist()])
                epoch += 1
            yield _lines(rows)


def _lines(rows: list[list[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
