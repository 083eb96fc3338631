"""The shipped lessons are played at 80×24 with the keys in lesson_keys.toml, and must show what they cite."""

import math
import re
from pathlib import Path

import msgspec
import pytest

from gatelab.course.lessons import Lesson, shipped
from gatelab_tui.screens import sweep
from playing import do_step, out_of_sight

KEYS = msgspec.toml.decode(Path(__file__).with_name("lesson_keys.toml").read_text("utf-8"))
NAMED = re.compile(r"enter|space|tab|escape|up|down|left|right|home|end|pageup|delete|backspace|ctrl\+p")
# These train for long, so they are played only once, by tests that also measure what they claim.
MEASURED = ("moved-shapes", "next-character", "two-layers", "tiny-gpt")


def keys_in(line):
    keys = []
    for word in line.split():
        word, times = re.fullmatch(r"(.+?)(?:\*(\d+))?", word).groups()
        keys += ([word] if NAMED.fullmatch(word) else list(word)) * int(times or 1)
    return keys


def test_a_number_counts_as_shown_only_if_it_is():
    assert out_of_sight("h2 gives -0.43, 3e-20 and 1,024", "−0.433 3.0e−20 1024") == []
    assert out_of_sight("0.43, 0.4, 7 and 98%", "-0.43 0.44 h7 97%") == ["0.4", "0.43", "7", "98"]


@pytest.mark.parametrize("name", [name for name in shipped() if name not in MEASURED])
async def test_a_lesson_can_be_done_and_shows_each_number_that_it_cites(opened, monkeypatch, name):
    monkeypatch.setitem(sweep._CELLS, "length", "30")  # the benchmarks sweep the cells to 100 steps
    lesson = Lesson(name)
    lesson.try_out()
    async with opened(speed=math.inf, lesson=lesson) as user:
        for _, line in zip(lesson.steps, KEYS[name], strict=True):
            await do_step(user, keys_in(line), line)
            await user.press("N")
        assert name in user.app.tutor.finished


def test_the_encoder_gives_each_input_its_own_three_bits():
    lesson = Lesson("softmax")
    lab = lesson.steps[-1].start(lesson.path.parent)
    lab.run()
    assert len({tuple(code) for code in lab.snapshot.trace.layers[0].Y.T.round()}) == 8


async def test_the_whole_sweep_of_the_cells_is_in_sight(opened):
    async with opened(lesson=Lesson("past-the-wall")) as user:
        await user.press("N", "N", "4")
        assert "lstm 100" in user.prose
