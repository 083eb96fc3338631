"""Looking: how many digits the numbers have."""

from gatelab.text.numerals import MOST_DIGITS
from gatelab.text.wording import counted
from gatelab_tui.base_screen import BaseScreen, Key


def show_more(screen: BaseScreen, more: int) -> None:
    digits = max(1, min(screen.viewpoint.digits + more, MOST_DIGITS))
    screen.viewpoint.digits = digits
    screen.changed(f"Showing {counted(digits, 'digit')}: d for more, D for fewer.")


KEYS = (
    Key("d", "Digits", "Show more digits", lambda screen: show_more(screen, 1)),
    Key("D", "Digits", "Show fewer digits", lambda screen: show_more(screen, -1)),
)
