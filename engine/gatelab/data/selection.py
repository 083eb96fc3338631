"""Which of a sheet's columns are the inputs, which the targets, and which are left out."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gatelab.data.encoding import Code, Encoding
from gatelab.data.sheet import Column, Sheet, distinct
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import counted, listed

TASKS = ("classes", "numbers")
SCALES = ("none", "standard", "minmax")
MISSING = ("drop", "mean")


@dataclass(frozen=True)
class Choices:
    """All the settings that bear on how a sheet becomes a table."""

    target: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    outputs: int | None = None
    task: str | None = None
    scale: str | None = None
    missing: str | None = None
    split: float | None = None
    test: Sheet | None = None
    data_seed: int = 0
    image: tuple[int, ...] = ()

    # What other settings ask of the rows.
    units: int | None = None  # how many outputs the given weights have
    encoding: Encoding | None = None  # the one that those weights were trained with
    has_output_activation: bool = False
    competes: bool = False  # the outputs are a softmax
    wants_probabilities: bool = False  # the loss takes only targets from 0 to 1

    @property
    def has_weights(self) -> bool:
        return self.units is not None

    @property
    def keeps_targets(self) -> bool:
        """Do the targets stay as written? They do if the weights or the output's activation are given."""
        return self.has_weights or self.has_output_activation


def column_list(value: Any) -> tuple[str, ...]:
    """Columns' names or numbers, split at the commas. `_places` rejoins a name that has a comma."""
    parts = value if isinstance(value, list | tuple | range) else str(value).split(",")
    return tuple(text for part in parts if (text := str(part).strip()))


MOST_WORDS = 100  # the classes of a target, and the words of an input unless --inputs names it
COUNTER = "counts the rows"
_TARGET_NAMES = ("target", "label", "class")
_ID_NAME = re.compile(
    r"(?i:id|index|idx|no\.?|nr\.?|#|row|row.?(names?|number)|s(l|r|erial)?[. _]*no\.?|unnamed: 0)"
    r"|(?i:.*[ ._-]id|id[ ._-].*)|.*[a-z]I[dD]"
)
_COUNTER_NAME = re.compile(
    r"n|i|s|num(ber)?|nº|sample|example|instance|pattern|case|obs(ervation)?|record|item|"
    r"trial|subject|patient|student|person|participant|passenger|customer|entry|line|counter",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"[a-zA-Zα-ωа-я]_?\d*")  # x, x1 or t: a variable, even where it happens to count up


class Selection(NamedTuple):
    """The role of each column. Columns are given by their places, from 0."""

    inputs: list[int]
    targets: list[int]
    left_out: dict[int, str]  # with the reason
    is_guess: bool = False  # is the target only the last column?

    def names(self, sheet: Sheet) -> dict[int, str]:
        """The columns' names. One with none is x3 as an input, after its number, and y as a target."""
        names = sheet.names
        for count, place in enumerate(self.targets, 1):
            if not sheet.columns[place].name:
                names[place] = "y" if len(self.targets) == 1 else f"y{count}"
        return dict(enumerate(distinct(names)))


def select(sheet: Sheet, choices: Choices) -> Selection:
    inputs = _places(sheet, choices.inputs, "inputs")
    dropped = _places(sheet, choices.drop, "drop")
    targets = _places(sheet, choices.target, "target")
    for place in {*inputs, *targets} & set(dropped):
        raise InputError(f"{sheet.label(place)} cannot be both used and dropped", "drop")
    for place in set(inputs) & set(targets):
        raise InputError(f"{sheet.label(place)} cannot be both an input and the target", "inputs")
    if targets and choices.outputs not in (None, len(targets)):
        raise InputError("choose the target columns or how many of the last they are, not both", "outputs")
    free = [place for place in range(len(sheet.columns)) if place not in inputs + dropped + targets]
    targets = targets or _declared_targets(sheet, free, choices)
    is_guess = not targets
    if is_guess:
        asides = {at for at in free if _is_id(sheet.columns[at]) or _is_remarks(sheet.columns[at])}
        targets = ([place for place in free if place not in asides] or free)[-1:]
    left_out = dict.fromkeys(dropped, "dropped")
    if not inputs:
        outputs = range(len(sheet.columns) - sheet.marked, len(sheet.columns))
        inputs = [place for place in free if place not in targets and place not in outputs]
        idle = {place: why for place in inputs if (why := _why_unused(sheet, place, choices.has_weights))}
        if len(idle) == len(inputs):
            idle = {place: why for place, why in idle.items() if not _can_be_the_input(sheet, place)}
        inputs = [place for place in inputs if place not in idle]
        left_out |= idle
    if not inputs:
        if len(sheet.columns) == 1:
            raise InputError(
                "it has only 1 column, so no input; separate the cells by commas, tabs or spaces"
            )
        others = listed([f"{sheet.label(place)} ({why})" for place, why in left_out.items()])
        hint = f" but {others}; --inputs keeps a column" if others else ""
        columns = f"{counted(len(sheet.columns), 'column')} with {counted(len(targets), 'output')}"
        raise InputError(f"{columns} leave no input" + hint)
    is_fixed = sheet.marked or choices.outputs or choices.has_weights
    if sheet.edition > 1 and len(targets) == 1 and not is_fixed:
        _check_varies(sheet, targets[0], is_guess)
    return Selection(inputs, targets, left_out, is_guess)


