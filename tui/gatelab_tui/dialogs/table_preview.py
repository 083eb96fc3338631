"""How the Open dialog reads a table: the choices, and what would be made of each column."""

from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size
from textual.containers import Horizontal
from textual.content import Content

from gatelab import InputError, Settings
from gatelab.data.encoding import Code
from gatelab.data.problem import GUESS
from gatelab.data.sheet import Column, Sheet
from gatelab.data.table import Table
from gatelab.lab.changes import Configure
from gatelab.lab.settings import ABOUT
from gatelab.text.values import Choice
from gatelab.text.wording import counted
from gatelab_tui.dialogs.forms import Chooser, FieldRows
from gatelab_tui.dialogs.prompt import Field

LABEL_WIDTH = 6
_NAME = 15
_ROLE = 18
_WIDTH = 48
_AUTO = "auto"
# The settings, in two columns, with their labels and the text shown while they are empty.
_COLUMNS = (
    {
        "target": ("Target", _AUTO),
        "inputs": ("Inputs", _AUTO),
        "drop": ("Drop", "none"),
        "split": ("Split", "1"),
        "image": ("Image", "no; or 8x8"),
    },
    {"task": ("Task", ""), "scale": ("Scale", ""), "missing": ("Gaps", ""), "test": ("Test", "no file")},
)


class TableChoices(Horizontal):
    DEFAULT_CSS = """
    TableChoices { height: 5; }
    TableChoices FieldRows:first-child { width: 32; padding-right: 1; }
    TableChoices Input > .input--placeholder { text-style: dim italic; }
    """

    def __init__(self) -> None:
        self._fields = {
            name: _field(name, empty) for column in _COLUMNS for name, (_, empty) in column.items()
        }
        super().__init__(*map(self._rows, _COLUMNS))

    def _rows(self, column: dict[str, tuple[str, str]]) -> FieldRows:
        return FieldRows([(label, self._fields[name]) for name, (label, _) in column.items()], LABEL_WIDTH)

    def fill(self, settings: Settings) -> None:
        for name, field in self._fields.items():
            field.value = settings.text(name) or (_AUTO if isinstance(field, Chooser) else "")
            if isinstance(field, Chooser):
                field.redraw()
        if settings.outputs and isinstance(settings.data, Sheet):
            last = len(settings.data.columns)
            self._fields["target"].value = f"{last - settings.outputs + 1}-{last}"

    def typed(self, settings: Settings) -> dict[str, Any]:
        """The choices that are not left to gatelab. `settings` are the ones in force."""
        typed: dict[str, Any] = {
            name: text
            for name, field in self._fields.items()
            if (text := field.value.strip()) and not (isinstance(field, Chooser) and text == _AUTO)
        }
        if settings.test and typed.get("test") == settings.test.name:
            typed["test"] = settings.test  # its file may be gone by now
        return typed


def _field(name: str, empty: str) -> Field | Chooser:
    read = ABOUT[name].read
    if isinstance(read, Choice):
        return Chooser(tuple(dict.fromkeys((_AUTO, *read.options))), _AUTO, name)
    return Field("", empty, name)


class Preview(NamedTuple):
    body: Content
    note: str = ""
    refusal: InputError | None = None


def table_preview(settings: Settings, changes: dict[str, Any], height: int) -> Preview:
    """`changes` holds the sheet as `data`, and what was chosen for it."""
    sheet: Sheet = changes["data"]
    try:
        table = Configure(changes).built(settings.changed(**changes)).table
    except InputError as error:
        return Preview(_columns(sheet, {}, height), refusal=error)
    summary, *more = table.notes
    # The file's name and its inputs are in sight already.
    gist = summary.removeprefix(f"Read {sheet.name}: ").rpartition("; the input")[0]
    guess = (
        ["That is a guess: to change it, press tab and type a column's name."]
        if table.is_target_guessed
        else []
    )
    note = " ".join([f"{gist}.", *guess, *(note for note in more if note != GUESS)])
    return Preview(_columns(sheet, _roles(sheet, table), height), note)


def _roles(sheet: Sheet, table: Table) -> dict[int, tuple[str, str]]:
    """Each column's role, and its style."""
    roles = dict.fromkeys(range(len(sheet.columns)), ("left out", "dim"))
    for code in table.encoding.inputs:
        roles[code.place - 1] = (f"input{_treatment(code)}", "")
    for code in table.encoding.targets:
        classes = f": {len(table.class_names)} classes" if table.class_names else _treatment(code)
        roles[code.place - 1] = (f"target{classes}", "bold $accent")
    return roles


def _treatment(code: Code) -> str:
    if code.words:
        return f": {counted(len(code.words), 'word')}"
    return ", scaled" if code.is_scaled else ""


def _columns(sheet: Sheet, roles: dict[int, tuple[str, str]], height: int) -> Content:
    """A line for each column. If they do not all fit, the target and what is left out come first."""
    places = list(range(len(sheet.columns)))
    if len(places) > height - 1:
        is_notable = [bool(roles and roles[place][1]) for place in places]
        is_target = [bool(roles) and roles[place][0].startswith("target") for place in places]
        places = sorted(sorted(places, key=lambda n: (not is_target[n], not is_notable[n]))[: height - 2])
    lines = [Content(f"{counted(len(sheet), 'row')}, {counted(len(sheet.columns), 'column')}")]
    for place in places:
        role, style = roles.get(place, ("", ""))
        lines.append(Content.styled(_line(place, sheet.columns[place], role), style))
    if hidden := len(sheet.columns) - len(places):
        lines.append(Content.styled(f"   … and {hidden:,} more", "dim"))
    return Content("\n").join(lines)


def _line(place: int, column: Column, role: str) -> str:
    name = column.name if len(column.name) <= _NAME else f"{column.name[:8]}…{column.name[-6:]}"
    line = f"{place + 1:2} {set_cell_size(name, _NAME)}" + (f" {role:{_ROLE}}" if role else "")
    for value in column.values[:8].tolist():
        longer = f"{line} {column.text(value)}"
        if cell_len(longer) > _WIDTH:
            break
        line = longer
    return line
