import random

import pyte
import pytest

from gatelab_tui.terminal.link import Link
from gatelab_tui.terminal.screen_copy import ScreenCopy

CODES = ["1", "7", "4;36", "49", "90;49", "38;5;166", "1;38;5;32", "38;5;33;48;5;75", "48;2;1;2;3", "30;46"]
TEXTS = ["  ", "ab", "a ", "▀▀", "漢", "e\u0301x"]


def picture(text):
    screen = pyte.Screen(40, 6)
    pyte.Stream(screen).feed(text + "!")
    cells = (screen.buffer[y][x] for y in range(6) for x in range(40))
    return [
        c._replace(fg="", bold=False) if c.data == " " and not (c.reverse or c.underscore) else c
        for c in cells
    ]


def frame(rng):
    """Runs of two cells each, as Textual writes them."""
    text = ""
    for y in rng.sample(range(1, 6), 3):
        runs = (f"\x1b[{rng.choice(CODES)}m{rng.choice(TEXTS)}\x1b[0m" for _ in range(6))
        text += f"\x1b[{y};{1 + 2 * rng.randrange(10)}H{''.join(runs)}\n"
    return text + "\x1b[6;1H"


@pytest.mark.parametrize("seed", range(30))
def test_the_changes_draw_the_same_picture_whichever_frames_are_held_back(seed):
    rng, copy, whole, sent = random.Random(seed), ScreenCopy((40, 6)), "", ""
    for _ in range(12):
        whole += (latest := frame(rng))
        copy.paint(latest)
        sent += copy.changes() if rng.random() < 0.6 else ""
    assert picture(sent + copy.changes()) == picture(whole)
    copy.paint(latest)
    assert copy.changes() == ""


def test_a_small_frame_behind_a_large_one_does_not_make_the_link_seem_fast(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("gatelab_tui.terminal.link.monotonic", lambda: clock[0])
    link = Link()
    link.sent(12_000)
    link.sent(100)
    clock[0] = 1.5  # 8,000 bytes a second
    link.answered(1)
    link.answered(2)
    link.sent(2000)
    clock[0] = 1.75
    link.answered(3)
    link.sent(2000)
    assert not link.ready(urgent=False)