def _check_varies(sheet: Sheet, place: int, is_guess: bool) -> None:
    """Refuse a constant target. Only a single row, or a truth table whose target was named, may have one."""
    target = sheet.columns[place]
    is_meant = not is_guess and all(column.is_binary for column in sheet.columns)
    if len(target.distinct) == 1 < len(target.known) and not (is_meant or target.slip):
        which = "last column" if is_guess else "target"
        always = quoted(target.text(target.distinct[0]))
        raise InputError(
            f"the {which}, {sheet.label(place)}, is always {always}, so there is nothing to learn; "
            "name the column to learn with --target"
        )


def _places(sheet: Sheet, wanted: tuple[str, ...], setting: str) -> list[int]:
    """The columns that some names, numbers and ranges such as 2-5 stand for."""
    names = sheet.names
    places: list[int] = []
    rest = list(wanted)
    while rest:
        longest = min(len(rest), 1 + max(name.count(",") for name in names))
        for count in range(longest, 0, -1):
            if (place := named(names, ",".join(rest[:count]))) is not None:
                places.append(place)
                del rest[:count]
                break
        else:
            places += _numbered(sheet, rest.pop(0), setting)
    return list(dict.fromkeys(places))


def named(names: list[str], name: str) -> int | None:
    """The place of a name. Letter case, spaces and underscores count only if they must."""
    if name in names:
        return names.index(name)
    keys = [_key(other) for other in names]
    return keys.index(_key(name)) if _key(name) in keys else None


def _key(name: str) -> str:
    return re.sub(r"[\s_]|^#(?=.)", "", name).casefold()


def _numbered(sheet: Sheet, text: str, setting: str) -> range:
    count = len(sheet.columns)
    if numbers := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text):
        first = int(numbers[1])
        last = int(numbers[2] or first)
        if 1 <= first <= last <= count:
            return range(first - 1, last)
    names = [column.name for column in sheet.columns if column.name]
    known = f"{listed(names, 20)}, or " if names else ""
    raise InputError(
        f"there is no column {quoted(text)}; choose from {known}the numbers 1 to {count}", setting
    )


def _declared_targets(sheet: Sheet, free: list[int], choices: Choices) -> list[int]:
    """The targets that a mark, --outputs, the test file or a column's name points to, if any does."""
    if sheet.marked:
        if choices.outputs not in (None, sheet.marked):
            marked = counted(sheet.marked, "column")
            raise InputError(f"it marks its last {marked} as outputs, not {choices.outputs}")
        if outputs := [place for place in free if place >= len(sheet.columns) - sheet.marked]:
            return outputs
    if not free:
        raise InputError("no column is left to be the target", "target")
    if choices.outputs:
        return free[-choices.outputs :]
    if choices.test and sheet.edition > 1 and sheet.has_header and choices.test.has_header:
        lacking = [place for place in free if _lacks(choices.test, sheet.names[place])]
        lacking = [place for place in lacking if not _why_unused(sheet, place, choices.has_weights)]
        if len(lacking) == 1:
            return lacking
    names = {sheet.columns[place].name.casefold(): place for place in free}
    return [names[name] for name in _TARGET_NAMES if name in names][:1]


