"""The screen as an SVG picture."""

import html
import io
import re
from collections.abc import Iterable
from pathlib import Path
from time import monotonic
from typing import Protocol, cast

from rich.cells import cell_len
from rich.color import parse_rgb_hex
from rich.console import Console
from rich.segment import Segment, Segments
from rich.terminal_theme import TerminalTheme
from textual.app import App

from gatelab import InputError
from gatelab_tui.drawing.palette import RICH, Palette
from gatelab_tui.panels.results.loss_curve import LossCurve
from gatelab_tui.state.player import Runner
from gatelab_tui.terminal.internals import lines_of
from gatelab_tui.terminal.keyboard import Typeahead

_PATIENCE = 5  # seconds that a staged picture waits for its curves
_USUAL = "000000 e15050 23be78 d7af00 3c82dc be5abe 23afcd e5e5e5"  # a terminal's sixteen colours
_BRIGHT = "6e6e6e f14c4c 23d18b f5f543 3b8eea d670d6 29b8db ffffff"
_COLOURS = TerminalTheme(
    (20, 20, 24),
    (220, 220, 220),
    [*map(parse_rgb_hex, _USUAL.split())],
    [*map(parse_rgb_hex, _BRIGHT.split())],
)
_TEXT = re.compile(r'<text class="([\w-]+)" x="([\d.]+)" y="([\d.]+)"[^>]*>([^<]*[⠀-⣿][^<]*)</text>')
_CHARACTER = 12.2  # its width in Rich's SVG, and half its height
_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))  # the column and row of each bit


def _with_drawn_braille(text: re.Match[str]) -> str:
    """Draw a text's braille as squares. Few fonts have it, and one of another width bends every line."""
    name, x, baseline, content = text.groups()
    letters = html.unescape(content)
    pitch = _CHARACTER / 2
    top = float(baseline) - 18
    squares = []
    for braille in re.finditer("[⠀-⣿]", letters):
        left = float(x) + _CHARACTER * cell_len(letters[: braille.start()])
        for bit, (column, row) in enumerate(_DOTS):
            if ord(braille[0]) >> bit & 1:
                squares.append(f"M{left + column * pitch + 0.5:.0f} {top + row * pitch:.0f}h5v5h-5z")
    return re.sub("[⠀-⣿]", "&#160;", text[0]) + f'<path class="{name}" d="{"".join(squares)}"/>'


def check_screenshot(path: Path) -> None:
    if path.suffix.lower() != ".svg":
        raise InputError("a screenshot's name must end in .svg")


def screenshot(app: App[None]) -> bytes:
    """The screen as SVG. Textual's own export needs fonts from the web, and gets ANSI colours wrong."""
    width, height = app.size
    console = Console(width=width, height=height, file=io.StringIO(), record=True, color_system="truecolor")
    for strip in lines_of(app.screen):
        console.print(Segments([*(Segment(part.text, part.style) for part in strip), Segment.line()]), end="")
    picture = console.export_svg(title="gatelab", theme=_COLOURS, unique_id="gatelab")
    picture = _TEXT.sub(_with_drawn_braille, picture)
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.S)
    return picture.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace").encode()


class _Stageable(Protocol):
    palette: Palette
    player: Runner
    typeahead: Typeahead


async def staged(app: App[None], size: tuple[int, int], keys: Iterable[str] = ()) -> bytes:
    """A picture of an app that is run without a terminal, after some keys."""
    services = cast(_Stageable, app)
    services.palette = RICH
    async with app.run_test(size=size) as pilot:
        await pilot.press(*keys)
        await services.typeahead.queue.join()
        while services.player.running:
            await pilot.pause(0.05)
        await pilot.pause(0.2)
        deadline = monotonic() + _PATIENCE
        while any(panel.is_catching_up for panel in app.screen.query(LossCurve)) and monotonic() < deadline:
            await pilot.pause(0.05)
        return screenshot(app)
