"""From a sheet to the problem to learn: the rows to train on, those to test on, and notes on both."""

from dataclasses import replace
from math import prod

import numpy as np

from gatelab.data.dont_cares import Terms
from gatelab.data.encoder import classes_of, file_inputs, file_targets, fitted, with_means
from gatelab.data.encoding import Code, Encoding
from gatelab.data.images import image_text, pixels_note
from gatelab.data.selection import COUNTER, MOST_WORDS, Choices, Selection, matching, select
from gatelab.data.sheet import DATE, DONT_CARE, MOST_TEXT_CELLS, Sheet, check_size, where
from gatelab.data.table import Problem, Table
from gatelab.data.targets import Quantity
from gatelab.graph.arrays import Array, Mask, frozen
from gatelab.nn.random_numbers import POINTS, uniform
from gatelab.text.errors import InputError, prefixed
from gatelab.text.wording import counted, listed

GUESS = "The target is a guess: the last column. --target chooses another."


def problem(sheet: Sheet, choices: Choices) -> Problem:
    if choices.test and choices.split not in (None, 1):
        raise InputError("choose a split or a test file, not both", "split")
    with prefixed(f"{sheet.name}: "):
        selection, given = _selection(sheet, choices)
        if choices.image:
            _check_pixels(sheet, selection.inputs, choices.image)
            given = given and replace(given, image=choices.image)
        rows, gappy = _usable(sheet, selection, choices.missing, given)
        classes = () if given else classes_of(rows, selection, choices)
        chosen = _training_rows(rows, selection, choices)
        training = rows.take(chosen)
        encoding = given or fitted(training, selection, classes, choices)
        if choices.missing == "mean":
            encoding = with_means(encoding, training, selection)
        table = _table(training, selection, encoding)
        test = None if chosen.all() else _table(rows.take(~chosen), selection, encoding)
        conflict = _conflict(training, selection, table)
    said = _omissions(rows, selection, gappy) + pixels_note(table)
    if choices.test:
        test, more = _test_table(choices.test, encoding, choices)
        said += more
    if selection.is_guess:
        said += (GUESS,)
    summary = _summary(table, test, choices)
    left_out = tuple(sorted({*gappy, *sheet.skipped}))
    table = replace(table, conflict=conflict, notes=(summary, *said), left_out=left_out)
    return Problem(replace(table, is_target_guessed=selection.is_guess), test)


def _selection(sheet: Sheet, choices: Choices) -> tuple[Selection, Encoding | None]:
    """The columns, and the weights' own encoding if it is to be kept."""
    given = choices.encoding
    if given is None:
        return select(sheet, choices), None
    if choices.target or choices.inputs or choices.drop or choices.outputs:
        selection = select(sheet, choices)
        if len(selection.inputs) > len(given.inputs):  # a column that counts the rows was left out then too
            selection = select(sheet, replace(choices, units=None))
        selection = _in_order_of(given, sheet, selection)
        if (len(selection.inputs), len(selection.targets)) != (len(given.inputs), len(given.targets)):
            return selection, None
    else:
        try:
            selection = matching(sheet, given, with_targets=True)
        except InputError as error:
            if not given.is_as_written:
                raise InputError(error.reason, "weights") from None
            return select(sheet, choices), None
    # Targets that stay as written are judged by this file's values, and not by those of the last.
    return selection, None if given.is_as_written or _overrules(choices, given) else given


def _check_pixels(sheet: Sheet, inputs: list[int], image: tuple[int, ...]) -> None:
    if len(inputs) != prod(image):
        found = counted(len(inputs), "input")
        raise InputError(f"{image_text(image)} is {prod(image):,} pixels, but it has {found}", "image")
    for place in inputs:
        if (column := sheet.columns[place]).words:
            raise InputError(column.slip or f"{sheet.label(place)} has words, so it is not a pixel", "image")


