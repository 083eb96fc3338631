"""Looking: how many digits the numbers have."""

from gatelab.text.wording import counted
from gatelab_tui.base_screen import BaseScreen, Key


def show_more(screen: BaseScreen, more: int) -> None:
    digits = max(1, min(screen.viewpoint.digits + more, 15))
    screen.viewpoint.digits = digits
    screen.changed(f"Showing {counted(digits, 'significant digit')}: d for more, D for fewer.")


KEYS = (
    Key("d", "Digits", "Show more digits", lambda screen: show_more(screen, 1)),
    Key("D", "Digits", "Show fewer digits", lambda screen: show_more(screen, -1)),
)
