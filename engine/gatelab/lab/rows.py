"""Which rows some settings ask for."""

from gatelab.data.clouds import cloud_tables
from gatelab.data.gates import gate_table
from gatelab.data.sequences import sequence_table, task_tables
from gatelab.data.table import Table
from gatelab.lab.settings import Settings
from gatelab.text.errors import InputError

MOST_SYMBOLS = 5_000_000  # sequences × length


def rows_of(settings: Settings) -> tuple[Table, Table | None]:
    """The rows to train on, and any that are held back to test on."""
    if settings.sequence:
        return sequence_table(settings.sequence, settings.target), None
    if settings.recurrent:
        if settings.sequences * settings.length > MOST_SYMBOLS:
            raise InputError(f"sequences × length must be at most {MOST_SYMBOLS:,}", "sequences")
        return task_tables(settings.task, settings.length, settings.sequences, settings.data_seed)
    if settings.dataset:
        return cloud_tables(
            settings.dataset, settings.size, settings.noise, settings.split, settings.data_seed
        )
    table = settings.data or gate_table(settings.gate)
    if settings.outputs not in (None, len(table.target_names)):
        raise InputError(f"{table.name} has {len(table.target_names)}, not {settings.outputs}", "outputs")
    return table, None
