"""Looking: the proof that one line can separate the rows, or that none can."""

from gatelab import proof
from gatelab.analysis.perceptron import cycle_lines
from gatelab_tui.base_screen import BaseScreen, Key
from gatelab_tui.dialogs.text_box import TextDialog


def prove(screen: BaseScreen) -> None:
    now = screen.lab.snapshot
    lines = [*proof(now.setup), *cycle_lines(now)]
    screen.app.push_screen(TextDialog(f"Is {now.table.name} separable?", lines))


KEYS = (Key("P", "Proof", "Prove whether one line can separate the rows", prove),)
