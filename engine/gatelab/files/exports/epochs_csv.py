"""Every epoch as a line of CSV. The timeline keeps only a thinned curve, so the run is replayed."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from math import isnan

import numpy as np

from gatelab.experiments.debugging.epochs import Epochs
from gatelab.experiments.debugging.watches import Watch
from gatelab.experiments.experiment import Experiment
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Moment
from gatelab.text.errors import InputError

MOST_PARAMETERS = 1000  # with more, the columns hold only the losses and the watches


def history(now: Snapshot, watches: Sequence[str] = ()) -> Iterator[bytes]:
    shown = now.layout.size if now.layout.size <= MOST_PARAMETERS else 0
    tested = ["test_loss", "test_accuracy"] if any(s.setup.test for s in now.timeline.segments) else []
    headings = ["epoch", "loss", *tested, *map(now.layout.name, range(shown))]
    watched = [watch for watch in _that_apply(watches, now) if watch.text not in headings]
    # No name can start with a sign, so no cell can be taken for a formula.
    yield csv_text([[*headings, *(watch.text for watch in watched)]]).encode()
    for segment, end in now.timeline.spans(now.epoch + 1):
        setup = segment.setup
        start = segment.start
        trainer = setup.trainer(segment.rates)
        trainer.take_up(start.epoch, [start.params, *start.memory], start.updates)
        first = start.epoch
        while first < end:
            log = trainer.train(min(setup.stride, end - first))
            epochs = Epochs(now.timeline, segment, first + np.arange(log.epochs), log.params[:-1].T)
            yield csv_text(_rows(epochs, watched, shown, bool(tested))).encode()
            first += log.epochs


def _rows(epochs: Epochs, watched: list[Watch], shown: int, has_test: bool) -> Iterator[tuple[object, ...]]:
    setup = epochs.setup
    # The loss is worked out as a snapshot's is, so that the two agree in the last digit.
    losses = [epochs.snapshot(n).loss for n in range(len(epochs))] if setup.rows.fresh else epochs.loss
    tests = [setup.tested(params) or (None, None) for params in epochs.params.T] if has_test else []
    watches = ([None if isnan(x) else x for x in watch.numbers(epochs).tolist()] for watch in watched)
    return zip(
        epochs.epoch.tolist(), map(float, losses), *zip(*tests), *epochs.params[:shown].tolist(), *watches
    )


def _that_apply(texts: Sequence[str], now: Snapshot) -> Iterator[Watch]:
    """A session's watches may be about another of its experiments."""
    lab = Experiment.at(Moment(now.timeline, now.state))
    for text in texts:
        with suppress(InputError):
            watch = Watch(text)
            watch.check_for_a_run(lab)
            yield watch


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
