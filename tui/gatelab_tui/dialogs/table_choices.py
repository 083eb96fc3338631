"""The fields of the Open dialog that say how a table is read."""

from typing import Any

from textual.containers import Horizontal

from gatelab import Settings
from gatelab.data.sheet import Sheet
from gatelab.lab.settings import ABOUT
from gatelab.text.values import Choice
from gatelab_tui.dialogs.chooser import Chooser
from gatelab_tui.dialogs.field_rows import FieldRows
from gatelab_tui.dialogs.prompt import Field

LABEL_WIDTH = 6
_AUTO = "auto"
# The settings, in two columns, with their labels and the text shown while they are empty.
_COLUMNS = (
    {
        "target": ("Target", _AUTO),
        "inputs": ("Inputs", _AUTO),
        "drop": ("Drop", "none"),
        "split": ("Split", "1"),
    },
    {"task": ("Task", ""), "scale": ("Scale", ""), "missing": ("Gaps", ""), "test": ("Test", "no file")},
)


class TableChoices(Horizontal):
    DEFAULT_CSS = """
    TableChoices { height: 4; }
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
        """Those that are not left to gatelab. `settings` are the ones in force."""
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
