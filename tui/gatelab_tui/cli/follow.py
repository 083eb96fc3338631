"""`gatelab follow`"""

import os
import time
from pathlib import Path

import click

from gatelab.files.sharing import read_shared
from gatelab.text.reading import expanded
from gatelab_tui.cli.launch import Opening, opens_app
from gatelab_tui.cli.options import FILE

_PATIENCE = 2  # seconds to wait for a lecturer who is just starting
_NICENESS = 10  # a whole class redraws at each of the lecturer's keys, and must not hold up the next


@click.command()
@click.argument("file", type=FILE)
@opens_app
def follow(file: Path) -> Opening:
    """Watch a screen that is shared with --share."""
    deadline = time.monotonic() + _PATIENCE
    while not os.path.lexists(expanded(file)) and time.monotonic() < deadline:
        time.sleep(0.05)
    shared = read_shared(file)
    assert shared
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    return Opening(shared.session, followed=(file, shared))
