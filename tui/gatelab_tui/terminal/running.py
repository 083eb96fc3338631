"""Running the app in the terminal that the command was given."""

import os
import sys
from collections.abc import Callable

from gatelab_tui.terminal.link import Link
from gatelab_tui.terminal.paced_app import PacedApp


def link_to_terminal(bandwidth: float | None) -> Link:
    named = {"TMUX", "STY", "ZELLIJ"} & os.environ.keys()
    return Link(
        bandwidth, multiplexed=bool(named) or os.environ.get("TERM", "").startswith(("screen", "tmux"))
    )


def run_in_terminal(app: PacedApp, before_leaving: Callable[[], object]) -> None:
    """`before_leaving` is called if the terminal goes away, or the process is told to end."""
    if sys.platform != "win32":
        from gatelab_tui.terminal.driver import PacedDriver
        from gatelab_tui.terminal.hangup import leave_on_hangup

        app.driver_class = PacedDriver
        leave_on_hangup(before_leaving)
    app.run(mouse=not _under_gnu_screen())


def _under_gnu_screen() -> bool:
    """While the mouse is reported, it holds Esc back until the next key. Over SSH, only TERM tells of it."""
    return "STY" in os.environ or (
        os.environ.get("TERM", "").startswith("screen") and "TMUX" not in os.environ
    )
