"""`gatelab train`, with its `--until` and `--watch`."""

import sys
from collections.abc import Iterator
from math import isfinite
from typing import Any

import click
import numpy as np

import gatelab
from gatelab import Experiment, Snapshot
from gatelab.data.text import pairs_loss
from gatelab.experiments.debugging.conditions import Condition
from gatelab.experiments.debugging.watches import Watch, sampled
from gatelab.experiments.runnable import Pause
from gatelab.experiments.session import Session
from gatelab.lab.prediction import predict_test
from gatelab.lab.settings import blaming
from gatelab.text.numerals import short
from gatelab.text.sparkline import sparkline
from gatelab_tui.cli.export import Files, file_options
from gatelab_tui.cli.options import experiment, json_option, print_json, setting_options
from gatelab_tui.cli.progress import Progress
from gatelab_tui.cli.report import report

_BARS = 32
_UNTIL_HELP = "Stop at the first epoch where this holds, such as 'loss < 0.1' or solved."
_WATCH_HELP = "Follow a number over the run, such as h1.x2 or accuracy. Repeatable."


class Debugging:
    """The conditions of `--until` and the names of `--watch`, which it takes out of the options."""

    def __init__(self, options: dict[str, Any]) -> None:
        with blaming("until"):
            self._conditions = [Condition(text) for text in dict.fromkeys(options.pop("until", ()))]
        with blaming("watch"):
            self._watches = [Watch(text) for text in dict.fromkeys(options.pop("watch", ()))]

    def check(self, lab: Experiment) -> None:
        with blaming("until"):
            for condition in self._conditions:
                condition.check_for_a_run(lab)
        with blaming("watch"):
            for watch in self._watches:
                watch.check_for_a_run(lab)

    def run(self, lab: Experiment, seconds: float) -> Pause | None:
        held = next((condition for condition in self._conditions if condition.holds(lab)), None)
        return lab.run(seconds=seconds, until=held, breakpoints=self._conditions)

    def session(self, lab: Experiment) -> Session:
        session = Session.of(lab)
        session.breakpoints = [condition.text for condition in self._conditions]
        session.watches = [watch.text for watch in self._watches]
        return session

    def json(self, lab: Experiment) -> dict[str, object]:
        """Each watch at every epoch. JSON has no word for a number that is not finite."""
        watches = {
            watch.text: [value if isfinite(value) else None for value in lab.watch(watch.text).tolist()]
            for watch in self._watches
        }
        return {"watches": watches} if watches else {}

    def lines(self, lab: Experiment) -> Iterator[str]:
        if self._conditions or self._watches:
            yield ""
        if lab.hit:
            yield f"Stopped at epoch {lab.epoch}, the first where {lab.hit.condition.text}."
        else:
            yield from (
                f"At no epoch up to {lab.epoch} did this hold: {one.text}" for one in self._conditions
            )
        for watch in self._watches:
            epochs, values, _ = sampled(watch, lab.snapshot)
            values = values[epochs <= lab.epoch]
            places = epochs.searchsorted(np.linspace(0, lab.epoch, min(_BARS, lab.epoch + 1)))
            yield f"{watch.text}: {short(values[0])} {sparkline(values[places])} {short(values[-1])}"


@click.command()
@setting_options()
@click.option("--until", metavar="CONDITION", multiple=True, help=_UNTIL_HELP)
@click.option("--watch", metavar="NAME", multiple=True, help=_WATCH_HELP)
@file_options
@json_option
def train(as_json: bool, **options: Any) -> None:
    """Train a network and print a report."""
    files = Files(options)
    debugging = Debugging(options)
    lab = experiment(options, is_reported=not as_json)
    debugging.check(lab)
    with Progress(saving=bool(files.paths)) as progress:
        while not (stop := debugging.run(lab, seconds=0.25)) and not progress.interrupted:
            if progress.is_due:  # the loss takes a pass over all the rows
                loss = short(lab.snapshot.loss)
                progress.show(f"epoch {lab.epoch:,} of {lab.settings.maxit:,}, loss {loss}")
        progress.clear()
        # The files come first, since printing can fail or block. If they fail, the report is still printed.
        try:
            if files.paths:
                files.write(debugging.session(lab))
        finally:
            if as_json:
                print_json(_as_json(lab.initial, lab.snapshot, stop or "interrupted") | debugging.json(lab))
            else:
                click.echo("\n".join([report(lab.initial, lab.snapshot, stop), *debugging.lines(lab)]))
    sys.exit(progress.interrupted or int(stop == "diverged"))


def _as_json(start: Snapshot, now: Snapshot, stop: str) -> dict[str, object]:
    result: dict[str, object] = {
        "seed": now.settings.seed,
        "lr": now.settings.lr,
        "picked": {name: now.settings.text(name) for name in now.settings.picks},
        "epochs": now.epoch,
        "stop": stop,
        "solved": now.solved,
        "loss": now.loss,
        "accuracy": now.accuracy,
        "outputs": now.outputs.tolist(),
    }
    if now.tested:
        result |= {"test_loss": now.tested.loss, "test_accuracy": now.tested.accuracy}
    if prediction := predict_test(now):
        lines = prediction.rows.lines.astype(int).tolist()
        outputs = prediction.outputs.tolist()
        result["predictions"] = {"lines": lines, "outputs": outputs, "classes": prediction.classes}
    initial = start.weights
    if "data" in now.settings.names:
        result["data"] = _data(now)
    result |= {**_scores(now), "initial": initial.get("layers", initial)}
    return result | now.weights | {"findings": [finding.as_json() for finding in gatelab.findings(now)]}


def _data(now: Snapshot) -> dict[str, object]:
    table = now.table
    held_back = len(now.setup.test or ())
    return {
        "rows": len(table) + (0 if now.settings.test else held_back),
        "training_rows": len(table),
        "test_rows": held_back,
        "inputs": [code.name for code in table.encoding.inputs],
        "targets": [code.name for code in table.encoding.targets],
        "classes": table.class_names or None,
        "left_out": table.left_out,
        "notes": table.notes,
    }


def _scores(now: Snapshot) -> dict[str, object]:
    if now.settings.corpus:
        return {"pairs_loss": pairs_loss(now.table, now.setup.test or now.table)}
    if not now.table.classes:
        return {"r2": now.r2} | ({"test_r2": now.test_r2} if now.tested else {})
    scores: dict[str, object] = {}
    for prefix, score in (("", now.score), ("test_", now.test_score)):
        if score:
            scores |= {f"{prefix}baseline": score.baseline, f"{prefix}balanced_accuracy": score.balanced}
    matrices = {"confusion": now.confusion, "test_confusion": now.test_confusion}
    return scores | {key: counts.tolist() for key, counts in matrices.items() if counts is not None}