def _overrules(choices: Choices, given: Encoding) -> bool:
    """Do the settings ask for another scaling or task than the weights were trained with?"""
    other_scale = choices.scale is not None and (choices.scale == "none") == given.is_scaled
    other_task = choices.task is not None and (choices.task == "numbers") != isinstance(given.kind, Quantity)
    return other_scale or other_task


def _in_order_of(given: Encoding, sheet: Sheet, selection: Selection) -> Selection:
    """The chosen inputs in the order of the weights', if they have the same names."""
    names = selection.names(sheet)
    places = {names[place]: place for place in selection.inputs}
    if places.keys() != {code.name for code in given.inputs}:
        return selection
    return selection._replace(inputs=[places[code.name] for code in given.inputs])


def _usable(
    sheet: Sheet, selection: Selection, missing: str | None, given: Encoding | None
) -> tuple[Sheet, list[int]]:
    """The rows with no gaps or don't-cares left in them, and the lines that were left out for their gaps."""
    for place in selection.inputs + selection.targets:
        if sheet.columns[place].slip and not given:  # with an encoding, they may be words that it knows
            raise InputError(sheet.columns[place].slip)
    has_means = given is not None and all(code.mean is not None for code in given.inputs)
    fills = missing == "mean" or (missing is None and has_means)
    labelled = ~sheet.gaps(selection.targets)
    whole = labelled if fills else labelled & ~sheet.gaps(selection.inputs)
    if not labelled.any():
        raise InputError(f"the target, {sheet.label(selection.targets[0])}, has no values", "target")
    if not whole.any() or (missing is None and 2 * whole.sum() < labelled.sum()):
        raise InputError(_too_many_gaps(sheet.take(labelled), selection, int(whole.sum())))
    gappy = [int(line) for line in sheet.lines[~whole]]
    rows = sheet.take(whole)
    return _without_dont_cares(rows, selection) if selection.targets else rows, gappy


def _too_many_gaps(sheet: Sheet, selection: Selection, whole: int) -> str:
    counts = {place: int(sheet.columns[place].gaps.sum()) for place in selection.inputs}
    worst = sorted((place for place in counts if counts[place]), key=lambda place: -counts[place])
    columns = listed([f"{sheet.label(place)} ({counts[place]:,})" for place in worst], 6)
    first = sheet.line(int(sheet.gaps(selection.inputs).argmax()))
    return (
        f"{len(sheet) - whole:,} of {len(sheet):,} rows have gaps, the first on line {first}, in {columns}; "
        "fill them with --missing mean, or leave columns out with --drop"
    )


def _without_dont_cares(sheet: Sheet, selection: Selection) -> Sheet:
    """Expand each don't-care input to both values, and leave out the rows none of whose targets matters."""
    inputs = [sheet.columns[place] for place in selection.inputs]
    if free := [place for place in selection.inputs if DONT_CARE in sheet.columns[place].values]:
        if not all(column.is_binary and not column.gaps.any() for column in inputs):
            column = sheet.columns[free[0]]
            cell = where(sheet.line(int((column.values == DONT_CARE).argmax())), free[0], column.name)
            raise InputError(f"{cell} is a don't-care, but the inputs are not all 0/1 or all ±1")
        terms, source = Terms.of(sheet, selection.inputs, selection.targets).expanded()
        if conflict := terms.conflict():
            raise InputError(conflict)
        terms, kept = terms.merged()
        check_size(len(kept))
        sheet = sheet.take(source[kept])
        columns = list(sheet.columns)
        places = selection.inputs + selection.targets
        for place, plain in zip(places, terms.columns([""] * len(places))):
            columns[place] = replace(columns[place], values=plain.values)
        sheet = replace(sheet, columns=tuple(columns))
    matters = np.any([sheet.columns[place].values != DONT_CARE for place in selection.targets], axis=0)
    if not matters.any():
        raise InputError("every target is a don't-care")
    return sheet.take(matters)


