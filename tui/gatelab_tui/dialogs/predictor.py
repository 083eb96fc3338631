"""A row to type, with the network's answer changing as it is typed."""

from collections.abc import Callable

import numpy as np

from gatelab import InputError, Snapshot
from gatelab.data.encoding import Code
from gatelab.data.sheet import DATE, Column, Sheet
from gatelab.data.spellings import PERCENT, days_in
from gatelab.data.targets import Classes
from gatelab.lab.prediction import Prediction, predict
from gatelab.text.numerals import numeral
from gatelab.text.values import number
from gatelab.text.wording import listed
from gatelab_tui.dialogs.forms import Entry, Form


class Predictor(Form):
    VERB = "Done"

    def __init__(self, now: Snapshot, row: int, tell: Callable[[str], None]) -> None:
        """It starts with the values of one of the table's rows."""
        self._now = now
        self._codes = now.table.encoding.inputs
        columns = now.table.encoding.input_columns(now.table.file_inputs[row : row + 1])
        entries = {
            f"input-{k}": _entry(code, column) for k, (code, column) in enumerate(zip(self._codes, columns))
        }
        super().__init__("Predict", entries, lambda _: tell(self._in_full()))
        self.note.styles.text_style = "bold"

    def on_input_changed(self) -> None:
        self.explain("")

    def explain(self, name: str) -> None:
        """Show the network's answer, in place of a field's help."""
        try:
            self.say(self._answer())
        except InputError as error:
            self.refuse(error)

    def _answer(self) -> str:
        columns = tuple(_column(code, field.value) for code, field in zip(self._codes, self._fields.values()))
        return _in_words(predict(self._now, Sheet("the row", columns, np.ones(1))))

    def _in_full(self) -> str:
        row = listed([field.value.strip() for field in self._fields.values()], 6)
        return f"For {row}: {self._answer()}"


def _entry(code: Code, column: Column) -> Entry:
    """The field for one input. A percentage is typed as a fraction, so it has no unit to show."""
    label = f"{code.name} ({code.unit})" if code.unit and code.unit != PERCENT else code.name
    text = column.text(column.values[0])
    return Entry(
        label, "", text if text in column.words or not column.words else column.words[0], column.words
    )


def _column(code: Code, text: str) -> Column:
    read = _date if code.unit == DATE else number
    try:
        value = code.words.index(text) if code.words else read(text)
    except InputError as error:
        raise InputError(f"{code.name}: {error.reason}") from None
    return Column(code.name, np.array([value], float), code.words, unit=code.unit)


def _date(text: str) -> float:
    if (days := days_in(text.strip(), "%Y-%m-%d")) is None:
        raise InputError("write a date such as 2024-01-31")
    return days


def _in_words(prediction: Prediction) -> str:
    outputs = list(zip(prediction.output_names, prediction.outputs[0].tolist()))
    if isinstance(prediction.table.kind, Classes):
        outputs.sort(key=lambda output: -output[1])
    has_classes = bool(prediction.table.classes)
    shown = listed([f"{name} = {f'{y:.3f}' if has_classes else _quantity(y)}" for name, y in outputs], 5)
    if prediction.classes is None:
        return f"{shown}."
    (name,) = prediction.classes
    verdict = "a tie" if name is None else f"class {name}"
    return f"{verdict}, with {shown}."


def _quantity(y: float) -> str:
    """A number, written out if it is as large as a price: 637000 and not 6.37e5."""
    return numeral(y, len(f"{abs(y):.0f}")) if 1e4 <= abs(y) < 1e9 else numeral(y)
