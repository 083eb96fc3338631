"""Every key of the app, each with its one meaning. A command without a key is found in the palette.

Left out are the screens' numbers, the keys that move a cursor, and the terminal's own ctrl+c and ctrl+l.
"""

from collections.abc import Awaitable, Callable
from enum import Enum
from typing import Any, NamedTuple

from textual.binding import Binding

from gatelab.lab.settings.about import Rows


class Key(Enum):
    """As it is shown, Textual's names for it, and its word in the footer."""

    RUN = "space", "space", "Run"
    NEXT = "n", "n", "Step"
    PREVIOUS = "p", "p", "Back"
    GO_TO = "e", "e", "Go to"
    SMALL_STEP = ".", "full_stop", "Next"
    SMALL_STEP_BACK = ",", "comma", "Back"
    NEXT_ROW = ">", "greater_than_sign", "Row"
    PREVIOUS_ROW = "<", "less_than_sign", "Row"
    SLOWER = "[", "left_square_bracket", "Slower"
    FASTER = "]", "right_square_bracket", "Faster"
    RESTART = "r", "r", "Restart"
    NEW_START = "R", "R", "New start"

    EDIT = "enter", "enter", "Edit"
    RAISE = "+", "plus,equals_sign", "Raise"  # with or without shift
    LOWER = "-", "minus", "Lower"
    FREEZE = "f", "f", "Freeze"
    MOVE_LINE = "M", "M", "Move line"
    UNDO = "u", "u", "Undo"
    REDO = "U", "U", "Redo"

    PROBLEM = "g", "g", "Problem"
    SETUP = "s", "s", "Setup"
    RACE = "c", "c", "Race"
    OTHER_SIDE = "x", "x", "Other side"
    TEMPERATURE = "t", "t", "Temperature"  # of a language model's samples

    VIEWS = "v", "v", "Views"
    ZOOM = "z", "z", "Zoom"
    BREAK = "b", "b", "Break"
    WATCH = "w", "w", "Watch"
    WHY = "y", "y", "Why"

    OPEN = "o", "o", "Open"
    SAVE = "S", "S", "Save"
    HELP = "?", "question_mark", "Help"
    PALETTE = "ctrl+p", "ctrl+p", "More"
    QUIT = "q", "q", "Quit"

    # Only in a lesson, or when following a lecturer.
    LESSON_NEXT = "N", "N", "Next"
    LESSON_AGAIN = "A", "A", "Again"
    LESSON_ANSWER = "G", "G", "Answer"
    LESSON_LEAVE = "L", "L", "Leave"
    REJOIN = "J", "J", "Rejoin"

    def __init__(self, shown: str, names: str, word: str) -> None:
        self.shown = shown
        self.names = names
        self.word = word


class Action(NamedTuple):
    """Something that a screen can do."""

    key: Key | None
    about: str  # for the help and the palette
    # A function of the screen, which may return a notice; or the name of one of the app's actions.
    does: Callable[[Any], Awaitable[str | None] | str | None] | str
    also: str = ""  # more words by which the palette finds it
    only_for: Rows | None = None  # what the screen's experiment must learn from
    when: Callable[[Any], object] = lambda screen: True  # does it apply to the screen as it is now?


def binding(key: Key, action: str, priority: bool = False) -> Binding:
    return Binding(key.names, action, key.word, priority=priority)