def _training_rows(sheet: Sheet, selection: Selection, choices: Choices) -> Mask:
    """A random share of the rows, which is the same share of each class."""
    if choices.split is None or choices.split == 1:
        return np.ones(len(sheet), bool)
    targets = np.column_stack([sheet.columns[place].values for place in selection.targets])
    _, group, sizes = np.unique(targets, axis=0, return_inverse=True, return_counts=True)
    group = group.ravel()
    do_repeat = len(sizes) <= MOST_WORDS and 2 * len(sizes) <= len(sheet)
    is_classes = sheet.columns[selection.targets[0]].words or do_repeat
    if choices.task == "numbers" or not is_classes:
        group = np.zeros(len(sheet), int)
        sizes = np.array([len(sheet)])
    order = np.lexsort((uniform((len(sheet),), choices.data_seed, POINTS), group))
    rank = np.arange(len(sheet)) - np.repeat(sizes.cumsum() - sizes, sizes)
    chosen = np.empty(len(sheet), bool)
    chosen[order] = rank < np.repeat(_quotas(sizes.astype(float) * choices.split), sizes)
    if chosen.all():
        raise InputError(f"that share of {len(sheet):,} rows leaves none to test on", "split")
    return chosen


def _quotas(shares: Array) -> Array:
    """Round each share to a whole number of at least 1, keeping their sum by the largest remainders."""
    quotas: Array = np.maximum(1, np.floor(shares + 1e-9))
    spare = max(0, round(float(shares.sum())) - int(quotas.sum()))
    quotas[np.argsort(quotas - shares, kind="stable")[:spare]] += 1
    return quotas


def _table(sheet: Sheet, selection: Selection, encoding: Encoding, strict: bool = True) -> Table:
    inputs = file_inputs(sheet, selection.inputs, encoding, strict)
    targets = file_targets(sheet, selection.targets, encoding)
    scaled = encoding.scaled_inputs(inputs)
    scaled.flags.writeable = False
    keeps_unscaled = encoding.is_scaled and inputs.size <= MOST_TEXT_CELLS  # more are too many to hold twice
    return Table(
        sheet.name,
        encoding.input_names,
        encoding.target_names,
        scaled,
        encoding.scaled_targets(targets),
        unscaled=(frozen(inputs), frozen(targets)) if keeps_unscaled else None,
        given_kind=encoding.kind,
        given_encoding=encoding,
        lines=frozen(sheet.lines),
    )


def _test_table(sheet: Sheet, encoding: Encoding, choices: Choices) -> tuple[Table | None, tuple[str, ...]]:
    """The test file's table, and notes on it. There is no table if the file has no targets to score."""
    table = None
    try:
        with prefixed(f"{sheet.name}: "):
            rows, selection, gappy = test_rows(sheet, encoding, choices.missing)
            if selection.targets:
                table = _table(rows, selection, encoding, strict=False)
            else:
                file_inputs(rows, selection.inputs, encoding, strict=False)  # a bad cell is refused now
    except InputError as error:
        raise InputError(error.reason, "test") from None
    notes = tuple(f"In {sheet.name}: {note}" for note in _omissions(rows, selection, gappy))
    if table is None:
        targets = listed([code.name for code in encoding.targets])
        notes += (f"{sheet.name} has no {targets}, so it is not scored; `gatelab train` predicts its rows.",)
    return table, notes


def test_rows(sheet: Sheet, encoding: Encoding, missing: str | None) -> tuple[Sheet, Selection, list[int]]:
    """A test file's usable rows, its columns, and the lines with gaps. It may have no targets."""
    try:
        selection = matching(sheet, encoding, with_targets=True)
    except InputError:
        selection = matching(sheet, encoding, with_targets=False)
    if sheet.gaps(selection.targets).all():
        selection = selection._replace(targets=[])
    rows, gappy = _usable(sheet, selection, missing, encoding)
    return rows, selection, gappy


