"""Which of a sheet's columns are the inputs, which the targets, and which are left out."""

import re
from typing import NamedTuple

import numpy as np

from gatelab.data.choices import Choices
from gatelab.data.sheet import Column, Sheet, distinct
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import counted, listed

MOST_WORDS = 100  # classes of a target, and words of an input that nobody asked for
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
_SYMBOL = re.compile(r"[^\W\d]_?\d*")  # x, x1 or t: a variable, even where it happens to count up


class Selection(NamedTuple):
    """Columns, by their places from 0."""

    inputs: list[int]
    targets: list[int]
    left_out: dict[int, str]  # with the reason

    def names(self, sheet: Sheet) -> dict[int, str]:
        """A column with no name is x3 as an input, after its number, and y as a target."""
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
    targets = targets or _usual_targets(sheet, free, choices.outputs)
    left_out = dict.fromkeys(dropped, "dropped")
    if not inputs:
        outputs = range(len(sheet.columns) - sheet.marked, len(sheet.columns))
        inputs = [place for place in free if place not in targets and place not in outputs]
        idle = {place: why for place in inputs if (why := _idleness(sheet, place, choices.has_weights))}
        if len(idle) == len(inputs):
            idle = {place: why for place, why in idle.items() if not _will_do(sheet, place)}
        inputs = [place for place in inputs if place not in idle]
        left_out |= idle
    if not inputs:
        others = listed([f"{sheet.label(place)} ({why})" for place, why in left_out.items()])
        columns = f"{counted(len(sheet.columns), 'column')} with {counted(len(targets), 'output')}"
        raise InputError(f"{columns} leave no input" + (f" but {others}" if others else ""))
    return Selection(inputs, targets, left_out)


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
    return re.sub(r"[\s_]", "", name).casefold()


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


def _usual_targets(sheet: Sheet, free: list[int], outputs: int | None) -> list[int]:
    if sheet.marked:
        if outputs not in (None, sheet.marked):
            raise InputError(f"it marks its last {counted(sheet.marked, 'column')} as outputs, not {outputs}")
        if marked := [place for place in free if place >= len(sheet.columns) - sheet.marked]:
            return marked
    if not free:
        raise InputError("no column is left to be the target", "target")
    if outputs is not None:
        return free[-outputs:]
    for name in _TARGET_NAMES:
        if found := [place for place in free if sheet.columns[place].name.casefold() == name]:
            return found[-1:]
    asides = {place for place in free if _is_id(sheet.columns[place]) or _is_remarks(sheet.columns[place])}
    return ([place for place in free if place not in asides] or free)[-1:]


def _is_remarks(column: Column) -> bool:
    is_text = bool(column.words) or not len(column.known)
    return is_text and bool(re.fullmatch("(notes|remarks?|comments?)", column.name, re.IGNORECASE))


def _is_id(column: Column) -> bool:
    mostly_differ = 2 * len(column.distinct) > len(column.known) and not column.is_binary
    return bool(_ID_NAME.fullmatch(column.name)) and mostly_differ and (column.is_whole or bool(column.words))


def _idleness(sheet: Sheet, place: int, has_weights: bool) -> str:
    """Why a column would be no use as an input, if it would not."""
    column = sheet.columns[place]
    words = len(column.words)
    if column.gaps.all():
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
    return "counts the rows" if place == 0 and _counts_rows(sheet, has_weights) else ""


def _counts_rows(sheet: Sheet, has_weights: bool) -> bool:
    """A short column such as `hours` may run 1, 2, 3 and be a real input, and given weights expect it."""
    column, *others = sheet.columns
    if column.words or column.is_binary or not (np.diff(column.values) == 1).all():
        return False
    if _COUNTER_NAME.fullmatch(column.name):
        return True
    if has_weights or column.values[0] not in (0, 1):
        return False
    is_beside_a_truth_table = len(others) > 2 and len(sheet) > 3 and all(other.is_binary for other in others)
    return is_beside_a_truth_table or (len(sheet) > 20 and not _SYMBOL.fullmatch(column.name))


def _will_do(sheet: Sheet, place: int) -> bool:
    """As the only input there is."""
    column = sheet.columns[place]
    return not column.gaps.all() and len(column.words) <= MOST_WORDS
