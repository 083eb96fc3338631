"""Keys that restart, set or freeze weights by hand, and undo."""

from decimal import Decimal
from functools import partial

from gatelab.text.numerals import exact, short
from gatelab_tui import labels
from gatelab_tui.base_screen import BaseScreen
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys import sequences, setup
from gatelab_tui.panels.images.tiles import Easel
from gatelab_tui.panels.network.diagram import Diagram
from gatelab_tui.panels.network.matrices import WeightGrid
from gatelab_tui.panels.results.truth_table import TruthTable
from gatelab_tui.panels.text.attention import SequencePanel
from gatelab_tui.panels.through_time.plots import Strips
from gatelab_tui.panels.through_time.steps import TimeSteps

NUDGE = Decimal("0.1")
_SLOW_TO_SCORE = 100_000_000  # numbers in a pass over the table, which take about 50 ms


def restart(screen: BaseScreen, new: bool) -> str:
    screen.services.player.pause()
    screen.lab.reset(new)
    return f"Restarted from {'new' if new else 'the same'} weights. u takes it back."


def edit_selected(screen: BaseScreen) -> None:
    if isinstance(screen.focused, Easel):
        screen.focused.edit()
    elif isinstance(screen.focused, SequencePanel | TimeSteps | Strips):
        sequences.ask_for_text(screen)
    elif isinstance(screen.focused, TruthTable):
        setup.flip_target(screen)
    else:
        edit(screen)


def edit(screen: BaseScreen) -> None:
    view = screen.view()

    def neighbour(direction: int) -> None:
        screen.viewpoint.parameter = (view.parameter + direction) % view.now.layout.size
        edit(screen)
        screen.changed()

    name = labels.weight(view.now, view.parameter)
    value = exact(view.now.params[view.parameter])
    screen.prompt.ask(
        Question(
            f"{name} =",
            value,
            "tab sets it and moves to the next",
            partial(_set, screen, view.parameter),
            neighbour,
        )
    )


def _set(screen: BaseScreen, parameter: int, text: str) -> None:
    """Where the new loss will take long to work out, the new weight is shown first."""
    if screen.lab.edit(parameter, text).setup.activity > _SLOW_TO_SCORE:
        for grid in screen.query(WeightGrid):
            grid.redraw()
        screen.services.pacer.hold(0.025)


def nudged(value: float, direction: int) -> str:
    """In decimal, so that three nudges up from 0 make 0.3."""
    return str(Decimal(exact(value)) + direction * NUDGE)


def nudge(screen: BaseScreen, direction: int) -> str | None:
    """Where no panel has the weights, a notice says what has changed."""
    view = screen.view()
    value = nudged(view.now.params[view.parameter], direction)
    _set(screen, view.parameter, value)
    if any(isinstance(panel, WeightGrid | Diagram) for panel in screen.panel_area.placed):
        return None
    return f"{labels.weight(view.now, view.parameter)} is now {short(float(value), 4)}. u takes it back."


def freeze_weight(screen: BaseScreen) -> str:
    view = screen.view()
    return _freeze(screen, [view.parameter], labels.weight(view.now, view.parameter))


def freeze_layer(screen: BaseScreen) -> str:
    layer = screen.view().place.block + 1
    return _freeze(screen, screen.lab.snapshot.layout.select(f"layer{layer}"), f"layer {layer}")


def freeze_biases(screen: BaseScreen) -> str:
    return _freeze(screen, screen.lab.snapshot.layout.select("biases"), "all the biases")


def _freeze(screen: BaseScreen, indices: list[int], what: str) -> str:
    moving = screen.lab.snapshot.rates[indices].any()
    screen.lab.set_rate(indices, 0 if moving else 1)
    return f"{'Froze' if moving else 'Released'} {what}."


def undo(screen: BaseScreen) -> str:
    screen.services.player.pause()
    what = screen.lab.undo()
    return f"Undid {what}. U redoes it." if what else "There is nothing to undo."


def redo(screen: BaseScreen) -> str:
    screen.services.player.pause()
    what = screen.lab.redo()
    return f"Redid {what}." if what else "There is nothing to redo."


ACTIONS = (
    Action(Key.RESTART, "Restart from the same weights", partial(restart, new=False), also="reset"),
    Action(Key.NEW_START, "Restart from new random weights", partial(restart, new=True)),
    Action(Key.EDIT, "Edit the selected weight, target or sequence", edit_selected, also="type value flip"),
    Action(Key.RAISE, f"Raise the selected weight by {NUDGE}", partial(nudge, direction=1), also="nudge"),
    Action(Key.LOWER, f"Lower the selected weight by {NUDGE}", partial(nudge, direction=-1), also="nudge"),
    Action(Key.FREEZE, "Freeze or release the selected weight", freeze_weight),
    Action(None, "Freeze or release the selected layer", freeze_layer),
    Action(None, "Freeze or release all the biases", freeze_biases),
    Action(Key.UNDO, "Undo the last edit, restart or change of setting", undo),
    Action(Key.REDO, "Redo what was undone", redo),
)