def _conflict(sheet: Sheet, selection: Selection, table: Table) -> str:
    """A sentence on two lines that contradict each other, or nothing. A truth table with any is refused."""
    if isinstance(table.kind, Quantity) or table.image or table.inputs.size > MOST_TEXT_CELLS:
        return ""
    terms = Terms(sheet.lines, table.inputs, table.targets)
    conflict = terms.conflict()
    is_binary = all(column.is_binary for column in sheet.columns)
    if conflict and is_binary and len(selection.inputs + selection.targets) == len(sheet.columns):
        combinations = 2 ** len(selection.inputs)
        is_short = len(sheet) <= 16 or 2 * len(terms.groups()[0]) > combinations
        if sheet.marked or (len(sheet) <= 2 * combinations and is_short):
            raise InputError(conflict)
    return conflict


def _summary(table: Table, test: Table | None, choices: Choices) -> str:
    rows = counted(len(table), "row")
    if test:
        rows += f" to train on and {len(test):,} to test on"
    parts = [f"Read {table.name}: {rows}", _targets(table, choices), _inputs(table, choices)]
    return "; ".join(parts) + "."


def _targets(table: Table, choices: Choices) -> str:
    codes = table.encoding.targets
    names = listed([code.name for code in codes])
    if classes := table.class_names:
        return f"the target is {names}, with the classes {listed(classes, 6)}"
    about = "two-valued" if table.classes else "numbers" if codes[1:] else "a number"
    subject = "the targets are" if codes[1:] else "the target is"
    return f"{subject} {names}, {about}" + (f", {_scaled(choices)}" if codes[0].is_scaled else "")


def _inputs(table: Table, choices: Choices) -> str:
    codes = table.encoding.inputs
    if table.image:
        pixels = f"the inputs are {image_text(table.image)} pixels"
        return f"{pixels}, all {_scaled(choices)}" if codes[0].is_scaled else f"{pixels}, as written"
    scaled = [code for code in codes if code.is_scaled]
    worded = [code for code in codes if code.words]
    names = listed([f"{code.name} (in days)" if code.unit == DATE else code.name for code in codes])
    subject = f"the inputs are {names}" if codes[1:] else f"the input is {names}"
    if len(scaled) == len(codes):
        return f"{subject}, {_scaled(choices)}"
    if len(worded) == len(codes):
        return f"{subject}, with a 0/1 input for each word"
    parts = [f"{_some(scaled)} {_scaled(choices)}"] if scaled else []
    parts += [f"a 0/1 input for each word of {_some(worded)}"] if worded else []
    return f"{subject}, with {' and '.join(parts)}" if parts else f"{subject}, as written"


def _some(codes: list[Code]) -> str:
    return listed([code.name for code in codes]) if len(codes) <= 3 else f"{len(codes):,} of them"


def _scaled(choices: Choices) -> str:
    if choices.encoding and choices.encoding.is_scaled:
        return "scaled as the weights file says"
    scale = choices.scale or ("minmax" if choices.image else "standard")
    return "scaled from 0 to 1" if scale == "minmax" else "standardised"


def _omissions(used: Sheet, selection: Selection, gappy: list[int]) -> tuple[str, ...]:
    """What was left out, filled in or added, as one line. `gappy` are the lines left out for their gaps."""
    left = [f"{used.label(place)} ({why})" for place, why in sorted(selection.left_out.items())]
    parts = [listed(left, 6)] if left else []
    if gappy:
        parts.append(f"{counted(len(gappy), 'row')} with gaps ({_lines(gappy)})")
    if used.skipped:
        parts.append(f"the footer ({_lines(list(used.skipped))})")
    sentences = [f"Left out {'; '.join(parts)}."] if parts else []
    if COUNTER in selection.left_out.values():
        sentences.append("--inputs keeps a column.")
    gaps = {place: int(used.columns[place].gaps.sum()) for place in selection.inputs}
    if filled := [used.label(place) for place, count in gaps.items() if count]:
        sentences.append(f"Filled {counted(sum(gaps.values()), 'gap')} in {listed(filled)}.")
    sentences += used.notes
    return (" ".join(sentences),) if sentences else ()


def _lines(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {listed([str(line) for line in lines], 7)}"