def _lacks(sheet: Sheet, name: str) -> bool:
    """Has the sheet no such column, or only gaps in it?"""
    place = named(sheet.names, name)
    return place is None or bool(sheet.columns[place].gaps.all())


def _is_remarks(column: Column) -> bool:
    is_text = bool(column.words) or not len(column.known)
    return is_text and bool(re.fullmatch("(notes|remarks?|comments?)", column.name, re.IGNORECASE))


def _is_id(column: Column) -> bool:
    mostly_differ = 2 * len(column.distinct) > len(column.known) and not column.is_binary
    return bool(_ID_NAME.fullmatch(column.name)) and mostly_differ and (column.is_whole or bool(column.words))


def _why_unused(sheet: Sheet, place: int, has_weights: bool) -> str:
    """The reason to leave a column out of the inputs, or "" if there is none."""
    column = sheet.columns[place]
    words = len(column.words)
    if column.gaps.all() and not column.slip:
        return "empty"
    if (sheet.indexed and place == 0) or _is_id(column):
        return "names the rows"
    if _is_remarks(column):
        return "remarks"
    if column.slip:
        return ""
    if words and (words == len(sheet) > 2 or (words > 10 and 2 * words > len(column.known))):
        return "names the rows"
    if words > MOST_WORDS:
        return f"{words:,} different words"
    return COUNTER if place == 0 and _counts_rows(sheet, has_weights) else ""


def _counts_rows(sheet: Sheet, has_weights: bool) -> bool:
    """Is the first column the rows' numbers? Given weights expect it as an input, unless its name says so."""
    column, *others = sheet.columns
    if column.words or column.is_binary or not (np.diff(column.values) == 1).all():
        return False
    if _COUNTER_NAME.fullmatch(column.name):
        return True
    if has_weights or column.values[0] not in (0, 1):
        return False
    is_beside_a_truth_table = len(others) > 2 and len(sheet) > 3 and all(other.is_binary for other in others)
    is_long = len(sheet) > (3 if column.name and not column.unit and sheet.edition > 1 else 20)
    return is_beside_a_truth_table or (is_long and not _SYMBOL.fullmatch(column.name))


def _can_be_the_input(sheet: Sheet, place: int) -> bool:
    """Can a column be used if there is no other input? Rows' names could only be learned by heart."""
    column = sheet.columns[place]
    return not column.gaps.all() and len(column.words) <= (0 if sheet.edition > 1 else MOST_WORDS)


def matching(sheet: Sheet, encoding: Encoding, with_targets: bool) -> Selection:
    """Where another file has the columns of an encoding: by name, or else by place."""
    codes = encoding.inputs + encoding.targets if with_targets else encoding.inputs
    names = sheet.names
    places = [named(names, code.name) if sheet.has_header else None for code in codes]
    if None in places and not (sheet.has_header and _are_named(encoding.inputs)):
        places = list(_by_place(sheet, encoding, codes))
    if absent := [code.name for code, place in zip(codes, places) if place is None]:
        raise InputError(f"it has no column {listed(absent, 8)}; its columns are {listed(names, 12)}")
    found = [place for place in places if place is not None]
    return Selection(found[: len(encoding.inputs)], found[len(encoding.inputs) :], {})


def _are_named(codes: tuple[Code, ...]) -> bool:
    return not all(re.fullmatch(r"x\d+′?", code.name) for code in codes)


def _by_place(sheet: Sheet, encoding: Encoding, codes: tuple[Code, ...]) -> list[int]:
    """The places of unnamed columns: the wanted ones alone, or else as they stood in the first file."""
    columns = [place for place in range(len(sheet.columns)) if not (sheet.indexed and place == 0)]
    first_places = [code.place for code in codes]
    if len(columns) == len(codes) == len(encoding.inputs):
        return columns
    if len(columns) == len(codes):
        order = np.argsort(np.argsort(first_places, kind="stable"))
        return [columns[rank] for rank in order]
    if not any(first_places) and len(columns) == len(encoding.inputs + encoding.targets):
        return columns[: len(codes)]
    widest = max(code.place for code in encoding.inputs + encoding.targets)
    if all(first_places) and len(sheet.columns) >= widest:
        return [place - 1 for place in first_places]
    names = listed([code.name for code in codes], 8)
    raise InputError(f"it has {counted(len(columns), 'column')}, and needs {len(codes)}: {names}")
