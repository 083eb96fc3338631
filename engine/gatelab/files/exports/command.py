"""The shell command that gives a set-up. Hand-made weights and rows travel with it, as here-documents."""

import csv
import io
import shlex
from contextlib import suppress
from math import isnan

import msgspec
import numpy as np

from gatelab.data.readers import as_table
from gatelab.data.table import Table
from gatelab.lab.settings import CLOUD, flag
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError
from gatelab.text.numerals import exact


def command(now: Snapshot) -> str:
    start = Snapshot(now.timeline, now.timeline.segments[0].start)
    settings, setup = start.settings, start.setup
    defaults = settings.defaults
    words, documents = ["gatelab", *["rnn"] * settings.recurrent, "train"], []
    apart = ("data", "outputs", "weights", *(() if settings.dataset or settings.recurrent else CLOUD))
    for name in settings.in_force:
        if name not in apart and (text := settings.text(name)) != defaults.text(name):
            values = [] if text == "on" else text.split() if name == "lim" else [text]
            words += [flag(name), *map(shlex.quote, values)]
    if table := settings.data:
        words += ["--outputs", str(len(table.target_names)), "--data"]
        words.append(shlex.quote(table.name) if _is_on_disk(table) else "/dev/fd/3 3<<'END'")
        documents += [] if _is_on_disk(table) else [_rows(table)]
    if settings.weights or (start.params != setup.start(setup.seed)).any() or (start.rates != 1).any():
        words.append("--weights /dev/fd/4 4<<'END'")
        documents.append(msgspec.json.encode(start.weights).decode() + "\n")
    later = "# Changes made after epoch 0 are not in this command; a saved experiment keeps them.\n"
    return (
        later * (len(now.timeline.segments) > 1)
        + " ".join(words)
        + "\n"
        + "".join(f"{text}END\n" for text in documents)
    )


def _is_on_disk(table: Table) -> bool:
    with suppress(InputError):
        if not table.name.startswith("/dev/"):
            found = as_table(table.name, len(table.target_names))
            return np.array_equal(found.inputs, table.inputs) and np.array_equal(
                found.targets, table.targets, True
            )
    return False


def _rows(table: Table) -> str:
    text = io.StringIO()
    rows = np.hstack([table.inputs, table.targets]).tolist()
    cells = ([("x" if isnan(value) else exact(value)) for value in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([table.input_names + table.target_names, *cells])
    return text.getvalue()
