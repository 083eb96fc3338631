"""Findings in the rows: what is odd about them, what this network can never give, and which it misses."""

from functools import lru_cache

import numpy as np

from gatelab.analysis.findings.signs import Seen, has_measured_rows, loss_per_token
from gatelab.analysis.proof import boundary, named_rows
from gatelab.analysis.separability import Contradiction, separate
from gatelab.data.encoding import Code
from gatelab.data.images import moved
from gatelab.data.scores import GOOD
from gatelab.data.sheet import Sheet
from gatelab.data.table import Table
from gatelab.data.text import pairs_loss
from gatelab.graph.arrays import Array
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short
from gatelab.text.wording import counted, percent

FAR = 10  # an outlier is this many times as far from its column's median as any ordinary value


def _columns(table: Table) -> list[tuple[Code, Array]]:
    """The inputs, and any targets that are a quantity, as the network sees them."""
    columns = list(zip(table.encoding.input_codes, table.inputs.T))
    return columns if table.classes else columns + list(zip(table.encoding.targets, table.targets.T))


def outlier(now: Snapshot) -> Seen:
    if not now.settings.data or now.table.image:  # a pixel that is seldom lit is not a typing error
        return None
    place = "line" if isinstance(now.settings.data, Sheet) else "row"
    test = now.setup.test
    return _outlier(now.table, place) or (_outlier(test, f"test {place}") if test else None)


