"""Editing: undo and redo."""

from gatelab_tui.base_screen import BaseScreen, Key


def undo(screen: BaseScreen) -> None:
    screen.services.player.pause()
    what = screen.lab.undo()
    screen.changed(f"Undid {what}. U redoes it." if what else "There is nothing to undo.")


def redo(screen: BaseScreen) -> None:
    screen.services.player.pause()
    what = screen.lab.redo()
    screen.changed(f"Redid {what}." if what else "There is nothing to redo.")


KEYS = (
    Key("u", "Undo", "Undo the last edit, restart or change of setting", undo),
    Key("U", "Redo", "Redo what was undone", redo),
)
