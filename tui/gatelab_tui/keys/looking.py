"""Keys that look closer: the zoom, more digits, the proof, a typed row, and a lesson's question."""

from gatelab import proof
from gatelab.analysis.proof import cycle_lines
from gatelab.course.asking import DECIMALS
from gatelab.text.numerals import MOST_DIGITS
from gatelab.text.values import Whole
from gatelab_tui.base_screen import BaseScreen
from gatelab_tui.dialogs.dialog import TextDialog
from gatelab_tui.dialogs.predictor import Predictor
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.key_table import Action, Key
from gatelab_tui.panels.bars import numbered


def ask_for_answer(screen: BaseScreen, notice: str = "") -> None:
    def take(typed: str) -> str:
        notice = tutor.answer(typed)
        tutor.observe(screen.facts())
        if tutor.waiting_for:
            ask_for_answer(screen, notice)
        return notice

    tutor = screen.services.tutor
    screen.services.player.pause()
    if tutor.step.choices:
        screen.prompt.ask(Question("Your prediction:", "", numbered(tutor.step.choices), take, always=True))
    else:
        hint = f"{notice} Give {DECIMALS} decimals · enter checks it · esc goes back".strip()
        screen.prompt.ask(Question(f"{tutor.waiting_for} =", "", hint, take, always=True))


_MOST_INPUTS = 100


def toggle_zoom(screen: BaseScreen) -> None:
    if screen.viewpoint.zoom is None:
        panels = screen.panel_area.zoomable
        screen.zoom_to(panels.index(screen.focused) if screen.focused in panels else 0)
        screen.notice = "tab shows the next panel, and z all of them again."
    else:
        screen.zoom_to(None)


def ask_digits(screen: BaseScreen) -> None:
    def answer(text: str) -> None:
        screen.viewpoint.digits = Whole(1, MOST_DIGITS)(text)

    hint = f"from 1 to {MOST_DIGITS}"
    screen.prompt.ask(Question("Digits:", str(screen.viewpoint.digits), hint, answer))


def prove(screen: BaseScreen) -> None:
    """Show the proof beside the picture of the inputs, or in a box on a screen that has no such picture."""
    now = screen.lab.snapshot
    if "lines" not in screen.choices():
        lines = [*proof(now.setup), *cycle_lines(now)]
        screen.app.push_screen(TextDialog(f"Is {now.table.name} separable?", lines))
        return
    screen.viewpoint.proof = not screen.viewpoint.proof
    screen.viewpoint.zoom = None


def ask_for_a_row(screen: BaseScreen) -> None:
    view = screen.view()
    if len(view.now.table.encoding.inputs) > _MOST_INPUTS:
        screen.notice = "That is too many inputs to type. `gatelab predict` takes rows from a file."
    else:
        screen.app.push_screen(Predictor(view.now, view.row, screen.changed))


PANEL_ACTIONS = (
    Action(Key.ZOOM, "Zoom: give the selected panel the whole screen, or go back", toggle_zoom),
    Action(None, "Digits: show more or fewer", ask_digits, also="precision decimals"),
)
ACTIONS = (
    *PANEL_ACTIONS,
    Action(None, "Prove whether one line can separate the rows", prove, "proof separable", only_for="table"),
    Action(None, "Predict: type a new row, and see the network's answer", ask_for_a_row, only_for="table"),
)