@lru_cache(maxsize=4)  # the app asks again for every frame
def _outlier(table: Table, place: str) -> Seen:
    for code, values in _columns(table):
        distances = np.abs(values - np.median(values))
        steps = np.unique(distances)
        steps = steps[max(3, len(steps) // 2) :]  # a column of a few values has no ordinary range
        gaps = np.flatnonzero(steps[1:] > FAR * steps[:-1])
        if not len(gaps):
            continue
        is_far = distances > steps[gaps[0]]
        count = int(is_far.sum())
        if count > max(1, len(values) / 10):
            continue
        row = int(distances.argmax())
        line = row + 1 if table.lines is None else int(table.lines[row])
        written = code.unscaled(values)
        low = float(written[~is_far].min())
        high = float(written[~is_far].max())
        rest = "the rest of that column runs" if count == 1 else f"all but {count:,} of its values run"
        sentence = (
            f"On {place} {line}, {code.name} is {written[row]:.8g}, "
            f"while {rest} from {short(low, 3)} to {short(high, 3)}"
        )
        return sentence, {"column": code.name, "line": line, "value": float(written[row]), "count": count}
    return None


def unscaled(now: Snapshot) -> Seen:
    is_as_written = isinstance(now.settings.data, Sheet) and not now.table.encoding.is_scaled
    return _unscaled(now.table) if is_as_written else None


@lru_cache(maxsize=2)
def _unscaled(table: Table) -> Seen:
    """A column passes ±20, or else every input is nearly constant."""
    ranges = [(code.name, float(np.nanmin(x)), float(np.nanmax(x))) for code, x in _columns(table)]
    name, low, high = max(ranges, key=lambda column: max(-column[1], column[2]))
    if max(-low, high) <= 20:
        name, low, high = max(ranges[: len(table.input_names)], key=lambda column: column[2] - column[1])
        if not 0 < high - low < 0.05:
            return None
    sentence = f"{name} runs from {short(low)} to {short(high)}, where the network expects about −1 to 1"
    return sentence, {"column": name, "low": low, "high": high}


def out_of_range(now: Snapshot) -> Seen:
    f = now.model.activations[-1]
    if f.competes:
        sums = np.nan_to_num(now.table.targets.sum(axis=1), nan=1)
        total = float(sums[np.abs(sums - 1).argmax()])
        if abs(total - 1) > 0.05:
            sentence = f"The {f.name} outputs add up to 1, but a row's targets add up to {short(total)}"
            return sentence, {"activation": f.name, "total": total}
    low, high = now.table.span
    lowest, highest = f.span
    slack = 0.05 * (high - low)
    if low >= lowest - slack and high <= highest + slack:
        return None
    side, target, limit = ("above", high, highest) if high > highest + slack else ("below", low, lowest)
    which = "a scaled target" if now.table.encoding.targets[0].is_scaled else "a target"
    sentence = f"A {f.name} output never goes {side} {short(limit)}, but {which} is {short(target)}"
    return sentence, {"activation": f.name, "target": target, "limit": float(limit)}


def not_separable(now: Snapshot) -> Seen:
    """No line separates the rows. The proof needs only the rows, and not the run."""
    table = now.table
    if len(table.class_names) > 2:
        return None  # where the largest of several outputs wins, no class needs a line of its own
    for output, targets in enumerate(table.targets.T):
        if isinstance(proof := separate(table, now.setup.features, output), Contradiction):
            low = [row for row in proof.rows if targets[row] < table.midpoint]
            high = [row for row in proof.rows if targets[row] > table.midpoint]
            line = boundary(now.setup)
            sentence = f"No {line} separates {named_rows(table, low, 3)} from {named_rows(table, high, 3)}"
            sides = {"low": list(map(table.label, low)), "high": list(map(table.label, high))}
            return sentence, {"boundary": line, **sides}
    return None


def conflict(now: Snapshot) -> Seen:
    if not (lines := now.table.conflict):
        return None
    return f"In the data, {lines}, so no network can get every row right", {"conflict": lines}


def rare_class(now: Snapshot) -> Seen:
    """A class with under half the rows of the commonest, of which under half are right."""
    names = now.table.class_names
    if now.divergence or not names or not has_measured_rows(now):
        return None
    for score, noun in ((now.score, "training row"), (now.test_score, "test row")):
        if score is None:
            break
        sizes = score.class_sizes
        recalls = np.where((sizes > 0) & (2 * sizes < sizes.max()), score.recalls, 1)
        worst = int(recalls.argmin())
        if recalls[worst] < 0.5:
            rows = int(sizes[worst])
            right = round(recalls[worst] * rows)
            share = percent(rows / sizes.sum())
            sentence = (
                f"Class {names[worst]} is rare ({share}), and it gets {right:,} of its {counted(rows, noun)}"
            )
            return f"{sentence} right", {"class": names[worst], "rows": rows, "right": right}
    return None


def overfitting(now: Snapshot) -> Seen:
    assert now.test_score
    own = now.score.value
    unseen = now.test_score.value
    evidence = {"score": own, "test_score": unseen, "measure": "accuracy" if now.table.classes else "r2"}
    if now.table.classes:
        return f"It gets {percent(own)} of its own rows but {percent(unseen)} of the test rows", evidence
    return f"R² is {short(own, 3)} on its own rows but {short(unseen, 3)} on the test rows", evidence


def tied_to_place(now: Snapshot) -> Seen:
    """Some of its own pictures are moved one pixel sideways, towards the middle so that little is lost."""
    table = now.table
    if not table.class_names or not now.model.reads_each_pixel:
        return None
    rows = np.arange(0, len(table), len(table) // 64 + 1)
    pictures = table.inputs[rows].reshape(-1, *table.image)
    columns = (pictures - pictures.min()).sum(axis=(1, 2))
    is_on_the_right = columns @ np.linspace(-1, 1, columns.shape[1]) > 0
    after = np.where(is_on_the_right[:, None, None, None], moved(pictures, 0, -1), moved(pictures, 0, 1))
    answers = table.predicted(now.trace_of(after.reshape(len(rows), -1)).answers)
    share = float(np.mean(answers == table.true_classes[rows]))
    if share > now.score.value - 0.2:
        return None
    sentence = f"Moved by one pixel, {percent(share)} of {len(rows)} of its own pictures are still right"
    sentence += ": a dense layer has separate weights for each place"
    return sentence, {"moved_score": share, "rows": len(rows)}


def memorised(now: Snapshot) -> Seen:
    own = now.accuracy
    unseen = now.tested.accuracy if now.tested else None
    # A few sequences can all be right by luck, so the outputs must be near their targets too.
    if own is None or unseen is None or now.settings.fresh or own < GOOD or now.errors.mean() > 0.25:
        return None
    sentence = f"It gets {percent(own)} of its own sequences but {percent(unseen)} of unseen ones"
    return sentence, {"score": own, "test_score": unseen}


def by_heart(now: Snapshot) -> Seen:
    """On its own lines of a corpus it beats counting pairs, and on unseen lines it does clearly worse."""
    if not (now.settings.corpus and now.tested):
        return None
    own = loss_per_token(now, unseen=False)
    unseen = loss_per_token(now)
    if not own < min(pairs_loss(now.table, now.table), 0.8 * unseen):
        return None
    sentence = f"The loss is {short(own, 3)} on its own lines but {short(unseen, 3)} on unseen ones"
    return sentence, {"score": own, "test_score": unseen, "measure": "loss"}
