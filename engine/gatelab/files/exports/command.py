"""The shell command that gives a set-up. Hand-made weights and rows travel with it, as here-documents."""

import csv
import io
import shlex
from contextlib import suppress
from math import isnan

import msgspec
import numpy as np

from gatelab.data.clouds import ENCODER
from gatelab.data.readers import as_sheet
from gatelab.data.sheet import Sheet
from gatelab.data.spellings import DONT_CARES, GAPS_AMONG_NUMBERS, TRUTHS, is_number
from gatelab.data.table import Table
from gatelab.lab.row_settings import ROWS
from gatelab.lab.settings import Settings, flag
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError
from gatelab.text.numerals import exact

_COMMANDS = {"layered": "gatelab train", "recurrent": "gatelab rnn train"}
_LATER = "# Changes made after epoch 0 are not in this command; a saved experiment keeps them.\n"


def command(now: Snapshot) -> str:
    start = Snapshot(now.timeline, now.timeline.segments[0].start)
    settings = start.settings
    setup = start.setup
    is_inline = not all(_is_on_disk(rows) for rows in (settings.data, settings.test) if rows)
    words = [_COMMANDS[settings.family]]
    for name in settings.in_force:
        if _is_needed(settings, name) and not (is_inline and name in ROWS):
            words += _flag_words(settings, name)
    documents: dict[str, str] = {}
    weights = start.weights
    if is_inline:
        # These are the numbers that the network saw. With weights beside them, they are taken as written.
        words += ["--outputs", str(len(start.table.target_names))]
        words += ["--inputs", f"1-{len(start.table.input_names)}"]
        words += [] if start.table.classes else ["--task", "numbers"]
        documents["data"] = _rows(start.table)
        documents |= {"test": _rows(setup.test)} if setup.test else {}
        weights.pop("columns", None)
    is_drawn = (start.params == setup.start(setup.seed)).all() and (start.rates == 1).all()
    if is_inline or settings.weights or not is_drawn:
        documents["weights"] = msgspec.json.encode(weights).decode() + "\n"
    words += [f"{flag(name)} /dev/fd/{fd} {fd}<<'END'" for fd, name in enumerate(documents, 3)]
    warning = _LATER if len(now.timeline.segments) > 1 else ""
    return warning + " ".join(words) + "\n" + "".join(f"{text}END\n" for text in documents.values())


def _is_needed(settings: Settings, name: str) -> bool:
    if name == "weights" or (name in ("size", "noise") and not settings.dataset):
        return False
    might_be_picked = name == "lr" and bool(settings.data or (settings.dataset and settings.own_lr is None))
    is_encoders = name == "nnum" and settings.dataset == ENCODER
    follows_another = might_be_picked or is_encoders or name in settings.following_the_cell
    return follows_another or settings.text(name) != settings.defaults.text(name)


def _flag_words(settings: Settings, name: str) -> list[str]:
    text = settings.text(name)
    if isinstance(getattr(settings, name), bool):
        return [flag(name if getattr(settings, name) else f"no_{name}")]
    return [flag(name), *map(shlex.quote, text.split() if name == "lim" else [text])]


def _is_on_disk(rows: Sheet | Table) -> bool:
    """Does the file of that name still hold these rows?"""
    if isinstance(rows, Table) or rows.name.startswith("/dev/"):
        return False
    with suppress(InputError):
        found = as_sheet(rows.name)
        return (len(found.columns), found.marked) == (len(rows.columns), rows.marked) and all(
            (ours.name, ours.words) == (theirs.name, theirs.words)
            and np.array_equal(ours.values, theirs.values, equal_nan=True)
            for ours, theirs in zip(rows.columns, found.columns)
        )
    return False


def _rows(table: Table) -> str:
    text = io.StringIO()
    names = [_as_name(name) for name in table.input_names + table.target_names]
    rows = np.hstack([table.inputs, table.targets]).tolist()
    cells = ([("x" if isnan(value) else exact(value)) for value in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([names, *cells])
    return text.getvalue()


def _as_name(name: str) -> str:
    """A class such as `2` would not be taken for a header."""
    is_value = is_number(name) or name.lower() in {*TRUTHS, *DONT_CARES, *GAPS_AMONG_NUMBERS} - {"x"}
    return f"is {name}" if is_value else name
