"""The settings that say what is to be learned."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from gatelab.data import selection
from gatelab.data.clouds import DATASETS
from gatelab.data.gates import GATES, gate_table
from gatelab.data.images import image_shape
from gatelab.data.sheet import MOST_COLUMNS, Sheet
from gatelab.data.table import Table
from gatelab.data.text import Corpus, as_corpus
from gatelab.lab.settings.about import rows_setting, table_setting
from gatelab.lab.settings.sequences import SequenceSettings
from gatelab.text.values import Choice, Number, Whole

COLUMNS = ("target", "inputs", "drop", "outputs")  # these name one file's columns
TABLE = (*COLUMNS, "task", "scale", "missing", "split", "test", "image")  # and these say how to use it
CLOUD = ("dataset", "size", "noise", "split", "data_seed")
SOURCES = ("gate", "data", "dataset", "corpus")
ROWS = tuple(dict.fromkeys((*SOURCES, *TABLE, *CLOUD)))


def _rows(source: Any, part: str = "train") -> Sheet | Table:
    """A table is already what the network sees."""
    from gatelab.data.readers import as_sheet

    return source if isinstance(source, Table) else as_sheet(source, part=part)


def _columns(value: Any) -> str | None:
    return ",".join(selection.column_list(value)) or None


@dataclass(frozen=True, init=False, repr=False, eq=False)  # only Settings is ever made
class RowSettings(SequenceSettings):
    """The settings that choose the rows, besides those for sequences."""

    gate: str = table_setting(
        "XOR",
        "Gate",
        f"{', '.join(GATES)}, an output column such as 01101001, or an expression such as 'a xor b'.",
        lambda gate: gate_table(str(gate)).name,
        metavar="GATE",
        short="-g",
        replaces=("data", "dataset", "corpus", *TABLE),
    )
    data: Sheet | Table | None = table_setting(
        None,
        "Data file",
        "Your own rows, in place of a gate: CSV, a workbook, .npz, ARFF, Markdown, Logisim or PLA.",
        _rows,
        metavar="FILE",
        replaces=("dataset", "corpus", *TABLE),
    )
    corpus: Corpus | None = table_setting(
        None,
        "Corpus",
        "A file of lines of text, in place of a gate. The network predicts each next character.",
        as_corpus,
        metavar="FILE",
        replaces=("data", "dataset", *TABLE),
    )
    image: tuple[int, ...] | None = table_setting(
        None,
        "Image",
        "The inputs are pixels, by channel, row and column: 8x8, or 3x32x32.",
        image_shape,
        metavar="SIZE",
    )
    target: Any = rows_setting(  # columns as text, or a number for a recurrent network
        None,
        "Target",
        "The column to learn, by name or number: the one named target, label or class, or else the last.",
        _columns,
        metavar="COLUMN",
        replaces=("outputs",),
    )
    inputs: str | None = table_setting(
        None,
        "Inputs",
        "The columns to learn it from, such as age,income or 2-5: all that do not just name the rows.",
        _columns,
        metavar="COLUMNS",
    )
    drop: str | None = table_setting(None, "Drop", "Columns to leave out.", _columns, metavar="COLUMNS")
    outputs: int | None = table_setting(
        None,
        "Outputs",
        "How many of the last columns are targets: 1, unless the file marks them.",
        Whole(1, MOST_COLUMNS),
        replaces=("target",),
    )
    task: str = rows_setting(
        "auto",
        "Task",
        "Whether the target is a class or a number. Words, and a few whole numbers that repeat, are classes.",
        Choice(("auto", *selection.TASKS)),
    )
    scale: str | None = table_setting(
        None,
        "Scale",
        "standard gives a column mean 0 and deviation 1, and minmax 0 to 1. Small values are left alone.",
        Choice(selection.SCALES),
    )
    missing: str | None = table_setting(
        None,
        "Missing",
        "Leave out the rows that have gaps, as is usual, or fill each gap with its column's mean.",
        Choice(selection.MISSING),
    )
    split: float | None = table_setting(
        None,
        "Training share",
        "The share of the rows to train on; the rest test. It is 1, 0.5 for a dataset, 0.9 for a corpus.",
        Number(0.01, 1),
        metavar="X",
        replaces=("test",),
    )
    test: Sheet | Table | None = table_setting(
        None,
        "Test file",
        "Rows to test on, with the same columns. If they lack one, it is the target, and they are predicted.",
        partial(_rows, part="test"),
        metavar="FILE",
        replaces=("split",),
    )
    dataset: str | None = table_setting(
        None,
        "Dataset",
        "Points in place of a gate. blobs has three classes, plane, bumps and sine are numbers to fit, "
        "encoder is the 8-3-8, shapes has pictures, and lookup is for attention.",
        Choice(DATASETS),
        replaces=("data", "corpus", *COLUMNS, "task", "missing", "test", "image"),
    )
    size: int = table_setting(500, "Points", "How many points the dataset has.", Whole(4, 250_000))
    noise: float = table_setting(
        0.0, "Noise", "How far its points are scattered; try 0.5.", Number(0, 100), metavar="X"
    )
    data_seed: int | None = rows_setting(
        None,
        "Data seed",
        "Draws other points, or another split. Without one it is 0, and sequences follow the run's seed.",
        Whole(),
    )
