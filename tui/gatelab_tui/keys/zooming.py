"""Looking: one panel on the whole screen, for the back row."""

from gatelab_tui.base_screen import BaseScreen, Key


def toggle(screen: BaseScreen) -> None:
    area = screen.panel_area
    if screen.viewpoint.zoom is not None:
        _show(screen, None)
        return
    _show(screen, next((n for n, panel in enumerate(area.zoomable) if panel.has_focus), 0))
    screen.changed("tab shows the next panel, and z all of them again.")


def onward(screen: BaseScreen, direction: int) -> None:
    area = screen.panel_area
    if screen.viewpoint.zoom is not None:
        _show(screen, (screen.viewpoint.zoom + direction) % len(area.zoomable))
    elif direction > 0:
        screen.focus_next()
    else:
        screen.focus_previous()


def back(screen: BaseScreen) -> None:
    """Put away what has taken the panels' room: a zoom, or else a proof."""
    if screen.viewpoint.zoom is None:
        screen.viewpoint.proof = False
    _show(screen, None)


def _show(screen: BaseScreen, zoomed: int | None) -> None:
    area = screen.panel_area
    screen.viewpoint.zoom = zoomed
    screen.rearrange()
    if area.zoomed_panel:
        screen.set_focus(area.zoomed_panel)
    elif screen.focused and not screen.focused.focusable:
        screen.set_focus(next(panel for panel in area.zoomable if panel.focusable))


KEYS = (
    Key("z", "Zoom", "Give the selected panel the whole screen, or go back", toggle),
    Key("tab", "Panel", "Move to the next panel", lambda screen: onward(screen, 1)),
    Key("shift+tab", "Panel", "", lambda screen: onward(screen, -1)),
    Key("escape", "Back", "", back),
)
