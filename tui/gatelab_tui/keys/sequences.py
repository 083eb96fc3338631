"""Keys for sequences and text: moving along one, typing one, the forget bias and the temperature."""

from functools import partial

import numpy as np

from gatelab import InputError
from gatelab.data.text import END, typed_row
from gatelab.lab.settings import blaming
from gatelab.text.numerals import short
from gatelab.text.values import Number
from gatelab_tui.base_screen import BaseScreen
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.drawing.canvas import nearest
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys import setup


def move_in_time(screen: BaseScreen, direction: int) -> None:
    (steps,) = screen.lab.snapshot.model.places
    screen.viewpoint.steps_back = nearest(min(screen.viewpoint.steps_back, steps) - direction, steps + 1)


def ask_sequence(screen: BaseScreen) -> None:
    view = screen.view()
    shown = view.now.settings.changed(sequence=view.now.table.inputs[view.row]).text("sequence")

    def answer(text: str) -> None:
        setup.configure(screen, {"sequence": text.strip() or None})

    hint = "an empty box goes back to the task"
    screen.prompt.ask(Question("Sequence:", shown, hint, answer))


def ask_forget_bias(screen: BaseScreen) -> None:
    now = screen.lab.snapshot
    cell = now.model.cell
    if not cell:
        raise InputError("this needs a network that is one cell; edit the biases among the weights")
    if not cell.keeps:
        raise InputError("the plain cell has no gates; s changes the cell")
    block = now.layout.blocks[cell.blocks.index(cell.keeps)]
    biases = [block.index(unit, len(block.sources)) for unit in range(len(block.units))]

    def answer(text: str) -> None:
        with blaming("forget_bias"):
            screen.lab.edit(biases, text, "the edit of the forget bias")
        screen.viewpoint.parameter = biases[min(screen.view().place.unit, len(biases) - 1)]

    hint = "enter sets it for every unit · 0 keeps half the state at each step, and 5 keeps 99%"
    shown = short(now.params[biases[0]]) if np.ptp(now.params[biases]) == 0 else ""
    screen.prompt.ask(Question("Forget bias =", shown, hint, answer))


def ask_for_text(screen: BaseScreen) -> None:
    view = screen.view()
    table = view.now.table
    if not table.tokens:
        ask_sequence(screen)
        return

    def answer(text: str) -> None:
        if text:
            typed_row(table, text)
        screen.viewpoint.typed = text
        screen.viewpoint.steps_back = 0

    shown = table.tokens.text(view.reading.inputs[: len(view.reading.labels)]).strip(END)
    hint = "enter shows it, and the run does not change · empty goes back to the rows"
    screen.prompt.ask(Question("Your own sequence:", shown, hint, answer))


def ask_for_temperature(screen: BaseScreen) -> None:
    def answer(text: str) -> None:
        with blaming("temperature"):
            screen.viewpoint.temperature = Number(0, 100)(text)

    hint = "0 takes the likeliest character · 1 follows the network · more is wilder"
    screen.prompt.ask(Question("Temperature:", short(screen.viewpoint.temperature, 6), hint, answer))


TYPE_A_TEXT = Action(
    None,
    "Type a sequence of your own, to look at",
    ask_for_text,
    also="text prompt",
    when=lambda screen: screen.lab.snapshot.table.tokens,
)


_action = partial(Action, only_for="sequences")
ACTIONS = (
    TYPE_A_TEXT,
    Action(
        Key.TEMPERATURE,
        "Set the temperature of the samples",
        ask_for_temperature,
        when=lambda screen: screen.lab.snapshot.settings.corpus,
    ),
    _action(
        Key.SMALL_STEP_BACK, "Follow the gradient one time step back", partial(move_in_time, direction=-1)
    ),
    _action(Key.SMALL_STEP, "Go one time step forward", partial(move_in_time, direction=1)),
    _action(None, "Type an input sequence of your own", ask_sequence),
    _action(None, "Forget bias: set it for every unit", ask_forget_bias, "keep gate"),
)
